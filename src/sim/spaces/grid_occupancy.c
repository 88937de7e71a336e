/* Exclusive grids: which agent occupies each cell, and lockstep conflicts over cells. */
#include "sim/commands/log.h"
#include "sim/spaces/grid.h"

#include <inttypes.h>
#include <stdio.h>

static void fail_in_cell(const ag_grid *grid, size_t slot, uint32_t index, const char *cause) {
    const ag_population *population = grid->binding.population;
    ag_cell_3d cell = ag_volume_get_cell(&grid->volume, index);
    ag_error error;
    ag_error_set(&error, AG_FAILED, "%s %" PRId64 " at (%s) %s", population->kind->name,
                 population->columns.ids[slot], ag_volume_format_cell(&grid->volume, cell).text,
                 cause);
    ag_environment_fail(grid->binding.environment, &error);
}

static void fail_cell_occupied(const ag_grid *grid, size_t slot, uint32_t index) {
    bool is_grid_full =
        grid->binding.environment->occupancy.occupied_count == ag_volume_count_cells(&grid->volume);
    fail_in_cell(
        grid, slot, index,
        is_grid_full && !ag_get_occupied_cell(grid, slot)
            ? "was put in a full cell: every cell of the grid is full"
            : "was put in a full cell. Before a spawn or an assignment, find an empty cell "
              "with ag_cell_has_room; only the ag_move functions reject a full one");
}

void ag_release_cell(ag_space_binding *binding, size_t slot) {
    uint32_t occupied = ag_get_occupied_cell(ag_as_grid(binding), slot);
    if (!occupied) return;
    ag_occupancy_set(&binding->environment->occupancy, occupied - 1, 0);
    ag_as_grid(binding)->occupied_cells.items[slot] = 0;
}

static bool extend_occupied_cells(ag_grid *grid) {
    ag_uint32_array *cells = &grid->occupied_cells;
    size_t count = grid->binding.population->columns.count;
    if (!ag_array_reserve(cells, count)) {
        ag_run_fail_out_of_memory(grid->binding.environment->run);
        return false;
    }
    memset(cells->items + cells->count, 0, (count - cells->count) * sizeof *cells->items);
    cells->count = (uint32_t)count;
    return true;
}

void ag_occupy_cell(ag_grid *grid, size_t slot, const void *state, uint32_t index) {
    ag_occupancy *occupancy = &grid->binding.environment->occupancy;
    uint8_t tag = ag_get_cell_tag(grid, state);
    if (!tag) {
        fail_in_cell(grid, slot, index, "has the mark 255, but the maximum is 254");
    } else if (ag_get_occupied_cell(grid, slot) != index + 1 && occupancy->tags[index]) {
        fail_cell_occupied(grid, slot, index);
    } else if (slot < grid->occupied_cells.count || extend_occupied_cells(grid)) {
        ag_release_cell(&grid->binding, slot);
        ag_occupancy_set(occupancy, index, tag);
        grid->occupied_cells.items[slot] = index + 1;
    }
}

/* Consecutive slots are far apart on the grid, so each one's cell is a cache miss. */
AG_INLINE void prefetch_occupancy(const ag_grid *grid, size_t slot) {
    const ag_occupancy *occupancy = &grid->binding.environment->occupancy;
    ag_cell_3d cell =
        ag_grid_get_position(grid, ag_population_get_state(grid->binding.population, slot));
    if (!ag_volume_contains(&grid->volume, cell)) return;
    uint32_t index = ag_volume_get_index(&grid->volume, cell);
    __builtin_prefetch(occupancy->tags + index, 1);
    if (occupancy->level_count)
        __builtin_prefetch(occupancy->counts[0] + (index >> AG_FANOUT_LOG2), 1);
}

