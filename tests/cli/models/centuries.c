/* One agent whose timer repeats every 100 years, so that its third deadline is past the limit. */
#include <agency/agency.h>

static void start_timer(ag_agent *self) {
    ag_timer_start(self, AG_SECOND * 86400 * 365 * 100, 0, nullptr);
}

static void restart_timer(ag_agent *self, const ag_message *message) { start_timer(self); }

static void spawn_agent(ag_agent *self) { ag_spawn(self, 0); }

static const ag_kind kinds[] = {{"counter", .start = start_timer, .on_message = restart_timer}};
static const ag_message_type messages[] = {{"century"}};

AG_MODEL(centuries) = {.name = "centuries",
                       .kinds = AG_TABLE(kinds),
                       .messages = AG_TABLE(messages),
                       .facilitator = {.create = spawn_agent}};
