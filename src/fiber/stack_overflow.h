/* Turns a fault in a fiber's guard region into the outcome AG_FIBER_OVERFLOWED. */
#pragma once

typedef struct {
    struct ag_fiber *volatile running; /* Read by the signal handler. */
    bool has_signal_stack;
} ag_fiber_locals;
[[gnu::tls_model("initial-exec")]] extern thread_local ag_fiber_locals ag_fiber_thread_state;

/* Installs the process's SIGSEGV handler, or reinstalls it if the host has replaced it. */
void ag_install_overflow_handler(void);

/* Gives the calling thread an alternate stack for that handler, unless it has one. */
void ag_install_signal_stack(void);
