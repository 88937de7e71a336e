/* Runs trials of the Moran process in parallel. */
#include "engine/parallel_for.h"

#include <agency/moran.h>
#include <agency/random.h>
#include <agency/status.h>

enum { UNDECIDED = -1, MAX_BATCH_SIZE = 1024 };

typedef struct {
    const ag_ranking *ranking;
    ag_moran_plan plan;
    int64_t first_trial;
    int winners[MAX_BATCH_SIZE];
} MoranContext;

/* The individuals that play one strategy. They all have the same payoff. */
typedef struct {
    int entrant;
    int64_t count;
    double total;              /* The payoff of one member against all other individuals. */
    double cumulative_fitness; /* Of this subpopulation and all those before it. */
} Subpopulation;

static double get_payoff(const ag_ranking *ranking, int player, int opponent) {
    const double *totals =
        ranking->pairs[(size_t)player * ranking->entrants.count + (size_t)opponent];
    return player == opponent ? (totals[0] + totals[1]) / 2 : totals[0];
}

static size_t init_subpopulations(const MoranContext *self, uint64_t *random,
                                  Subpopulation *groups) {
    int entrant_count = (int)self->ranking->entrants.count;
    int64_t remainder = self->plan.population % entrant_count;
    size_t count = 0;
    for (int i = 0; i < entrant_count; i++) {
        bool has_extra_member =
            (int64_t)ag_stream_below(random, (uint64_t)(entrant_count - i)) < remainder;
        remainder -= has_extra_member;
        int64_t size = self->plan.counts ? self->plan.counts[i]
                                         : self->plan.population / entrant_count + has_extra_member;
        if (size > 0) groups[count++] = (Subpopulation){i, size, -get_payoff(self->ranking, i, i)};
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            groups[i].total += (double)groups[j].count *
                               get_payoff(self->ranking, groups[i].entrant, groups[j].entrant);
    return count;
}

static size_t sample_uniform(const MoranContext *self, const Subpopulation *groups, size_t count,
                             uint64_t *random) {
    int64_t threshold = (int64_t)ag_stream_below(random, (uint64_t)self->plan.population);
    size_t index = 0;
    for (size_t i = 0; i + 1 < count; i++) index += (threshold -= groups[i].count) >= 0;
    return index;
}

static size_t sample_by_fitness(const MoranContext *self, Subpopulation *groups, size_t count,
                                uint64_t *random) {
    double weight = self->plan.selection / (double)(self->plan.population - 1), sum = 0;
    for (size_t i = 0; i < count; i++) {
        double fitness = 1 - self->plan.selection + weight * groups[i].total;
        groups[i].cumulative_fitness = sum += fitness > 0 ? fitness * (double)groups[i].count : 0;
    }
    if (sum == 0) return sample_uniform(self, groups, count, random);
    double threshold = ag_stream_uniform(random) * sum;
    size_t index = 0;
    for (size_t i = 0; i + 1 < count; i++) index += groups[i].cumulative_fitness <= threshold;
    return index;
}

static int run_trial(const MoranContext *self, uint64_t random) {
    Subpopulation groups[AG_MAX_ENTRANTS];
    size_t count = init_subpopulations(self, &random, groups);
    for (int64_t remaining = self->plan.generations * self->plan.population;
         count > 1 && remaining > 0; remaining--) {
        Subpopulation *parent = &groups[sample_by_fitness(self, groups, count, &random)];
        Subpopulation *replaced = &groups[sample_uniform(self, groups, count, &random)];
        if (parent == replaced) continue;
        for (size_t i = 0; i < count; i++)
            groups[i].total += get_payoff(self->ranking, groups[i].entrant, parent->entrant) -
                               get_payoff(self->ranking, groups[i].entrant, replaced->entrant);
        parent->count++;
        if (--replaced->count == 0) *replaced = groups[--count];
    }
    return count == 1 ? groups[0].entrant : UNDECIDED;
}

static void run_trials(void *context, size_t begin, size_t end, int worker) {
    MoranContext *self = context;
    uint64_t key = ag_mix(~(uint64_t)self->plan.seed);
    for (size_t i = begin; i < end; i++)
        self->winners[i] = run_trial(self, ag_stream_derive(key, (uint64_t)self->first_trial + i));
}

/* Negative if any count is out of range. */
static int64_t count_population(const ag_moran_plan *plan, size_t entrant_count) {
    int64_t population = plan->counts ? 0 : plan->population;
    for (size_t i = 0; plan->counts && i < entrant_count; i++) {
        if (plan->counts[i] < 0 || plan->counts[i] > AG_MAX_POPULATION) return -1;
        population += plan->counts[i];
    }
    return population;
}

ag_status ag_moran_check(ag_moran_plan plan, size_t entrant_count, ag_error *error) {
    int64_t population = count_population(&plan, entrant_count);
    int min_population = plan.counts || entrant_count < 2 ? 2 : (int)entrant_count;
    if (population < min_population || population > AG_MAX_POPULATION)
        return ag_error_set(error, AG_BAD_INPUT, "the population must be from %d to %d",
                            min_population, AG_MAX_POPULATION);
    if (!(plan.selection >= 0 && plan.selection <= 1) || plan.trials < 1 || plan.threads < 0 ||
        plan.generations < 0 || plan.generations > INT64_MAX / AG_MAX_POPULATION)
        return ag_error_set(error, AG_BAD_INPUT,
                            "the Moran process needs a selection from 0 to 1, and positive counts");
    return AG_OK;
}

static ag_status validate_payoffs(const ag_ranking *ranking, double selection, ag_error *error) {
    size_t entrant_count = ranking->entrants.count;
    if (!ranking->pairs)
        return ag_error_set(error, AG_BAD_INPUT, "the Moran process needs a round robin");
    for (size_t cell = 0; cell < entrant_count * entrant_count; cell++)
        if (!(1 - selection + selection * ranking->pairs[cell][0] >= 0))
            return ag_error_set(
                error, AG_BAD_INPUT,
                "a total of %g gives a negative fitness: raise the payoffs or weaken the selection",
                ranking->pairs[cell][0]);
    return AG_OK;
}

ag_status ag_moran_run(const ag_ranking *ranking, ag_moran_plan plan, ag_moran_result *result,
                       ag_error *error) {
    AG_TRY(ag_moran_check(plan, ranking->entrants.count, error));
    AG_TRY(validate_payoffs(ranking, plan.selection, error));
    plan.population = count_population(&plan, ranking->entrants.count);
    if (plan.generations == 0) plan.generations = 2000 + 20 * plan.population;
    *result = (ag_moran_result){plan.population, plan.generations};
    ag_engine_type type = AG_ENGINE_TASKS;
    ag_engine *engine = ag_engine_create(&type, &plan.threads, error);
    if (!engine) return AG_BAD_INPUT;

    /* A trial takes about population^2 steps. */
    int64_t batch = plan.threads * (1 + 1000000 / (plan.population * plan.population));
    if (batch > MAX_BATCH_SIZE) batch = MAX_BATCH_SIZE;
    MoranContext self = {ranking, plan};
    ag_status status = AG_OK;
    ag_cost_estimate estimate = {};
    while (result->trials < plan.trials) {
        if (batch > plan.trials - result->trials) batch = plan.trials - result->trials;
        self.first_trial = result->trials;
        ag_job job = {run_trials, &self, (size_t)batch, .initial_item_cost = AG_MILLISECOND};
        status = ag_parallel_for(engine, job, &estimate, error);
        if (status != AG_OK) break;
        for (int64_t i = 0; i < batch; i++)
            ++*(self.winners[i] == UNDECIDED ? &result->undecided
                                             : &result->fixations[self.winners[i]]);
        result->trials += batch;
        if (plan.watch && !plan.watch(plan.context, result->trials, plan.trials)) break;
    }
    ag_engine_destroy(engine);
    return status;
}
