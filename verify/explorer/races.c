/* Detects data races, with vector clocks, and uses of freed memory.
 *
 * Switching threads only at atomic operations covers every behaviour provided that plain accesses
 * never race, which this file checks. */
#include "explorer.h"

enum { CELL_BYTES = 8, FRAME_ALIGNMENT = 16, MAX_ACCESSES = 1 << 20 };

typedef struct {
    const void *caller;
    uint32_t next, epoch;
    uint8_t thread, byte_mask, flags;
} access;

/* The accesses to eight bytes with which a later access could still race, newest first. */
typedef struct {
    uint32_t schedule, first;
    uint32_t latest[2]; /* The last plain read and write, packed: most accesses repeat these. */
} shadow_cell;

static shadow_cell cells[HEAP_SIZE / CELL_BYTES];
static access accesses[MAX_ACCESSES];
static uint32_t schedule, access_count;

void reset_accesses(void) {
    schedule++;
    access_count = 1;
}

[[noreturn]] static void report_conflict(const char *verdict, const access *earlier,
                                         const access *later) {
    static const char *const verbs[] = {
        [READS] = "reads",
        [WRITES] = "writes",
        [READS | IS_ATOMIC] = "reads atomically",
        [WRITES | IS_ATOMIC] = "writes atomically",
        [WRITES | FREES] = "frees",
        [WRITES | RETURNS] = "returns from the frame",
    };
    explorer_fail(verdict, "on the same bytes\n  thread %d %s at %s\n  thread %d %s at %s",
                  earlier->thread, verbs[earlier->flags], get_source_location(earlier->caller).text,
                  later->thread, verbs[later->flags], get_source_location(later->caller).text);
}

/* Whether every access that would race with `earlier` also races with `later`, which is ordered
 * after it. */
static bool supersedes(const access *later, const access *earlier) {
    return (later->flags & WRITES) >= (earlier->flags & WRITES) &&
           (later->flags & IS_ATOMIC) <= (earlier->flags & IS_ATOMIC);
}

static void check_cell(shadow_cell *cell, const access *current) {
    access *mergeable = nullptr;
    for (uint32_t *link = &cell->first; *link;) {
        access *earlier = &accesses[*link];
        if (earlier->flags & FREES) report_conflict("use after free", earlier, current);
        if (earlier->thread == current->thread && earlier->epoch == current->epoch &&
            earlier->flags == current->flags) {
            if (!(current->byte_mask & ~earlier->byte_mask)) return;
            mergeable = earlier;
        } else if (earlier->epoch <= running->clock.epochs[earlier->thread]) {
            if (supersedes(current, earlier)) earlier->byte_mask &= ~current->byte_mask;
        } else if (earlier->byte_mask & current->byte_mask &&
                   (earlier->flags | current->flags) & WRITES &&
                   !(earlier->flags & current->flags & IS_ATOMIC)) {
            report_conflict("race", earlier, current);
        }
        if (earlier->byte_mask)
            link = &earlier->next;
        else
            *link = earlier->next;
    }
    if (mergeable) {
        mergeable->byte_mask |= current->byte_mask;
        return;
    }
    if (access_count == MAX_ACCESSES) explorer_fail("limit", "over %d accesses", MAX_ACCESSES);
    accesses[access_count] = *current;
    accesses[access_count].next = cell->first;
    cell->first = access_count++;
}

/* The running thread's index and epoch, packed. */
static uint32_t get_epoch_stamp(void) {
    return running->clock.epochs[running->index] * MAX_THREADS + (uint32_t)running->index;
}

/* The bytes must be within one cell. */
AG_INLINE void check_bytes(size_t offset, size_t size, unsigned flags, const void *caller) {
    shadow_cell *cell = &cells[offset / CELL_BYTES];
    if (cell->schedule != schedule) *cell = (shadow_cell){schedule};
    uint32_t byte_mask = ((1U << size) - 1) << offset % CELL_BYTES;
    uint32_t epoch = running->clock.epochs[running->index];
    if (flags <= WRITES) {
        uint32_t *latest = &cell->latest[flags];
        if (*latest >> CELL_BYTES != get_epoch_stamp()) *latest = get_epoch_stamp() << CELL_BYTES;
        if ((*latest & byte_mask) == byte_mask) return;
        *latest |= byte_mask;
    } else {
        cell->latest[READS] = cell->latest[WRITES] = 0;
    }
    check_cell(cell, &(access){caller, 0, epoch, running->index, byte_mask, flags});
}

AG_INLINE void check_range(const void *address, size_t size, unsigned flags, const void *caller) {
    size_t offset = (uintptr_t)address - (uintptr_t)heap;
    if (offset >= HEAP_SIZE || started_thread_count < 2) return;
    for (size_t chunk_size; size > (chunk_size = CELL_BYTES - offset % CELL_BYTES);
         offset += chunk_size, size -= chunk_size)
        check_bytes(offset, chunk_size, flags, caller);
    check_bytes(offset, size, flags, caller);
}

void check_access(const void *address, size_t size, unsigned flags, const void *caller) {
    check_range(address, size, flags, caller);
}

/* The compiler calls these before each plain access. */

#define DEFINE_ACCESSES(size)                                                                      \
    void __tsan_read##size(void *address) { check_range(address, size, READS, CALLER); }           \
    void __tsan_write##size(void *address) { check_range(address, size, WRITES, CALLER); }

DEFINE_ACCESSES(1)
DEFINE_ACCESSES(2)
DEFINE_ACCESSES(4)
DEFINE_ACCESSES(8)
DEFINE_ACCESSES(16)

void __tsan_read_range(void *address, size_t size) { check_range(address, size, READS, CALLER); }
void __tsan_write_range(void *address, size_t size) { check_range(address, size, WRITES, CALLER); }
void __tsan_init(void) {}

/* The compiler calls these on entry to and exit from each function. Futures and latches are on
 * stacks, so a return counts as a write to the frame, and must happen after every other thread's
 * access to it. A frame can have been shared only if its thread's epoch has advanced since entry.
 */

static uint32_t entry_stamps[HEAP_SIZE / FRAME_ALIGNMENT];

static uint32_t *find_entry_stamp(const char *frame) {
    size_t offset = (uintptr_t)frame - (uintptr_t)heap;
    return offset < HEAP_SIZE ? &entry_stamps[offset / FRAME_ALIGNMENT] : nullptr;
}

void __tsan_func_entry(void *caller) {
    uint32_t *entry_stamp = find_entry_stamp(*(char **)__builtin_frame_address(0));
    if (entry_stamp && running) *entry_stamp = get_epoch_stamp();
}

void __tsan_func_exit(void *unused) {
    char *bottom = __builtin_frame_address(0), *top = *(char **)bottom;
    const uint32_t *entry_stamp = find_entry_stamp(top);
    if (entry_stamp && running && *entry_stamp != get_epoch_stamp())
        check_range(bottom, (size_t)(top - bottom), WRITES | RETURNS, CALLER);
}
