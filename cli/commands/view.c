/* `agency view`: serves the live page until Ctrl-C. */
#include "run_options.h"
#include "signals.h"

#include <agency/viewer.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Returns the pid of xdg-open, or 0. It runs in a new session, so that Ctrl-C does not close the
 * browser and a text browser cannot take control of the terminal. */
static pid_t open_browser(const char *url) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t browser_pid = 0;
    char *argv[] = {"xdg-open", (char *)url, nullptr};
    if (posix_spawnp(&browser_pid, argv[0], &actions, &attributes, argv, environ) != 0)
        browser_pid = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return browser_pid;
}

static ag_status serve_viewer(const cli_arguments *arguments, ag_runner *runner, ag_error *error) {
    const ag_run_spec *spec = ag_runner_get_spec(runner);
    int64_t port = 0;
    AG_TRY(cli_parse_integer(arguments, "port", 0, UINT16_MAX, &port, error));
    AG_TRY(ag_run_spec_require_rereadable(spec, error));
    cli_install_interrupt_handler();
    ag_viewer *viewer = ag_viewer_open(runner, (ag_viewer_options){.port = (int)port}, error);
    if (!viewer) return error->status;
    puts(ag_viewer_url(viewer));
    fflush(stdout);
    fprintf(stderr, "Open that address in a browser to watch %s. Ctrl-C quits.\n",
            spec->model->name);

    pid_t browser_pid =
        cli_get_string(arguments, "no-open") ? 0 : open_browser(ag_viewer_ticket(viewer));
    while (!ag_is_interrupted()) {
        nanosleep(&(struct timespec){.tv_nsec = 100 * AG_MILLISECOND}, nullptr);
        if (browser_pid > 0 && waitpid(browser_pid, nullptr, WNOHANG) != 0) browser_pid = 0;
    }
    ag_viewer_close(viewer);
    return AG_OK;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    ag_run_spec *spec = nullptr;
    ag_status status = cli_create_run_spec(arguments, &spec, error);
    if (status == AG_OK) {
        ag_runner *runner = ag_runner_create(spec, error);
        status = runner ? serve_viewer(arguments, runner, error) : error->status;
        ag_runner_destroy(runner);
    }
    ag_run_spec_destroy(spec);
    return status;
}

static const cli_option options[] = {
    {"port", "N", "The port to listen on, on loopback only (default: 0, any free one)"},
    {"no-open", nullptr, "Prints the address without opening a browser"},
    {0},
};

CLI_COMMAND(view) = {
    .name = "view",
    .operand = "MODEL",
    .summary = "Shows a model live in the browser",
    .examples = "agency view boids\n"
                "agency view boids --set boids=100000 --seed 1\n"
                "agency view --config boids-run.json\n"
                "agency view my.c --port 8000 --no-open\n",
    .options = options,
    .option_groups = CLI_MODEL | CLI_UNTIL | CLI_FREE | CLI_RESUME,
    .run = run_command,
};
