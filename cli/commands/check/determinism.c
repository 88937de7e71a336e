/* Compares two runs step by step, and locates their first difference.
 *
 * They alternate in one process, so that any use of rand() or of a global variable makes them
 * diverge. */
#include "check.h"
#include "signals.h"

#include <agency/checkpoint.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static constexpr int DESCRIPTION_SIZE = 400;
static constexpr int MAX_VALUE_LENGTH = 60;

ag_status check_run_start(check_run *run, const ag_run_spec *spec, ag_execution execution,
                          ag_error *error) {
    *run = (check_run){ag_runner_create(spec, error)};
    if (!run->runner) return error->status;
    run->facilitator = ag_runner_get_facilitator(run->runner);
    AG_TRY(ag_facilitator_set_execution(run->facilitator, execution, error));
    cli_set_crash_seed(spec->seed);
    return ag_runner_start(run->runner, error);
}

bool check_run_is_over(const check_run *run) { return ag_runner_is_finished(run->runner); }

ag_status check_run_step(check_run *run, ag_error *error) {
    return ag_runner_advance(run->runner, (ag_run){.steps = 1}, error);
}

void check_run_destroy(check_run *run) { ag_runner_destroy(run->runner); }

bool check_describe_difference(const ag_record *record, const void *first, const void *second,
                               char *text, size_t size) {
    bool found = false;
    for (size_t i = 0; i < record->count && !found; i++) {
        const ag_field *field = &record->fields[i];
        if (!memcmp((const char *)first + field->offset, (const char *)second + field->offset,
                    field->size))
            continue;
        char *first_text = ag_json_format_field(field, first);
        char *second_text = ag_json_format_field(field, second);
        found = first_text && second_text && strcmp(first_text, second_text) != 0;
        if (found)
            snprintf(text, size, "field %s: %.*s against %.*s", field->name, MAX_VALUE_LENGTH,
                     first_text, MAX_VALUE_LENGTH, second_text);
        free(first_text);
        free(second_text);
    }
    return found;
}

typedef struct {
    ag_id id;
    char text[DESCRIPTION_SIZE];
} mismatch;

/* Records in `lowest` the lowest-id agent of `first` that is missing or different in `second`. With
 * `is_swapped`, only missing agents count. */
static void compare_kind(ag_facilitator *first, ag_facilitator *second, int kind, bool is_swapped,
                         mismatch *lowest) {
    const ag_kind *definition = &ag_facilitator_model(first)->kinds.items[kind];
    ag_agents agents = ag_facilitator_agents(first, kind);
    for (size_t i = 0; i < agents.count; i++) {
        if (agents.ids[i] >= lowest->id) continue;
        int second_kind = -1;
        const void *second_state = ag_facilitator_find(second, agents.ids[i], &second_kind);
        char difference[DESCRIPTION_SIZE] = "which is alive in only one of them";
        if (second_kind == kind &&
            (is_swapped ||
             !check_describe_difference(&definition->state,
                                        (const char *)agents.states + i * definition->state.size,
                                        second_state, difference, sizeof difference)))
            continue;
        lowest->id = agents.ids[i];
        snprintf(lowest->text, DESCRIPTION_SIZE, "agent %" PRId64 " (%s), %s", lowest->id,
                 definition->name, difference);
    }
}

static bool find_mismatched_agent(ag_facilitator *first, ag_facilitator *second, mismatch *lowest) {
    const ag_model *model = ag_facilitator_model(first);
    lowest->id = INT64_MAX;
    for (int kind = 0; kind < (int)model->kinds.count; kind++) {
        compare_kind(first, second, kind, false, lowest);
        compare_kind(second, first, kind, true, lowest);
    }
    char difference[DESCRIPTION_SIZE];
    if (lowest->id == INT64_MAX &&
        check_describe_difference(
            &model->facilitator.state, ag_facilitator_find(first, AG_FACILITATOR, nullptr),
            ag_facilitator_find(second, AG_FACILITATOR, nullptr), difference, DESCRIPTION_SIZE)) {
        lowest->id = AG_FACILITATOR;
        snprintf(lowest->text, DESCRIPTION_SIZE, "agent 0 (the facilitator), %s", difference);
    }
    return lowest->id != INT64_MAX;
}

