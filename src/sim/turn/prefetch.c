/* Prefetches components, parameter maps and id-keyed maps. The helpers are forced inline, because
 * GCC deletes calls to a function that only prefetches. */
#include "sim/turn/prefetch.h"

#include "sim/turn/attributes.h"

constexpr size_t MAX_LINE_COUNT = 8;
constexpr size_t MAX_ATTRIBUTE_COUNT = 4;

AG_INLINE void prefetch_block(const void *block, size_t size) {
    const char *line = (const char *)block - (uintptr_t)block % AG_CACHE_LINE;
    for (size_t i = 0; i < MAX_LINE_COUNT && line < (const char *)block + size; i++) {
        __builtin_prefetch(line);
        line += AG_CACHE_LINE;
    }
}

AG_INLINE void prefetch_components(ag_components *const *column, const uint32_t *slots,
                                   size_t count) {
    for (size_t i = 0; i < count; i++)
        if (column[slots[i]]) prefetch_block(column[slots[i]], sizeof(ag_components));
    for (size_t i = 0; i < count; i++)
        if (column[slots[i]] && column[slots[i]]->attributes)
            prefetch_block(column[slots[i]]->attributes, sizeof(ag_attribute_map));
    /* A long composition is outside the map's inline allocator. */
    for (size_t i = 0; i < count; i++) {
        const ag_attribute_map *map = column[slots[i]] ? column[slots[i]]->attributes : nullptr;
        for (size_t j = 0; map && j < map->entries.count && j < MAX_ATTRIBUTE_COUNT; j++)
            __builtin_prefetch(map->entries.items[j].members.items);
    }
}

/* The keys with their hash table, the last item, and the space for the next. */
AG_INLINE void prefetch_map(const ag_map *map, size_t item_size) {
    if (!map->count) return;
    prefetch_block(map->keys, 2 * sizeof(ag_id) * map->capacity);
    prefetch_block((const char *)map->items + (map->count - 1) * item_size, 2 * item_size);
}

void ag_prefetch_agents(const ag_population *population, const uint32_t *slots, size_t count) {
    if (ag_population_has_components(population))
        prefetch_components(population->columns.components, slots, count);
    const ag_record *record = &population->kind->state;
    for (const ag_field *field = record->fields; field < record->fields + record->count; field++)
        for (size_t i = 0; field->type == AG_MAP && i < count; i++) {
            const char *state = ag_population_get_state(population, slots[i]);
            prefetch_map((const ag_map *)(state + field->offset), field->of->size);
        }
}
