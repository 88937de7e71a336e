/* `agency results`: an experiment's runs as CSV, or one of them as a config. */
#include "run_summary.h"
#include "terminal.h"

static ag_status print_results(ag_results *results, const cli_arguments *arguments,
                               ag_error *error) {
    int64_t run = 0;
    AG_TRY(cli_parse_integer(arguments, "run", 1, AG_MAX_RUNS, &run, error));
    bool series = cli_get_string(arguments, "series");
    bool warnings = cli_get_string(arguments, "warnings");
    if ((run != 0) + series + warnings > 1)
        return ag_error_set(error, AG_BAD_INPUT, "pass only one of --run, --series and --warnings");
    if (run) {
        json_t *config = ag_results_config(results, run, error);
        return config ? cli_print_json(config, error) : error->status;
    }
    auto write_csv = series     ? ag_results_write_series
                     : warnings ? ag_results_write_warnings
                                : ag_results_write_runs;
    AG_TRY(write_csv(results, stdout, error));
    return cli_print_run_problems(results, error);
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    ag_results *results = ag_results_open(arguments->operand, error);
    if (!results) return error->status;
    ag_status status = print_results(results, arguments, error);
    ag_results_close(results);
    return status;
}

static const cli_option options[] = {
    {"series", nullptr, "A row for each recorded step, from a sweep with --every"},
    {"warnings", nullptr, "A row for each distinct warning of each run"},
    {"run", "N", "Prints a config with which `agency run` repeats that run"},
    {0},
};

CLI_COMMAND(results) = {
    .name = "results",
    .operand = "FILE.db",
    .summary = "Prints an experiment's runs as CSV",
    .examples =
        "agency results wanted.db > runs.csv\n"
        "agency results wanted.db --series > series.csv\n"
        "agency results wanted.db --run 17 > 17.json && agency run schelling --config 17.json\n",
    .options = options,
    .run = run_command,
};
