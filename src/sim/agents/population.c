/* Growing, compacting, sorting and searching the columns of one kind. */
#include "sim/agents/population.h"

#include <stdlib.h>

static bool resize_column(void *column_pointer, size_t capacity, size_t item_size) {
    void **column = column_pointer;
    void *resized = ag_reallocate_array(*column, capacity, item_size);
    if (resized) *column = resized;
    return resized;
}

/* Untouched zero pages cost no memory, so only the first `used_count` items are copied. */
static bool resize_zeroed_column(void *column_pointer, size_t capacity, size_t item_size,
                                 size_t used_count) {
    void **column = column_pointer;
    void *resized = calloc(capacity, item_size);
    if (!resized) return false;
    if (used_count) memcpy(resized, *column, used_count * item_size);
    free(*column);
    *column = resized;
    return true;
}

ag_status ag_population_reserve(ag_population *population, size_t capacity, ag_error *error) {
    ag_columns *columns = &population->columns;
    const char *name = population->kind->name;
    if (capacity <= population->capacity) return AG_OK;
    if (capacity > AG_MAX_AGENTS)
        return ag_error_set(error, AG_FAILED, "more than %d agents of kind '%s'", AG_MAX_AGENTS,
                            name);
    /* Linux overcommits memory, so an allocation that is too large would succeed, and then kill. */
    double bytes = (double)capacity * (double)(sizeof(ag_id) + columns->size) *
                   (population->is_readable ? 2.5 : 1);
    if (bytes > 0x1p25 && bytes > ag_get_physical_memory_bytes())
        return ag_error_set(error, population->run->is_set_up ? AG_NO_MEMORY : AG_BAD_INPUT,
                            "not enough memory: %zu agents of kind '%s' need about %.1f GB, and "
                            "this machine has %.1f GB",
                            capacity, name, bytes / 1e9, ag_get_physical_memory_bytes() / 1e9);
    bool is_allocated = resize_column(&columns->ids, capacity, sizeof(ag_id)) &&
                        resize_column(&columns->states, capacity, columns->size) &&
                        (!population->is_readable ||
                         resize_column(&population->back_buffer, capacity, columns->size)) &&
                        resize_zeroed_column(&columns->gone, capacity, 1,
                                             population->dead_count ? columns->count : 0) &&
                        resize_zeroed_column(&columns->components, capacity, sizeof(void *),
                                             population->has_components ? columns->count : 0);
    columns->previous = columns->states;
    if (!is_allocated)
        return ag_error_set(error, AG_NO_MEMORY, "out of memory for %zu agents of kind '%s'",
                            capacity, name);
    if (population->is_sequential) {
        ag_disable_huge_pages(columns->ids, capacity * sizeof(ag_id));
        ag_disable_huge_pages(columns->states, capacity * columns->size);
        ag_disable_huge_pages(population->back_buffer, capacity * columns->size);
    }
    population->capacity = capacity;
    return AG_OK;
}

ag_status ag_population_grow(ag_population *population, ag_error *error) {
    size_t capacity = population->capacity + population->capacity / 2 + 16;
    if (population->capacity < AG_MAX_AGENTS) capacity = AG_MIN(capacity, (size_t)AG_MAX_AGENTS);
    return ag_population_reserve(population, capacity, error);
}

/* Copies every slot, and advances the target only past live ones, which needs no branch. */
AG_INLINE void compact_states(ag_columns columns, size_t first_slot, size_t state_size) {
    for (size_t slot = first_slot, target = first_slot; slot < columns.count; slot++) {
        ag_id id = columns.ids[target] = columns.ids[slot];
        memmove(columns.states + target * state_size, columns.states + slot * state_size,
                state_size);
        target += id >= 0;
    }
}

static void compact_components(ag_columns columns, size_t first_slot) {
    size_t target = first_slot;
    for (size_t slot = first_slot; slot < columns.count; slot++) {
        columns.components[target] = columns.components[slot];
        target += columns.ids[slot] >= 0;
    }
    memset(columns.components + target, 0, (columns.count - target) * sizeof(void *));
}

