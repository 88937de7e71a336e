/* `agency analyze`: a table of means or of Sobol indices, and a plot of it. */
#include "report.h"
#include "run_summary.h"
#include "terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static constexpr int CELL_WIDTH = 11;

/* Each row holds the factors' values, then the members of a JSON object of statistics. */
typedef struct {
    ag_results *results;
    const ag_experiment *experiment;
    int metric;
    ag_plot_subject subject;
    enum { TEXT, CSV, JSON } format;
    int64_t row_count;
    int64_t min_sample_count;
    bool is_out_of_memory;
} analysis_table;

static void print_cell(const analysis_table *table, const char *column, const char *text,
                       bool is_number, bool is_first) {
    if (!is_first) fputs(table->format == CSV ? "," : "  ", stdout);
    if (table->format == TEXT)
        cli_print_sanitized(stdout, text, (int)fmax(CELL_WIDTH, (double)strlen(column)));
    else if (is_number)
        fputs(text, stdout);
    else
        ag_csv_write_text(stdout, text);
}

static const char *format_cell(const analysis_table *table, const json_t *value,
                               char buffer[AG_VALUE_TEXT]) {
    if (json_is_null(value)) return table->format == TEXT ? "-" : "";
    if (table->format == CSV || !json_is_real(value)) return ag_json_scalar(value, buffer);
    double number = json_real_value(value);
    if (table->subject == AG_PLOT_SENSITIVITY && fabs(number) < 0.0005)
        number = 0; /* Not -0.000. */
    const char *format = table->subject == AG_PLOT_SENSITIVITY        ? "%.3f"
                         : fabs(number) >= 1e5 && fabs(number) < 1e10 ? "%.0f"
                                                                      : "%.5g";
    snprintf(buffer, AG_VALUE_TEXT, format, number);
    return buffer;
}

static void print_line(const analysis_table *table, const ag_design_point *point,
                       size_t factor_count, json_t *statistics, bool is_header) {
    char column[256], buffer[AG_VALUE_TEXT];
    for (size_t i = 0; i < factor_count; i++) {
        const char *name = table->experiment->factors[i].name, *text = point->values[i];
        snprintf(column, sizeof column, "%s%s",
                 json_object_get(statistics, name) ? "parameter_" : "", name);
        bool is_number = !is_header && !isnan(point->numbers[i]);
        if (table->format == TEXT && is_number && strlen(text) > CELL_WIDTH && strchr(text, '.')) {
            snprintf(buffer, sizeof buffer, "%.6g", point->numbers[i]);
            text = buffer;
        }
        print_cell(table, column, is_header ? column : text, is_number, i == 0);
    }
    const char *name;
    json_t *value;
    bool is_first = factor_count == 0;
    json_object_foreach(statistics, name, value) {
        print_cell(table, name, is_header ? name : format_cell(table, value, buffer),
                   json_is_number(value), is_first);
        is_first = false;
    }
    putchar('\n');
}

static json_t *make_parameters_json(const analysis_table *table, const ag_design_point *point,
                                    size_t factor_count) {
    json_t *parameters = json_object();
    for (size_t i = 0; i < factor_count; i++) {
        json_t *value = isnan(point->numbers[i])
                            ? ag_json_of_text(point->values[i])
                            : json_loads(point->values[i], JSON_DECODE_ANY, nullptr);
        json_object_set_new(parameters, table->experiment->factors[i].name,
                            value ? value : ag_json_of_number(point->numbers[i]));
    }
    return json_pack("{so}", "parameters", parameters);
}

static bool print_row(analysis_table *table, const ag_design_point *point, size_t factor_count,
                      json_t *statistics) {
    if (table->format == JSON)
        statistics = cli_report_merge(make_parameters_json(table, point, factor_count), statistics);
    table->is_out_of_memory = !statistics;
    if (table->is_out_of_memory) return false;
    if (table->format == JSON) {
        if (table->row_count) fputs(", ", stdout);
        ag_json_write(stdout, statistics);
    } else {
        if (table->row_count == 0) print_line(table, point, factor_count, statistics, true);
        print_line(table, point, factor_count, statistics, false);
    }
    table->row_count++;
    json_decref(statistics);
    return !ferror(stdout);
}

