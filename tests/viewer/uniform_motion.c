/* A user's model for the viewer's tests. Its agents move in unison, so that a frame captured in
 * mid-step is detectable, and its strings contain markup. */
#include <agency/agency.h>

#include <poll.h>
#include <stdio.h>

#define MARKUP "<img src=x onerror=alert(1)>"

constexpr int WORLD_SIZE = 100;
constexpr int INVALID_AGENT_COUNT = 13; /* In range, but fails at set-up. */

typedef struct {
    int32_t agents, speed, delay_ms, failure_step;
    bool logging;
    uint8_t choice;
} Settings;

typedef struct {
    float x, y;
    uint8_t team;
    int64_t large_value; /* Needs more than a double's 53 bits. */
    char label[32];
} MovingAgent;

static const char *const choices[] = {"plain", MARKUP, nullptr};
static const char *const teams[] = {"blue", "<b>red</b>", nullptr};

static void create_world(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    if (settings->agents == INVALID_AGENT_COUNT) ag_fail(self, "the count is invalid " MARKUP);
    ag_world_create(
        self, (ag_world){.width = WORLD_SIZE, .height = WORLD_SIZE, .wrap = true, .radius = 10});
}

static void create_agent(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    MovingAgent *agent = ag_state(self);
    agent->x = 20;
    agent->y = WORLD_SIZE * ((float)ag_self(self) - 0.5F) / (float)settings->agents;
    agent->team = ag_self(self) % 2 == 0;
    agent->large_value = INT64_MAX - ag_self(self);
    snprintf(agent->label, sizeof agent->label, MARKUP);
    ag_text_set(self, ag_key_of("<i>key</i>"), "<u>text</u>");
}

static void update_agent(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    MovingAgent *agent = ag_state(self);
    ag_move_by(self, settings->speed, 0);
    if (ag_self(self) != 1) return;
    ag_tally(self, 0, settings->speed);
    if (ag_step(self) == settings->failure_step) ag_fail(self, "injected failure");
    if (settings->delay_ms) poll(nullptr, 0, settings->delay_ms);
    if (!settings->logging) return;
    ag_log(self, MARKUP);
    ag_send(self, 2, 0, &agent->large_value);
}

static void ignore_message(ag_agent *self, const ag_message *message) {}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, agents, "4", 0, 1e7, MARKUP),
    AG_PARAMETER(Settings, speed, "1", 0, 10, .live = true),
    AG_PARAMETER(Settings, delay_ms, "0", 0, 1e6, "Milliseconds that a step takes"),
    AG_PARAMETER(Settings, failure_step, "0"),
    AG_PARAMETER(Settings, logging, "true", .live = true),
    {{AG_FIELD(Settings, choice), .choices = choices}, "plain"},
};

static const ag_kind kinds[] = {{
    .name = "agent",
    .state = AG_FIELDS(MovingAgent, x, y, (team, .choices = teams), large_value, label),
    .count = "agents",
    .create = create_agent,
    .update = update_agent,
    .on_message = ignore_message,
    .space = AG_CONTINUOUS,
    .look = {.colour = "team", .size = 6},
}};

static const ag_message_type messages[] = {{"value", &ag_of_int64}};
static const ag_metric metrics[] = {{"distance", MARKUP}};

AG_MODEL(uniform_motion) = {
    .name = "uniform_motion",
    .help = MARKUP,
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.create = create_world},
};
