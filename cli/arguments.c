/* Parses a command line, and reads the values of its options. */
#include "arguments.h"
#include "terminal.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cli_option option;
    const char *value;
} parsed_option;

const char *cli_get_next_value(const cli_arguments *arguments, const char *name, size_t *cursor) {
    while (*cursor < arguments->parsed_options.count) {
        const parsed_option *next =
            (const parsed_option *)arguments->parsed_options.items + (*cursor)++;
        if (strcmp(next->option.name, name) == 0) return next->value;
    }
    return nullptr;
}

const char *cli_get_string(const cli_arguments *arguments, const char *name) {
    const char *last = nullptr, *value;
    for (size_t cursor = 0; (value = cli_get_next_value(arguments, name, &cursor));) last = value;
    return last;
}

ag_status cli_parse_integer(const cli_arguments *arguments, const char *name, int64_t min,
                            int64_t max, int64_t *value, ag_error *error) {
    const char *text = cli_get_string(arguments, name);
    ag_field field = {name, AG_INT64, 0, sizeof *value};
    if (!text || (!ag_value_parse(&field, text, value, nullptr) && *value >= min && *value <= max))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "--%s: '%s' is not an integer from %" PRId64 " to %" PRId64, name, text,
                        min, max);
}

ag_status cli_parse_number(const cli_arguments *arguments, const char *name, double min, double max,
                           double *value, ag_error *error) {
    const char *text = cli_get_string(arguments, name);
    ag_field field = {name, AG_DOUBLE, 0, sizeof *value};
    if (!text || (!ag_value_parse(&field, text, value, nullptr) && *value >= min && *value <= max))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "--%s: '%s' is not a number from %g to %g", name, text,
                        min, max);
}

static bool parse_duration(const char *text, ag_time *time) {
    static const struct {
        const char *name;
        int decimals, factor;
    } units[] = {{"", 9, 1},  {"ns", 0, 1}, {"us", 3, 1},   {"ms", 6, 1},
                 {"s", 9, 1}, {"m", 9, 60}, {"h", 9, 3600}, {"d", 9, 86400}};
    char number[AG_VALUE_TEXT];
    size_t length = strspn(text, "0123456789.eE+-");
    int unit = ag_name_find(AG_NAMES(units, AG_COUNT(units)), text + length, "unit", nullptr);
    if (unit < 0 || length >= sizeof number) return false;
    snprintf(number, length + 1, "%s", text);
    ag_field field = {"", AG_INT64, 0, sizeof *time, .decimals = units[unit].decimals};
    return !ag_value_parse(&field, number, time, nullptr) && *time > 0 &&
           !ckd_mul(time, *time, units[unit].factor);
}

ag_status cli_parse_duration(const cli_arguments *arguments, const char *name, ag_time *time,
                             ag_error *error) {
    const char *text = cli_get_string(arguments, name);
    if (!text || parse_duration(text, time)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "--%s: '%s' is not a positive duration, such as 500ms, 30s, 10m, 2h or 7d",
                        name, text);
}

ag_status cli_parse_period(const cli_arguments *arguments, const char *name, int64_t *steps,
                           ag_time *time, ag_error *error) {
    const char *text = cli_get_string(arguments, name);
    if (!text) return AG_OK;
    bool has_unit = *text && isalpha((unsigned char)text[strlen(text) - 1]);
    if (has_unit ? parse_duration(text, time)
                 : !cli_parse_integer(arguments, name, 1, INT64_MAX, steps, nullptr))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "--%s: '%s' is neither a positive step count nor a duration such as 30s, "
                        "10m or 2h",
                        name, text);
}

ag_status cli_parse_choice(const cli_arguments *arguments, const char *name, ag_names choices,
                           int *value, ag_error *error) {
    const char *text = cli_get_string(arguments, name);
    if (!text) return AG_OK;
    *value = ag_name_find(choices, text, name, error);
    return *value < 0 ? ag_error_prefix(error, "--%s", name) : AG_OK;
}

