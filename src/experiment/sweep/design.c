/* Validates a sweep's options, and maps run indexes to parameter values and seeds. */
#include "experiment/sweep/design.h"

#include "sync/platform.h"

#include <agency/parameters.h>
#include <agency/random.h>
#include <agency/status.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <strings.h>
#include <unistd.h>

/* Seeds stay within the 15 digits that a spreadsheet preserves. */
constexpr uint64_t SEED_COUNT = 1ULL << 48;

/* Nothing else may set the last factor's parameter, or the file would record a wrong value. */
static ag_status validate_last_factor(const ag_design *design, ag_error *error) {
    const ag_run_spec *spec = design->sweep->spec;
    const ag_field *field = design->factors[design->factor_count - 1].field;
    for (size_t i = 0; i + 1 < design->factor_count; i++)
        if (design->factors[i].field == field)
            return ag_error_set(error, AG_BAD_INPUT, "%s is varied twice", field->name);
    const ag_setting *setting = ag_run_spec_find_parameter(spec, field->name);
    if (setting && setting->origin == AG_FROM_HOST)
        return ag_error_set(error, AG_BAD_INPUT, "%s is both varied and given by --set; keep one",
                            field->name);
    AG_FOR_EACH(change, spec->changes)
        if (change->step == 0 && strcmp(change->name, field->name) == 0)
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s would not be used by any step, because a change at step 0 of "
                                "--config or --schedule replaces it; omit one of them",
                                field->name);
    return ag_run_spec_require_used(spec, field->name, error);
}

static ag_status parse_factors(ag_design *design, bool is_range, ag_facilitator *probe,
                               ag_error *error) {
    AG_FOR_EACH(text, *(is_range ? &design->sweep->ranges : &design->sweep->vary)) {
        ag_factor *factor = &design->factors[design->factor_count++];
        if (ag_factor_parse(factor, *text, is_range, probe, error) != AG_OK ||
            validate_last_factor(design, error) != AG_OK)
            return ag_error_prefix(error, "--%s %.80s", is_range ? "range" : "vary", *text);
    }
    return AG_OK;
}

typedef struct {
    ag_design *design;
    ag_facilitator *probe;
    void *value;         /* A buffer that fits any of the parameters. */
    size_t first_column; /* Unnamed columns of row numbers come before it. */
} DesignReader;

static bool is_parameter_name(void *context, const char *name) {
    const DesignReader *reader = context;
    return ag_parameter_find(ag_facilitator_model(reader->probe), name, nullptr);
}

static ag_status read_header(void *context, const ag_csv_row *row, ag_error *error) {
    DesignReader *reader = context;
    size_t max_size = 1;
    while (reader->first_column + 1 < row->count && !*row->cells[reader->first_column])
        reader->first_column++;
    for (size_t i = reader->first_column; i < row->count; i++) {
        ag_factor *factor = &reader->design->factors[reader->design->factor_count++];
        AG_TRY(ag_factor_set_parameter(factor, row->cells[i], reader->probe, error));
        AG_TRY(validate_last_factor(reader->design, error));
        if (factor->field->size > max_size) max_size = factor->field->size;
    }
    reader->value = malloc(max_size);
    return reader->value ? AG_OK : ag_set_out_of_memory(error);
}

static ag_status read_row(void *context, const ag_csv_row *row, ag_error *error) {
    DesignReader *reader = context;
    ag_factor *factors = reader->design->factors + reader->design->varied_count;
    for (size_t i = reader->first_column; i < row->count; i++) {
        ag_factor *factor = &factors[i - reader->first_column];
        char buffer[AG_VALUE_TEXT];
        AG_TRY(ag_csv_value(row, i, factor->field, reader->value, error));
        const char *value = ag_value_format(factor->field, reader->value, buffer);
        AG_TRY(ag_run_spec_require_trusted(reader->design->sweep->spec, factor->field->name, value,
                                           error));
        AG_TRY(ag_factor_add_level(factor, value, reader->probe, error));
    }
    reader->design->row_count++;
    return AG_OK;
}

static ag_status read_design_file(ag_design *design, ag_facilitator *probe, ag_error *error) {
    const char *path = design->sweep->design;
    DesignReader reader = {design, probe};
    design->method = AG_DESIGN_FILE;
    design->row_count = 0;
    ag_csv_reader callbacks = {&reader, is_parameter_name, read_header, read_row};
    ag_status status = ag_csv_read(path, callbacks, error);
    free(reader.value);
    if (status != AG_OK || design->row_count > 0) return status;
    return ag_error_set(error, AG_BAD_INPUT, "%s has no rows below its header", path);
}

