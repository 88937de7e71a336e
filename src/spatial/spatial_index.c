/* Builds, updates and searches a spatial index. */
#include "spatial/spatial_index.h"

#include <math.h>
#include <stdlib.h>

/* Set in an entry of the table's order whose agent has died or moved to an overflow list. */
constexpr uint32_t REMOVED_BIT = 1U << 31;

/* Holds x and y. */
typedef double Vector __attribute__((vector_size(2 * sizeof(double))));
typedef int64_t VectorBits __attribute__((vector_size(sizeof(Vector))));

ag_status ag_spatial_index_build(ag_spatial_index *index, const ag_cell_sort *sort,
                                 ag_error *error) {
    index->are_slots_sorted = sort->sorted_states != nullptr;
    index->max_displacement = 0;
    index->sorted_count = 0;
    if (index->overflow.nodes.count) (void)ag_cell_lists_reset(&index->overflow, 0);
    index->max_hashed_radius = 0;
    AG_FOR_EACH_WORLD_AXIS(axis, sort->layout.has_depth)
    index->max_hashed_radius = fmax(index->max_hashed_radius, 0.25 / sort->layout.axes[axis].scale);
    atomic_store_explicit(&index->hashes.count, 0, memory_order_relaxed);
    atomic_store_explicit(&index->hashes.unhashed_work, 0, memory_order_relaxed);
    return ag_cell_table_sort(&index->table, sort, error);
}

AG_INLINE size_t count_hashes(const ag_spatial_index *index) {
    return atomic_load_explicit(&index->hashes.count, memory_order_acquire);
}

void ag_spatial_index_free(ag_spatial_index *index) {
    ag_cell_table_free(&index->table);
    ag_array_free(&index->sorted_coordinates);
    ag_cell_lists_free(&index->overflow);
    for (size_t i = 0; i < AG_COUNT(index->hashes.items); i++)
        ag_cell_lists_free(&index->hashes.items[i].buckets);
    ag_array_free(&index->list_ranks);
}

AG_INLINE double *get_sorted_coordinates(const ag_spatial_index *index, size_t slot,
                                         bool has_depth) {
    return index->sorted_coordinates.items + slot * (AG_Z + has_depth);
}

AG_INLINE void copy_positions(ag_spatial_index *index, ag_position_view positions, bool has_depth) {
    positions.has_depth = has_depth;
    for (size_t slot = 0; slot < positions.count; slot++) {
        ag_point point = ag_position_view_get(&positions, index->table.layout.is_double, slot);
        AG_FOR_EACH_WORLD_AXIS(axis, has_depth)
        get_sorted_coordinates(index, slot, has_depth)[axis] = point.coordinates[axis];
    }
}

bool ag_spatial_index_begin_updates(ag_spatial_index *index, const ag_position_view *positions) {
    if (!ag_array_reserve(&index->sorted_coordinates,
                          positions->count * (AG_Z + positions->has_depth)))
        return false;
    positions->has_depth ? copy_positions(index, *positions, true)
                         : copy_positions(index, *positions, false);
    uint32_t *order = index->table.order.items;
    if (index->are_slots_sorted)
        for (size_t slot = 0; slot < positions->count; slot++) order[slot] = (uint32_t)slot;
    index->sorted_count = (uint32_t)positions->count;
    index->are_slots_sorted = false;
    return true;
}

/* Null unless updates have begun and the slot is still in the table. */
AG_INLINE double *find_sorted_position(const ag_spatial_index *index, uint32_t slot,
                                       bool has_depth) {
    if (slot >= index->sorted_count) return nullptr;
    double *position = get_sorted_coordinates(index, slot, has_depth);
    return isnan(position[AG_X]) ? nullptr : position;
}

static uint32_t get_sorted_cell(const ag_cell_layout *layout, const double *position) {
    ag_point point = {};
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth) point.coordinates[axis] = position[axis];
    return ag_cell_layout_get_cell(layout, point);
}

