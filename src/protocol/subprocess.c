/* Starts and terminates a subprocess. */
#include "protocol/subprocess.h"
#include "sync/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child inherits no other descriptors and no signal settings. Returns an errno value. */
static int spawn_shell(pid_t *pid, const char *command, int input, int output) {
    sigset_t no_signals, all_signals;
    sigemptyset(&no_signals);
    sigfillset(&all_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setsigdefault(&attributes, &all_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error_number = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (!error_number)
        error_number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error_number)
        error_number = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    char *arguments[] = {"sh", "-c", (char *)command, nullptr};
    if (!error_number)
        error_number = posix_spawn(pid, "/bin/sh", &actions, &attributes, arguments, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error_number;
}

static void close_if_open(int descriptor) {
    if (descriptor >= 0) close(descriptor);
}

static void close_pipes(const ag_subprocess *process) {
    close_if_open(process->stdin_fd);
    close_if_open(process->stdin_read_fd);
    close_if_open(process->stdout_fd);
}

ag_status ag_subprocess_start(ag_subprocess *process, const char *command, ag_error *error) {
    int input[2] = {-1, -1}, output[2] = {-1, -1};
    int error_number = pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) ? errno : 0;
    *process =
        (ag_subprocess){.stdin_fd = input[1], .stdout_fd = output[0], .stdin_read_fd = input[0]};
    if (!error_number) error_number = spawn_shell(&process->pid, command, input[0], output[1]);
    close_if_open(output[1]);
    if (error_number) {
        close_pipes(process);
        process->pid = 0;
        return ag_error_set(error, AG_FAILED, "cannot start a process for \"%.200s\": %s", command,
                            strerror(error_number));
    }
    fcntl(process->stdin_fd, F_SETFL, O_NONBLOCK);
    fcntl(process->stdout_fd, F_SETFL, O_NONBLOCK);
    return AG_OK;
}

/* Does not reap the process, so that its pid cannot be reused before the group is killed. */
static bool has_exited(pid_t pid) {
    siginfo_t info = {};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int ag_subprocess_terminate(ag_subprocess *process, ag_time deadline) {
    if (!process->pid) return -1;
    close_pipes(process);
    bool exited;
    while (!(exited = has_exited(process->pid)) && ag_get_monotonic_time() < deadline) usleep(500);
    kill(-process->pid, SIGKILL);
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR) continue;
    process->pid = 0;
    return exited ? status : -1;
}