static bool is_stdout_path(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

ag_status cli_open_output(const cli_arguments *arguments, const char *name, ag_output **output,
                          ag_error *error) {
    const char *path = cli_get_string(arguments, name);
    *output = nullptr;
    if (!path) return AG_OK;
    *output = is_stdout_path(path) ? cli_open_stdout(error) : ag_output_open(path, error);
    return *output ? AG_OK : ag_error_prefix(error, "--%s", name);
}

const char *cli_get_file_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot : "";
}

ag_status cli_check_file_extension(const cli_arguments *arguments, const char *name,
                                   const char *extension, ag_error *error) {
    const char *path = cli_get_string(arguments, name);
    if (!path || !*cli_get_file_extension(path) ||
        strcasecmp(cli_get_file_extension(path), extension) == 0)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "--%s: %s must end in %s", name, path, extension);
}

ag_status cli_commit_output(ag_output **output, ag_error *error) {
    ag_status status = ag_output_commit(*output, error);
    *output = nullptr;
    return status;
}

static bool is_stdout_output(const parsed_option *entry) {
    return entry->option.role == CLI_OUTPUT && is_stdout_path(entry->value);
}

bool cli_has_stdout_output(const cli_arguments *arguments) {
    for (size_t i = 0; i < arguments->parsed_options.count; i++)
        if (is_stdout_output((const parsed_option *)arguments->parsed_options.items + i))
            return true;
    return false;
}

ag_status cli_check_not_overwritten(const cli_arguments *arguments, const char *name,
                                    const char *path, ag_error *error) {
    for (size_t i = 0; i < arguments->parsed_options.count; i++) {
        const parsed_option *output = (const parsed_option *)arguments->parsed_options.items + i;
        const cli_option *option = &output->option;
        if (option->role != CLI_OUTPUT || strcmp(option->name, name) == 0 ||
            (option->replaces && strcmp(option->replaces, name) == 0))
            continue;
        if (strcmp(path, "-") != 0 &&
            ag_is_same_file(is_stdout_output(output) ? "/dev/stdout" : output->value, path))
            return ag_error_set(error, AG_BAD_INPUT, "--%s would overwrite %s, the %s%s file",
                                option->name, path, strcmp(name, "input") ? "--" : "", name);
    }
    return AG_OK;
}

static ag_status check_files(const cli_arguments *arguments, ag_error *error) {
    const char *stdout_option = cli_get_string(arguments, "json") ? "json" : nullptr;
    for (size_t i = 0; i < arguments->parsed_options.count; i++) {
        const parsed_option *file = (const parsed_option *)arguments->parsed_options.items + i;
        if (is_stdout_output(file) && stdout_option)
            return ag_error_set(error, AG_BAD_INPUT,
                                "--%s and --%s cannot both write to standard output; name a file",
                                stdout_option, file->option.name);
        if (is_stdout_output(file)) stdout_option = file->option.name;
        const char *value_name = file->option.value;
        if (file->option.role >= CLI_INPUT || (value_name && strncmp(value_name, "FILE", 4) == 0))
            AG_TRY(cli_check_not_overwritten(arguments, file->option.name, file->value, error));
    }
    if (cli_get_string(arguments, "json"))
        AG_TRY(cli_check_not_overwritten(arguments, "json", "/dev/stdout", error));
    const char *operand = arguments->operand;
    return operand && strpbrk(operand, "./")
               ? cli_check_not_overwritten(arguments, "input", operand, error)
               : AG_OK;
}

static ag_status set_operand(cli_arguments *arguments, const char *argument, ag_error *error) {
    if (arguments->command->operand && !arguments->operand) {
        arguments->operand = argument;
        return AG_OK;
    }
    bool is_assignment = arguments->command->option_groups & CLI_SETTINGS && strchr(argument, '=');
    return ag_error_set(error, AG_BAD_INPUT, "unexpected argument '%s'%s", argument,
                        is_assignment ? "; a parameter needs --set before it" : "");
}

