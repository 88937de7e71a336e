/* Builds the page's agent table, by selecting the first rows of a sort order in one pass. */
#include "table.h"

#include "json.h"

#include <agency/scene.h>

#include <math.h>

constexpr size_t MAX_ROW_COUNT = 100;

typedef struct {
    double key;
    ag_id tie_breaker;
    size_t agent_index;
} SortEntry;

static bool precedes(SortEntry a, SortEntry b) {
    return a.key != b.key ? a.key < b.key : a.tie_breaker < b.tie_breaker;
}

/* Returns the number of entries in `rows`. A null `sort_field` sorts by id, and NaN sorts last.
 * Descending orders scan backwards, since otherwise sorting by id would insert every agent. */
static size_t select_first_rows(SortEntry rows[MAX_ROW_COUNT], ag_agents agents, size_t state_size,
                                const ag_field *sort_field, bool is_descending) {
    size_t row_count = 0;
    for (size_t i = 0; i < agents.count; i++) {
        size_t index = is_descending ? agents.count - 1 - i : i;
        const char *state = (const char *)agents.states + index * state_size;
        double key = sort_field ? ag_value_number(sort_field, state + sort_field->offset) : 0;
        if (is_descending) key = -key;
        SortEntry entry = {
            .key = isnan(key) ? INFINITY : key,
            .tie_breaker = is_descending && !sort_field ? -agents.ids[index] : agents.ids[index],
            .agent_index = index,
        };
        if (row_count == MAX_ROW_COUNT && !precedes(entry, rows[MAX_ROW_COUNT - 1])) continue;
        size_t position = row_count < MAX_ROW_COUNT ? row_count++ : MAX_ROW_COUNT - 1;
        for (; position > 0 && precedes(entry, rows[position - 1]); position--)
            rows[position] = rows[position - 1];
        rows[position] = entry;
    }
    return row_count;
}

static bool has_column(const ag_field *field) {
    return ag_field_is_scalar(field) || field->type == AG_LIST || field->type == AG_MAP;
}

/* A cell is a summary. The inspector shows full precision and nested values. */
static json_t *format_cell(const ag_field *field, const char *state) {
    const void *value = state + field->offset;
    if (field->type == AG_LIST)
        return json_sprintf("[%" PRIu32 "]", ((const ag_list *)value)->count);
    if (field->type == AG_MAP) return json_sprintf("[%" PRIu32 "]", ((const ag_map *)value)->count);
    if (ag_field_is_floating_point(field))
        return json_sprintf("%.6g", ag_value_number(field, value));
    return ag_json_string_from_field(field, state);
}

static json_t *format_row(const ag_record *record, ag_id id, const char *state) {
    json_t *cells = json_pack("[o]", ag_json_string_from_integer(id));
    for (size_t i = 0; i < record->count; i++)
        if (has_column(&record->fields[i]))
            json_array_append_new(cells, format_cell(&record->fields[i], state));
    return cells;
}

static json_t *describe_columns(const ag_record *record) {
    json_t *columns = json_pack("[{ss sb}]", "name", "id", "sortable", true);
    for (size_t i = 0; i < record->count; i++) {
        const ag_field *field = &record->fields[i];
        if (!has_column(field)) continue;
        json_array_append_new(columns, json_pack("{so sb}", "name", ag_json_of_text(field->name),
                                                 "sortable", ag_field_is_number(field)));
    }
    return columns;
}

json_t *ag_build_agent_table(ag_facilitator *facilitator, int kind, const char *sort_field,
                             bool is_descending) {
    const ag_record *record = &ag_facilitator_model(facilitator)->kinds.items[kind].state;
    ag_agents agents = ag_facilitator_agents(facilitator, kind);
    SortEntry entries[MAX_ROW_COUNT];
    size_t row_count =
        select_first_rows(entries, agents, record->size,
                          ag_record_find_numeric_field(record, sort_field), is_descending);
    json_t *rows = json_array();
    for (size_t i = 0; i < row_count; i++) {
        size_t index = entries[i].agent_index;
        const char *state = (const char *)agents.states + index * record->size;
        json_array_append_new(rows, format_row(record, agents.ids[index], state));
    }
    return json_pack("{sI so so}", "count", (json_int_t)agents.count, "columns",
                     describe_columns(record), "rows", rows);
}
