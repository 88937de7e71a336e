/* Commands and their options.
 *
 * commands/NAME.c defines CLI_COMMAND(NAME), and registry.c lists it. main converts a command's
 * status to the exit code: 2 for AG_BAD_INPUT, 1 for any other failure, and 130 after an interrupt.
 */
#pragma once

#include <agency/io.h>
#include <agency/status.h>

/* An array of options ends with a zeroed entry. */
typedef struct {
    const char *name;  /* Without the dashes. */
    const char *value; /* The value's placeholder in the help, or null for a flag. */
    const char *help;

    /* An input's path and hash are recorded in the config, as is the value of an option for
     * reading it. An output must differ from every other file, except the input of the option named
     * by `replaces`. */
    enum { CLI_PLAIN, CLI_REPEATED, CLI_INPUT_OPTION, CLI_INPUT, CLI_OUTPUT } role;
    const char *replaces;
} cli_option;

/* Groups of shared options. A command's own option overrides a shared one of the same name. */
enum {
    CLI_SETTINGS = 1,  /* --set, --config, --seed, --steps */
    CLI_EXECUTION = 2, /* --engine, --threads, --isa */
    CLI_FREE = 4,      /* --free, --speed */
    CLI_INPUTS = 8,    /* Inputs of set-up, such as --agents-in, and --schedule. */
    CLI_OUTPUTS = 16,  /* Output files, such as --agents-out, and the log. */
    CLI_JSON = 32,     /* --json */
    CLI_UNTIL = 64,    /* --until */
    CLI_RESUME = 128,  /* --resume */
    CLI_MODEL = CLI_SETTINGS | CLI_EXECUTION | CLI_INPUTS,
};

typedef struct cli_arguments cli_arguments;

typedef struct {
    const char *name;
    const char *operand; /* A placeholder such as "MODEL", or null if there is no operand. */
    const char *summary;
    const char *examples; /* Newline-terminated lines. */
    const cli_option *options;
    unsigned option_groups;
    ag_status (*run)(const cli_arguments *arguments, ag_error *error);
} cli_command;

#define CLI_COMMAND(name) const cli_command cli_command_##name

/* Null-terminated. */
extern const cli_command *const cli_commands[];

struct cli_arguments {
    const cli_command *command;
    const char *operand; /* Null only if the command has none, or if --config may supply it. */
    ag_list parsed_options;
    char **argv; /* As passed to main. */
};

/* Returns the last value of the option `name`, "" for a flag, or null if it is absent. */
const char *cli_get_string(const cli_arguments *arguments, const char *name);

/* Iterates over a repeated option's values, and returns null at the end. `cursor` starts at 0. */
const char *cli_get_next_value(const cli_arguments *arguments, const char *name, size_t *cursor);

/* The parsers leave their results unchanged if the option is absent. Bounds are inclusive. */
ag_status cli_parse_integer(const cli_arguments *arguments, const char *name, int64_t min,
                            int64_t max, int64_t *value, ag_error *error);
ag_status cli_parse_number(const cli_arguments *arguments, const char *name, double min, double max,
                           double *value, ag_error *error);
ag_status cli_parse_choice(const cli_arguments *arguments, const char *name, ag_names choices,
                           int *value, ag_error *error);

/* Parses a positive duration, such as 500ms, 30s, 10m, 2h or 7d. The default unit is seconds. */
ag_status cli_parse_duration(const cli_arguments *arguments, const char *name, ag_time *time,
                             ag_error *error);

/* Parses a value with a unit into `time`, and one without into `steps`. */
ag_status cli_parse_period(const cli_arguments *arguments, const char *name, int64_t *steps,
                           ag_time *time, ag_error *error);

/* Calls ag_output_open on the option's path. Sets `output` to null if the option is absent. */
ag_status cli_open_output(const cli_arguments *arguments, const char *name, ag_output **output,
                          ag_error *error);

/* Calls ag_output_commit and sets `output` to null, so that a later discard is harmless. */
ag_status cli_commit_output(ag_output **output, ag_error *error);

/* Returns the extension of `path` with its dot, or "". */
const char *cli_get_file_extension(const char *path);

/* Fails if the option's path has a different extension. A path with none, such as "-", is valid. */
ag_status cli_check_file_extension(const cli_arguments *arguments, const char *name,
                                   const char *extension, ag_error *error);

/* Whether any output option is "-" or /dev/stdout. */
bool cli_has_stdout_output(const cli_arguments *arguments);
