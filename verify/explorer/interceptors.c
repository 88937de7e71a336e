/* The interceptors other than allocation, which is in heap.c. */
#include "interceptors.h"

#include "explorer.h"
#include "fiber/stack_overflow.h"
#include "sync/lock.h"

void *explorer_move(void *to, const void *from, size_t size) {
    check_access(from, size, READS, CALLER);
    check_access(to, size, WRITES, CALLER);
    return memmove(to, from, size);
}

void *explorer_fill(void *to, int byte, size_t size) {
    check_access(to, size, WRITES, CALLER);
    return memset(to, byte, size);
}

/* An initialised pthread mutex is all zeros, like an unlocked ag_mutex. */
int explorer_lock(pthread_mutex_t *mutex) {
    ag_mutex_lock((ag_mutex *)mutex);
    return 0;
}

int explorer_unlock(pthread_mutex_t *mutex) {
    ag_mutex_unlock((ag_mutex *)mutex);
    return 0;
}

int explorer_read_clock(struct timespec *now) {
    ag_time time = ag_get_monotonic_time();
    *now = (struct timespec){time / AG_SECOND, time % AG_SECOND};
    return 0;
}

/* Replaces src/fiber/stack_overflow.c, since these stacks have no guards. */
thread_local ag_fiber_locals ag_fiber_thread_state;
void ag_install_overflow_handler(void) {}
void ag_install_signal_stack(void) {}
