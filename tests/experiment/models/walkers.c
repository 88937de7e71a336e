/* Random walkers, with a parameter of every type and every type of run failure. */
#include <agency/agency.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NONE, CRASH, HANG, EXIT, REFUSE, POISON, SLOW };
static const char *const faults[] = {"none",   "crash",  "hang", "exit",
                                     "refuse", "poison", "slow", nullptr};

/* The released checkpoints and experiment files in tests/formats store these names. */
typedef struct {
    int32_t walkers, last_step, fault;
    double pace;
    float drift;
    int64_t price;
    bool idle;
    char label[32];
} Settings;

typedef struct {
    double x;
} Walker;

/* Simulates memory corruption: the next run in the same process crashes. */
static bool is_poisoned;

static void inject_fault(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    if (strcmp(settings->label, "tell") == 0) fputs("begun\n", stderr);
    if (strcmp(settings->label, "print") == 0) puts("begun");
    for (int i = 0; strcmp(settings->label, "warn") == 0 && i < settings->walkers; i++)
        ag_warn(self, "=warning %d", i / 2);
    if (is_poisoned || settings->fault == CRASH) raise(SIGSEGV);
    if (settings->fault == EXIT) exit(3);
    if (settings->fault == REFUSE) ag_fail(self, "=no, thank you");
    if (settings->fault == SLOW) nanosleep(&(struct timespec){.tv_nsec = 300000000}, nullptr);
    while (settings->fault == HANG) nanosleep(&(struct timespec){.tv_sec = 1}, nullptr);
    is_poisoned = settings->fault == POISON;
}

static void update_walker(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Walker *walker = ag_state(self);
    if (!settings->idle)
        walker->x += settings->drift + settings->pace * ag_random_between(self, -1, 1);
    if (ag_step(self) == settings->last_step || (settings->last_step < 0 && walker->x > 1))
        ag_end(self);
}

static void measure_walkers(ag_facilitator *facilitator, double *metrics) {
    ag_agents agents = ag_facilitator_agents(facilitator, 0);
    double sum = 0;
    for (size_t i = 0; i < agents.count; i++) sum += ((const Walker *)agents.states)[i].x;
    metrics[0] = sum / (double)agents.count;
    metrics[1] = (double)agents.count;
}

static const ag_parameter walker_parameters[] = {
    AG_PARAMETER(Settings, walkers, "3", .least = 0, .most = 1e7),
    AG_PARAMETER(Settings, last_step, "0"),
    {.field = {AG_FIELD(Settings, fault), .choices = faults}, .initial = "none"},
    AG_PARAMETER(Settings, pace, "1", .live = true),
    AG_PARAMETER(Settings, drift, "0", .least = -10, .most = 10),
    {.field = {AG_FIELD(Settings, price), .decimals = 2}, .initial = "0"},
    AG_PARAMETER(Settings, idle, "false"),
    AG_PARAMETER(Settings, label, ""),
};

static const ag_kind walker_kinds[] = {
    {.name = "walker", .state = AG_FIELDS(Walker, x), .count = "walkers", .update = update_walker}};

static const ag_metric walker_metrics[] = {{"centre"}, {"walkers"}};

AG_MODEL(walkers) = {
    .name = "walkers",
    .steps = 10,
    .parameters = AG_TABLE(walker_parameters),
    .kinds = AG_TABLE(walker_kinds),
    .metrics = AG_TABLE(walker_metrics),
    .facilitator = {.name = "field", .create = inject_fault},
    .measure = measure_walkers,
};
