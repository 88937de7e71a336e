/* A scenario: a small concurrent program over the library's source, which the explorer runs. */
#pragma once

#include "sync/platform.h"

typedef struct scenario scenario;
struct scenario {
    const char *name;

    /* Runs as thread 0, and must join all other threads. Its data must be on the stack or the heap,
     * never in globals. It returns a digest of its observations, and the explorer counts distinct
     * ones. */
    uint64_t (*run)(const scenario *self, void *prepared);

    /* Optional, and must start no thread. Every schedule begins from the heap that it leaves. */
    void *(*prepare)(const scenario *self);

    const void *setting; /* For `run` and `prepare`. */
    ag_time tick;        /* Each read of the clock advances it by this much. */
};

/* A tick at which turns appear long enough for the scheduler to steal them. */
enum { LONG_TURN_NS = 100000 };

typedef struct {
    const scenario *items;
    size_t count;
} scenario_table;

/* Each file in scenarios/ exports its array `scenarios` under the file's name. */
#define SCENARIOS(file) const scenario_table scenarios_##file = {scenarios, AG_COUNT(scenarios)}
extern const scenario_table *const scenario_tables[];

/* Exits the process with a verdict and the schedule that led to it. */
[[noreturn]] void explorer_fail(const char *verdict, const char *format, ...) AG_PRINTF(2, 3);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : explorer_fail("assertion", "%s:%d: %s", __FILE_NAME__, __LINE__, #condition))

static inline ag_thread start_thread(void *(*entry)(void *), void *argument) {
    ag_thread thread;
    EXPECT(ag_thread_start(&thread, entry, argument, nullptr) == AG_OK);
    return thread;
}