/* Returns "run" if it accepts the option `name`, else the first command that does, else null. */
static const char *find_command_with_option(const char *name) {
    const char *found = nullptr;
    for (const cli_command *const *command = cli_commands; *command; command++) {
        cli_option options[CLI_MAX_OPTIONS];
        size_t count = cli_list_options(*command, options);
        if (ag_name_find(AG_NAMES(options, count), name, "option", nullptr) >= 0 &&
            (!found || strcmp((*command)->name, "run") == 0))
            found = (*command)->name;
    }
    return found;
}

static ag_status reject_option(const cli_command *command, const char *argument, ag_error *error) {
    cli_option options[CLI_MAX_OPTIONS];
    size_t count = cli_list_options(command, options);
    char given_name[64], dashed_names[CLI_MAX_OPTIONS][sizeof given_name];
    const char *known_names[CLI_MAX_OPTIONS], *name = given_name + 2;
    for (size_t i = 0; i < count; i++) {
        snprintf(dashed_names[i], sizeof dashed_names[i], "--%s", options[i].name);
        known_names[i] = dashed_names[i];
    }
    argument += strspn(argument, "-");
    snprintf(given_name, sizeof given_name, "--%.*s", (int)strcspn(argument, "="), argument);
    int found = ag_name_find(AG_NAMES(known_names, count), given_name, "option", error);
    if (found < 0 && find_command_with_option(name))
        return ag_error_set(error, AG_BAD_INPUT,
                            "--%s is an option of `agency %s`; see `agency %s --help` for its own",
                            name, find_command_with_option(name), command->name);
    if (found < 0) return AG_BAD_INPUT;
    return ag_error_set(error, AG_BAD_INPUT, "write this option as --%s%s%s", options[found].name,
                        options[found].value ? " " : ", with no value",
                        options[found].value ? options[found].value : "");
}

ag_status cli_arguments_parse(cli_arguments *arguments, int argc, char **argv, ag_error *error) {
    constexpr int OPERAND = 1;
    constexpr int FIRST_OPTION = 256;
    cli_option options[CLI_MAX_OPTIONS];
    struct option table[CLI_MAX_OPTIONS + 1] = {0};
    size_t option_count = cli_list_options(arguments->command, options);
    for (size_t i = 0; i < option_count; i++)
        table[i] = (struct option){options[i].name, options[i].value != nullptr, nullptr,
                                   FIRST_OPTION + (int)i};

    for (int code, argument_index = 1;
         (code = getopt_long(argc, argv, "-:h", table, nullptr)) != -1; argument_index = optind) {
        if (code == 'h') code = FIRST_OPTION + (int)option_count - 1; /* --help is last. */
        if (code == OPERAND) {
            AG_TRY(set_operand(arguments, optarg, error));
            continue;
        }
        /* Otherwise `--trace --json` would write a file called "--json". */
        if (code < FIRST_OPTION ||
            (optarg && optarg == argv[argument_index + 1] && strncmp(optarg, "--", 2) == 0))
            return reject_option(arguments->command, argv[argument_index], error);
        const cli_option *option = &options[code - FIRST_OPTION];
        if (option->role >= CLI_INPUT && cli_get_string(arguments, option->name))
            return ag_error_set(error, AG_BAD_INPUT, "--%s takes only one file", option->name);
        parsed_option *entry = ag_list_append(&arguments->parsed_options, sizeof *entry);
        if (!entry) return ag_set_out_of_memory(error);
        *entry = (parsed_option){*option, option->value ? optarg : ""};
    }
    for (; optind < argc; optind++) AG_TRY(set_operand(arguments, argv[optind], error));

    const cli_command *command = arguments->command;
    if (command->operand && !arguments->operand && !cli_get_string(arguments, "config") &&
        !cli_get_string(arguments, "help"))
        return ag_error_set(error, AG_BAD_INPUT, "%s needs a %s; see `agency %s --help`",
                            command->name, command->operand, command->name);
    return check_files(arguments, error);
}