static bool print_point(void *context, const ag_design_point *point) {
    analysis_table *table = context;
    ag_estimate mean = ag_estimate_mean(&point->sample);
    json_int_t failed = ag_runs_ended(point->counts) - point->counts.ended[AG_RUN_OK];
    double period = (double)table->experiment->period;
    json_t *step_or_time = table->subject != AG_PLOT_SERIES ? nullptr
                           : period > 0 ? json_real((double)point->step * period / AG_SECOND)
                                        : json_integer(point->step);
    json_t *statistics = json_pack(
        "{so* sI sI so so so so}", period > 0 ? "time" : "step", step_or_time, "n",
        (json_int_t)point->sample.count, "failed", failed, "mean", ag_json_of_number(mean.value),
        "low", ag_json_of_number(mean.low), "high", ag_json_of_number(mean.high), "sd",
        ag_json_of_number(ag_sample_deviation(&point->sample)));
    return print_row(table, point, table->experiment->factor_count, statistics);
}

/* An object with the members NAME, NAME_low and NAME_high. */
static json_t *make_estimate_json(const char *name, ag_estimate estimate) {
    return json_pack("{so s+o s+o}", name, ag_json_of_number(estimate.value), name, "_low",
                     ag_json_of_number(estimate.low), name, "_high",
                     ag_json_of_number(estimate.high));
}

static bool print_index_row(analysis_table *table, const char *name,
                            const ag_sensitivity *indices) {
    json_t *row = json_pack("{so}", "parameter", ag_json_of_text(name));
    row = cli_report_merge(row, make_estimate_json("first", indices->first));
    row = cli_report_merge(row, make_estimate_json("total", indices->total));
    row = cli_report_merge(row, json_pack("{sI}", "samples", (json_int_t)indices->samples));
    if (table->format != TEXT)
        row = cli_report_merge(row, make_estimate_json("noise", indices->noise));
    row = cli_report_merge(row, json_pack("{ss?}", "note", indices->note));
    return print_row(table, indices->cell, table->experiment->varied_count, row);
}

/* As text, a cell's noise is a row below its ranges, since three more columns would not fit. */
static bool print_indices(void *context, const ag_sensitivity *indices) {
    analysis_table *table = context;
    const ag_experiment *experiment = table->experiment;
    if (indices->samples < table->min_sample_count) table->min_sample_count = indices->samples;
    if (!print_index_row(table, experiment->factors[indices->factor].name, indices)) return false;
    if (table->format != TEXT || indices->factor + 1 < experiment->factor_count) return true;
    ag_sensitivity noise = {.cell = indices->cell,
                            .samples = indices->samples,
                            .first = {NAN, NAN, NAN},
                            .total = indices->noise};
    return print_index_row(table, "(noise)", &noise);
}

/* Writes the start of the JSON object. The rows are streamed into it, since they may be
 * numerous. */
static ag_status begin_json(const analysis_table *table, ag_error *error) {
    static const char *const members[] = {"points", "series", "indices"};
    json_t *summary = cli_make_run_summary_json(table->results, error), *value;
    if (!summary) return error->status;
    fputs("{\"metric\": ", stdout);
    ag_json_write_text(stdout, table->experiment->metrics[table->metric].name);
    const char *name;
    json_object_foreach(summary, name, value) {
        printf(", \"%s\": ", name);
        ag_json_write(stdout, value);
    }
    if (table->subject == AG_PLOT_SENSITIVITY)
        printf(", \"noise_note\": \"%s\"", ag_experiment_describe_noise(table->experiment));
    printf(", \"%s\": [", members[table->subject]);
    json_decref(summary);
    return AG_OK;
}

static void print_heading(const analysis_table *table) {
    static const char *const subjects[] = {"mean at each point", "mean over time", "Sobol indices"};
    cli_print_sanitized(stdout, table->experiment->model, 0);
    fputs(", ", stdout);
    cli_print_sanitized(stdout, table->experiment->metrics[table->metric].name, 0);
    printf(": %s, with 95%% intervals\n\n", subjects[table->subject]);
}

static void print_warnings(const analysis_table *table) {
    const ag_experiment *experiment = table->experiment;
    FILE *stream = table->format == TEXT ? stdout : stderr;
    if (table->subject != AG_PLOT_SENSITIVITY) return;
    if (table->min_sample_count < experiment->samples)
        fprintf(stream,
                "As few as %" PRId64 " of the %" PRId64 " samples have a value from every run. "
                "The rest are left out, which can bias the indices.\n",
                table->min_sample_count, experiment->samples);
    bool needs_replicates = experiment->replicates == 1 && !experiment->paired;
    if (table->format == TEXT || needs_replicates)
        fprintf(stream, "%s.%s\n", ag_experiment_describe_noise(experiment),
                needs_replicates ? " Sweep with --replicates 2 --extend to separate them." : "");
}