/* Agents of two kinds may have swapped cells, so every dirty kind first releases its cells. */
void ag_rebuild_occupancy(ag_grid *grid) {
    constexpr size_t PREFETCH_DISTANCE = 16;
    AG_FOR_EACH_BINDING(binding, grid->binding.environment) {
        if (!binding->is_exclusive || !(binding->positions_dirty || binding->slots_dirty)) continue;
        ag_uint32_array *cells = &ag_as_grid(binding)->occupied_cells;
        for (size_t slot = 0; slot < cells->count; slot++) ag_release_cell(binding, slot);
        cells->count = 0;
    }
    const ag_population *population = grid->binding.population;
    for (size_t slot = 0; slot < population->columns.count; slot++) {
        if (slot + PREFETCH_DISTANCE < population->columns.count)
            prefetch_occupancy(grid, slot + PREFETCH_DISTANCE);
        void *state = ag_population_get_state(population, slot);
        uint32_t index = 0;
        if (ag_grid_locate(grid, state, population->columns.ids[slot], &index))
            ag_occupy_cell(grid, slot, state, index);
    }
}

static void push_claim(ag_environment *environment, ag_targeted_command claim) {
    if (!ag_array_append(&ag_get_main_worker(environment->workers)->commands.claims, claim))
        ag_run_fail_out_of_memory(environment->run);
}

/* A move's claim has the kind as its argument, and the slot as its index. */
static void claim_moves(ag_grid *grid) {
    ag_environment *environment = grid->binding.environment;
    const ag_population *population = grid->binding.population;
    const ag_columns *columns = &population->columns;
    const uint32_t *slots = population->is_sparse ? population->active_slots.items : nullptr;
    size_t count = slots ? population->active_slots.count : columns->count;
    for (size_t i = 0; i < count; i++) {
        size_t slot = slots ? slots[i] : i;
        void *state = ag_population_get_state(population, slot);
        uint32_t cell = 0;
        if (columns->gone[slot] || !ag_grid_locate(grid, state, columns->ids[slot], &cell) ||
            ag_is_occupancy_current(grid, slot, state, cell))
            continue;
        if (ag_get_occupied_cell(grid, slot) == cell + 1) {
            ag_occupy_cell(grid, slot, state, cell); /* Only the mark has changed. */
        } else if (environment->occupancy.tags[cell]) {
            fail_cell_occupied(grid, slot, cell);
        } else {
            ag_command header = {.source_id = columns->ids[slot], .argument = population->index};
            push_claim(environment, (ag_targeted_command){header, cell, .index = slot});
            ag_set_indexed(&grid->binding, false);
        }
    }
}

static uint64_t get_move_priority(const ag_targeted_command *claim, uint64_t stream_key) {
    return ag_stream_derive(stream_key, (uint64_t)claim->header.source_id);
}

/* A loser returns to the cell that it still occupies. */
static void apply_move_claim(ag_environment *environment, const ag_targeted_command *claim,
                             bool is_winner) {
    const ag_population *population = &environment->agents->kinds.items[claim->header.argument];
    ag_grid *grid = ag_as_grid(population->space);
    void *state = ag_population_get_state(population, claim->index);
    uint32_t cell =
        is_winner ? (uint32_t)claim->target : ag_get_occupied_cell(grid, claim->index) - 1;
    if (!is_winner) ag_grid_set_position(grid, state, ag_volume_get_cell(&grid->volume, cell));
    ag_occupy_cell(grid, claim->index, state, cell);
    if (!ag_array_append(&environment->claimed_cells, cell))
        ag_run_fail_out_of_memory(environment->run);
}

void ag_resolve_move_claims(ag_environment *environment) {
    AG_FOR_EACH_BINDING(binding, environment) {
        const ag_columns *columns = &binding->population->columns;
        if (binding->is_exclusive && columns->previous != columns->states)
            claim_moves(ag_as_grid(binding));
    }
    uint64_t stream_key = ag_run_get_stream_key(environment->run, AG_STREAM_SPACE);
    for (auto claims = ag_merge_commands(environment->workers, AG_CLAIM_COMMAND); claims.count;) {
        ag_merged_commands group = ag_take_command_group(&claims);
        const ag_targeted_command *winner =
            ag_resolve_conflict(group, stream_key, get_move_priority);
        AG_FOR_EACH(entry, group) apply_move_claim(environment, entry->item, entry->item == winner);
    }
}

