/* A queue driven only by timers, so that its steps occur at random times. */
#include <agency/agency.h>

typedef struct {
    int32_t tellers, customers;
} Settings;

typedef struct {
    int32_t served;
} Teller;

static void await_customer(ag_agent *self) {
    ag_timer_start(self, ag_seconds(ag_random_exponential(self, 4)), 0, NULL);
}

static void serve_customer(ag_agent *self, const ag_message *customer) {
    const Settings *settings = ag_parameters(self);
    ag_tally(self, 0, 1);
    if (++((Teller *)ag_state(self))->served < settings->customers) await_customer(self);
    ag_send(self, AG_FACILITATOR, 0, NULL);
}

static void ignore_receipt(ag_agent *self, const ag_message *receipt) {}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, tellers, "2"),
                                          AG_PARAMETER(Settings, customers, "40")};
static const ag_kind kinds[] = {{"teller", AG_FIELDS(Teller, served), "tellers",
                                 .start = await_customer, .on_message = serve_customer}};
static const ag_message_type messages[] = {{"customer"}};
static const ag_metric metrics[] = {{"served"}};

AG_MODEL(queue) = {.name = "queue",
                   .parameters = AG_TABLE(parameters),
                   .kinds = AG_TABLE(kinds),
                   .messages = AG_TABLE(messages),
                   .metrics = AG_TABLE(metrics),
                   .facilitator = {.on_message = ignore_receipt}};
