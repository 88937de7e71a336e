/* The platform layer on Linux. */
#include "sync/platform.h"

#include "base/cgroup.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void ag_futex_wait(_Atomic uint32_t *word, uint32_t expected, ag_time deadline) {
    struct timespec until = {deadline / AG_SECOND, deadline % AG_SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline == AG_FOREVER ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void ag_futex_wake(_Atomic uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1); }

ag_time ag_get_monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * AG_SECOND + now.tv_nsec;
}

int ag_get_cpu_count(void) {
    cpu_set_t allowed;
    bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int count = has_mask ? CPU_COUNT(&allowed) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (int)fmin(count, ceil(ag_get_cgroup_limits().cpu_count)) : count;
}

static void pause_cpu(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

bool ag_spin_once(ag_spin *spin) {
    enum : unsigned { CLOCK_INTERVAL = 8, YIELD_INTERVAL = 512 };
    if (spin->timeout == 0) return false;
    pause_cpu();
    if (++spin->iteration % CLOCK_INTERVAL != 0) return true;

    /* The awaited thread may be queued on this CPU. */
    if (spin->iteration % YIELD_INTERVAL == 0) sched_yield();
    ag_time now = ag_get_monotonic_time();
    if (spin->iteration == CLOCK_INTERVAL) spin->start_time = now;
    return now - spin->start_time < spin->timeout;
}

void ag_back_off(unsigned attempt) {
    enum : unsigned { BUSY_ATTEMPTS = 128, YIELDING_ATTEMPTS = 256 };
    if (attempt < BUSY_ATTEMPTS)
        pause_cpu();
    else if (attempt < YIELDING_ATTEMPTS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = 50000}, nullptr);
}

static long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

bool ag_can_fence_all_threads(void) {
    long commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

/* Registering takes milliseconds the first time, so it is deferred until a fence is needed. */
void ag_fence_all_threads(void) {
    for (unsigned attempt = 0; membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0; attempt++) {
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        ag_back_off(attempt);
    }
}

ag_status ag_thread_start(ag_thread *thread, void *(*entry)(void *), void *argument,
                          ag_error *error) {
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < AG_COUNT(synchronous); i++) sigdelset(&blocked, synchronous[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int error_number = pthread_create(thread, nullptr, entry, argument);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (!error_number) return AG_OK;
    return ag_error_set(error, AG_FAILED,
                        "cannot create a thread (%s): use fewer threads, or the fibers engine",
                        strerror(error_number));
}

void ag_thread_join(ag_thread thread) { pthread_join(thread, nullptr); }
void ag_thread_yield(void) { sched_yield(); }
