/* The table of commands. Its order is the order in the help. */
#include "command.h"

extern CLI_COMMAND(analyze);
extern CLI_COMMAND(bench);
extern CLI_COMMAND(check);
extern CLI_COMMAND(describe);
extern CLI_COMMAND(diagram);
extern CLI_COMMAND(list);
extern CLI_COMMAND(new);
extern CLI_COMMAND(results);
extern CLI_COMMAND(run);
extern CLI_COMMAND(sweep);
extern CLI_COMMAND(tournament);
extern CLI_COMMAND(view);

const cli_command *const cli_commands[] = {
    &cli_command_analyze,
    &cli_command_bench,
    &cli_command_check,
    &cli_command_describe,
    &cli_command_diagram,
    &cli_command_list,
    &cli_command_new,
    &cli_command_results,
    &cli_command_run,
    &cli_command_sweep,
    &cli_command_tournament,
    &cli_command_view,
    nullptr,
};