static ag_status parse_ranges(ag_design *design, ag_facilitator *probe, ag_error *error) {
    int count = (int)design->sweep->ranges.count;
    design->row_count = design->sweep->samples;
    if (count == 0 || design->row_count == 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--design %s needs --range NAME=LOW:HIGH and --samples N",
                            design->method == AG_DESIGN_LHS ? "lhs" : "sobol");
    AG_TRY(parse_factors(design, true, probe, error));
    if (design->method == AG_DESIGN_LHS) return AG_OK;

    if (count > AG_MAX_SOBOL_RANGES)
        return ag_error_set(error, AG_BAD_INPUT, "a Sobol design takes at most %d ranges",
                            AG_MAX_SOBOL_RANGES);
    design->row_count *= count + 2;
    design->has_block_seeds = !design->sweep->paired;
    for (int i = 0; i < 2 * count; i++)
        design->factors[design->varied_count + i / 2].dimensions[i % 2] = ag_sobol_get_dimension(i);
    return AG_OK;
}

static ag_status parse_method(ag_design *design, ag_facilitator *probe, ag_error *error) {
    static const char *const methods[] = {"lhs", "sobol"};
    const ag_sweep *sweep = design->sweep;
    const char *name = sweep->design;
    if (name && strcasecmp(name, "lhs") == 0) design->method = AG_DESIGN_LHS;
    if (name && strcasecmp(name, "sobol") == 0) design->method = AG_DESIGN_SOBOL;
    if (design->method != AG_DESIGN_GRID) return parse_ranges(design, probe, error);
    if (name && !strpbrk(name, "./") && access(name, F_OK) != 0) {
        ag_name_find(AG_NAMES(methods, AG_COUNT(methods)), name, "design", error);
        return ag_error_set(error, AG_BAD_INPUT, "--design: %s, or a CSV file", error->message);
    }
    if (sweep->ranges.count || sweep->samples)
        return ag_error_set(error, AG_BAD_INPUT, "--%s needs --design lhs or --design sobol",
                            sweep->ranges.count ? "range" : "samples");
    return name ? read_design_file(design, probe, error) : AG_OK;
}

static ag_status count_runs(ag_design *design, ag_error *error) {
    int64_t point_count = design->row_count;
    bool overflows = false;
    for (size_t i = design->factor_count; i-- > 0;) {
        ag_factor *factor = &design->factors[i];
        bool is_varied = i < design->varied_count;
        factor->stride = is_varied ? point_count : 1;
        if (is_varied) overflows |= ckd_mul(&point_count, point_count, factor->level_count);
    }
    overflows |= ckd_mul(&design->run_count, point_count, design->replicate_count);
    if (overflows || design->run_count > AG_MAX_RUNS)
        return ag_error_set(error, AG_BAD_INPUT, "a sweep has at most %" PRId64 " runs",
                            AG_MAX_RUNS);
    if (design->factor_count + design->sweep->spec->model->metrics.count > AG_MAX_SWEEP_COLUMNS)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a sweep keeps at most %d metrics and varied parameters",
                            AG_MAX_SWEEP_COLUMNS);
    return AG_OK;
}

static ag_status validate_options(const ag_sweep *sweep, ag_error *error) {
    if (!sweep->path) return ag_error_set(error, AG_BAD_INPUT, "a sweep needs a path");
    if (sweep->replicates < 0 || sweep->every < 0 || sweep->period < 0 || !(sweep->timeout >= 0))
        return ag_error_set(error, AG_BAD_INPUT,
                            "replicates, every, period and timeout cannot be negative");
    if (sweep->every && sweep->period)
        return ag_error_set(error, AG_BAD_INPUT, "set either every or period, not both");
    if (sweep->samples < 0 || sweep->samples > AG_MAX_SAMPLES)
        return ag_error_set(error, AG_BAD_INPUT, "samples must be from 1 to %" PRId64,
                            AG_MAX_SAMPLES);
    if (sweep->jobs < 0 || sweep->jobs > AG_MAX_JOBS)
        return ag_error_set(error, AG_BAD_INPUT, "jobs must be from 1 to %d", AG_MAX_JOBS);
    if (sweep->spec->is_free)
        return ag_error_set(error, AG_BAD_INPUT, "cannot sweep a free run: it is nondeterministic");
    if (ag_run_spec_find_input(sweep->spec, "resume"))
        return ag_error_set(error, AG_BAD_INPUT,
                            "cannot sweep from a checkpoint: it fixes the seed. Omit `resume`");
    return ag_run_spec_require_rereadable(sweep->spec, error);
}

