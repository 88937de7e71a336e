/* The merge. Many commands are scattered into key ranges, which the workers sort independently. */
#include "sim/commands/merge.h"

#include <stdlib.h>

constexpr size_t MIN_PARTITION_SIZE = 16384;
constexpr size_t PARTITIONS_PER_THREAD = 4;

/* One worker's commands. */
typedef struct {
    uint64_t min_key, max_key;
    size_t *offsets; /* For each partition: first a count, then the next entry to fill. */
} Source;

typedef struct {
    ag_worker_set *set;
    ag_command_type type;
    size_t command_size, key_offset;
    ag_merged_commands output;

    Source *sources;
    size_t partition_count;
    uint64_t min_key;
    int shift; /* Log2 of the keys in a partition. */
} Merge;

static size_t get_command_size(const ag_sim_config *config, ag_command_type type) {
    if (type == AG_SPAWN_COMMAND) return ag_get_spawn_command_size(config);
    if (type == AG_PAIR_COMMAND) return sizeof(ag_command);
    return type < AG_CLAIM_COMMAND ? sizeof(ag_message_command) : sizeof(ag_targeted_command);
}

AG_INLINE ag_list *get_commands(const Merge *merge, size_t source) {
    return &merge->set->contexts.items[source]->commands.by_type[merge->type];
}

AG_INLINE ag_sort_entry make_entry(const Merge *merge, const ag_list *commands, size_t index) {
    char *command = (char *)commands->items + index * merge->command_size;
    return (ag_sort_entry){*(const uint64_t *)(command + merge->key_offset), .item = command};
}

static void sort_entries(const Merge *merge, size_t begin, size_t end) {
    ag_sort_entry *entries = merge->output.items + begin, *scratch = entries + merge->output.count;
    ag_merged_commands remaining = {entries, end - begin};
    ag_radix_sort(entries, scratch, remaining.count);
    /* Both sorts are stable, so the less significant field goes first. */
    while (remaining.count) {
        ag_merged_commands group = ag_take_command_group(&remaining);
        if (group.count == 1) continue;
        ag_sort_ties(group.items, scratch, group.count, AG_SORT_FIELD(ag_command, sequence));
        if (merge->key_offset)
            ag_sort_ties(group.items, scratch, group.count, AG_SORT_FIELD(ag_command, source_id));
    }
}

static void find_key_ranges(void *context, size_t begin, size_t end, int) {
    const Merge *merge = context;
    for (size_t source = begin; source < end; source++) {
        const ag_list *commands = get_commands(merge, source);
        uint64_t min_key = UINT64_MAX, max_key = 0;
        for (size_t i = 0; i < commands->count; i++) {
            min_key = AG_MIN(min_key, make_entry(merge, commands, i).key);
            max_key = AG_MAX(max_key, make_entry(merge, commands, i).key);
        }
        merge->sources[source].min_key = min_key;
        merge->sources[source].max_key = max_key;
    }
}

AG_INLINE void scatter_sources(Merge merge, size_t begin, size_t end, bool is_counting) {
    for (size_t source = begin; source < end; source++) {
        ag_list commands = *get_commands(&merge, source);
        size_t *offsets = merge.sources[source].offsets;
        for (size_t i = 0; i < commands.count; i++) {
            ag_sort_entry entry = make_entry(&merge, &commands, i);
            size_t index = offsets[(entry.key - merge.min_key) >> merge.shift]++;
            if (!is_counting) merge.output.items[index] = entry;
        }
    }
}

static void count_entries(void *context, size_t begin, size_t end, int) {
    scatter_sources(*(Merge *)context, begin, end, true);
}

static void scatter_entries(void *context, size_t begin, size_t end, int) {
    scatter_sources(*(Merge *)context, begin, end, false);
}

/* After the scatter, the last source's offsets are the ends of the partitions. */
static void sort_partitions(void *context, size_t begin, size_t end, int) {
    const Merge *merge = context;
    const size_t *ends = merge->sources[merge->set->contexts.count - 1].offsets;
    for (size_t i = begin; i < end; i++) sort_entries(merge, i ? ends[i - 1] : 0, ends[i]);
}

static bool run_pass(Merge *merge, size_t pass_index, void (*pass)(void *, size_t, size_t, int),
                     size_t count) {
    return ag_run_on_workers(merge->set, (ag_job){pass, merge, count, 1},
                             &merge->set->merge_costs[pass_index]);
}

/* False if allocation or the engine fails. The commands are unchanged either way. */
static bool merge_in_parallel(Merge merge) {
    size_t source_count = merge.set->contexts.count;
    size_t row_length = merge.partition_count + 16; /* Padded against false sharing. */
    Source sources[source_count];
    merge.sources = sources;
    AG_AUTO_FREE size_t *offsets = calloc(source_count * row_length, sizeof *offsets);
    if (!offsets || !run_pass(&merge, 0, find_key_ranges, source_count)) return false;

    uint64_t max_key = 0;
    merge.min_key = UINT64_MAX;
    for (size_t i = 0; i < source_count; i++) {
        sources[i].offsets = offsets + i * row_length;
        merge.min_key = AG_MIN(merge.min_key, sources[i].min_key);
        max_key = AG_MAX(max_key, sources[i].max_key);
    }
    while ((max_key - merge.min_key) >> merge.shift >= merge.partition_count) merge.shift++;
    if (!run_pass(&merge, 1, count_entries, source_count)) return false;

    for (size_t partition = 0, total = 0; partition < merge.partition_count; partition++)
        for (size_t i = 0; i < source_count; i++) {
            total += sources[i].offsets[partition];
            sources[i].offsets[partition] = total - sources[i].offsets[partition];
        }
    return run_pass(&merge, 2, scatter_entries, source_count) &&
           run_pass(&merge, 3, sort_partitions, merge.partition_count);
}

ag_merged_commands ag_merge_commands(ag_worker_set *set, ag_command_type type) {
    size_t count = 0;
    AG_FOR_EACH(worker, set->contexts) count += (*worker)->commands.by_type[type].count;
    if (!count) return (ag_merged_commands){};
    ag_sort_entry *entries = ag_reserve_sort_entries(&set->merge_buffers[type], count);
    if (!entries) {
        ag_run_fail_out_of_memory(set->run);
        return (ag_merged_commands){};
    }
    int thread_count = set->config->execution.threads;
    Merge merge = {.set = set,
                   .type = type,
                   .command_size = get_command_size(set->config, type),
                   .key_offset =
                       type < AG_CLAIM_COMMAND ? 0 : offsetof(ag_targeted_command, target),
                   .output = {entries, count}};
    if (thread_count > 1)
        merge.partition_count =
            AG_MIN(count / MIN_PARTITION_SIZE, PARTITIONS_PER_THREAD * (size_t)thread_count);
    if (merge.partition_count < 2 || !merge_in_parallel(merge)) {
        for (size_t source = 0; source < set->contexts.count; source++) {
            ag_list commands = *get_commands(&merge, source);
            for (size_t i = 0; i < commands.count; i++)
                *entries++ = make_entry(&merge, &commands, i);
        }
        if (count > 1) sort_entries(&merge, 0, count);
    }
    for (size_t source = 0; source < set->contexts.count; source++)
        get_commands(&merge, source)->count = 0;
    return merge.output;
}