static ag_status compare_metrics(check_run runs[2], int64_t step, ag_error *error) {
    const ag_model *model = ag_facilitator_model(runs[0].facilitator);
    size_t count = model->metrics.count, i = 0;
    double *values = calloc(2 * count + 1, sizeof *values);
    if (!values) return ag_set_out_of_memory(error);
    ag_facilitator_metrics(runs[0].facilitator, values);
    ag_facilitator_metrics(runs[1].facilitator, values + count);
    while (i < count &&
           (values[i] == values[count + i] || (isnan(values[i]) && isnan(values[count + i]))))
        i++;
    if (i < count)
        ag_error_set(error, AG_FAILED,
                     "the runs first differ at step %" PRId64
                     ", in the metric %s: %.17g against %.17g",
                     step, model->metrics.items[i].name, values[i], values[count + i]);
    free(values);
    return i < count ? AG_FAILED : AG_OK;
}

static ag_status step_both(check_run runs[2], ag_error *error) {
    AG_TRY(check_run_step(&runs[0], error));
    return check_run_step(&runs[1], error);
}

/* A difference may start in a message or timer, and reach an agent's state only in a later step. */
static ag_status explain_divergence(check_run runs[2], int64_t step, ag_error *error) {
    mismatch lowest;
    if (find_mismatched_agent(runs[0].facilitator, runs[1].facilitator, &lowest))
        return ag_error_set(error, AG_FAILED, "the runs first differ at step %" PRId64 ", in %s",
                            step, lowest.text);
    ag_error_set(error, AG_FAILED,
                 "the runs first differ at step %" PRId64
                 ", in messages, timers, tallies, attributes or a space",
                 step);
    ag_error ignored;
    while (!check_run_is_over(&runs[0]) && step_both(runs, &ignored) == AG_OK)
        if (find_mismatched_agent(runs[0].facilitator, runs[1].facilitator, &lowest))
            return ag_error_set(error, AG_FAILED, "%s; by step %" PRId64 " it reaches %s",
                                error->message, ag_facilitator_progress(runs[0].facilitator).steps,
                                lowest.text);
    return AG_FAILED;
}

static ag_status save_and_resume(check_run *run, ag_error *error) {
    FILE *file = tmpfile();
    if (!file)
        return ag_error_set(error, AG_FAILED, "cannot create a temporary file: %s",
                            strerror(errno));
    ag_status status = ag_checkpoint_write(file, run->facilitator, nullptr, error);
    if (status == AG_OK && (fflush(file) != 0 || ferror(file) || fseek(file, 0, SEEK_SET) != 0))
        status = ag_error_set(error, AG_FAILED, "cannot write a checkpoint: %s", strerror(errno));
    if (status == AG_OK)
        status = ag_checkpoint_read(file, "the checkpoint", run->facilitator, nullptr, error);
    fclose(file);
    return status;
}

static ag_status compare_runs(check_run runs[2], bool with_checkpoints, ag_error *error) {
    for (;;) {
        int64_t step = ag_facilitator_progress(runs[0].facilitator).steps;
        bool is_power_of_two = (step & (step - 1)) == 0;
        if (with_checkpoints && is_power_of_two) AG_TRY(save_and_resume(&runs[1], error));
        if (ag_facilitator_hash(runs[0].facilitator) != ag_facilitator_hash(runs[1].facilitator))
            return explain_divergence(runs, step, error);
        AG_TRY(compare_metrics(runs, step, error));
        bool is_over = check_run_is_over(&runs[0]);
        if (is_over != check_run_is_over(&runs[1]))
            return ag_error_set(error, AG_FAILED, "only one of the runs ends at step %" PRId64,
                                step);
        if (is_over) return AG_OK;
        AG_TRY(step_both(runs, error));
    }
}

ag_status check_determinism(const ag_run_spec *spec, ag_execution execution, bool with_checkpoints,
                            ag_error *error) {
    check_run runs[2] = {0};
    ag_status status = check_run_start(&runs[0], spec, (ag_execution){AG_ENGINE_SEQUENTIAL}, error);
    if (status == AG_OK) status = check_run_start(&runs[1], spec, execution, error);
    if (status == AG_OK) status = compare_runs(runs, with_checkpoints, error);
    check_run_destroy(&runs[0]);
    check_run_destroy(&runs[1]);
    return status;
}
