/* Ends the process on a repeated interrupt, and reports a crash in a user's code as a failed run.
 */
#include "signals.h"
#include "plugins.h"

#include <agency/io.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static constexpr int HANDLER_STACK_SIZE = 128 << 10;

/* The handler is limited to async-signal-safe calls, so this is formatted in advance. */
static char seed_text[48];

static const struct {
    int signal_number;
    const char *description;
} faults[] = {
    {SIGSEGV, "an invalid pointer, or a stack overflow from deep recursion"},
    {SIGBUS, "an invalid pointer"},
    {SIGFPE, "an integer division by zero"},
    {SIGILL, "an illegal instruction"},
    {SIGABRT, "an abort"},
};

static void write_stderr(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void handle_fault(int signal_number) {
    ag_output_remove_partial_files();
    if (!cli_get_plugins().count) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
        return;
    }
    write_stderr("agency: ");
    write_stderr(seed_text);
    write_stderr("the model crashed on ");
    for (size_t i = 0; i < AG_COUNT(faults); i++)
        if (faults[i].signal_number == signal_number) write_stderr(faults[i].description);
    write_stderr(". `agency check`, with the same model and settings, finds the line\n");
    _exit(1);
}

/* Existing handlers are kept, since a sanitizer's report is more detailed. */
void cli_install_crash_handler(void) {
    static char handler_stack[HANDLER_STACK_SIZE];
    stack_t stack;
    if (sigaltstack(nullptr, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, nullptr);
    struct sigaction action = {.sa_handler = handle_fault, .sa_flags = SA_ONSTACK}, previous;
    for (size_t i = 0; i < AG_COUNT(faults); i++)
        if (sigaction(faults[i].signal_number, nullptr, &previous) == 0 &&
            previous.sa_handler == SIG_DFL)
            sigaction(faults[i].signal_number, &action, nullptr);
}

void cli_set_crash_seed(int64_t seed) {
    snprintf(seed_text, sizeof seed_text, "with seed %" PRId64 ": ", seed);
}

static void exit_interrupted(void) { _exit(130); }

void cli_install_interrupt_handler(void) { ag_interrupt_install_handler(exit_interrupted); }
