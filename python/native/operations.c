/* Executes the engine operations that a Python step requests. Each is a sequential phase, in which
 * storage order is id order, so an agent's storage index is also its index in Python's arrays. */
#include "native.h"

#include <agency/agency.h>
#include <agency/host.h>
#include <stdlib.h>
#include <string.h>

static bool reserve_pairs(native_pairs *pairs, size_t count, bool has_depth) {
    if (count <= pairs->capacity && (!count || has_depth == (pairs->dz != nullptr))) return true;
    size_t capacity = count + count / 2;
    int64_t *indexes = reallocarray(pairs->indexes, capacity, sizeof *indexes);
    if (indexes) pairs->indexes = indexes;
    double *dx = reallocarray(pairs->dx, capacity, sizeof *dx);
    if (dx) pairs->dx = dx;
    double *dy = reallocarray(pairs->dy, capacity, sizeof *dy);
    if (dy) pairs->dy = dy;
    double *dz = has_depth ? reallocarray(pairs->dz, capacity, sizeof *dz) : nullptr;
    if (!has_depth) free(pairs->dz);
    if (dz || !has_depth) pairs->dz = dz;
    pairs->capacity = 0;
    if (!indexes || !dx || !dy || (has_depth && !dz)) return false;
    pairs->capacity = capacity;
    return true;
}

/* Appends a row for each of the agent's neighbours, and returns their number. */
static int64_t append_pairs(ag_agent *self, native_pairs *pairs, double radius) {
    ag_neighbours neighbours = ag_nearby(self, AG_ANY, radius);
    size_t first = pairs->count;
    const ag_world *world = ag_facilitator_world(ag_facilitator_of(self));
    if (!reserve_pairs(pairs, first + neighbours.count, world && world->depth > 0)) {
        ag_report_allocation_failure(self);
        return 0;
    }
    for (size_t i = 0; i < neighbours.count; i++) {
        pairs->indexes[first + i] = ag_find_storage_index(self, neighbours.items[i].id);
        pairs->dx[first + i] = neighbours.items[i].dx;
        pairs->dy[first + i] = neighbours.items[i].dy;
        if (pairs->dz) pairs->dz[first + i] = neighbours.items[i].dz;
    }
    pairs->count += neighbours.count;
    return (int64_t)neighbours.count;
}

static void spawn_agents(ag_agent *self, const char *states, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        void *state = ag_spawn(self, 0);
        if (size) memcpy(state, states + i * size, size);
    }
}

static void apply_operation(ag_agent *self) {
    auto model = (native_model *)ag_get_agent_model(self);
    const native_operation *operation = &model->operation;
    size_t index = ag_get_storage_index(self);
    if (operation->mask && !operation->mask[index]) return;
    double *numbers = operation->values;
    int64_t *integers = operation->values;
    bool *flags = operation->values;
    switch (operation->opcode) {
    case NATIVE_RANDOM: numbers[index] = ag_random(self); break;
    case NATIVE_RANDOM_NORMAL: numbers[index] = ag_random_normal(self, 0, 1); break;
    case NATIVE_RANDOM_PARTNER:
        integers[index] = ag_find_storage_index(self, ag_random_partner(self));
        break;
    case NATIVE_MOVE_ANYWHERE: flags[index] = ag_move_anywhere(self); break;
    case NATIVE_MOVE_NEARBY: flags[index] = ag_move_nearby(self, operation->radius); break;
    case NATIVE_NEARBY:
        integers[index] = append_pairs(self, &model->pairs, operation->radius);
        break;
    case NATIVE_DIE: ag_die(self); break;
    case NATIVE_SPAWN:
        spawn_agents(self, operation->values, operation->count, model->kind.state.size);
        break;
    case NATIVE_END: ag_end(self); break;
    }
}

ag_status native_run_operation(ag_facilitator *facilitator, const native_operation *operation,
                               ag_error *error) {
    auto model = (native_model *)ag_facilitator_model(facilitator);
    native_opcode opcode = operation->opcode;
    model->operation = *operation;
    model->pairs.count = 0;
    /* Only moves conflict with each other, so only they need a random order. */
    bool is_move = opcode == NATIVE_MOVE_ANYWHERE || opcode == NATIVE_MOVE_NEARBY;
    ag_phase phase = {.order = is_move ? AG_SHUFFLED : AG_IN_TURN,
                      .only = AG_KIND(opcode >= NATIVE_SPAWN ? AG_FACILITATOR_KIND : 0),
                      .update = apply_operation};
    return ag_conduct_phase(facilitator, phase, error);
}

void native_copy_pairs(const ag_facilitator *facilitator, int64_t *indexes, double *dx, double *dy,
                       double *dz) {
    const native_pairs *pairs = &((const native_model *)ag_facilitator_model(facilitator))->pairs;
    if (pairs->count == 0) return;
    memcpy(indexes, pairs->indexes, pairs->count * sizeof *indexes);
    memcpy(dx, pairs->dx, pairs->count * sizeof *dx);
    memcpy(dy, pairs->dy, pairs->count * sizeof *dy);
    if (pairs->dz) memcpy(dz, pairs->dz, pairs->count * sizeof *dz);
}
