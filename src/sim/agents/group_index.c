/* Building a grouping's index by a counting sort, and moving one agent between its groups. */
#include "sim/agents/group_index.h"

#include <agency/groups.h>

/* Keys below this many times the agent count index an array, so memory is linear in the agents. */
constexpr size_t MAX_DENSE_GROUPS_PER_AGENT = 2;

AG_INLINE int64_t read_key(const ag_columns *columns, const ag_field *field, size_t slot) {
    const void *value = columns->previous + slot * columns->size + field->offset;
    int64_t key = field->type == AG_INT32 ? *(const int32_t *)value : *(const int64_t *)value;
    return key < 0 ? AG_NO_GROUP : key;
}

AG_INLINE int64_t read_live_key(const ag_group_index *index, size_t slot) {
    const ag_population *population = index->population;
    bool is_dead = population->dead_count && population->columns.ids[slot] < 0;
    return is_dead ? AG_NO_GROUP : read_key(&population->columns, index->field, slot);
}

/* Memberships often never change, and checking that costs a fraction of a rebuild. */
static bool is_unchanged(const ag_group_index *index) {
    const ag_columns *columns = &index->population->columns;
    if (!index->is_canonical || index->keys.count != columns->count) return false;
    for (size_t slot = 0; slot < columns->count; slot++)
        if (index->keys.items[slot] != read_live_key(index, slot)) return false;
    return true;
}

/* `key` is not negative. Null if allocation fails. */
AG_INLINE ag_group_range *ensure_group(ag_group_index *index, int64_t key) {
    if (key < index->dense_groups.count) return &index->dense_groups.items[key];
    return ag_map_put(&index->sparse_groups, sizeof(ag_group_range), key);
}

/* Fills `keys`, and makes every group empty. */
static bool reset_index(ag_group_index *index) {
    size_t count = index->population->columns.count;
    if (!ag_array_reserve(&index->keys, count + 1) ||
        !ag_array_reserve(&index->positions, count + 1) ||
        !ag_array_reserve(&index->members, count + 1))
        return false;
    index->keys.count = index->positions.count = (uint32_t)count;
    uint64_t dense_count = 0;
    for (size_t slot = 0; slot < count; slot++) {
        uint64_t key = (uint64_t)(index->keys.items[slot] = read_live_key(index, slot));
        if (key < MAX_DENSE_GROUPS_PER_AGENT * count) dense_count = AG_MAX(dense_count, key + 1);
    }
    if (!ag_array_reserve(&index->dense_groups, dense_count + 1)) return false;
    index->dense_groups.count = (uint32_t)dense_count;
    memset(index->dense_groups.items, 0, dense_count * sizeof(ag_group_range));
    ag_map_free(&index->sparse_groups);
    return true;
}

static void assign_ranges(ag_group_index *index, ag_group_range *groups, size_t count) {
    for (size_t i = 0; i < count; i++) {
        groups[i].begin = index->members.count;
        groups[i].capacity = groups[i].count;
        index->members.count += groups[i].count;
    }
}

static bool build_index(ag_group_index *index) {
    if (!reset_index(index)) return false;
    const int64_t *keys = index->keys.items;
    for (uint32_t slot = 0; slot < index->keys.count; slot++) {
        if (keys[slot] < 0) continue;
        ag_group_range *group = ensure_group(index, keys[slot]);
        if (!group) return false;
        index->positions.items[slot] = group->count++;
    }
    index->members.count = 0;
    assign_ranges(index, index->dense_groups.items, index->dense_groups.count);
    assign_ranges(index, index->sparse_groups.items, index->sparse_groups.count);
    for (uint32_t slot = 0; slot < index->keys.count; slot++) {
        const ag_group_range *group = ag_group_index_find(index, keys[slot]);
        if (group) index->members.items[group->begin + index->positions.items[slot]] = slot;
    }
    return true;
}

bool ag_group_index_refresh(ag_group_index *index) {
    ag_population *population = index->population;
    pthread_mutex_lock(&population->index_lock);
    bool is_current = ag_group_index_is_current(index);
    if (!is_current) is_current = index->is_canonical = is_unchanged(index) || build_index(index);
    if (is_current)
        atomic_fetch_or_explicit(&population->current_groupings, index->bit, memory_order_release);
    pthread_mutex_unlock(&population->index_lock);
    return is_current;
}

/* The group's last member fills the gap. */
static void remove_member(ag_group_index *index, size_t slot) {
    ag_group_range *group = ag_group_index_find(index, index->keys.items[slot]);
    if (!group) return;
    uint32_t *members = index->members.items + group->begin;
    uint32_t position = index->positions.items[slot], last_slot = members[--group->count];
    members[position] = last_slot;
    index->positions.items[last_slot] = position;
    index->keys.items[slot] = AG_NO_GROUP;
}

/* A full group moves to the end of `members`, with twice the capacity. */
static bool add_member(ag_group_index *index, size_t slot, int64_t key) {
    ag_group_range *group = ensure_group(index, key);
    if (!group) return false;
    if (group->count == group->capacity) {
        size_t capacity = 2 * (size_t)group->count + 1;
        if (!ag_array_reserve(&index->members, index->members.count + capacity)) return false;
        memcpy(index->members.items + index->members.count, index->members.items + group->begin,
               group->count * sizeof *index->members.items);
        *group = (ag_group_range){index->members.count, group->count, (uint32_t)capacity};
        index->members.count += group->capacity;
    }
    index->keys.items[slot] = key;
    index->positions.items[slot] = group->count;
    index->members.items[group->begin + group->count++] = (uint32_t)slot;
    return true;
}

bool ag_group_index_update(ag_group_index *index, size_t slot) {
    while (slot >= index->keys.count)
        if (!ag_array_append(&index->positions, 0) || !ag_array_append(&index->keys, AG_NO_GROUP))
            return false;
    int64_t key = read_live_key(index, slot);
    if (key == index->keys.items[slot]) return true;
    index->is_canonical = false;
    remove_member(index, slot);
    return key < 0 || add_member(index, slot, key);
}

void ag_group_index_clear(ag_group_index *index) {
    ag_array_free(&index->keys);
    ag_array_free(&index->positions);
    ag_array_free(&index->members);
    ag_array_free(&index->dense_groups);
    ag_map_free(&index->sparse_groups);
    index->is_canonical = false;
    ag_population_invalidate_groups(index->population);
}