static int choose_job_count(const ag_sweep *sweep) {
    if (sweep->jobs) return sweep->jobs;
    if (sweep->cluster) return 1;
    int count = ag_get_cpu_count() / AG_MAX(sweep->spec->execution.threads, 1);
    return AG_MAX(1, AG_MIN(count, (int)AG_MAX_JOBS));
}

static void destroy_runner(ag_runner **runner) { ag_runner_destroy(*runner); }

ag_status ag_design_init(ag_design *design, const ag_sweep *sweep, ag_error *error) {
    *design = (ag_design){.sweep = sweep, .row_count = 1};
    AG_TRY(validate_options(sweep, error));
    const ag_run_spec *spec = sweep->spec;
    design->job_count = choose_job_count(sweep);
    design->thread_count = (int64_t)design->job_count * AG_MAX(spec->execution.threads, 1);
    design->replicate_count = sweep->replicates ? sweep->replicates : 1;
    design->seed = spec->has_seed ? spec->seed : -1;

    [[gnu::cleanup(destroy_runner)]] ag_runner *runner = ag_runner_create(spec, error);
    if (!runner) return error->status;
    AG_TRY(ag_runner_read_inputs(runner, error));
    ag_facilitator *probe = ag_runner_get_facilitator(runner);
    design->factors = calloc(spec->model->parameters.count + 1, sizeof *design->factors);
    if (!design->factors) return ag_set_out_of_memory(error);
    AG_TRY(parse_factors(design, false, probe, error));
    design->varied_count = design->factor_count;
    AG_TRY(parse_method(design, probe, error));
    return count_runs(design, error);
}

void ag_design_free(ag_design *design) {
    for (size_t i = 0; i < design->factor_count; i++)
        ag_string_list_free(&design->factors[i].values);
    free(design->factors);
}

/* The key of an independent random stream. Stream 0 generates the runs' seeds. */
static uint64_t derive_key(const ag_design *design, uint64_t stream) {
    return ag_stream_derive(ag_mix((uint64_t)design->seed + AG_GOLDEN_), stream);
}

/* Saltelli's scheme: a sample is two points, A and B, followed for each range by A with that
 * range's coordinate taken from B. */
static double sample_saltelli(const ag_design *design, size_t factor_index, int64_t row) {
    int64_t range = factor_index - design->varied_count;
    int64_t size = design->factor_count - design->varied_count + 2;
    bool is_from_b = row % size == 1 || row % size == range + 2;
    return ag_sample_sobol(&design->factors[factor_index].dimensions[is_from_b],
                           derive_key(design, 1 + 2 * range + is_from_b), (uint32_t)(row / size));
}

const char *ag_design_get_value(const ag_design *design, size_t factor_index, int64_t run,
                                char buffer[AG_VALUE_TEXT]) {
    const ag_factor *factor = &design->factors[factor_index];
    int64_t point = run / design->replicate_count, row = point % design->row_count;
    if (factor->type != AG_FACTOR_RANGE)
        return ag_factor_get_level(factor, point / factor->stride % factor->level_count, buffer);
    if (design->method == AG_DESIGN_SOBOL)
        return ag_factor_interpolate(factor, sample_saltelli(design, factor_index, row), buffer);
    uint64_t key = derive_key(design, 1 + factor_index);
    return ag_factor_interpolate(factor, ag_sample_latin(key, row, design->row_count), buffer);
}

int64_t ag_design_get_seed(const ag_design *design, int64_t run) {
    int64_t replicate = run % design->replicate_count, point = run / design->replicate_count;
    int64_t point_count = design->run_count / design->replicate_count;
    if (design->has_block_seeds)
        point -= point % (int64_t)(design->factor_count - design->varied_count + 2);
    int64_t index = design->sweep->paired ? replicate : replicate * point_count + point;
    return (int64_t)ag_permute(derive_key(design, 0), index, SEED_COUNT);
}
