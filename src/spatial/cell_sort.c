/* A counting sort in two parallel passes.
 *
 * The first finds each agent's cell, and the range of cells in each chunk of agents. The second
 * gives each worker a partition of the cells. Agents seldom move far between sorts, so few chunks
 * overlap a partition, and a worker accesses nearly the same memory in every step. */
#include "spatial/cell_sort.h"
#include "base/memory.h"

#include <agency/isa.h>
#include <stdlib.h>

/* Sizes are in agents. */
enum {
    CHUNK_SIZE = 256,
    CHUNKS_PER_TASK = 16,
    MIN_PARTITION_SIZE = 4096,
    CACHED_PARTITION_SIZE = 65536, /* Fits one core's cache. */
    MAX_PARTITIONS = 64,
    BLOCK_SIZE = 128,     /* Ranked together. A block extends to the end of its last cell. */
    MAX_RANKED_CELL = 48, /* A larger cell is sorted by comparison. */
    MAX_BLOCK_SIZE = BLOCK_SIZE + MAX_RANKED_CELL,
    PREFETCH_DISTANCE = 64,
    LANE_COUNT = 32,
    ID_BITS = 40, /* If every id fits, a sort key is the cell's low bits and then the id. */
};

typedef struct ag_chunk_summary {
    uint32_t min_cell, max_cell;
    bool has_non_finite;
} ChunkSummary;

typedef struct {
    ag_cell_sort sort;
    uint32_t *cells, *order;
    uint32_t *cell_ends; /* The table's `starts`, from index 1. */
    ChunkSummary *chunks;
    size_t chunk_count;
    uint32_t partition_starts[MAX_PARTITIONS + 1]; /* In cells. */
} SortContext;

AG_INLINE size_t get_chunk_end(const SortContext *context, size_t chunk) {
    size_t end = (chunk + 1) * CHUNK_SIZE;
    return end < context->sort.positions.count ? end : context->sort.positions.count;
}

/* Stops at the first position that is not finite. */
static ag_status apply_chunk_boundary(const SortContext *context, size_t chunk, ag_error *error) {
    const ag_cell_sort *sort = &context->sort;
    for (size_t slot = chunk * CHUNK_SIZE, end = get_chunk_end(context, chunk); slot < end;
         slot++) {
        ag_point point = ag_position_view_get(&sort->positions, sort->layout.is_double, slot);
        if (ag_cell_layout_contains(&sort->layout, point)) continue;
        ag_status status = ag_point_apply_boundary(&sort->layout, &point, sort->ids[slot], error);
        if (status != AG_OK) return status;
        ag_position_view_set(&sort->positions, sort->layout.is_double, slot, point);
        context->cells[slot] = ag_cell_layout_get_cell(&sort->layout, point);
    }
    return AG_OK;
}

AG_INLINE void locate_chunk(const SortContext *context, size_t chunk, bool is_double,
                            bool has_depth) {
    ag_cell_layout layout = context->sort.layout;
    ag_position_view view = context->sort.positions;
    layout.has_depth = view.has_depth = has_depth; /* Now constants. */
    size_t first = chunk * CHUNK_SIZE, count = get_chunk_end(context, chunk) - first;
    uint32_t *restrict cells = context->cells + first;
    int is_outside = 0;
    /* A local point would become an array of lanes in memory, so each use reads the position. */
#pragma omp simd reduction(| : is_outside)
    for (size_t i = 0; i < count; i++) {
        is_outside |=
            !ag_cell_layout_contains(&layout, ag_position_view_get(&view, is_double, first + i));
        cells[i] =
            ag_cell_layout_get_cell(&layout, ag_position_view_get(&view, is_double, first + i));
    }
    ChunkSummary summary = {UINT32_MAX, 0,
                            is_outside && apply_chunk_boundary(context, chunk, nullptr)};
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = context->cells[first + i];
        summary.min_cell = cell < summary.min_cell ? cell : summary.min_cell;
        summary.max_cell = cell > summary.max_cell ? cell : summary.max_cell;
    }
    context->chunks[chunk] = summary;
}

