/* Updates of the concurrent map, which its lock serialises. */
#include "sync/concurrent_map.h"

#include <stdlib.h>

static ag_bucket_table *create_table(unsigned bits, ag_bucket_table *previous_table) {
    ag_bucket_table *table = calloc(1, sizeof *table + (sizeof table->buckets[0] << bits));
    if (table) *table = (ag_bucket_table){previous_table, (1ULL << bits) - 1, bits};
    return table;
}

bool ag_concurrent_map_init(ag_concurrent_map *map, size_t expected_count) {
    unsigned bits = 8;
    while ((size_t)1 << bits < expected_count) bits++;
    *map = (ag_concurrent_map){.table = create_table(bits, nullptr)};
    return ag_atomic_load(&map->table, relaxed);
}

void ag_concurrent_map_free(ag_concurrent_map *map) {
    for (ag_bucket_table *table = ag_atomic_exchange(&map->table, nullptr, relaxed); table;) {
        ag_bucket_table *previous = table->previous_table;
        free(table);
        table = previous;
    }
}

static void link_entry(void *table, ag_concurrent_map_entry *entry) {
    ag_entry_link *bucket = ag_get_bucket(table, ag_atomic_load(&entry->key, relaxed));
    ag_atomic_store(&entry->next, ag_atomic_load(bucket, relaxed), release);
    ag_atomic_store(bucket, entry, release);
}

static void drain_table(ag_bucket_table *table, ag_entry_visitor *visit, void *context) {
    for (size_t i = 0; i <= table->mask; i++) {
        ag_concurrent_map_entry *entry = ag_atomic_load(&table->buckets[i], relaxed);
        if (entry) ag_atomic_store(&table->buckets[i], nullptr, relaxed);
        for (ag_concurrent_map_entry *next; entry; entry = next) {
            next = ag_atomic_load(&entry->next, relaxed);
            visit(context, entry);
        }
    }
}

static void grow_table(ag_concurrent_map *map, ag_bucket_table *table) {
    ag_bucket_table *larger = create_table(table->bits + 1, table);
    if (!larger) return;
    drain_table(table, link_entry, larger);
    ag_atomic_store(&map->table, larger, release);
}

void ag_concurrent_map_insert(ag_concurrent_map *map, ag_concurrent_map_entry *entry, int64_t key) {
    ag_spin_lock_acquire(&map->lock);
    ag_bucket_table *table = ag_atomic_load(&map->table, relaxed);
    if (map->count++ == table->mask + 1) grow_table(map, table);
    ag_atomic_store(&entry->key, key, release);
    link_entry(ag_atomic_load(&map->table, relaxed), entry);
    ag_spin_lock_release(&map->lock);
}

void ag_concurrent_map_remove(ag_concurrent_map *map, ag_concurrent_map_entry *entry) {
    ag_spin_lock_acquire(&map->lock);
    ag_bucket_table *table = ag_atomic_load(&map->table, relaxed);
    ag_entry_link *link = ag_get_bucket(table, ag_atomic_load(&entry->key, relaxed));
    for (ag_concurrent_map_entry *other; (other = ag_atomic_load(link, relaxed)) != entry;)
        link = &other->next;
    ag_atomic_store(link, ag_atomic_load(&entry->next, relaxed), release);
    map->count--;
    ag_spin_lock_release(&map->lock);
}

void ag_concurrent_map_drain(ag_concurrent_map *map, ag_entry_visitor *visit, void *context) {
    drain_table(ag_atomic_load(&map->table, relaxed), visit, context);
    map->count = 0;
}

ag_concurrent_map_entry *ag_concurrent_map_find_locked(ag_concurrent_map *map, int64_t key) {
    ag_spin_lock_acquire(&map->lock);
    auto entry = ag_atomic_load(ag_get_bucket(ag_atomic_load(&map->table, relaxed), key), relaxed);
    while (entry && ag_atomic_load(&entry->key, relaxed) != key)
        entry = ag_atomic_load(&entry->next, relaxed);
    ag_spin_lock_release(&map->lock);
    return entry;
}
