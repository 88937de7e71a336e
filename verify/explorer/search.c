/* A depth-first search of the schedules within a budget.
 *
 * The search is stateless: each schedule runs from the start, repeats the previous one's decisions
 * up to the deepest that has an untried option, and takes that option. Iterative deepening on the
 * preemption bound finds each failure with the minimum number of preemptions. */
#include "explorer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DECISIONS = 20000 };

typedef struct {
    uint64_t state;
    schedule_option options[MAX_THREADS];
    int count, chosen;
} decision;

/* A state, the fewest preemptions that reached it, and which threads were running when they did. */
typedef struct {
    uint64_t key;
    uint8_t preemptions, thread_mask;
} visited_state;

typedef struct {
    visited_state *slots;
    size_t count, capacity;
} state_set;

static struct {
    const scenario *target;
    search_budget limit, used;
    bool prune;
    const char *replay_text; /* The unparsed remainder of the schedule being replayed. */
    decision path[MAX_DECISIONS];
    size_t depth, prefix_length;
    state_set states, outcomes;
} search;

static visited_state *find_slot(const state_set *set, uint64_t key) {
    size_t index = key & (set->capacity - 1);
    while (set->slots[index].thread_mask && set->slots[index].key != key)
        index = (index + 1) & (set->capacity - 1);
    return &set->slots[index];
}

/* Records a visit to a state, and returns whether an earlier visit subsumes it. A visit with fewer
 * preemptions does, because it could have switched to any thread. */
static bool is_covered(state_set *set, uint64_t key, int preemptions, int thread) {
    if (set->count * 2 >= set->capacity) {
        state_set grown = {.count = set->count,
                           .capacity = set->capacity ? set->capacity * 2 : 1024};
        grown.slots = calloc(grown.capacity, sizeof(visited_state));
        if (!grown.slots) explorer_fail("limit", "out of memory after %zu states", set->count);
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].thread_mask) *find_slot(&grown, set->slots[i].key) = set->slots[i];
        free(set->slots);
        *set = grown;
    }
    visited_state *entry = find_slot(set, key);
    set->count += !entry->thread_mask;
    if (!entry->thread_mask || preemptions < entry->preemptions)
        *entry = (visited_state){key, (uint8_t)preemptions};
    if (preemptions > entry->preemptions || entry->thread_mask & 1 << thread) return true;
    entry->thread_mask |= 1 << thread;
    return false;
}

static bool is_within_budget(schedule_option choice) {
    return search.used.preemptions + choice.preempts <= search.limit.preemptions &&
           search.used.spurious + choice.is_spurious <= search.limit.spurious;
}

/* A schedule lists its deviations from the first option, as DECISION:THREAD. */
static void apply_replay_text(decision *current) {
    size_t depth = 0;
    int thread = 0, length = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): both are validated below.
    if (sscanf(search.replay_text, "%zu:%d%n", &depth, &thread, &length) != 2 ||
        depth != search.depth)
        return;
    search.replay_text += length + (search.replay_text[length] == ',');
    for (current->chosen = 0; current->chosen < current->count; current->chosen++)
        if (current->options[current->chosen].thread == thread) return;
    explorer_fail("bad schedule", "thread %d cannot run at decision %zu", thread, depth);
}

int choose_thread(const schedule_option *options, int count, uint64_t state, int thread) {
    if (search.depth == MAX_DECISIONS)
        explorer_fail("livelock", "not finished after %d decisions", MAX_DECISIONS);
    decision *current = &search.path[search.depth];
    if (search.depth >= search.prefix_length) {
        if (is_covered(&search.states, state, search.used.preemptions, thread) && search.prune)
            return -1;
        *current = (decision){.state = state};
        for (int i = 0; i < count; i++)
            if (is_within_budget(options[i])) current->options[current->count++] = options[i];
        if (search.replay_text) apply_replay_text(current);
    } else if (current->state != state) {
        explorer_fail("nondeterminism", "the same decisions led to a different state");
    }
    search.depth++;
    schedule_option choice = current->options[current->chosen];
    search.used.preemptions += choice.preempts;
    search.used.spurious += choice.is_spurious;
    if (is_tracing && (choice.preempts || choice.is_spurious))
        printf("-- thread %d %s\n", choice.thread,
               choice.is_spurious ? "wakes spuriously" : "preempts");
    return choice.thread;
}

static bool backtrack(void) {
    for (search.prefix_length = search.depth; search.prefix_length > 0; search.prefix_length--) {
        decision *last = &search.path[search.prefix_length - 1];
        if (++last->chosen < last->count) return true;
    }
    return false;
}

static void *prepare_scenario(const scenario *target) {
    search.target = target;
    void *prepared = target->prepare ? target->prepare(target) : nullptr;
    save_heap();
    return prepared;
}

static void run_and_count(void *prepared, search_statistics *statistics) {
    uint64_t outcome = 0;
    search.depth = 0;
    search.used = (search_budget){};
    statistics->schedules++;
    if (run_schedule(search.target, prepared, &outcome))
        is_covered(&search.outcomes, ag_mix(outcome), 0, 0);
    if ((uint64_t)started_thread_count > statistics->threads)
        statistics->threads = (uint64_t)started_thread_count;
}

search_statistics search_schedules(const scenario *target, search_budget limit, bool prune) {
    void *prepared = prepare_scenario(target);
    search_statistics statistics = {};
    search.prune = prune;
    for (int preemptions = 0; preemptions <= limit.preemptions; preemptions++) {
        search.limit = (search_budget){preemptions, limit.spurious};
        free(search.states.slots);
        search.states = (state_set){};
        statistics = (search_statistics){};
        do run_and_count(prepared, &statistics);
        while (backtrack());
    }
    statistics.states = search.states.count;
    statistics.outcomes = search.outcomes.count;
    return statistics;
}

void replay_schedule(const scenario *target, const char *schedule) {
    void *prepared = prepare_scenario(target);
    search.limit = (search_budget){MAX_DECISIONS, MAX_DECISIONS};
    search.replay_text = strcmp(schedule, "plain") == 0 ? "" : schedule;
    is_tracing = true;
    run_and_count(prepared, &(search_statistics){});
    if (*search.replay_text)
        explorer_fail("bad schedule", "the run ended before \"%s\"", search.replay_text);
}

void explorer_fail(const char *verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("failure: %s: ", verdict);
    vprintf(format, arguments);
    va_end(arguments);

    printf("\npreemptions: %d\nspurious: %d\nreplay: %s --replay ", search.used.preemptions,
           search.used.spurious, search.target->name);
    const char *separator = "";
    for (size_t i = 0; i < search.depth; i++) {
        const decision *step = &search.path[i];
        if (step->chosen == 0) continue;
        printf("%s%zu:%d", separator, i, step->options[step->chosen].thread);
        separator = ",";
    }
    puts(*separator ? "" : "plain");
    (void)fflush(stdout);
    _exit(EXIT_FAILURE);
}
