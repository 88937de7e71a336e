/* Queries for several nearby agents at once, as a pair rule makes them: one for each SIMD lane.
 *
 * The result is a list of spans of candidate slots, in the order of the table that is searched. */
#pragma once

#include "spatial/spatial_index.h"

#include <agency/detail/pair_rule.h>

typedef AG_ARRAY(ag_candidate_span) ag_span_array;

typedef struct {
    int64_t plane, row, min_column, max_column; /* The table cells that contain the members. */
    uint32_t first, count;                      /* The members' slots. */
} ag_query_group;

/* Groups up to `count` slots from `first`, stopping at the end of a row. The slots of `positions`
 * must be in the order of `table`. */
AG_INLINE ag_query_group ag_query_group_create(const ag_cell_table *table,
                                               const ag_position_view *positions, uint32_t first,
                                               uint32_t count) {
    const ag_cell_axis *x = &table->layout.axes[AG_X], *y = &table->layout.axes[AG_Y];
    ag_point low = ag_position_view_get(positions, table->layout.is_double, first);
    int64_t row = ag_axis_get_cell(y, low.coordinates[AG_Y]);
    int64_t plane = positions->has_depth
                        ? ag_axis_get_cell(&table->layout.axes[AG_Z], low.coordinates[AG_Z])
                        : 0;
    uint32_t remaining_count =
        table->starts.items[(plane * y->cell_count + row + 1) * x->cell_count] - first;
    if (__builtin_expect(count > remaining_count, 0)) count = remaining_count;
    ag_point high = ag_position_view_get(positions, table->layout.is_double, first + count - 1);
    return (ag_query_group){plane,
                            row,
                            ag_axis_get_cell(x, low.coordinates[AG_X]),
                            ag_axis_get_cell(x, high.coordinates[AG_X]),
                            first,
                            count};
}

/* Splitting the members out of their row saves a test for each other candidate, at the cost of two
 * more loops, so it is done only for a long row. Returns the end of the spans written. */
AG_INLINE ag_candidate_span *ag_append_span(ag_candidate_span *output, ag_candidate_span span,
                                            uint32_t first_member, uint32_t member_count) {
    constexpr uint32_t MIN_SPLIT_LENGTH = 20;
    uint32_t members_end = first_member + member_count;
    if (span.type == AG_SPAN_WITH_MEMBERS &&
        span.end - span.begin > member_count + MIN_SPLIT_LENGTH && span.begin <= first_member &&
        members_end <= span.end) {
        *output++ = (ag_candidate_span){span.begin, first_member, AG_SPAN_PLAIN};
        *output++ = (ag_candidate_span){first_member, members_end, AG_SPAN_WITH_MEMBERS};
        span = (ag_candidate_span){members_end, span.end, AG_SPAN_PLAIN};
    }
    *output = span;
    return output + 1;
}

uint32_t ag_query_group_find_spans_slow(ag_query_group group, const ag_cell_table *table,
                                        ag_candidate_span spans[AG_MAX_TABLE_SPANS]);

/* In the members' own table, finds the slots that may be within the layout's radius of one, in
 * ascending order. Returns the number of spans. */
AG_INLINE uint32_t ag_query_group_find_spans(ag_query_group group, const ag_cell_table *table,
                                             ag_candidate_span spans[AG_MAX_TABLE_SPANS]) {
    const ag_cell_axis *x = &table->layout.axes[AG_X], *y = &table->layout.axes[AG_Y];
    int64_t low = group.min_column - x->radius_in_cells,
            high = group.max_column + x->radius_in_cells;
    if (table->layout.has_depth || low < 0 || high >= x->cell_count || group.row == 0 ||
        group.row + 1 == y->cell_count)
        return ag_query_group_find_spans_slow(group, table, spans);
    int64_t width = x->cell_count;
    const uint32_t *starts = table->starts.items + group.row * width;
    ag_candidate_span *end = spans;
    for (int64_t dy = -1; dy <= 1; dy++) {
        ag_candidate_span span = {starts[dy * width + low], starts[dy * width + high + 1],
                                  dy ? AG_SPAN_PLAIN : AG_SPAN_WITH_MEMBERS};
        end = ag_append_span(end, span, group.first, group.count);
    }
    return (uint32_t)(end - spans);
}

/* A group's query with any radius, in an index that has had no updates. */
typedef struct {
    ag_position_view members; /* The group's positions only. */
    uint32_t
        first_member; /* Their first slot, if they are in the index, and otherwise AG_NO_SLOT. */
    ag_position_view positions; /* Of the indexed agents. */
    double radius;
    ag_uint32_array *scratch;
    ag_span_array *spans; /* The result. */
} ag_group_query;

/* False if allocation fails. */
bool ag_group_query_find_spans(const ag_group_query *query, ag_spatial_index *index);
