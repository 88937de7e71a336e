/* Reads and writes layers. In lockstep a write is a command, whose target is a cell of a layer. */
#include "sim/spaces/layers.h"

/* The argument of a command. */
typedef enum { SET_VALUE, ADD_VALUE } WriteType;

/* An addition never beats a set, and an agent's last set beats its earlier ones. */
static uint64_t get_write_priority(const ag_targeted_command *write, uint64_t stream_key) {
    if (write->header.argument == ADD_VALUE) return UINT64_MAX;
    uint64_t cell_key = ag_stream_derive(stream_key, write->target / AG_MAX_LAYERS);
    return ag_stream_derive(cell_key, (uint64_t)write->header.source_id);
}

void ag_apply_layer_writes(ag_environment *environment) {
    uint64_t stream_key = ~ag_run_get_stream_key(environment->run, AG_STREAM_SPACE);
    for (auto writes = ag_merge_commands(environment->workers, AG_LAYER_WRITE_COMMAND);
         writes.count;) {
        ag_merged_commands group = ag_take_command_group(&writes);
        const ag_targeted_command *winner =
            ag_resolve_conflict(group, stream_key, get_write_priority);
        ag_layer_data layer = environment->layers[winner->target % AG_MAX_LAYERS];
        size_t cell = winner->target / AG_MAX_LAYERS;
        double value =
            winner->header.argument == SET_VALUE ? winner->value : ag_layer_data_get(layer, cell);
        AG_FOR_EACH(entry, group) {
            const ag_targeted_command *write = entry->item;
            if (write->header.argument == ADD_VALUE) value += write->value;
        }
        ag_layer_data_set(layer, cell, value);
    }
}

/* ag_has_exclusive_access. The facilitator must first see the writes of the turns before its own.
 */
AG_INLINE bool acquire_layers(const ag_agent *self) {
    if (!ag_has_exclusive_access(self)) return false;
    if (!ag_is_immediate(self)) ag_apply_layer_writes(self->worker->environment);
    return true;
}

/* False, having failed the run, if there is no such layer or cell. */
AG_INLINE bool locate_cell(ag_agent *self, int layer, int32_t x, int32_t y, uint32_t *index) {
    const ag_environment *environment = self->worker->environment;
    const ag_lattice *lattice = &environment->lattice;
    ag_cell cell;
    if ((size_t)layer >= environment->layer_count) {
        ag_fail(self, "there is no layer %d: the world has %zu", layer, environment->layer_count);
    } else if (!ag_lattice_locate(lattice, x, y, &cell)) {
        ag_fail(self, "(%d, %d) is off layer '%s', which is %d by %d", x, y,
                environment->world.layers.items[layer].name, lattice->extents[AG_X],
                lattice->extents[AG_Y]);
    } else {
        *index = ag_lattice_get_index(lattice, cell);
        return true;
    }
    return false;
}

/* Whether the cell exists without wrapping, and no deferred writes need to be applied first. */
AG_INLINE bool can_access_directly(const ag_agent *self, int layer, int32_t x, int32_t y) {
    const ag_environment *environment = self->worker->environment;
    return AG_LIKELY((size_t)layer < environment->layer_count && self->id != AG_FACILITATOR &&
                     ag_lattice_contains(&environment->lattice, x, y));
}

[[gnu::noinline]] static double read_cell_slow(ag_agent *self, int layer, int32_t x, int32_t y) {
    uint32_t cell = 0;
    if (!locate_cell(self, layer, x, y, &cell)) return 0;
    acquire_layers(self);
    return ag_layer_data_get(self->worker->environment->layers[layer], cell);
}

double ag_layer_get(ag_agent *self, int layer, int32_t x, int32_t y) {
    const ag_environment *environment = self->worker->environment;
    if (!can_access_directly(self, layer, x, y)) return read_cell_slow(self, layer, x, y);
    return ag_layer_data_get(environment->layers[layer],
                             ag_lattice_get_index(&environment->lattice, (ag_cell){x, y}));
}

AG_INLINE void apply_write(ag_layer_data layer, uint32_t cell, WriteType type, double value) {
    ag_layer_data_set(layer, cell,
                      type == ADD_VALUE ? ag_layer_data_get(layer, cell) + value : value);
}

[[gnu::noinline]] static void write_cell_slow(ag_agent *self, int layer, int32_t x, int32_t y,
                                              WriteType type, double value) {
    uint32_t cell = 0;
    if (!locate_cell(self, layer, x, y, &cell)) return;
    if (acquire_layers(self))
        apply_write(self->worker->environment->layers[layer], cell, type, value);
    else if (ag_is_async(self))
        ag_fail(self, "in a free run, layers cannot be changed");
    else
        AG_PUSH_COMMAND(self, layer_writes,
                        (ag_targeted_command){ag_make_command_header(self, type),
                                              (uint64_t)cell * AG_MAX_LAYERS + (uint64_t)layer,
                                              .value = value});
}

AG_INLINE void write_cell(ag_agent *self, int layer, int32_t x, int32_t y, WriteType type,
                          double value) {
    const ag_environment *environment = self->worker->environment;
    if (ag_is_immediate(self) && can_access_directly(self, layer, x, y))
        apply_write(environment->layers[layer],
                    ag_lattice_get_index(&environment->lattice, (ag_cell){x, y}), type, value);
    else
        write_cell_slow(self, layer, x, y, type, value);
}

void ag_layer_set(ag_agent *self, int layer, int32_t x, int32_t y, double value) {
    write_cell(self, layer, x, y, SET_VALUE, value);
}

void ag_layer_add(ag_agent *self, int layer, int32_t x, int32_t y, double amount) {
    write_cell(self, layer, x, y, ADD_VALUE, amount);
}

void *ag_layer_cells(ag_agent *self, int layer) {
    if (!locate_cell(self, layer, 0, 0, &(uint32_t){})) return nullptr;
    if (acquire_layers(self)) return self->worker->environment->layers[layer].cells;
    ag_fail(self, "only the facilitator, or an agent acting in turn, may access all of layer %d",
            layer);
    return nullptr;
}

void ag_layer_diffuse(ag_agent *self, int layer, double fraction) {
    if (!ag_layer_cells(self, layer)) return;
    const ag_environment *environment = self->worker->environment;
    ag_layer_data data = environment->layers[layer];
    if ((data.type != AG_FLOAT && data.type != AG_DOUBLE) || !(fraction >= 0 && fraction <= 1))
        ag_fail(self, "ag_layer_diffuse needs a float or double layer, and a fraction from 0 to 1");
    else if (!ag_layer_data_diffuse(data, &environment->lattice, fraction))
        ag_fail_out_of_memory(self);
}
