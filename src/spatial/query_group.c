/* The general cases of a group query: the edges of the table, depth, and other kinds and radii. */
#include "spatial/query_group.h"

#include <stdlib.h>

/* A box of table cells. */
typedef struct {
    ag_cell_intervals axes[AG_DIMENSIONS];
} CellBox;

/* Writes the box's non-empty spans of table entries, in ascending order, and returns their end. */
AG_INLINE ag_candidate_span *write_spans(const ag_cell_table *table, const CellBox *box,
                                         uint32_t first_member, uint32_t member_count,
                                         ag_candidate_span *output) {
    size_t width = table->layout.axes[AG_X].cell_count,
           height = table->layout.axes[AG_Y].cell_count;
    AG_FOR_EACH_INTERVAL_CELL(plane, planes, box->axes[AG_Z])
    AG_FOR_EACH_INTERVAL_CELL(row, rows, box->axes[AG_Y]) {
        const uint32_t *starts = table->starts.items + (plane * height + row) * width;
        AG_FOR_EACH(columns, box->axes[AG_X]) {
            ag_candidate_span span = {starts[columns->begin], starts[columns->end], AG_SPAN_PLAIN};
            if (first_member < span.end && span.begin < first_member + member_count)
                span.type = AG_SPAN_WITH_MEMBERS;
            if (planes->is_wrapped | rows->is_wrapped | columns->is_wrapped)
                span.type = AG_SPAN_WRAPPED;
            if (span.begin < span.end)
                output = ag_append_span(output, span, first_member, member_count);
        }
    }
    return output;
}

uint32_t ag_query_group_find_spans_slow(ag_query_group group, const ag_cell_table *table,
                                        ag_candidate_span spans[AG_MAX_TABLE_SPANS]) {
    const ag_cell_axis *axes = table->layout.axes;
    bool is_periodic = table->layout.is_periodic;
    int64_t margin = axes[AG_X].radius_in_cells;
    CellBox box = {{ag_axis_find_intervals(&axes[AG_X], is_periodic, group.min_column - margin,
                                           group.max_column + margin),
                    ag_axis_find_intervals(&axes[AG_Y], is_periodic, group.row - 1, group.row + 1),
                    AG_SINGLE_PLANE}};
    if (table->layout.has_depth)
        box.axes[AG_Z] =
            ag_axis_find_intervals(&axes[AG_Z], is_periodic, group.plane - 1, group.plane + 1);
    return (uint32_t)(write_spans(table, &box, group.first, group.count, spans) - spans);
}

/* Exceeds the query's radius by more than the rounding error of a rule's distance test. */
static double get_search_radius(const ag_group_query *query) {
    return query->radius * (1 + 0x1p-20);
}

static size_t count_interval_cells(const ag_cell_intervals *intervals) {
    size_t count = 0;
    AG_FOR_EACH(interval, *intervals) count += interval->end - interval->begin;
    return count;
}

/* Appends the spans around the box from `low` to `high`. */
AG_INLINE bool append_box(const ag_group_query *query, const ag_spatial_index *index, ag_point low,
                          ag_point high) {
    const ag_cell_layout *layout = &index->table.layout;
    CellBox box;
    box.axes[AG_Z] = AG_SINGLE_PLANE;
    AG_FOR_EACH_WORLD_AXIS(axis, layout->has_depth) {
        double half_side = (high.coordinates[axis] - low.coordinates[axis]) / 2;
        box.axes[axis] = ag_axis_find_intervals_near(&layout->axes[axis], layout->is_periodic,
                                                     low.coordinates[axis] + half_side,
                                                     get_search_radius(query) + half_side);
    }
    ag_span_array *spans = query->spans;
    /* Two spans for each row, and two more where the members are split out. */
    size_t capacity =
        spans->count +
        2 * count_interval_cells(&box.axes[AG_Y]) * count_interval_cells(&box.axes[AG_Z]) + 2;
    if (capacity > spans->capacity && !ag_array_reserve(spans, capacity)) return false;
    spans->count =
        (uint32_t)(write_spans(&index->table, &box, query->first_member,
                               (uint32_t)query->members.count, spans->items + spans->count) -
                   spans->items);
    return true;
}

static int compare_spans(const void *a, const void *b) {
    uint32_t left = ((const ag_candidate_span *)a)->begin,
             right = ((const ag_candidate_span *)b)->begin;
    return (left > right) - (left < right);
}

/* For scattered members: the union of the spans around each. */
[[gnu::noinline]] static bool find_separate_spans(const ag_group_query *query,
                                                  const ag_spatial_index *index) {
    for (size_t i = 0; i < query->members.count; i++) {
        ag_point point = ag_position_view_get(&query->members, index->table.layout.is_double, i);
        if (!append_box(query, index, point, point)) return false;
    }
    ag_span_array *spans = query->spans;
    if (!spans->count) return true;
    qsort(spans->items, spans->count, sizeof *spans->items, compare_spans);
    ag_candidate_span *last = spans->items;
    AG_FOR_EACH(span, *spans)
        if (span->begin > last->end)
            *++last = *span;
        else
            *last = (ag_candidate_span){last->begin, AG_MAX(last->end, span->end),
                                        AG_MAX(last->type, span->type)};
    spans->count = (uint32_t)(last + 1 - spans->items);
    return true;
}

/* The common case of append_box: another kind, no depth, and away from the edges of the table.
 * Returns false, having done nothing, in any other case. */
