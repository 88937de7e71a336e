/* ag_map. A small map is searched linearly. A larger one stores a hash table after its keys, with
 * linear probing and 2 * capacity buckets. A bucket holds an entry's index plus one, or zero. */
#include "base/memory.h"

#include <agency/random.h>
#include <stdlib.h>

constexpr size_t LINEAR_SEARCH_LIMIT = 8;

static bool has_table(const ag_map *map) { return map->capacity > LINEAR_SEARCH_LIMIT; }
static uint32_t *get_table(const ag_map *map) { return (uint32_t *)(map->keys + map->capacity); }
static size_t get_mask(const ag_map *map) { return 2 * (size_t)map->capacity - 1; }

/* The bucket that holds `key`, or the empty one in which to insert it. */
static uint32_t *find_bucket(const ag_map *map, ag_id key) {
    uint32_t *table = get_table(map);
    size_t index = ag_mix((uint64_t)key) & get_mask(map);
    while (table[index] && map->keys[table[index] - 1] != key) index = (index + 1) & get_mask(map);
    return &table[index];
}

/* The entry's index plus one, or zero if `key` is absent. */
static uint32_t find_entry(const ag_map *map, ag_id key) {
    if (has_table(map)) return *find_bucket(map, key);
    for (uint32_t i = 0; i < map->count; i++)
        if (map->keys[i] == key) return i + 1;
    return 0;
}

static bool grow_map(ag_map *map, size_t size) {
    if (map->capacity > UINT32_MAX / 4) return false;
    size_t capacity = map->capacity ? 2 * (size_t)map->capacity : 2;
    void *items = ag_reallocate_array(map->items, capacity, size);
    if (!items) return false;
    map->items = items;
    size_t table_bytes_per_key = capacity > LINEAR_SEARCH_LIMIT ? 2 * sizeof(uint32_t) : 0;
    ag_id *keys = ag_reallocate_array(map->keys, capacity, sizeof *keys + table_bytes_per_key);
    if (!keys) return false;
    map->keys = keys;
    map->capacity = (uint32_t)capacity;
    memset(get_table(map), 0, capacity * table_bytes_per_key);
    for (uint32_t i = 0; has_table(map) && i < map->count; i++) *find_bucket(map, keys[i]) = i + 1;
    return true;
}

void *ag_map_find(const ag_map *map, size_t size, ag_id key) {
    uint32_t entry = find_entry(map, key);
    return entry ? (char *)map->items + (entry - 1) * size : nullptr;
}

void *ag_map_put(ag_map *map, size_t size, ag_id key) {
    void *item = ag_map_find(map, size, key);
    if (item) return item;
    if (map->count == map->capacity && !grow_map(map, size)) return nullptr;
    if (has_table(map)) *find_bucket(map, key) = map->count + 1;
    map->keys[map->count] = key;
    return memset((char *)map->items + size * map->count++, 0, size);
}

/* Backward-shift deletion: moves up the later entries whose probe sequences cross the gap. */
static void clear_bucket(ag_map *map, ag_id key) {
    uint32_t *table = get_table(map);
    size_t mask = get_mask(map), gap = (size_t)(find_bucket(map, key) - table);
    for (size_t next = (gap + 1) & mask; table[next]; next = (next + 1) & mask) {
        size_t probe_length = (next - ag_mix((uint64_t)map->keys[table[next] - 1])) & mask;
        if (probe_length < ((next - gap) & mask)) continue;
        table[gap] = table[next];
        gap = next;
    }
    table[gap] = 0;
}

bool ag_map_remove(ag_map *map, size_t size, ag_id key) {
    uint32_t entry = find_entry(map, key);
    if (!entry) return false;
    uint32_t last = --map->count;
    if (has_table(map)) {
        clear_bucket(map, key);
        if (entry - 1 != last) *find_bucket(map, map->keys[last]) = entry;
    }
    map->keys[entry - 1] = map->keys[last];
    memmove((char *)map->items + (entry - 1) * size, (char *)map->items + last * size, size);
    return true;
}

void ag_map_free(ag_map *map) {
    free(map->keys);
    free(map->items);
    *map = (ag_map){};
}
