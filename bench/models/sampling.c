/* Draws 100,000 samples a step from one distribution. */
#include <agency/agency.h>

enum { POISSON, BINOMIAL, GAMMA, WEIGHTED };
enum { SAMPLES_PER_STEP = 100000 };

typedef struct {
    int64_t size;
    int32_t distribution, samplers;
} Settings;

typedef struct {
    ag_weight_table table;
    double sum;
} Sampler;

static void create_sampler(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    if (settings->distribution != WEIGHTED) return;
    ag_list weights = {};
    for (int64_t i = 0; i < settings->size; i++)
        *(double *)ag_append(self, &weights, sizeof(double)) = (double)(i + 1);
    ag_weight_table_set(self, &((Sampler *)ag_state(self))->table, weights.items, weights.count);
    ag_list_free(&weights);
}

static double draw_sample(ag_agent *self, const Settings *settings, const Sampler *me) {
    switch (settings->distribution) {
    case POISSON: return (double)ag_random_poisson(self, (double)settings->size);
    case BINOMIAL: return (double)ag_random_binomial(self, settings->size, 0.3);
    case GAMMA: return ag_random_gamma(self, (double)settings->size, 1);
    default: return (double)ag_weight_table_sample(self, &me->table);
    }
}

static void draw_samples(ag_agent *self) {
    Sampler *me = ag_state(self);
    for (int i = 0; i < SAMPLES_PER_STEP; i++)
        me->sum += draw_sample(self, ag_parameters(self), me);
}

static const char *const distributions[] = {"poisson", "binomial", "gamma", "weighted", nullptr};

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, size, "100", 1, 1e15, "The mean, trial count, shape or weight count"),
    AG_PARAMETER(Settings, distribution, "poisson", .field.choices = distributions),
    AG_PARAMETER(Settings, samplers, "1", 1, 1e6, "The agent count"),
};

static const ag_kind kinds[] = {{"sampler",
                                 AG_FIELDS(Sampler, (table, .of = &ag_of_weight_table), sum),
                                 "samplers", create_sampler, .update = draw_samples}};

AG_MODEL(sampling) = {
    .name = "sampling",
    .help = "Samples one distribution",
    .steps = 20,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
};
