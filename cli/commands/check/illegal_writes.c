/* Detects an agent that writes directly to another agent's state. Such a run can be deterministic
 * on one thread, so comparing runs does not find it.
 *
 * Read-only state is returned as a shadow copy, which must not change. Nor may an update change the
 * agents stored next to the running one. The run is sequential. */
#include "check.h"

#include <agency/agency.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ag_kind *kind;
    ag_id reader;
    void *exposed, *original;
} shadow_copy;

/* Global, because the intercepted functions have no context parameter. */
static struct {
    const ag_model *model;
    ag_map shadow_copies;
    ag_list neighbours, group_members;
    const ag_columns *columns;
    bool may_write; /* The current update has called ag_write. */
    ag_error violation;
} write_checker;

static void *allocate_or_abort(size_t size) {
    void *block = malloc(size ? size : 1);
    if (!block) abort(); /* Unreachable: AddressSanitizer aborts first. */
    return block;
}

static const ag_kind *get_kind(ag_agent *self, ag_id id) {
    int kind = 0;
    ag_facilitator_find(ag_facilitator_of(self), id, &kind);
    return id == AG_FACILITATOR ? &write_checker.model->facilitator
                                : &write_checker.model->kinds.items[kind];
}

static void check_unchanged(const ag_kind *kind, ag_id writer, ag_id target, const void *before,
                            const void *after) {
    char difference[256];
    if (write_checker.violation.status == AG_OK &&
        check_describe_difference(&kind->state, before, after, difference, sizeof difference))
        ag_error_set(&write_checker.violation, AG_FAILED,
                     "agent %" PRId64 " writes to agent %" PRId64
                     ", %s. Send a message instead or, "
                     "in an in-turn phase, use ag_write",
                     writer, target, difference);
}

static const void *create_shadow_copy(ag_agent *self, ag_id id, const void *state) {
    if (!state || state == ag_state(self)) return state;
    shadow_copy *entry = ag_put(self, &write_checker.shadow_copies, sizeof *entry, id);
    if (entry->kind) {
        check_unchanged(entry->kind, entry->reader, id, entry->original, entry->exposed);
    } else {
        entry->kind = get_kind(self, id);
        entry->exposed = allocate_or_abort(entry->kind->state.size);
        entry->original = allocate_or_abort(entry->kind->state.size);
    }
    entry->reader = ag_self(self);
    memcpy(entry->original, state, entry->kind->state.size);
    return memcpy(entry->exposed, state, entry->kind->state.size);
}

static void verify_shadow_copies(void) {
    shadow_copy *entry = write_checker.shadow_copies.items;
    for (size_t i = 0; i < write_checker.shadow_copies.count; i++, entry++)
        check_unchanged(entry->kind, entry->reader, write_checker.shadow_copies.keys[i],
                        entry->original, entry->exposed);
}

static ag_neighbours shadow_neighbours(ag_agent *self, ag_neighbours neighbours) {
    write_checker.neighbours.count = 0;
    for (size_t i = 0; i < neighbours.count; i++) {
        ag_neighbour *copy = ag_append(self, &write_checker.neighbours, sizeof *copy);
        *copy = neighbours.items[i];
        copy->state = create_shadow_copy(self, copy->id, copy->state);
    }
    return (ag_neighbours){write_checker.neighbours.items, write_checker.neighbours.count};
}

/* The linker's --wrap option redirects the model's calls here. */
AG_API typeof(ag_read) __wrap_ag_read;
AG_API typeof(ag_write) __wrap_ag_write;
AG_API typeof(ag_nearby) __wrap_ag_nearby;
AG_API typeof(ag_nearby_point) __wrap_ag_nearby_point;
AG_API typeof(ag_group_list) __wrap_ag_group_list;

const void *__wrap_ag_read(ag_agent *self, ag_id id) {
    return create_shadow_copy(self, id, ag_read(self, id));
}

void *__wrap_ag_write(ag_agent *self, ag_id id) {
    write_checker.may_write = true;
    return ag_write(self, id);
}

ag_neighbours __wrap_ag_nearby(ag_agent *self, int kind, double radius) {
    return shadow_neighbours(self, ag_nearby(self, kind, radius));
}

ag_neighbours __wrap_ag_nearby_point(ag_agent *self, int kind, double x, double y, double radius) {
    return shadow_neighbours(self, ag_nearby_point(self, kind, x, y, radius));
}

ag_group_members __wrap_ag_group_list(ag_agent *self, int grouping, int64_t group) {
    ag_group_members members = ag_group_list(self, grouping, group);
    write_checker.group_members.count = 0;
    for (size_t i = 0; i < members.count; i++) {
        ag_group_member *copy = ag_append(self, &write_checker.group_members, sizeof *copy);
        *copy = members.items[i];
        copy->state = create_shadow_copy(self, copy->id, copy->state);
    }
    return (ag_group_members){write_checker.group_members.items, write_checker.group_members.count};
}

static void run_checked_update(ag_agent *self) {
    const ag_kind *kind = get_kind(self, ag_self(self));
    const ag_columns *columns = write_checker.columns;
    size_t size = columns->size, first = self->slot - (self->slot > 0);
    size_t end = self->slot + 1 + (self->slot + 1 < columns->count);
    char *before = allocate_or_abort((end - first) * size);
    if (size) memcpy(before, columns->states + first * size, (end - first) * size);
    write_checker.may_write = false;
    kind->update(self);
    for (size_t slot = first; size && slot < end && !write_checker.may_write; slot++)
        if (slot != self->slot && !columns->gone[slot])
            check_unchanged(kind, ag_self(self), columns->ids[slot], before + (slot - first) * size,
                            columns->states + slot * size);
    free(before);
}

static void run_checked_range(ag_range *range) {
    write_checker.columns = range->columns;
    ag_range_run(range, run_checked_update);
}

ag_status check_illegal_writes(const ag_run_spec *spec, ag_error *error) {
    write_checker.model = spec->model;
    /* Calls to ag_write are intercepted only in a model compiled from source. */
    const ag_plugin *plugin = cli_get_plugins().items;
    bool is_wrapped = plugin && plugin->symbol == spec->model && plugin->origin == AG_PLUGIN_SOURCE;
    static const ag_rule checked_rule = {.run[AG_ISA_SCALAR] = run_checked_range};
    ag_kind kinds[AG_MAX_KINDS];
    ag_model model = *write_checker.model;
    for (size_t i = 0; i < model.kinds.count; i++) {
        kinds[i] = model.kinds.items[i];
        if (!is_wrapped || !kinds[i].update) continue;
        kinds[i].update = nullptr;
        kinds[i].rule = &checked_rule;
    }
    model.kinds.items = kinds;
    ag_run_spec checked_spec = *spec;
    checked_spec.model = &model;

    double *metrics = allocate_or_abort(model.metrics.count * sizeof *metrics);
    check_run run;
    ag_status status =
        check_run_start(&run, &checked_spec, (ag_execution){AG_ENGINE_SEQUENTIAL}, error);
    while (status == AG_OK) {
        ag_facilitator_metrics(run.facilitator, metrics);
        verify_shadow_copies();
        if (write_checker.violation.status != AG_OK)
            status = ag_error_set(error, AG_FAILED, "at step %" PRId64 ", %s",
                                  ag_facilitator_progress(run.facilitator).steps,
                                  write_checker.violation.message);
        if (status != AG_OK || check_run_is_over(&run)) break;
        status = check_run_step(&run, error);
    }
    check_run_destroy(&run);
    free(metrics);
    return status;
}
