/* An intrusive hash table with 64-bit keys and lock-free lookups.
 *
 * A lookup may still be reading a removed entry. While lookups can run, such an entry may be reused
 * but not freed, and the caller of a lookup must check the key again under the entry's own lock. */
#pragma once

#include "sync/lock.h"

typedef struct ag_concurrent_map_entry {
    _Atomic int64_t key;
    struct ag_concurrent_map_entry *_Atomic next;
} ag_concurrent_map_entry;

typedef ag_concurrent_map_entry *_Atomic ag_entry_link;

typedef struct ag_bucket_table {
    struct ag_bucket_table *previous_table; /* Retained for lookups that are still reading it. */
    uint64_t mask;                          /* The bucket count, 2^bits, minus one. */
    unsigned bits;
    ag_entry_link buckets[];
} ag_bucket_table;

typedef struct {
    alignas(AG_CACHE_LINE) ag_bucket_table *_Atomic table;
    alignas(AG_CACHE_LINE) ag_spin_lock lock;
    size_t count;
} ag_concurrent_map;

/* False if allocation fails. */
bool ag_concurrent_map_init(ag_concurrent_map *map, size_t expected_count);
void ag_concurrent_map_free(ag_concurrent_map *map);

/* `key` must be absent. Insertion cannot fail: if the table cannot grow, its chains do. */
void ag_concurrent_map_insert(ag_concurrent_map *map, ag_concurrent_map_entry *entry, int64_t key);
void ag_concurrent_map_remove(ag_concurrent_map *map, ag_concurrent_map_entry *entry);

/* Removes every entry and passes it to `visit`. No other thread may be using the map. */
typedef void ag_entry_visitor(void *context, ag_concurrent_map_entry *entry);
void ag_concurrent_map_drain(ag_concurrent_map *map, ag_entry_visitor *visit, void *context);

ag_concurrent_map_entry *ag_concurrent_map_find_locked(ag_concurrent_map *map, int64_t key);

/* Consecutive keys get consecutive buckets, and the high bits scatter keys in any other pattern. */
AG_INLINE ag_entry_link *ag_get_bucket(ag_bucket_table *table, int64_t key) {
    if (__builtin_expect((uint64_t)key <= table->mask, 1)) return &table->buckets[key];
    uint64_t scatter = ((uint64_t)key >> table->bits) * 0x9e3779b97f4a7c15U >> 32;
    return &table->buckets[((uint64_t)key + scatter) & table->mask];
}

/* A concurrent update can cause a false miss, so a miss is confirmed under the lock. */
AG_INLINE ag_concurrent_map_entry *ag_concurrent_map_find(ag_concurrent_map *map, int64_t key) {
    constexpr int MAX_UNLOCKED_PROBES = 4;
    auto entry = ag_atomic_load(ag_get_bucket(ag_atomic_load(&map->table, acquire), key), acquire);
    for (int i = 0; entry && i < MAX_UNLOCKED_PROBES; i++) {
        if (ag_atomic_load(&entry->key, acquire) == key) return entry;
        entry = ag_atomic_load(&entry->next, acquire);
    }
    return ag_concurrent_map_find_locked(map, key);
}
