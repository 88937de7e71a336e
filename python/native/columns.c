/* Copies one field of all agents to and from an array, and the network's links to arrays. */
#include "native.h"

#include <agency/host.h>
#include <agency/network.h>
#include <agency/status.h>
#include <string.h>

static ag_status get_agents(ag_facilitator *facilitator, int kind, size_t expected_count,
                            ag_agents *agents, ag_error *error) {
    AG_TRY(ag_facilitator_agents_by_id(facilitator, kind, agents, error));
    if (agents->count == expected_count) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "there are %zu agents, not %zu", agents->count,
                        expected_count);
}

static const ag_record *get_state_record(const ag_facilitator *facilitator, int kind) {
    return &ag_facilitator_model(facilitator)->kinds.items[kind].state;
}

/* The storage index of the agent that is at `rank` in id order. */
static size_t get_storage_index(const ag_agents *agents, size_t rank) {
    return agents->by_id ? agents->by_id[rank] : rank;
}

/* Callers pass a constant for the common sizes, so that each memcpy becomes a load and a store. */
AG_INLINE void gather_values(ag_agents agents, const char *source, size_t stride, char *values,
                             size_t size) {
    for (size_t i = 0; i < agents.count; i++)
        memcpy(values + i * size, source + get_storage_index(&agents, i) * stride, size);
}

ag_status native_read_column(ag_facilitator *facilitator, int kind, size_t count,
                             native_column column, ag_error *error) {
    ag_agents agents;
    AG_TRY(get_agents(facilitator, kind, count, &agents, error));
    if (count == 0) return AG_OK;
    const char *source = (const char *)agents.states + column.offset;
    size_t stride = get_state_record(facilitator, kind)->size;
    switch (column.size) {
    case 0: gather_values(agents, (const char *)agents.ids, 8, column.values, 8); break;
    case 1: gather_values(agents, source, stride, column.values, 1); break;
    case 2: gather_values(agents, source, stride, column.values, 2); break;
    case 4: gather_values(agents, source, stride, column.values, 4); break;
    case 8: gather_values(agents, source, stride, column.values, 8); break;
    default: gather_values(agents, source, stride, column.values, column.size);
    }
    return AG_OK;
}

char *native_read_json_column(ag_facilitator *facilitator, int kind, int field_index,
                              ag_error *error) {
    ag_agents agents;
    if (ag_facilitator_agents_by_id(facilitator, kind, &agents, error) != AG_OK) return nullptr;
    const ag_record *record = get_state_record(facilitator, kind);
    json_t *values = json_array();
    for (size_t i = 0; values && i < agents.count; i++) {
        const char *state =
            (const char *)agents.states + get_storage_index(&agents, i) * record->size;
        if (json_array_append_new(values, ag_json_of_field(&record->fields[field_index], state))) {
            json_decref(values);
            values = nullptr;
        }
    }
    return native_format_json(values, error);
}

/* Swaps in units of `unit` bytes, a constant that divides the column's size. Returns whether any
 * value changed. */
AG_INLINE bool swap_units(ag_agents agents, char *states, size_t stride, native_column column,
                          size_t unit) {
    bool has_changed = false;
    for (size_t i = 0; i < agents.count; i++) {
        char *member = states + get_storage_index(&agents, i) * stride + column.offset;
        char *value = (char *)column.values + i * column.size;
        for (size_t offset = 0; offset < column.size; offset += unit) {
            uint64_t old = 0, new = 0;
            memcpy(&old, member + offset, unit);
            memcpy(&new, value + offset, unit);
            memcpy(member + offset, &new, unit);
            memcpy(value + offset, &old, unit);
            has_changed |= old != new;
        }
    }
    return has_changed;
}

static bool swap_column(ag_agents agents, char *states, size_t stride, native_column column) {
    if (column.size % 8 == 0) return swap_units(agents, states, stride, column, 8);
    if (column.size % 4 == 0) return swap_units(agents, states, stride, column, 4);
    if (column.size % 2 == 0) return swap_units(agents, states, stride, column, 2);
    return swap_units(agents, states, stride, column, 1);
}

/* Exchanges the columns with the agents' members, so a second call undoes the first. */
static ag_status swap_columns(ag_facilitator *facilitator, int kind, size_t count,
                              const native_column *columns, size_t column_count, bool *has_moved,
                              ag_error *error) {
    char *states = ag_facilitator_edit_states(facilitator, kind);
    ag_agents agents;
    AG_TRY(get_agents(facilitator, kind, count, &agents, error));
    size_t stride = get_state_record(facilitator, kind)->size;
    for (size_t i = 0; i < column_count; i++)
        if (swap_column(agents, states, stride, columns[i]))
            *has_moved |= ag_facilitator_is_position_field(facilitator, kind, columns[i].offset);
    return AG_OK;
}

ag_status native_write_columns(ag_facilitator *facilitator, int kind, size_t count,
                               const native_column *columns, size_t column_count, ag_error *error) {
    bool has_moved = false;
    AG_TRY(ag_facilitator_check_ready(facilitator, error));
    AG_TRY(swap_columns(facilitator, kind, count, columns, column_count, &has_moved, error));
    if (!has_moved || ag_facilitator_validate_positions(facilitator, kind, error) == AG_OK)
        return AG_OK;
    swap_columns(facilitator, kind, count, columns, column_count, &has_moved, nullptr);
    ag_facilitator_validate_positions(facilitator, kind, nullptr);
    return AG_BAD_INPUT;
}

size_t native_read_edges(const ag_facilitator *facilitator, int32_t *sources, int32_t *targets,
                         double *weights) {
    ag_network_size network = ag_facilitator_network(facilitator);
    size_t row = 0;
    for (int32_t node = 0; sources && node < network.nodes; node++) {
        ag_links links = ag_facilitator_links(facilitator, node);
        for (size_t i = 0; i < links.count; i++) {
            if (!network.directed && links.nodes[i] < node) continue;
            sources[row] = node;
            targets[row] = links.nodes[i];
            weights[row++] = links.weights ? links.weights[i] : 1;
        }
    }
    return (size_t)network.links;
}