/* A cell's entries are in ascending slot order, so a large cell is bisected first. */
static void remove_from_table(ag_spatial_index *index, uint32_t slot, double *sorted_position) {
    constexpr uint32_t MAX_LINEAR_SEARCH = 16;
    const uint32_t *starts = index->table.starts.items;
    uint32_t cell = get_sorted_cell(&index->table.layout, sorted_position);
    uint32_t *entry = index->table.order.items + starts[cell];
    for (uint32_t size = starts[cell + 1] - starts[cell]; size > MAX_LINEAR_SEARCH;
         size -= size / 2)
        if ((entry[size / 2] & ~REMOVED_BIT) <= slot) entry += size / 2;
    while (*entry != slot) entry++;
    *entry |= REMOVED_BIT;
    sorted_position[AG_X] = NAN;
}

void ag_spatial_index_remove(ag_spatial_index *index, uint32_t slot) {
    double *sorted_position = find_sorted_position(index, slot, index->table.layout.has_depth);
    if (sorted_position)
        remove_from_table(index, slot, sorted_position);
    else if (slot < index->overflow.nodes.count)
        ag_cell_lists_remove(&index->overflow, slot);
    for (size_t i = 0; i < count_hashes(index); i++) {
        ag_cell_lists *buckets = &index->hashes.items[i].buckets;
        if (slot < buckets->nodes.count) ag_cell_lists_remove(buckets, slot);
    }
}

AG_INLINE Vector to_vector(ag_point point) {
    return (Vector){point.coordinates[AG_X], point.coordinates[AG_Y]};
}

AG_INLINE Vector get_extents(const ag_cell_layout *layout) {
    return (Vector){layout->axes[AG_X].extent, layout->axes[AG_Y].extent};
}

/* The minimum-image displacement along x and y, without branches. */
AG_INLINE Vector wrap_displacement(Vector displacement, Vector extents) {
    VectorBits sign = (VectorBits)displacement & INT64_MIN;
    VectorBits is_long = (Vector)((VectorBits)displacement ^ sign) > extents / 2;
    return displacement - (Vector)(((VectorBits)extents | sign) & is_long);
}

AG_INLINE double wrap_depth_displacement(const ag_cell_layout *layout, double displacement) {
    return wrap_displacement((Vector){displacement}, (Vector){layout->axes[AG_Z].extent})[0];
}

[[gnu::noinline]] static bool move_to_overflow(ag_spatial_index *index, uint32_t slot,
                                               ag_point point) {
    const ag_cell_layout *layout = &index->table.layout;
    ag_cell_lists *lists = &index->overflow;
    uint32_t cell = ag_cell_layout_get_cell(layout, point);
    if (!lists->nodes.count && !ag_cell_lists_reset(lists, ag_cell_layout_count_cells(layout)))
        return false;
    if (!ag_cell_lists_extend(lists, (size_t)slot + 1)) return false;
    if (lists->nodes.items[slot].cell != cell + 1) {
        if (!ag_array_reserve(&index->list_ranks, (size_t)slot + 1)) return false;
        index->list_ranks.items[slot] =
            ~index->insertion_count++; /* Lists are last in, first out. */
    }
    ag_cell_lists_move(lists, slot, cell);
    return true;
}

AG_INLINE bool update_slot(ag_spatial_index *index, uint32_t slot, ag_point point, bool has_depth) {
    const ag_cell_layout *layout = &index->table.layout;
    double *sorted_position = find_sorted_position(index, slot, has_depth);
    if (sorted_position) {
        Vector displacement =
            to_vector(point) - (Vector){sorted_position[AG_X], sorted_position[AG_Y]};
        if (layout->is_periodic)
            displacement = wrap_displacement(displacement, get_extents(layout));
        double distance = AG_MAX(fabs(displacement[AG_X]), fabs(displacement[AG_Y]));
        if (has_depth) {
            double dz = point.coordinates[AG_Z] - sorted_position[AG_Z];
            distance = fmax(distance,
                            fabs(layout->is_periodic ? wrap_depth_displacement(layout, dz) : dz));
        }
        /* A branch, so that the next query has no data dependency on this move. */
        if (__builtin_expect(distance <= index->max_displacement, 1)) return true;
        if (distance <= layout->radius / 2) {
            index->max_displacement = distance;
            return true;
        }
        remove_from_table(index, slot, sorted_position);
    }
    return move_to_overflow(index, slot, point);
}

