/* The SIGSEGV handler for fiber stack overflows, which forwards other faults to the host's handler.
 * Signal handlers are process-wide, so this file has mutable globals. None holds a run's state. */
#include "fiber/fiber.h"
#include "sync/lock.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

constexpr size_t HANDLER_STACK_SIZE = 128 * 1024;

[[gnu::tls_model("initial-exec")]] thread_local ag_fiber_locals ag_fiber_thread_state;
static ag_mutex install_mutex;
static struct sigaction host_action;
static pthread_key_t handler_stack_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void handle_fault(int signal_number, siginfo_t *fault, void *interrupted) {
    ag_fiber *fiber = ag_fiber_thread_state.running;
    if (fiber && (uintptr_t)fiber->stack.bottom - 1 - (uintptr_t)fault->si_addr < AG_STACK_GUARD) {
        /* The handler never returns, so the kernel will not restore the signal mask. */
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)interrupted)->uc_sigmask, nullptr);
        ag_fiber_switch_out(fiber, AG_FIBER_OVERFLOWED);
    }
    if (host_action.sa_handler == SIG_DFL || host_action.sa_handler == SIG_IGN) {
        sigaction(signal_number, &host_action, nullptr);
        (void)raise(signal_number);
    } else if (host_action.sa_flags & SA_SIGINFO) {
        host_action.sa_sigaction(signal_number, fault, interrupted);
    } else {
        host_action.sa_handler(signal_number);
    }
}

void ag_install_overflow_handler(void) {
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction current;
    AG_LOCK_GUARD(&install_mutex);
    sigaction(SIGSEGV, nullptr, &current);
    if (current.sa_sigaction != handle_fault) host_action = current;
    sigaction(SIGSEGV, &action, nullptr);
}

static void free_handler_stack(void *memory) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
    munmap(memory, HANDLER_STACK_SIZE);
}

static void create_key(void) { pthread_key_create(&handler_stack_key, free_handler_stack); }

/* If the allocation fails, a stack overflow on this thread terminates the process. */
void ag_install_signal_stack(void) {
    ag_fiber_thread_state.has_signal_stack = true;
    stack_t current;
    if (sigaltstack(nullptr, &current) != 0 || !(current.ss_flags & SS_DISABLE)) return;
    void *memory = mmap(nullptr, HANDLER_STACK_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return;
    pthread_once(&key_once, create_key);
    pthread_setspecific(handler_stack_key, memory);
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = HANDLER_STACK_SIZE}, nullptr);
}
