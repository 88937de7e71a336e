/* A shell command with pipes for its stdin and stdout, in its own process group. */
#pragma once

#include <agency/base.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;               /* Zero after termination. */
    int stdin_fd, stdout_fd; /* Non-blocking. */
    int stdin_read_fd;       /* Held open so that writes cannot raise SIGPIPE. */
} ag_subprocess;

ag_status ag_subprocess_start(ag_subprocess *process, const char *command, ag_error *error);

/* Closes the pipes, waits for the process to exit until the monotonic time `deadline`, then kills
 * its process group. Returns the wait status if it exited by itself, and otherwise -1. */
int ag_subprocess_terminate(ag_subprocess *process, ag_time deadline);