/* The argument of a claim in ag_resolve_spawn_claims. A spawn's index is that in `spawns`. */
enum { MOVE_CLAIM, SPAWN_CLAIM };

static uint64_t get_spawn_priority(const ag_targeted_command *claim, uint64_t stream_key) {
    return claim->header.argument == MOVE_CLAIM ? 0
                                                : ag_stream_derive(stream_key, claim->index) | 1;
}

static void warn_of_discarded_spawn(ag_environment *environment, const ag_spawn_command *spawn) {
    const ag_sinks *sinks = &environment->workers->config->sinks;
    environment->has_discarded_spawn = true;
    if (!sinks->warn && !sinks->log) return;
    const ag_population *population = &environment->agents->kinds.items[~spawn->header.argument];
    ag_cell_3d cell = ag_grid_get_position(ag_as_grid(population->space), spawn->state);
    ag_message_command warning = {{spawn->header.source_id, .argument = true}};
    if (asprintf(&warning.line,
                 "ag_spawn discarded: cell (%s) was claimed in the same lockstep phase. "
                 "Later conflicts are not reported",
                 ag_volume_format_cell(&environment->volume, cell).text) < 0 ||
        !ag_emit_log_command(environment->workers->config, environment->run->counters.now,
                             &warning))
        ag_run_fail(environment->run, AG_FAILED, "%s", AG_SINK_FAILURE_MESSAGE);
}

/* A parent cannot know where the phase's moves will end, so its spawn loses to them. A spawn in any
 * other occupied cell proceeds, and fails the run. */
void ag_resolve_spawn_claims(ag_environment *environment, ag_merged_commands spawns) {
    AG_FOR_EACH(cell, environment->claimed_cells)
        if (environment->occupancy.tags[*cell])
            push_claim(environment, (ag_targeted_command){{.argument = MOVE_CLAIM}, *cell});
    for (size_t i = 0; i < spawns.count; i++) {
        const ag_spawn_command *spawn = spawns.items[i].item;
        const ag_space_binding *binding =
            environment->agents->kinds.items[spawn->header.argument].space;
        if (!binding || !binding->is_exclusive) continue;
        ag_cell_3d cell = ag_grid_get_position(ag_as_grid(binding), spawn->state);
        if (ag_volume_locate(&environment->volume, cell.x, cell.y, cell.z, &cell))
            push_claim(environment,
                       (ag_targeted_command){{.argument = SPAWN_CLAIM},
                                             ag_volume_get_index(&environment->volume, cell),
                                             .index = i});
    }
    uint64_t stream_key = ag_mix(ag_run_get_stream_key(environment->run, AG_STREAM_SPACE));
    size_t first_discarded = SIZE_MAX;
    for (auto claims = ag_merge_commands(environment->workers, AG_CLAIM_COMMAND); claims.count;) {
        ag_merged_commands group = ag_take_command_group(&claims);
        const ag_targeted_command *winner =
            ag_resolve_conflict(group, stream_key, get_spawn_priority);
        AG_FOR_EACH(entry, group) {
            const ag_targeted_command *claim = entry->item;
            if (claim == winner || claim->header.argument == MOVE_CLAIM) continue;
            ag_command *spawn = spawns.items[claim->index].item;
            spawn->argument = ~spawn->argument;
            first_discarded = AG_MIN(first_discarded, claim->index);
        }
    }
    if (first_discarded != SIZE_MAX && !environment->has_discarded_spawn)
        warn_of_discarded_spawn(environment, spawns.items[first_discarded].item);
}