bool ag_population_compact(ag_population *population) {
    if (!population->dead_count) return false;
    ag_columns *columns = &population->columns;
    size_t first_slot = population->first_dead_slot;
    if (population->has_components) compact_components(*columns, first_slot);
    switch (columns->size) { /* With a constant size, memmove is inlined. */
    case 4: compact_states(*columns, first_slot, 4); break;
    case 8: compact_states(*columns, first_slot, 8); break;
    case 16: compact_states(*columns, first_slot, 16); break;
    case 24: compact_states(*columns, first_slot, 24); break;
    case 32: compact_states(*columns, first_slot, 32); break;
    default: compact_states(*columns, first_slot, columns->size);
    }
    memset(columns->gone + first_slot, 0, columns->count - first_slot);
    columns->count -= population->dead_count;
    population->dead_count = 0;
    ag_slot_index_invalidate(&population->live);
    ag_population_invalidate_groups(population);
    if (population->permuted_count) ag_population_mark_permuted(population);
    return true;
}

static ag_id get_id(const ag_population *population, const uint32_t *order, size_t index) {
    return population->columns.ids[order ? order[index] : index] & ~AG_DEAD_BIT;
}

/* An LSD radix sort of the first `count` slots, which needs only one more array of slots. */
static bool sort_slots_by_id(const ag_population *population, ag_slot_index *index, size_t count,
                             bool are_ids_distinct) {
    constexpr int DIGIT_BITS = 11;
    constexpr size_t RADIX = 1 << DIGIT_BITS;
    ag_id min_id = AG_MAX_ID, max_id = 0;
    for (size_t slot = 0; slot < count; slot++) {
        min_id = AG_MIN(min_id, get_id(population, nullptr, slot));
        max_id = AG_MAX(max_id, get_id(population, nullptr, slot));
    }
    ag_id id_span = max_id - min_id;
    if (!ag_array_reserve(&index->slots, count + 1)) return false;
    if (are_ids_distinct && (size_t)id_span == count - 1) {
        for (size_t slot = 0; slot < count; slot++)
            index->slots.items[get_id(population, nullptr, slot) - min_id] = (uint32_t)slot;
        return true;
    }
    typeof(index->slots) output = {};
    if (!ag_array_reserve(&output, count + 1)) return false;
    for (int shift = 0; shift == 0 || (shift < 63 && id_span >> shift > 0); shift += DIGIT_BITS) {
        const uint32_t *input = shift ? index->slots.items : nullptr;
        uint32_t offsets[RADIX + 1] = {};
        for (size_t slot = 0; slot < count; slot++)
            offsets[((get_id(population, nullptr, slot) - min_id) >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++) offsets[digit] += offsets[digit - 1];
        for (size_t i = 0; i < count; i++)
            output.items[offsets[((get_id(population, input, i) - min_id) >> shift) % RADIX]++] =
                input ? input[i] : (uint32_t)i;
        AG_SWAP(output, index->slots);
    }
    ag_array_free(&output);
    return true;
}

static bool build_id_index(ag_population *population) {
    return sort_slots_by_id(population, &population->by_id, population->permuted_count, true);
}

static bool build_live_index(ag_population *population) {
    const ag_columns *columns = &population->columns;
    if (!ag_array_reserve(&population->live.slots, columns->count + 1)) return false;
    uint32_t *next = population->live.slots.items;
    for (size_t slot = 0; slot < columns->count; slot++) {
        *next = (uint32_t)slot;
        next += columns->ids[slot] >= 0;
    }
    return true;
}

static const uint32_t *get_index(ag_population *population, ag_slot_index *index,
                                 bool (*build)(ag_population *population)) {
    if (atomic_load_explicit(&index->is_built, memory_order_acquire)) return index->slots.items;
    pthread_mutex_lock(&population->index_lock);
    bool is_built = index->is_built || build(population);
    if (!is_built) ag_run_fail_out_of_memory(population->run);
    atomic_store_explicit(&index->is_built, is_built, memory_order_release);
    pthread_mutex_unlock(&population->index_lock);
    return is_built ? index->slots.items : nullptr;
}

const uint32_t *ag_population_get_slots_by_id(ag_population *population) {
    return get_index(population, &population->by_id, build_id_index);
}

const uint32_t *ag_population_get_live_slots(ag_population *population) {
    return get_index(population, &population->live, build_live_index);
}

bool ag_population_sort(ag_population *population) {
    ag_columns *columns = &population->columns;
    size_t sorted_count = 1;
    while (sorted_count < columns->count &&
           columns->ids[sorted_count - 1] < columns->ids[sorted_count])
        sorted_count++;
    if (sorted_count >= columns->count) return true;

    ag_slot_index order = {};
    ag_id *ids = ag_reallocate_array(nullptr, population->capacity, sizeof *ids);
    char *states = population->back_buffer
                       ?: ag_reallocate_array(nullptr, population->capacity, columns->size);
    bool is_sorted = ids && states && sort_slots_by_id(population, &order, columns->count, false);
    if (is_sorted) {
        for (size_t i = 0; i < columns->count; i++) {
            size_t slot = order.slots.items[i];
            ids[i] = columns->ids[slot];
            memcpy(states + i * columns->size, ag_population_get_state(population, slot),
                   columns->size);
        }
        AG_SWAP(ids, columns->ids);
        AG_SWAP(states, columns->states);
        columns->previous = columns->states;
    }
    ag_array_free(&order.slots);
    free(ids);
    if (population->back_buffer)
        population->back_buffer = states;
    else
        free(states);
    return is_sorted;
}

/* Ids are distinct and ascending, so the ids at both ends bound the range to search. */
static size_t search_range(const ag_population *population, const uint32_t *order, size_t low,
                           size_t end, ag_id id) {
    if (low == end) return SIZE_MAX;
    size_t high = end - 1;
    ag_id above_first = id - get_id(population, order, low);
    ag_id below_last = get_id(population, order, high) - id;
    if (above_first < 0 || below_last < 0) return SIZE_MAX;
    size_t span = high - low;
    if ((size_t)above_first < span) high = low + (size_t)above_first;
    if ((size_t)below_last < span) low = end - 1 - (size_t)below_last;
    for (size_t count = high - low + 1; count > 1; count -= count / 2)
        low += get_id(population, order, low + count / 2) <= id ? count / 2 : 0;
    size_t slot = order ? order[low] : low;
    return population->columns.ids[slot] == id ? slot : SIZE_MAX;
}

size_t ag_population_binary_search(ag_population *population, ag_id id) {
    size_t permuted_count = population->permuted_count;
    size_t slot = search_range(population, nullptr, permuted_count, population->columns.count, id);
    if (slot != SIZE_MAX || !permuted_count) return slot;
    const uint32_t *order = ag_population_get_slots_by_id(population);
    return order ? search_range(population, order, 0, permuted_count, id) : SIZE_MAX;
}

size_t ag_population_find_after(ag_population *population, size_t hint_slot, ag_id id) {
    size_t count = population->columns.count;
    if (population->permuted_count || hint_slot >= count ||
        id < get_id(population, nullptr, hint_slot))
        return ag_population_find(population, id);
    return search_range(population, nullptr, hint_slot, count, id);
}

void ag_population_clear(ag_population *population) {
    ag_columns *columns = &population->columns;
    for (size_t slot = 0; population->owns_memory && slot < columns->count; slot++)
        if (columns->ids[slot] >= 0)
            ag_record_release(&population->kind->state, ag_population_get_state(population, slot));
    free(columns->ids);
    free(columns->states);
    free(columns->gone);
    free(columns->components);
    free(population->back_buffer);
    ag_array_free(&population->by_id.slots);
    ag_array_free(&population->live.slots);
    ag_array_free(&population->active_slots);
    population->is_sparse = false;
    ag_map_free(&population->overridden_ids);
    *columns = (ag_columns){.size = columns->size};
    population->back_buffer = nullptr;
    population->capacity = population->dead_count = population->permuted_count = 0;
    population->has_components = population->by_id.is_built = population->live.is_built = false;
}
