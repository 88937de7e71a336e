/* Translates the shared options to a run specification. */
#include "run_options.h"

#include "arguments.h"
#include "plugins.h"
#include "signals.h"
#include "terminal.h"

#include <stdlib.h>
#include <string.h>

static ag_status accept_plugin(void *arguments, const char *path, ag_plugin plugin,
                               ag_error *error) {
    AG_TRY(cli_check_not_overwritten(arguments, "input", path, error));
    return cli_record_plugin(plugin, error);
}

static ag_status read_setting(ag_run_spec *spec, const char *text, ag_error *error) {
    const char *equals = strchr(text, '=');
    if (!equals) return ag_error_set(error, AG_BAD_INPUT, "expected NAME=VALUE, not '%s'", text);
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
    return ag_run_spec_set_parameter(spec, name, equals + 1, error);
}

static ag_status read_settings(const cli_arguments *arguments, ag_run_spec *spec, ag_error *error) {
    const char *text;
    for (size_t cursor = 0; (text = cli_get_next_value(arguments, "set", &cursor));)
        if (read_setting(spec, text, error) != AG_OK) return ag_error_prefix(error, "--set");
    int64_t seed = -1;
    AG_TRY(cli_parse_integer(arguments, "seed", 0, INT64_MAX, &seed, error));
    return seed < 0 ? AG_OK : ag_run_spec_set_seed(spec, seed, error);
}

static ag_status read_limits(const cli_arguments *arguments, ag_run_spec *spec, ag_error *error) {
    int64_t steps = -1;
    ag_time until = 0;
    AG_TRY(cli_parse_integer(arguments, "steps", 0, INT64_MAX, &steps, error));
    AG_TRY(cli_parse_duration(arguments, "until", &until, error));
    AG_TRY(cli_parse_number(arguments, "speed", 1e-6, 1e9, &spec->speed, error));
    AG_TRY(ag_run_spec_set_limits(spec, steps, until, cli_get_string(arguments, "free"), error));
    if (spec->is_free && !(arguments->command->option_groups & CLI_FREE))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the config describes a free run, which this command does not support");
    if (!spec->is_free && cli_get_string(arguments, "speed"))
        return ag_error_set(error, AG_BAD_INPUT,
                            "--speed needs --free: other runs are not paced by the real clock");
    return AG_OK;
}

static ag_status read_execution(const cli_arguments *arguments, ag_run_spec *spec,
                                ag_error *error) {
    int engine = -1, isa = AG_ISA_AUTO;
    int64_t threads = 0;
    AG_TRY(cli_parse_choice(arguments, "engine", AG_NAMES(ag_engine_names + 1, AG_ENGINE_COUNT - 1),
                            &engine, error));
    AG_TRY(cli_parse_choice(arguments, "isa", AG_NAMES(ag_isa_names, AG_ISA_COUNT), &isa, error));
    const char *text = cli_get_string(arguments, "threads");
    if (text && strcasecmp(text, "per-agent") == 0)
        threads = AG_THREAD_PER_AGENT;
    else if (cli_parse_integer(arguments, "threads", 1, AG_MAX_THREADS, &threads, nullptr) != AG_OK)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--threads: '%s' is not an integer from 1 to %d, or per-agent", text,
                            AG_MAX_THREADS);
    if (!ag_isa_is_supported(isa))
        return ag_error_set(error, AG_BAD_INPUT, "--isa: this processor does not support %s",
                            ag_isa_names[isa]);
    spec->execution = (ag_execution){engine + 1, (int)threads, isa};
    return AG_OK;
}

static ag_status read_inputs(const cli_arguments *arguments, ag_run_spec *spec, ag_error *error) {
    cli_option options[CLI_MAX_OPTIONS];
    size_t option_count = cli_list_options(arguments->command, options);
    for (size_t i = 0; i < option_count; i++) {
        const char *value = cli_get_string(arguments, options[i].name);
        bool is_file = options[i].role == CLI_INPUT;
        if (!value || !(is_file || options[i].role == CLI_INPUT_OPTION)) continue;
        if (is_file && strcmp(value, "-") == 0) value = "/dev/stdin";
        AG_TRY(ag_run_spec_set_input(spec, options[i].name, value, error));
    }
    for (size_t i = 0; i < spec->inputs.count; i++) {
        const ag_input *input = &spec->inputs.items[i];
        if (ag_name_find(AG_NAMES(options, option_count), input->name, "input", nullptr) < 0)
            return ag_error_set(error, AG_BAD_INPUT, "%s: `agency %s` takes no input '%s'",
                                cli_get_string(arguments, "config"), arguments->command->name,
                                input->name);
        AG_TRY(cli_check_not_overwritten(arguments, input->name, input->path, error));
    }
    return AG_OK;
}

ag_status cli_read_run_spec(const cli_arguments *arguments, ag_run_spec **spec, ag_error *error) {
    ag_run_host host = {cli_make_loader(), .on_load = accept_plugin, .context = (void *)arguments};
    *spec = ag_run_spec_create(host, error);
    if (!*spec) return error->status;
    const char *config = cli_get_string(arguments, "config");
    if (config) AG_TRY(ag_run_spec_read_config(*spec, config, error));
    if (cli_get_string(arguments, "json") || cli_has_stdout_output(arguments)) cli_reserve_stdout();
    cli_install_crash_handler();
    AG_TRY(ag_run_spec_load_model(*spec, arguments->operand, error));
    AG_TRY(read_settings(arguments, *spec, error));
    AG_TRY(read_execution(arguments, *spec, error));
    AG_TRY(read_limits(arguments, *spec, error));
    return read_inputs(arguments, *spec, error);
}

ag_status cli_create_run_spec(const cli_arguments *arguments, ag_run_spec **spec, ag_error *error) {
    AG_TRY(cli_read_run_spec(arguments, spec, error));
    return ag_run_spec_resolve(*spec, error);
}