[[gnu::noinline]] static bool update_slot_slow(ag_spatial_index *index, uint32_t slot,
                                               ag_point point) {
    for (size_t i = 0; i < count_hashes(index); i++)
        if (!ag_spatial_hash_update(&index->hashes.items[i], slot, point)) return false;
    return update_slot(index, slot, point, index->table.layout.has_depth);
}

bool ag_spatial_index_update(ag_spatial_index *index, uint32_t slot, double x, double y, double z) {
    if (AG_UNLIKELY(count_hashes(index) || index->table.layout.has_depth))
        return update_slot_slow(index, slot, (ag_point){{x, y, z}});
    return update_slot(index, slot, (ag_point){{x, y}}, false);
}

const ag_spatial_hash *ag_spatial_index_find_hash(const ag_spatial_index *index, double radius) {
    for (size_t i = 0, count = count_hashes(index); i < count; i++)
        if (ag_spatial_hash_suits_radius(&index->hashes.items[i], radius))
            return &index->hashes.items[i];
    return nullptr;
}

static bool build_hash(const ag_spatial_index *index, const ag_position_view *positions,
                       double radius, ag_spatial_hash *hash) {
    const ag_cell_layout *layout = &index->table.layout;
    if (!ag_spatial_hash_reset(hash, radius, 2 * positions->count + 1)) return false;
    uint32_t table_size = index->table.starts.items[ag_cell_layout_count_cells(layout)];
    for (uint32_t slot = 0; slot < positions->count; slot++) {
        bool is_indexed = index->sorted_count
                              ? find_sorted_position(index, slot, layout->has_depth) != nullptr
                              : slot < table_size;
        is_indexed |= slot < index->overflow.nodes.count && index->overflow.nodes.items[slot].cell;
        if (is_indexed && !ag_spatial_hash_update(
                              hash, slot, ag_position_view_get(positions, layout->is_double, slot)))
            return false;
    }
    return true;
}

/* Other threads do not wait for the build. If allocation fails, queries continue without it. */
void ag_spatial_index_record_unhashed_query(ag_spatial_index *index,
                                            const ag_position_view *positions, double radius,
                                            size_t candidate_count) {
    constexpr size_t CANDIDATES_PER_INSERTION = 8; /* In cost. */
    ag_spatial_hash_cache *hashes = &index->hashes;
    if (atomic_fetch_add(&hashes->unhashed_work, candidate_count) <
            CANDIDATES_PER_INSERTION * positions->count ||
        atomic_exchange(&hashes->is_building, true))
        return;
    size_t count = count_hashes(index);
    if (count < AG_COUNT(hashes->items) && !ag_spatial_index_find_hash(index, radius) &&
        build_hash(index, positions, radius, &hashes->items[count]))
        hashes->count = count + 1;
    hashes->unhashed_work = 0;
    hashes->is_building = false;
}

AG_INLINE ag_cell_intervals find_intervals(const ag_spatial_index *index, int axis, ag_point centre,
                                           double radius) {
    const ag_cell_layout *layout = &index->table.layout;
    return ag_axis_find_intervals_near(&layout->axes[axis], layout->is_periodic,
                                       centre.coordinates[axis], radius + index->max_displacement);
}

/* Copies fixed-size blocks, because their number is predictable and the entry count is not. */
AG_INLINE bool append_table_entries(const ag_spatial_index *index, uint32_t first_cell,
                                    uint32_t end_cell, ag_uint32_array *candidates) {
    const uint32_t *starts = index->table.starts.items, *order = index->table.order.items;
    uint32_t begin = starts[first_cell], end = starts[end_cell];
    size_t count = candidates->count, total = count + (end - begin);
    if (total + AG_ORDER_PADDING > candidates->capacity &&
        !ag_array_reserve(candidates, total + AG_ORDER_PADDING))
        return false;
    uint32_t *output = candidates->items + count;
    candidates->count = (uint32_t)total;
    do {
        if (index->are_slots_sorted)
            for (uint32_t i = 0; i < AG_ORDER_PADDING; i++) output[i] = begin + i;
        else
            memcpy(output, order + begin, AG_ORDER_PADDING * sizeof *output);
        output += AG_ORDER_PADDING;
    } while ((begin += AG_ORDER_PADDING) < end);
    return true;
}

