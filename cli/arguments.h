/* Parsing of the command line into cli_arguments, and help output. */
#pragma once

#include "command.h"

static constexpr size_t CLI_MAX_OPTIONS = 96;

/* Fills `options` with every option that `command` accepts, and returns their count. */
size_t cli_list_options(const cli_command *command, cli_option options[CLI_MAX_OPTIONS]);

/* `argv[0]` is the command's name. The caller frees `parsed_options`, even on failure. */
ag_status cli_arguments_parse(cli_arguments *arguments, int argc, char **argv, ag_error *error);

/* Fails if any output option names the same file as `path`, the value of the option `name`. */
ag_status cli_check_not_overwritten(const cli_arguments *arguments, const char *name,
                                    const char *path, ag_error *error);

void cli_print_help(const cli_command *command);
void cli_print_overview(FILE *stream);
