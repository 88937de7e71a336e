/* Lookups across all kinds, and the serialisation of populations. */
#include "sim/agents/store.h"

#include "sim/model/validation.h"

#include <inttypes.h>
#include <stdlib.h>

static bool init_groupings(ag_agent_store *store, const ag_model *model) {
    store->groupings.items = calloc(model->groupings.count + 1, sizeof *store->groupings.items);
    if (!store->groupings.items) return false;
    AG_FOR_EACH(grouping, model->groupings) {
        ag_population *population = &store->kinds.items[grouping->kind];
        size_t index = store->groupings.count++;
        store->groupings.items[index] = (ag_group_index){
            population, ag_find_state_field(model, grouping->kind, grouping->field, nullptr),
            (uint64_t)1 << index};
        population->has_groupings = true;
    }
    return true;
}

bool ag_store_init(ag_agent_store *store, const ag_model *model, ag_run_state *run) {
    size_t kind_count = model->kinds.count;
    ag_population *populations = calloc(kind_count + 1, sizeof *populations);
    if (!populations) return false;
    *store = (ag_agent_store){.kinds = {populations, kind_count},
                              .all = {populations, kind_count + 1},
                              .facilitator = populations + kind_count};
    for (size_t i = 0; i <= kind_count; i++) {
        const ag_kind *kind = i < kind_count ? &model->kinds.items[i] : &model->facilitator;
        populations[i] =
            (ag_population){.columns.size = kind->state.size,
                            .kind = kind,
                            .run = run,
                            .index = i < kind_count ? (int)i : AG_FACILITATOR_KIND,
                            .is_readable = i < kind_count && (kind->readable || kind->space),
                            .owns_memory = ag_record_owns_memory(&kind->state),
                            .has_deep_snapshot = ag_record_owns_memory(&kind->state),
                            .index_lock = PTHREAD_MUTEX_INITIALIZER};
    }
    return init_groupings(store, model);
}

void ag_store_free(ag_agent_store *store) {
    free(store->groupings.items);
    free(store->all.items);
}

ag_agent_location ag_store_locate(const ag_agent_store *store, ag_id id) {
    if (id == AG_FACILITATOR) return (ag_agent_location){store->facilitator, 0};
    AG_FOR_EACH(population, store->kinds) {
        size_t slot = ag_population_find(population, id);
        if (slot != SIZE_MAX) return (ag_agent_location){population, slot};
    }
    return (ag_agent_location){};
}

size_t ag_store_count_live(const ag_agent_store *store, int kind) {
    size_t count = 0;
    AG_FOR_EACH(population, store->kinds)
        if (kind == AG_ANY || kind == population->index)
            count += ag_population_count_live(population);
    return count;
}

void ag_store_update_summary(ag_agent_store *store) {
    ag_store_summary summary = {.first = store->kinds.items};
    AG_FOR_EACH(population, store->kinds) {
        if (!summary.live_count) summary.first = population;
        summary.live_count += ag_population_count_live(population);
    }
    if (summary.live_count > 1 && summary.live_count == ag_population_count_live(summary.first) &&
        ag_population_has_contiguous_ids(summary.first))
        summary.first_contiguous_id = summary.first->columns.ids[0];
    store->summary = summary;
}

void ag_store_update_groups(ag_agent_store *store, ag_population *population, size_t slot) {
    /* A compaction since the slot was recorded may have shortened the columns. */
    if (!population->current_groupings || slot >= population->columns.count) return;
    AG_FOR_EACH(index, store->groupings) {
        if (index->population != population || !ag_group_index_is_current(index) ||
            ag_group_index_update(index, slot))
            continue;
        ag_group_index_clear(index);
        ag_run_fail_out_of_memory(population->run);
    }
}

ag_id ag_store_find_duplicate_id(const ag_agent_store *store, const ag_population *population) {
    const ag_columns *columns = &population->columns;
    for (size_t slot = 1; slot < columns->count; slot++)
        if (columns->ids[slot] == columns->ids[slot - 1]) return columns->ids[slot];
    for (ag_population *earlier = store->kinds.items; earlier != population; earlier++)
        for (size_t slot = 0; slot < columns->count; slot++)
            if (ag_population_find(earlier, columns->ids[slot]) != SIZE_MAX)
                return columns->ids[slot];
    return AG_NOBODY;
}

void ag_write_population(ag_writer *writer, const ag_population *population) {
    const ag_columns *columns = &population->columns;
    const ag_record *state = &population->kind->state;
    ag_write_int64(writer, (int64_t)columns->count);
    if (writer->is_hash) {
        uint64_t sum = ag_sum_record_hashes(state, columns->states, columns->ids, columns->count);
        ag_write_int64(writer, (int64_t)sum);
    } else {
        ag_write_records(writer, &ag_of_id, columns->ids, columns->count);
        ag_write_records(writer, state, columns->states, columns->count);
    }
}

/* False if two ids are equal, or if a bitmap of all ids would be too large to be worthwhile. */
static bool are_ids_provably_distinct(const ag_columns *columns, ag_id last_id) {
    size_t word_count = (size_t)last_id / 64 + 1;
    uint64_t *bitmap = word_count <= columns->count ? calloc(word_count, sizeof *bitmap) : nullptr;
    uint64_t duplicates = !bitmap;
    for (size_t slot = 0; bitmap && slot < columns->count; slot++) {
        uint64_t id = (uint64_t)columns->ids[slot], bit = (uint64_t)1 << id % 64;
        duplicates |= bitmap[id / 64] & bit;
        bitmap[id / 64] |= bit;
    }
    free(bitmap);
    return !duplicates;
}

void ag_read_population(ag_reader *reader, const ag_agent_store *store, ag_population *population,
                        bool keeps_order) {
    ag_columns *columns = &population->columns;
    ag_id last_id = population->run->counters.last_id;
    size_t count = ag_read_count(reader);
    if (!count || ag_population_reserve(population, count, &reader->error)) return;
    memset(columns->ids, 0, count * sizeof *columns->ids);
    if (!ag_read_records(reader, &ag_of_id, columns->ids, count)) return;
    for (size_t slot = 0; slot < count; slot++)
        if (columns->ids[slot] < 1 || columns->ids[slot] > last_id) {
            ag_reader_check(reader, false, "agent id %" PRId64 " is outside 1 to last_id %" PRId64,
                            columns->ids[slot], last_id);
            return;
        }
    memset(columns->states, 0, count * columns->size);
    columns->count = count;
    if (!ag_read_records(reader, &population->kind->state, columns->states, count)) return;
    if (keeps_order && are_ids_provably_distinct(columns, last_id))
        ag_population_mark_permuted(population);
    else if (!ag_reader_check_allocation(reader, ag_population_sort(population)))
        return;
    ag_id duplicate_id = ag_store_find_duplicate_id(store, population);
    ag_reader_check(reader, duplicate_id == AG_NOBODY, "two agents have id %" PRId64, duplicate_id);
}