AG_INLINE bool try_write_interior_box(const ag_group_query *query, const ag_cell_table *table,
                                      ag_point low, ag_point high) {
    int64_t first[2], last[2];
    AG_FOR_EACH_WORLD_AXIS(axis, false) {
        const ag_cell_axis *cells = &table->layout.axes[axis];
        double margin =
            (get_search_radius(query) + cells->tolerance) * cells->scale + AG_CELL_ROUNDING;
        double begin = low.coordinates[axis] * cells->scale - margin,
               end = high.coordinates[axis] * cells->scale + margin;
        if (!(begin >= 0 && end < cells->cell_count)) return false;
        first[axis] = (int64_t)begin;
        last[axis] = (int64_t)end;
    }
    ag_span_array *spans = query->spans;
    if (query->first_member != AG_NO_SLOT || last[AG_Y] - first[AG_Y] >= spans->capacity)
        return false;
    spans->count = (uint32_t)(last[AG_Y] - first[AG_Y] + 1);
    ag_candidate_span *output = spans->items;
    for (int64_t row = first[AG_Y]; row <= last[AG_Y]; row++) {
        const uint32_t *starts = table->starts.items + row * table->layout.axes[AG_X].cell_count;
        *output++ = (ag_candidate_span){starts[first[AG_X]], starts[last[AG_X] + 1], AG_SPAN_PLAIN};
    }
    return true;
}

/* Searches around the members' bounding box, unless that covers more than their separate boxes. */
AG_INLINE bool find_table_spans(const ag_group_query *query, const ag_spatial_index *index,
                                bool is_double, bool has_depth) {
    ag_position_view members = query->members;
    members.has_depth = has_depth;
    ag_point low = ag_position_view_get(&members, is_double, 0), high = low;
    for (size_t i = 1; i < members.count; i++) {
        ag_point point = ag_position_view_get(&members, is_double, i);
        AG_FOR_EACH_WORLD_AXIS(axis, has_depth) {
            low.coordinates[axis] = AG_MIN(low.coordinates[axis], point.coordinates[axis]);
            high.coordinates[axis] = AG_MAX(high.coordinates[axis], point.coordinates[axis]);
        }
    }
    double shared_volume = 1, separate_volume = 2 * (double)members.count; /* In cells. */
    AG_FOR_EACH_WORLD_AXIS(axis, has_depth) {
        double scale = index->table.layout.axes[axis].scale, side = 2 * query->radius * scale + 1;
        shared_volume *= side + (high.coordinates[axis] - low.coordinates[axis]) * scale;
        separate_volume *= side;
    }
    if (shared_volume > separate_volume) return find_separate_spans(query, index);
    return (!has_depth && try_write_interior_box(query, &index->table, low, high)) ||
           append_box(query, index, low, high);
}

/* Orders slots as the table does. */
static int compare_slots(const void *a, const void *b, void *context) {
    const ag_spatial_index *index = context;
    uint64_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    if (!index->are_slots_sorted) {
        left |= (uint64_t)index->table.cells.items[left] << 32;
        right |= (uint64_t)index->table.cells.items[right] << 32;
    }
    return (left > right) - (left < right);
}

/* Replaces the spans with one for each distinct slot in `scratch`, where duplicates are adjacent.
 */
static bool convert_slots_to_spans(const ag_group_query *query, const ag_spatial_index *index) {
    ag_span_type type = index->table.layout.is_periodic ? AG_SPAN_WRAPPED : AG_SPAN_WITH_MEMBERS;
    query->spans->count = 0;
    AG_FOR_EACH(slot, *query->scratch)
        if ((slot == query->scratch->items || slot[-1] != *slot) &&
            !ag_array_append(query->spans, (ag_candidate_span){*slot, *slot + 1, type}))
            return false;
    return true;
}

/* Uses a spatial hash if that rules out most candidates, and maps table entries to slots. */
[[gnu::noinline]] static bool refine_spans(const ag_group_query *query, ag_spatial_index *index) {
    constexpr size_t MIN_REDUCTION = 16;
    const ag_cell_layout *layout = &index->table.layout;
    ag_uint32_array *slots = query->scratch;
    size_t candidate_count = 0;
    AG_FOR_EACH(span, *query->spans) candidate_count += span->end - span->begin;
    if (candidate_count > AG_MAX_UNHASHED_CANDIDATES && query->radius < index->max_hashed_radius) {
        const ag_spatial_hash *hash = ag_spatial_index_find_hash(index, query->radius);
        if (!hash)
            ag_spatial_index_record_unhashed_query(index, &query->positions, query->radius,
                                                   candidate_count);
        slots->count = 0;
        for (size_t i = 0; hash && i < query->members.count; i++)
            if (!ag_spatial_hash_find(hash, layout,
                                      ag_position_view_get(&query->members, layout->is_double, i),
                                      query->radius, slots))
                return false;
        if (hash && slots->count * MIN_REDUCTION < candidate_count) {
            if (slots->count)
                qsort_r(slots->items, slots->count, sizeof *slots->items, compare_slots, index);
            return convert_slots_to_spans(query, index);
        }
    }
    if (index->are_slots_sorted) return true;
    slots->count = 0;
    AG_FOR_EACH(span, *query->spans)
        for (uint32_t entry = span->begin; entry < span->end; entry++)
            if (!ag_array_append(slots, index->table.order.items[entry])) return false;
    return convert_slots_to_spans(query, index);
}

bool ag_group_query_find_spans(const ag_group_query *query, ag_spatial_index *index) {
    const ag_cell_layout *layout = &index->table.layout;
    query->spans->count = 0;
    if (!(query->radius * query->radius > 0)) return true;
    bool succeeded = layout->has_depth   ? find_table_spans(query, index, layout->is_double, true)
                     : layout->is_double ? find_table_spans(query, index, true, false)
                                         : find_table_spans(query, index, false, false);
    return succeeded && ((index->are_slots_sorted && query->radius >= index->max_hashed_radius) ||
                         refine_spans(query, index));
}