[[gnu::noinline]] static bool append_overflow(const ag_cell_lists *lists, uint32_t first_cell,
                                              uint32_t end_cell, ag_uint32_array *candidates) {
    for (uint32_t cell = first_cell; cell < end_cell; cell++)
        AG_FOR_EACH_IN_CELL(link, lists, cell)
            if (!ag_array_append(candidates, link - 1)) return false;
    return true;
}

/* Calls `visit` with each range of table cells that the query covers, until it returns false. This
 * order is the order of a query's results, and so part of every model's behaviour. */
AG_INLINE bool visit_rows(const ag_spatial_index *index, const ag_spatial_query *query,
                          bool has_depth, void *context,
                          bool (*visit)(const ag_spatial_index *index, uint32_t first_cell,
                                        uint32_t end_cell, void *context)) {
    const ag_cell_axis *axes = index->table.layout.axes;
    uint32_t width = axes[AG_X].cell_count, height = axes[AG_Y].cell_count;
    ag_cell_intervals planes =
        has_depth ? find_intervals(index, AG_Z, query->centre, query->radius) : AG_SINGLE_PLANE;
    ag_cell_intervals rows = find_intervals(index, AG_Y, query->centre, query->radius);
    ag_cell_intervals columns = find_intervals(index, AG_X, query->centre, query->radius);
    for (int i = 0; i < columns.count; i++) AG_FOR_EACH_INTERVAL_CELL(plane, plane_interval, planes)
    AG_FOR_EACH_INTERVAL_CELL(row, row_interval, rows) {
        uint32_t origin = (plane * height + row) * width;
        if (!visit(index, origin + columns.items[i].begin, origin + columns.items[i].end, context))
            return false;
    }
    return true;
}

AG_INLINE bool append_row(const ag_spatial_index *index, uint32_t first_cell, uint32_t end_cell,
                          void *candidates) {
    return append_table_entries(index, first_cell, end_cell, candidates) &&
           (!index->overflow.nodes.count ||
            append_overflow(&index->overflow, first_cell, end_cell, candidates));
}

/* Subtracts the row's candidates from an int64_t, and stops when that is negative. */
AG_INLINE bool subtract_row(const ag_spatial_index *index, uint32_t first_cell, uint32_t end_cell,
                            void *context) {
    int64_t *remaining = context;
    *remaining -= index->table.starts.items[end_cell] - index->table.starts.items[first_cell];
    for (uint32_t cell = first_cell; index->overflow.nodes.count && cell < end_cell; cell++)
        AG_FOR_EACH_IN_CELL(link, &index->overflow, cell)
            if (--*remaining < 0) return false;
    return *remaining >= 0;
}

static bool has_more_candidates(const ag_spatial_index *index, const ag_spatial_query *query,
                                size_t count) {
    return !visit_rows(index, query, index->table.layout.has_depth, &(int64_t){(int64_t)count},
                       subtract_row);
}

typedef struct {
    const ag_spatial_index *index;
    const ag_position_view *positions;
    uint32_t first_interval_end; /* In columns. */
} VisitOrder;

/* Orders slots as visit_rows does: by column interval, row, table or overflow, and cell. */
static unsigned __int128 compute_visit_rank(const VisitOrder *order, uint32_t slot) {
    const ag_spatial_index *index = order->index;
    const ag_cell_layout *layout = &index->table.layout;
    uint32_t list = slot < index->overflow.nodes.count ? index->overflow.nodes.items[slot].cell : 0;
    const double *sorted = find_sorted_position(index, slot, layout->has_depth);
    uint64_t cell =
        list     ? list - 1
        : sorted ? get_sorted_cell(layout, sorted)
                 : ag_cell_layout_get_cell(
                       layout, ag_position_view_get(order->positions, layout->is_double, slot));
    uint64_t width = layout->axes[AG_X].cell_count, column = cell % width;
    uint64_t rank = (uint64_t)(column >= order->first_interval_end) << 40;
    rank += 2 * (cell - column) + (list ? width : 0) + column;
    return (unsigned __int128)rank << 64 | (list ? index->list_ranks.items[slot] : slot);
}