static ag_status print_table(analysis_table *table, ag_error *error) {
    if (table->format == TEXT) print_heading(table);
    if (table->format == JSON) AG_TRY(begin_json(table, error));
    if (table->subject == AG_PLOT_SENSITIVITY)
        AG_TRY(ag_results_sensitivity(table->results, table->metric, print_indices, table, error));
    else
        AG_TRY((table->subject == AG_PLOT_SERIES ? ag_results_series : ag_results_points)(
            table->results, table->metric, print_point, table, error));
    if (table->is_out_of_memory) return ag_set_out_of_memory(error);
    if (table->format != CSV) puts(table->format == JSON ? "]}" : "");
    AG_TRY(table->format == TEXT ? cli_print_run_summary(stdout, table->results, error)
                                 : cli_print_run_problems(table->results, error));
    print_warnings(table);
    return AG_OK;
}

static ag_status select_metric(analysis_table *table, const char *name, ag_error *error) {
    const ag_experiment *experiment = table->experiment;
    if (name) {
        table->metric = ag_name_find(AG_NAMES(experiment->metrics, experiment->metric_count), name,
                                     "metric", error);
        return table->metric < 0 ? ag_error_prefix(error, "--metric") : AG_OK;
    }
    if (experiment->metric_count == 1) return AG_OK;
    char names[400] = "";
    for (size_t i = 0, length = 0; i < experiment->metric_count && length < sizeof names; i++)
        length += snprintf(names + length, sizeof names - length, i ? ", %s" : "%s",
                           experiment->metrics[i].name);
    return ag_error_set(error, AG_BAD_INPUT, "choose a --metric: the model has %s",
                        *names ? names : "none");
}

static ag_status read_options(analysis_table *table, const cli_arguments *arguments,
                              ag_error *error) {
    bool csv = cli_get_string(arguments, "csv"), json = cli_get_string(arguments, "json");
    bool series = cli_get_string(arguments, "series"), points = cli_get_string(arguments, "points");
    if ((csv && json) || (series && points))
        return ag_error_set(error, AG_BAD_INPUT, "pass only one of %s",
                            csv && json ? "--csv and --json" : "--series and --points");
    if (series && !table->experiment->every && !table->experiment->period)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--series needs a sweep that was run with --every");
    bool indices = !points && strcmp(table->experiment->design, "sobol") == 0;
    table->format = json ? JSON : csv ? CSV : TEXT;
    table->subject = series ? AG_PLOT_SERIES : indices ? AG_PLOT_SENSITIVITY : AG_PLOT_POINTS;
    AG_TRY(cli_check_file_extension(arguments, "plot", ".svg", error));
    return select_metric(table, cli_get_string(arguments, "metric"), error);
}

static ag_status analyze_results(analysis_table *table, const cli_arguments *arguments,
                                 ag_error *error) {
    AG_TRY(read_options(table, arguments, error));
    ag_output *plot;
    AG_TRY(cli_open_output(arguments, "plot", &plot, error));
    ag_status status = AG_OK;
    if (plot)
        status = ag_results_plot(table->results, table->metric, table->subject,
                                 ag_output_stream(plot), error);
    if (status == AG_OK) status = cli_commit_output(&plot, error);
    ag_output_discard(plot);
    return status == AG_OK && !cli_has_stdout_output(arguments) ? print_table(table, error)
                                                                : status;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    analysis_table table = {.results = ag_results_open(arguments->operand, error),
                            .min_sample_count = INT64_MAX};
    if (!table.results) return error->status;
    table.experiment = ag_results_experiment(table.results);
    ag_status status = analyze_results(&table, arguments, error);
    ag_results_close(table.results);
    return status;
}

static const cli_option options[] = {
    {"metric", "NAME", "The metric to analyse, unless the model has only one"},
    {"series", nullptr, "Means at each recorded step, from a sweep with --every"},
    {"points", nullptr, "Means at each point of a Sobol design, in place of its indices"},
    {"plot", "FILE.svg", "Also draws the table", CLI_OUTPUT},
    {"csv", nullptr, "Prints the table as CSV, with every digit"},
    {0},
};

CLI_COMMAND(analyze) = {
    .name = "analyze",
    .operand = "FILE.db",
    .summary = "Gives an experiment's means with intervals, sensitivity indices and plots",
    .examples = "agency analyze wanted.db --metric moves --plot moves.svg\n"
                "agency analyze spread.db --metric peak_infected --csv > indices.csv\n"
                "agency analyze my.db --metric infected --series --plot curves.svg\n",
    .options = options,
    .option_groups = CLI_JSON,
    .run = run_command,
};
