/* Merging the workers' commands into a deterministic order, and resolving conflicts among them. */
#pragma once

#include "sim/commands/worker.h"

/* Each entry's `item` points at a command. Its `key` is the target of a targeted command, and the
 * source id of any other. `count` scratch entries follow the last. */
typedef struct {
    ag_sort_entry *items;
    size_t count;
} ag_merged_commands;

/* Takes all the workers' commands of a type that has an ag_command header, sorted by key, source id
 * and sequence. They stay valid until a command of that type is next pushed. If allocation fails,
 * it fails the run, takes nothing and returns none. For the stepping thread only. */
ag_merged_commands ag_merge_commands(ag_worker_set *set, ag_command_type type);

/* Removes the leading commands that have the same key from `remaining`, and returns them. */
AG_INLINE ag_merged_commands ag_take_command_group(ag_merged_commands *remaining) {
    ag_merged_commands group = {remaining->items, 1};
    while (group.count < remaining->count && group.items[group.count].key == group.items[0].key)
        group.count++;
    remaining->items += group.count;
    remaining->count -= group.count;
    return group;
}

/* The winner among commands on one target: the one with the lowest priority value, and of equal
 * values the last. `get_priority` must derive its value from `stream_key`, and not favour low ids.
 */
AG_INLINE ag_targeted_command *
ag_resolve_conflict(ag_merged_commands group, uint64_t stream_key,
                    uint64_t (*get_priority)(const ag_targeted_command *, uint64_t stream_key)) {
    ag_targeted_command *winner = group.items[0].item;
    uint64_t lowest_priority = UINT64_MAX;
    for (size_t i = 0; group.count > 1 && i < group.count; i++) {
        uint64_t priority = get_priority(group.items[i].item, stream_key);
        if (priority > lowest_priority) continue;
        lowest_priority = priority;
        winner = group.items[i].item;
    }
    return winner;
}