static int compare_visit_ranks(const void *a, const void *b, void *order) {
    auto left = compute_visit_rank(order, *(const uint32_t *)a);
    auto right = compute_visit_rank(order, *(const uint32_t *)b);
    return (left > right) - (left < right);
}

/* An insertion sort that computes each rank once, unless there are many slots. */
static void sort_by_visit_rank(VisitOrder *order, uint32_t *slots, uint32_t count) {
    unsigned __int128 ranks[128];
    if (count > AG_COUNT(ranks)) {
        qsort_r(slots, count, sizeof *slots, compare_visit_ranks, order);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = slots[i], index = i;
        auto rank = compute_visit_rank(order, slot);
        for (; index && rank < ranks[index - 1]; index--) {
            ranks[index] = ranks[index - 1];
            slots[index] = slots[index - 1];
        }
        ranks[index] = rank;
        slots[index] = slot;
    }
}

/* Puts the candidates from a spatial hash in the order of visit_rows, and removes duplicates. */
static void order_candidates(const ag_spatial_index *index, const ag_spatial_query *query,
                             ag_uint32_array *candidates) {
    if (candidates->count < 2) return;
    ag_cell_intervals columns = find_intervals(index, AG_X, query->centre, query->radius);
    VisitOrder order = {index, &query->positions, columns.items[0].end};
    uint32_t *slots = candidates->items, count = 1;
    sort_by_visit_rank(&order, slots, candidates->count);
    for (uint32_t i = 1; i < candidates->count; i++)
        if (slots[i] != slots[count - 1]) slots[count++] = slots[i];
    candidates->count = count;
}

/* Uses the spatial hash only if it rules out enough candidates to pay for ordering the others. */
[[gnu::noinline]] static bool find_hashed_candidates(const ag_spatial_index *index,
                                                     const ag_spatial_query *query,
                                                     ag_uint32_array *candidates) {
    constexpr size_t MIN_REDUCTION = 32;
    const ag_cell_layout *layout = &index->table.layout;
    const ag_spatial_hash *hash = ag_spatial_index_find_hash(index, query->radius);
    if (hash && has_more_candidates(index, query, AG_MAX_UNHASHED_CANDIDATES)) {
        if (!ag_spatial_hash_find(hash, layout, query->centre, query->radius, candidates))
            return false;
        if (has_more_candidates(index, query, MIN_REDUCTION * candidates->count)) {
            order_candidates(index, query, candidates);
            return true;
        }
        candidates->count = 0;
    }
    return visit_rows(index, query, layout->has_depth, candidates, append_row);
}

/* Branchless: writes every candidate as the next result, and advances only past a neighbour. */
AG_INLINE void filter_by_distance(const ag_cell_layout *layout, const ag_spatial_query *query,
                                  ag_uint32_array candidates, bool is_double, bool may_wrap,
                                  bool has_depth) {
    ag_position_view positions = query->positions;
    positions.has_depth = has_depth;
    const double centre_z = query->centre.coordinates[AG_Z];
    const Vector centre = to_vector(query->centre), extents = get_extents(layout);
    const double squared_radius = query->radius * query->radius;
    const uint32_t excluded_slot = query->excluded_slot & ~REMOVED_BIT;
    ag_neighbour *results = query->results->items, *next = results + query->results->count;
    for (size_t i = 0; i < candidates.count; i++) {
        uint32_t entry = candidates.items[i], slot = entry & ~REMOVED_BIT;
        ag_point point = ag_position_view_get(&positions, is_double, slot);
        Vector displacement = to_vector(point) - centre;
        double dz = has_depth ? point.coordinates[AG_Z] - centre_z : 0;
        if (may_wrap && has_depth) dz = wrap_depth_displacement(layout, dz);
        if (may_wrap) displacement = wrap_displacement(displacement, extents);
        next->id = slot;
        next->state = ag_position_view_get_state(&positions, slot);
        next->dx = displacement[AG_X];
        next->dy = displacement[AG_Y];
        if (has_depth) next->dz = dz;
        Vector squares = displacement * displacement;
        double squared_distance = squares[AG_X] + squares[AG_Y];
        if (has_depth) squared_distance += dz * dz;
        bool is_eligible = (int32_t)(entry ^ excluded_slot) > 0; /* Removed entries are negative. */
        next += (squared_distance < squared_radius) & is_eligible;
    }
    query->results->count = (uint32_t)(next - results);
}

