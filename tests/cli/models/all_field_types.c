/* A model with every field type, two kinds, messages, timers, spawns and deaths. */
#include <agency/agency.h>

typedef struct {
    int32_t keepers, animals;
    double appetite;
    int32_t fail_at, wait, appended_items;
    char title[32];
} Settings;

typedef struct {
    float x, y;
} Point;

typedef struct {
    int32_t age;
    char name[24];
    int64_t wage;
    Point home;
    int16_t scores[3];
    ag_list rounds;
    ag_map fed;
} Keeper;

typedef struct {
    int32_t age;
    double weight;
    uint8_t mood;
    bool tame;
    uint64_t tag;
} Animal;

enum { KEEPER, ANIMAL };
enum { FOOD, THANKS, BIRTHDAY };
enum { MEALS, MEAN_WEIGHT };

static const char *const moods[] = {"calm", "hungry", "=wild", NULL};
static const ag_record point = AG_FIELDS(Point, x, y);

static void create_keeper(ag_agent *self) {
    Keeper *me = ag_state(self);
    *me = (Keeper){.age = 30, .name = "=Zoë, \"Z\"", .wage = 2550, .scores = {1, -2, 3}};
    me->home.x = (float)ag_random(self);
    ag_log(self, "keeper %d arrives", (int)ag_self(self));
}

static void feed_animal(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    Keeper *me = ag_state(self);
    if (ag_step(self) == settings->fail_at && settings->fail_at) ag_fail(self, "injected failure");
    for (int i = 0; i < settings->appended_items; i++)
        ag_append(self, &me->rounds, sizeof(int64_t));
    if (me->rounds.count < 2) *(int64_t *)ag_append(self, &me->rounds, 8) = ag_step(self);
    ag_id partner = ag_random_partner(self);
    double food = settings->appetite * ag_random(self);
    if (partner != AG_NOBODY) ag_send(self, partner, FOOD, &food);
}

static void count_thanks(ag_agent *self, const ag_message *message) {
    Keeper *me = ag_state(self);
    if (message->type == THANKS && me->fed.count < 3)
        ++*(int32_t *)ag_put(self, &me->fed, sizeof(int32_t), message->from);
}

static void create_animal(ag_agent *self) {
    Animal *me = ag_state(self);
    *me = (Animal){0, ag_random(self), ag_random_below(self, 3), true, ag_random_bits(self)};
}

static void start_birthday_timer(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    if (!settings->wait) ag_timer_start(self, ag_seconds(1 + 4 * ag_random(self)), BIRTHDAY, NULL);
}

static void handle_animal_message(ag_agent *self, const ag_message *message) {
    Animal *me = ag_state(self);
    if (message->type == FOOD) {
        me->weight += ag_math_tanh(*(const double *)ag_content(message));
        ag_tally(self, MEALS, 1);
        ag_reply(self, message, THANKS, NULL);
    } else if (++me->age < 3) {
        start_birthday_timer(self);
    } else {
        if (ag_alive_count(self, KEEPER)) *(Animal *)ag_spawn(self, ANIMAL) = (Animal){.weight = 1};
        ag_log(self, "animal %d dies", (int)ag_self(self));
        ag_die(self);
    }
}

static void measure_animals(ag_facilitator *facilitator, double *metrics) {
    ag_agents animals = ag_facilitator_agents(facilitator, ANIMAL);
    for (size_t i = 0; i < animals.count; i++)
        metrics[MEAN_WEIGHT] += ((const Animal *)animals.states)[i].weight;
    metrics[MEAN_WEIGHT] /= (double)animals.count;
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, keepers, "3", 0, 1e9, "Keepers"),
    AG_PARAMETER(Settings, animals, "10", 0, 1e9, "Animals"),
    AG_PARAMETER(Settings, appetite, "0.1", 0, 10, "The largest meal", .live = true),
    AG_PARAMETER(Settings, fail_at, "0", 0, 1e9, "The step that fails"),
    AG_PARAMETER(Settings, wait, "0", 0, 1, "Whether animals never age"),
    AG_PARAMETER(Settings, appended_items, "0", 0, 1e9, "Items that a keeper stores each step"),
    AG_PARAMETER(Settings, title, "A zoo", .help = "Any text"),
};

static const ag_kind kinds[] = {
    {"keeper",
     AG_FIELDS(Keeper, age, name, (wage, .decimals = 2), (home, .of = &point), scores,
               (rounds, .of = &ag_of_int64, .optional = true),
               (fed, .of = &ag_of_int32, .optional = true)),
     "keepers", create_keeper, .on_message = count_thanks, .update = feed_animal},
    {"animal",
     AG_FIELDS(Animal, age, weight, (mood, .choices = moods), (tame, .optional = true),
               (tag, .optional = true)),
     "animals", create_animal, .start = start_birthday_timer, .on_message = handle_animal_message},
};

static const ag_message_type messages[] = {
    {"food", &ag_of_double, AG_PROPOSE}, {"thanks"}, {"birthday"}};

static const ag_metric metrics[] = {{"meals", "Meals so far"}, {"mean_weight", "Of the animals"}};

AG_MODEL(all_field_types) = {
    .name = "all_field_types",
    .help = "Keepers feed animals",
    .steps = 30,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .measure = measure_animals,
};