AG_INLINE void locate_chunks(const SortContext *context, size_t begin, size_t end) {
    bool is_double = context->sort.layout.is_double;
    for (size_t chunk = begin; chunk < end; chunk++)
        if (context->sort.layout.has_depth)
            is_double ? locate_chunk(context, chunk, true, true)
                      : locate_chunk(context, chunk, false, true);
        else
            is_double ? locate_chunk(context, chunk, true, false)
                      : locate_chunk(context, chunk, false, false);
}

/* Calls `visit` for each slot whose cell is in [low, high), and returns the number of slots in
 * lower cells. A chunk that straddles a bound is filtered first, to avoid mispredicted branches. */
AG_INLINE uint32_t visit_partition(const SortContext context, uint32_t low, uint32_t high,
                                   void (*visit)(const SortContext *context, uint32_t slot)) {
    uint32_t lower_count = 0, selected[CHUNK_SIZE];
    for (size_t chunk = 0; chunk < context.chunk_count; chunk++) {
        uint32_t slot = chunk * CHUNK_SIZE, end = get_chunk_end(&context, chunk);
        ChunkSummary summary = context.chunks[chunk];
        if (summary.max_cell < low) {
            lower_count += end - slot;
        } else if (summary.min_cell >= low && summary.max_cell < high) {
            for (; slot < end; slot++) visit(&context, slot);
        } else if (summary.min_cell < high) {
            size_t count = 0;
            for (; slot < end; slot++) {
                lower_count += context.cells[slot] < low;
                selected[count] = slot;
                count += context.cells[slot] - low < high - low;
            }
            for (size_t i = 0; i < count; i++) visit(&context, selected[i]);
        }
    }
    return lower_count;
}

AG_INLINE void count_slot(const SortContext *context, uint32_t slot) {
    context->cell_ends[context->cells[slot]]++;
}

/* `sorted_ids` holds the sort keys until the agents are ranked. */
AG_INLINE void scatter_slot(const SortContext *context, uint32_t slot) {
    uint32_t cell = context->cells[slot], index = context->cell_ends[cell]++;
    uint64_t *keys = (uint64_t *)context->sort.sorted_ids;
    context->order[index] = slot;
    if (keys) keys[index] = (uint64_t)cell << ID_BITS | (uint64_t)context->sort.ids[slot];
}

/* Histogram, prefix sum and scatter. Returns the partition's first index in `order`. */
AG_INLINE uint32_t scatter_partition(const SortContext *context, uint32_t low, uint32_t high) {
    uint32_t *ends = context->cell_ends;
    memset(ends + low, 0, (high - low) * sizeof *ends);
    uint32_t begin = visit_partition(*context, low, high, count_slot), total = begin;
    for (size_t cell = low; cell < high; cell++) {
        uint32_t count = ends[cell];
        ends[cell] = total;
        total += count;
    }
    visit_partition(*context, low, high, scatter_slot);
    return begin;
}

/* An inline memcpy. A state holds its coordinates, so `size` is at least 8. */
AG_INLINE void copy_state(char *to, const char *from, size_t size) {
    if (size < 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
        return;
    }
    memcpy(to + size - 16, from + size - 16, 16);
    for (size_t offset = 0; offset + 16 < size; offset += 16)
        memcpy(to + offset, from + offset, 16);
}

AG_INLINE void gather_states(const SortContext *context, uint32_t begin, uint32_t end,
                             size_t prefetch_distance, size_t size) {
    const char *states = context->sort.positions.states;
    char *sorted_states = context->sort.sorted_states;
    const uint32_t *order = context->order;
    for (size_t i = begin; i < end; i++) {
        const char *upcoming = states + order[i + prefetch_distance] * size;
        __builtin_prefetch(upcoming);
        if (size > 16) __builtin_prefetch(upcoming + size - 1);
        copy_state(sorted_states + i * size, states + order[i] * size, size);
    }
}

static int compare_ids(const void *a, const void *b, void *ids) {
    ag_id left = ((ag_id *)ids)[*(const uint32_t *)a], right = ((ag_id *)ids)[*(const uint32_t *)b];
    return (left > right) - (left < right);
}

static void rank_by_comparison(const SortContext *context, uint32_t begin, uint32_t end) {
    uint32_t *order = context->order;
    const ag_id *ids = context->sort.ids;
    for (uint32_t i = begin, cell_end = 0; i < end; i = cell_end) {
        cell_end = context->cell_ends[context->cells[order[i]]];
        qsort_r(order + i, cell_end - i, sizeof *order, compare_ids, (void *)ids);
    }
    for (uint32_t i = begin; i < end; i++) context->sort.sorted_ids[i] = ids[order[i]];
}

