/* Atomic operations, under the names that the compiler gives them for ThreadSanitizer.
 *
 * Each is a scheduling point. A load always returns the latest value, but its memory order still
 * determines happens-before, and therefore which plain accesses race. */
#include "explorer.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_WORDS = 1 << 14 };

/* The metadata that a thread inherits when it reads an atomic object. */
typedef struct {
    const void *address;
    uint64_t schedule;
    uint64_t history;
    vector_clock released;
    ag_time write_time;
} atomic_word;

static atomic_word words[MAX_WORDS];
static uint64_t schedule;

void reset_atomics(void) { schedule++; }

static atomic_word *get_word(const void *address) {
    for (size_t i = 0, first = ag_mix((uintptr_t)address); i < MAX_WORDS; i++) {
        atomic_word *slot = &words[(first + i) % MAX_WORDS];
        if (slot->schedule != schedule) *slot = (atomic_word){address, schedule};
        if (slot->address == address) return slot;
    }
    explorer_fail("limit", "over %d atomic words", MAX_WORDS);
}

typedef enum { LOAD, STORE, UPDATE } operation_type;

static bool is_acquire(int order) {
    return order != memory_order_relaxed && order != memory_order_release;
}

static bool is_release(int order) { return order >= memory_order_release; }

static void begin_operation(void) {
    if (running) offer_switch();
}

/* Records the operation that was just executed. */
static void end_operation(const void *address, size_t size, operation_type type, int order,
                          const void *caller) {
    static const char *const verbs[] = {"reads", "writes", "updates to"};
    if (!running) return;
    if ((uintptr_t)address - (uintptr_t)heap >= HEAP_SIZE)
        explorer_fail("limit", "a global atomic cannot be restored between schedules: %s",
                      get_source_location(caller).text);
    running->last_address = address;
    running->last_size = size;
    running->last_value = 0;
    memcpy(&running->last_value, address, size);
    if (is_tracing) trace_event("%s %#" PRIx64, verbs[type], running->last_value);

    atomic_word *word = get_word(address);
    running->history = extend_history(running->history, word->history);
    if (word->write_time > running->now) running->now = word->write_time;
    if (type != STORE && is_acquire(order)) merge_clocks(&running->clock, &word->released);
    check_access(address, size, type == LOAD ? IS_ATOMIC : IS_ATOMIC | WRITES, caller);
    if (type == LOAD) return;

    word->history = running->history;
    word->write_time = running->now;
    if (type == STORE)
        word->released = (vector_clock){}; /* An update continues the release sequence. */
    if (!is_release(order)) return;
    merge_clocks(&word->released, &running->clock);
    running->clock.epochs[running->index]++;
}

#define DEFINE_UPDATE(bits, name, result)                                                          \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *address, uint##bits##_t value,     \
                                                int order) {                                       \
        begin_operation();                                                                         \
        uint##bits##_t old = *address;                                                             \
        *address = (result);                                                                       \
        end_operation(address, sizeof old, UPDATE, order, CALLER);                                 \
        return old;                                                                                \
    }

#define DEFINE_OPERATIONS(bits)                                                                    \
    uint##bits##_t __tsan_atomic##bits##_load(const void *address, int order) {                    \
        begin_operation();                                                                         \
        end_operation(address, (bits) / 8, LOAD, order, CALLER);                                   \
        return *(const uint##bits##_t *)address;                                                   \
    }                                                                                              \
    void __tsan_atomic##bits##_store(uint##bits##_t *address, uint##bits##_t value, int order) {   \
        begin_operation();                                                                         \
        *address = value;                                                                          \
        end_operation(address, sizeof value, STORE, order, CALLER);                                \
    }                                                                                              \
    bool __tsan_atomic##bits##_compare_exchange_strong(                                            \
        uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value, int order,        \
        int failure_order) {                                                                       \
        begin_operation();                                                                         \
        bool equal = *address == *expected;                                                        \
        *(equal ? address : expected) = equal ? value : *address;                                  \
        end_operation(address, sizeof value, equal ? UPDATE : LOAD, equal ? order : failure_order, \
                      CALLER);                                                                     \
        return equal;                                                                              \
    }                                                                                              \
    DEFINE_UPDATE(bits, exchange, value)                                                           \
    DEFINE_UPDATE(bits, fetch_add, old + value)                                                    \
    DEFINE_UPDATE(bits, fetch_sub, old - value)                                                    \
    DEFINE_UPDATE(bits, fetch_and, value &old)                                                     \
    DEFINE_UPDATE(bits, fetch_or, value | old)

/* Only a compiler barrier. */
void __tsan_atomic_signal_fence(int order) {}

/* Other fences and weak exchanges are not modelled, so code that uses them fails to link. */
DEFINE_OPERATIONS(8)
DEFINE_OPERATIONS(16)
DEFINE_OPERATIONS(32)
DEFINE_OPERATIONS(64)