AG_INLINE bool search_index(ag_spatial_index *index, const ag_spatial_query *query,
                            ag_uint32_array *scratch, bool has_depth) {
    const ag_cell_layout *layout = &index->table.layout;
    bool may_wrap = false; /* Away from the boundary, no wrapped displacement is short enough. */
    AG_FOR_EACH_WORLD_AXIS(axis, has_depth) {
        double centre = query->centre.coordinates[axis], tolerance = layout->axes[axis].tolerance;
        may_wrap |= (centre < query->radius + tolerance) |
                    (centre + query->radius + tolerance >= layout->axes[axis].extent);
    }
    may_wrap &= layout->is_periodic;
    scratch->count = 0;
    if (!(query->radius * query->radius > 0)) return true;
    if (!(AG_UNLIKELY(count_hashes(index))
              ? find_hashed_candidates(index, query, scratch)
              : visit_rows(index, query, has_depth, scratch, append_row)))
        return false;
    if (AG_UNLIKELY(scratch->count > AG_MAX_UNHASHED_CANDIDATES) &&
        query->radius < index->max_hashed_radius)
        ag_spatial_index_record_unhashed_query(index, &query->positions, query->radius,
                                               scratch->count);
    if (!scratch->count) return true;
    size_t capacity = (size_t)query->results->count + scratch->count;
    if (capacity > query->results->capacity && !ag_array_reserve(query->results, capacity))
        return false;
    if (layout->is_double)
        may_wrap ? filter_by_distance(layout, query, *scratch, true, true, has_depth)
                 : filter_by_distance(layout, query, *scratch, true, false, has_depth);
    else
        may_wrap ? filter_by_distance(layout, query, *scratch, false, true, has_depth)
                 : filter_by_distance(layout, query, *scratch, false, false, has_depth);
    return true;
}

[[gnu::noinline]] static bool search_with_depth(ag_spatial_index *index,
                                                const ag_spatial_query *query,
                                                ag_uint32_array *scratch) {
    return search_index(index, query, scratch, true);
}

bool ag_spatial_index_search(ag_spatial_index *index, const ag_spatial_query *query,
                             ag_uint32_array *scratch) {
    return index->table.layout.has_depth ? search_with_depth(index, query, scratch)
                                         : search_index(index, query, scratch, false);
}

void ag_spatial_index_prefetch(const ag_spatial_index *index, const ag_position_view *positions,
                               uint32_t slot, int depth) {
    enum { MAX_AGENTS = 8, ENTRIES_PER_CACHE_LINE = 16 };
    const ag_cell_layout *layout = &index->table.layout;
    const uint32_t *starts = index->table.starts.items, *order = index->table.order.items;
    if (layout->has_depth) return;
    size_t width = layout->axes[AG_X].cell_count;
    ag_point point = ag_position_view_get(positions, layout->is_double, slot);
    ag_cell_intervals rows = find_intervals(index, AG_Y, point, layout->radius);
    ag_cell_intervals columns = find_intervals(index, AG_X, point, layout->radius);
    if (depth == 0 && slot < index->sorted_count)
        __builtin_prefetch(get_sorted_coordinates(index, slot, false));
    for (size_t row = rows.items[0].begin; columns.count && row < rows.items[0].end; row++) {
        size_t cell = row * width + columns.items[0].begin;
        const uint32_t *end = starts + row * width + columns.items[0].end;
        if (depth == 0) {
            __builtin_prefetch(starts + cell);
            __builtin_prefetch(end);
            if (index->overflow.nodes.count) __builtin_prefetch(index->overflow.heads + cell);
        } else if (depth == 1) {
            for (size_t i = 0; i <= AG_ORDER_PADDING; i += ENTRIES_PER_CACHE_LINE)
                __builtin_prefetch(order + starts[cell] + i);
        } else {
            for (size_t i = starts[cell]; i < *end && i < starts[cell] + MAX_AGENTS; i++)
                __builtin_prefetch(ag_position_view_get_state(positions, order[i] & ~REMOVED_BIT));
        }
    }
}