/* For keys below 2^63. SSE2 has no 64-bit comparison. */
AG_INLINE uint64_t is_less(uint64_t a, uint64_t b) { return (a - b) >> 63; }

/* Sorts complete cells by id without branches, or returns false if the block does not qualify. Each
 * agent moves up by the number of smaller keys after it, and down by the number of larger keys
 * before it. None of those is further away than the size of the largest cell. */
AG_INLINE bool try_rank_by_counting(const SortContext *context, uint32_t begin, uint32_t count) {
    if (count > MAX_BLOCK_SIZE || context->sort.max_id >> ID_BITS) return false;
    const uint32_t *cells = context->cells, *ends = context->cell_ends;
    uint32_t *order = context->order + begin, low = cells[order[0]], high = cells[order[count - 1]];
    if ((high - low) >> (62 - ID_BITS)) return false;
    uint32_t max_size = ends[low] - begin;
    for (size_t cell = low; cell < high; cell++) {
        uint32_t size = ends[cell + 1] - ends[cell];
        max_size = size > max_size ? size : max_size;
    }
    if (max_size > MAX_RANKED_CELL) return false;
    uint64_t padded[MAX_BLOCK_SIZE + LANE_COUNT + 2 * MAX_RANKED_CELL];
    uint64_t *keys = padded + MAX_RANKED_CELL,
             *sorted = (uint64_t *)context->sort.sorted_ids + begin;
    uint32_t slots[MAX_BLOCK_SIZE], ranks[MAX_BLOCK_SIZE + LANE_COUNT];
    for (size_t i = 0; i < count; i++) {
        keys[i] = sorted[i] - ((uint64_t)low << ID_BITS);
        slots[i] = order[i];
    }
    for (int i = 0; i < MAX_RANKED_CELL; i++) padded[i] = 0;
    for (int i = 0; i < LANE_COUNT + MAX_RANKED_CELL; i++) (keys + count)[i] = INT64_MAX;
    for (size_t first = 0; first < count; first += LANE_COUNT) {
        const uint64_t *key = keys + first;
        uint64_t shift[LANE_COUNT] = {};
        for (ptrdiff_t gap = 1; gap < max_size; gap++)
            for (int lane = 0; lane < LANE_COUNT; lane++)
                shift[lane] +=
                    is_less(key[lane + gap], key[lane]) - is_less(key[lane], key[lane - gap]);
        for (int lane = 0; lane < LANE_COUNT; lane++)
            ranks[first + lane] = (uint32_t)(first + lane + shift[lane]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = ranks[i];
        order[rank] = slots[i];
        sorted[rank] = keys[i] & (((uint64_t)1 << ID_BITS) - 1);
    }
    return true;
}

AG_INLINE void sort_partition(const SortContext *context, size_t partition) {
    uint32_t low = context->partition_starts[partition],
             high = context->partition_starts[partition + 1];
    if (low == high) return;
    uint32_t begin = scatter_partition(context, low, high), end = context->cell_ends[high - 1];
    if (!context->sort.sorted_states) return;
    for (uint32_t block_end = 0; begin < end; begin = block_end) {
        block_end = end;
        if (end - begin > BLOCK_SIZE)
            block_end = context->cell_ends[context->cells[context->order[begin + BLOCK_SIZE - 1]]];
        size_t distance = end - block_end < PREFETCH_DISTANCE ? end - block_end : PREFETCH_DISTANCE;
        if (!try_rank_by_counting(context, begin, block_end - begin))
            rank_by_comparison(context, begin, block_end);
        if (context->sort.positions.stride == 16) /* One vector move, and no loop. */
            gather_states(context, begin, block_end, distance, 16);
        else
            gather_states(context, begin, block_end, distance, context->sort.positions.stride);
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is a list of attributes.
#define DEFINE_PASSES(isa, target, lanes, unused)                                                  \
    target static void locate_##isa(void *context, size_t begin, size_t end, int worker) {         \
        locate_chunks(context, begin, end);                                                        \
    }                                                                                              \
    target static void sort_##isa(void *context, size_t begin, size_t end, int worker) {           \
        for (size_t partition = begin; partition < end; partition++)                               \
            sort_partition(context, partition);                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)
AG_EACH_ISA(DEFINE_PASSES, ~)

#define PASS_ENTRY(isa, target, lanes, unused) [isa] = {locate_##isa, sort_##isa},
static const struct {
    typeof((ag_job){}.run) locate, sort;
} passes[AG_ISA_COUNT] = {AG_EACH_ISA(PASS_ENTRY, ~)};

/* Balances the partitions by agent count. If the agents are nearly sorted, evenly spaced ones give
 * the splitters. Otherwise every partition reads every chunk, so there is one for each worker. */
static size_t choose_partitions(SortContext *context) {
    size_t agent_count = context->sort.positions.count, total_range = 0;
    size_t cell_count = ag_cell_layout_count_cells(&context->sort.layout);
    for (size_t chunk = 0; chunk < context->chunk_count; chunk++)
        total_range += context->chunks[chunk].max_cell - context->chunks[chunk].min_cell;
    bool is_nearly_sorted = total_range < context->chunk_count * cell_count / 4;
    size_t count = (size_t)ag_engine_get_worker_count(context->sort.engine);
    if (is_nearly_sorted) count *= 1 + agent_count / CACHED_PARTITION_SIZE / count;
    if (count > agent_count / MIN_PARTITION_SIZE) count = agent_count / MIN_PARTITION_SIZE;
    count = count < 1 ? 1 : count > MAX_PARTITIONS ? MAX_PARTITIONS : count;
    uint32_t *starts = context->partition_starts;
    for (size_t i = 1; i < count; i++) {
        uint32_t cell =
            is_nearly_sorted ? context->cells[agent_count * i / count] : cell_count * i / count;
        starts[i] = cell > starts[i - 1] ? cell : starts[i - 1];
    }
    starts[count] = (uint32_t)cell_count;
    return count;
}

ag_status ag_cell_table_sort(ag_cell_table *table, const ag_cell_sort *sort, ag_error *error) {
    size_t count = sort->positions.count, chunk_count = (count + CHUNK_SIZE - 1) / CHUNK_SIZE;
    if (!ag_array_reserve(&table->starts, ag_cell_layout_count_cells(&sort->layout) + 1) ||
        !ag_array_reserve(&table->order, count + AG_ORDER_PADDING) ||
        !ag_array_reserve(&table->cells, count) || !ag_array_reserve(&table->chunks, chunk_count))
        return ag_error_set(error, AG_NO_MEMORY, "out of memory for sorting %zu agents", count);
    if (sort->sorted_states) {
        ag_disable_huge_pages(table->starts.items, table->starts.capacity * sizeof(uint32_t));
        ag_disable_huge_pages(table->order.items, table->order.capacity * sizeof(uint32_t));
        ag_disable_huge_pages(table->cells.items, table->cells.capacity * sizeof(uint32_t));
    }
    table->layout = sort->layout;
    table->starts.items[0] = 0;
    SortContext context = {*sort,
                           table->cells.items,
                           table->order.items,
                           table->starts.items + 1,
                           table->chunks.items,
                           chunk_count};

    ag_job locate = {passes[sort->isa].locate, &context, chunk_count, CHUNKS_PER_TASK,
                     .initial_item_cost = CHUNK_SIZE};
    ag_status status = ag_parallel_for(sort->engine, locate, &table->locate_cost, error);
    /* Repeated serially, so that the error names the same agent at any worker count. */
    for (size_t chunk = 0; status == AG_OK && chunk < chunk_count; chunk++)
        if (context.chunks[chunk].has_non_finite)
            status = apply_chunk_boundary(&context, chunk, error);
    if (status != AG_OK) return status;
    ag_job scatter = {passes[sort->isa].sort, &context, choose_partitions(&context),
                      .initial_item_cost = 4 * (ag_time)MIN_PARTITION_SIZE};
    return ag_parallel_for(sort->engine, scatter, &table->sort_cost, error);
}

void ag_cell_table_free(ag_cell_table *table) {
    ag_array_free(&table->starts);
    ag_array_free(&table->order);
    ag_array_free(&table->cells);
    ag_array_free(&table->chunks);
}
