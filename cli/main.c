/* Entry point: dispatches to a command and converts its status to a message and an exit code. */
#include "arguments.h"
#include "signals.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static constexpr size_t MAX_COMMANDS = 64;

static const cli_command *find_command(const char *name, ag_error *error) {
    const char *names[MAX_COMMANDS];
    size_t count = 0;
    for (; count < MAX_COMMANDS && cli_commands[count]; count++)
        names[count] = cli_commands[count]->name;
    int index = ag_name_find(AG_NAMES(names, count), name, "command", error);
    return index < 0 ? nullptr : cli_commands[index];
}

static ag_status dispatch_command(int argc, char **argv, ag_error *error) {
    bool wants_help =
        !strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");
    if (wants_help && argc == 1) {
        cli_print_overview(stdout);
        return AG_OK;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("agency " AG_VERSION);
        return AG_OK;
    }
    cli_arguments arguments = {.command = find_command(argv[wants_help], error), .argv = argv - 1};
    if (!arguments.command) return AG_BAD_INPUT;
    ag_status status = wants_help ? AG_OK : cli_arguments_parse(&arguments, argc, argv, error);
    if (status == AG_OK && (wants_help || cli_get_string(&arguments, "help")))
        cli_print_help(arguments.command);
    else if (status == AG_OK)
        status = arguments.command->run(&arguments, error);
    ag_list_free(&arguments.parsed_options);
    return status;
}

/* Unlike SIG_IGN, a handler is not inherited by child processes. */
static void ignore_signal(int signal_number) {}

int main(int argc, char **argv) {
    if (argc < 2) {
        cli_print_overview(stderr);
        return 2;
    }
    /* A closed pipe or a file size limit then causes a write error, so that partial files are
     * removed. */
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigaction(SIGPIPE, &action, nullptr);
    sigaction(SIGXFSZ, &action, nullptr);

    ag_error error = {0};
    ag_status status = dispatch_command(argc - 1, argv + 1, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && status == AG_OK)
        status =
            ag_error_set(&error, AG_FAILED, "cannot write to standard output: %s", strerror(errno));
    if (status != AG_OK && *error.message) {
        fputs("agency: ", stderr);
        cli_print_sanitized_line(stderr, error.message);
    }
    if (ag_is_interrupted()) return 130;
    return status == AG_OK ? 0 : status == AG_BAD_INPUT ? 2 : 1;
}
