/* Interrupt handling. The signal handler only wakes a thread, which may take locks, so that no run
 * has to poll. */
#include "run/interrupt.h"
#include "sync/platform.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static sem_t interrupt_semaphore;
static _Atomic ag_time interrupt_time;
static void (*repeat_callback)(void);
static pthread_mutex_t callback_mutex = PTHREAD_MUTEX_INITIALIZER;
static void (*stop_callback)(void *context);
static void *stop_context;

bool ag_is_interrupted(void) { return interrupt_time != 0; }
ag_time ag_interrupt_get_time(void) { return interrupt_time; }

/* timeout(1) and some terminals deliver one interrupt twice, so a repeat within a second is
 * ignored. */
static void handle_interrupt(int) {
    if (!ag_is_interrupted()) {
        interrupt_time = ag_get_monotonic_time();
        sem_post(&interrupt_semaphore);
    } else if (repeat_callback && ag_get_monotonic_time() - interrupt_time >= AG_SECOND) {
        repeat_callback();
    }
}

/* Calls the callback repeatedly, because a stop request made just before a run starts is lost. */
static void *run_signal_thread(void *) {
    while (sem_wait(&interrupt_semaphore) != 0) {
    }
    for (;;) {
        pthread_mutex_lock(&callback_mutex);
        if (stop_callback) stop_callback(stop_context);
        pthread_mutex_unlock(&callback_mutex);
        nanosleep(&(struct timespec){.tv_nsec = 50 * AG_MILLISECOND}, nullptr);
    }
    return nullptr;
}

static void start_signal_thread(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    sem_init(&interrupt_semaphore, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    bool started = pthread_create(&thread, &attributes, run_signal_thread, nullptr) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) return; /* The default action, termination, then applies. */

    struct sigaction action = {.sa_handler = handle_interrupt, .sa_flags = SA_RESTART | SA_ONSTACK},
                     previous;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    /* Under nohup, SIGHUP stays ignored. */
    if (sigaction(SIGHUP, nullptr, &previous) == 0 && previous.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, nullptr);
}

void ag_interrupt_install_handler(void (*on_repeat)(void)) {
    static atomic_flag is_installed = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_installed)) return;
    repeat_callback = on_repeat;
    start_signal_thread();
}

void ag_interrupt_set_callback(void (*stop)(void *context), void *context) {
    pthread_mutex_lock(&callback_mutex);
    stop_callback = stop;
    stop_context = context;
    pthread_mutex_unlock(&callback_mutex);
}
