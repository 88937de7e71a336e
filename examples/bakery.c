/* A service directory, and proposals with timeouts.
 *
 * Bakers register the service "bread" with the facilitator. Each customer looks that service up,
 * picks a baker at random, and raises its offer by 1 until the baker accepts.
 *
 *     agency run examples/bakery.c
 */
#include <agency/agency.h>
#include <agency/conversation.h>

#include <inttypes.h>

typedef struct {
    int32_t bakers, customers;
} Settings;

/* The facilitator's state. */
typedef struct {
    ag_directory directory;
} Town;

typedef struct {
    int64_t least; /* The minimum price that it accepts. */
} Baker;

typedef struct {
    ag_proposals proposals; /* Offers that await a reply. */
} Customer;

enum { BAKER, CUSTOMER };              /* Kinds. */
enum { SERVICE, OFFER, REPLY, ALARM }; /* Message types. */
enum { LOAVES };                       /* Metrics. */

static void create_town(ag_agent *self) { ag_latency_set(self, 100 * AG_MILLISECOND); }

static void handle_directory_request(ag_agent *self, const ag_message *message) {
    Town *town = ag_state(self);
    if (message->type == SERVICE) ag_directory_serve(self, &town->directory, message);
}

static void start_baker(ag_agent *self) {
    Baker *me = ag_state(self);
    me->least = 2 + ag_random_below(self, 3);
    ag_service_register(self, AG_FACILITATOR, SERVICE, "bread");
}

static void handle_offer(ag_agent *self, const ag_message *offer) {
    const Baker *me = ag_state(self);
    const int64_t *price = ag_content(offer);
    ag_proposal_reply(self, offer, *price >= me->least, REPLY, nullptr);
}

/* The delay gives the bakers time to register. */
static void start_customer(ag_agent *self) { ag_timer_start(self, AG_SECOND, ALARM, nullptr); }

/* The price is also the proposal's subject, so that it comes back with the outcome. */
static void send_offer(ag_agent *self, ag_id baker, int64_t price) {
    Customer *me = ag_state(self);
    ag_propose(self, &me->proposals,
               (ag_proposal){.to = baker,
                             .type = OFFER,
                             .content = &price,
                             .subject = price,
                             .patience = AG_SECOND,
                             .timer_type = ALARM});
}

static void handle_customer_message(ag_agent *self, const ag_message *message) {
    Customer *me = ag_state(self);
    ag_proposal_outcome outcome = ag_proposal_settle(self, &me->proposals, message);
    if (outcome.result == AG_ACCEPTED) {
        ag_tally(self, LOAVES, 1);
        ag_log(self, "%" PRId64 " pays baker %" PRId64 " %" PRId64, ag_self(self), outcome.partner,
               outcome.subject);
    } else if (outcome.result == AG_REJECTED) {
        send_offer(self, outcome.partner, outcome.subject + 1);
    } else if (message->type == ALARM) { /* The initial delay is over, or an offer timed out. */
        ag_service_look_up(self, AG_FACILITATOR, SERVICE, "bread");
    } else if (message->type == SERVICE) {
        const ag_service *service = ag_content(message);
        const ag_id *bakers = service->providers.items;
        send_offer(self, bakers[ag_random_below(self, service->providers.count)], 1);
    }
}

static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, bakers, "2", 1, 1e6, "The number of bakers"),
    AG_PARAMETER(Settings, customers, "3", 0, 1e6, "The number of customers, who buy a loaf each"),
};

static const ag_kind kinds[] = {
    [BAKER] = {.name = "baker",
               .state = AG_FIELDS(Baker, least),
               .count = "bakers",
               .start = start_baker,
               .on_message = handle_offer},
    [CUSTOMER] = {.name = "customer",
                  .state = AG_FIELDS(Customer, (proposals, .of = &ag_of_proposals)),
                  .count = "customers",
                  .start = start_customer,
                  .on_message = handle_customer_message},
};

static const ag_message_type messages[] = {
    [SERVICE] = {.name = "service", .content = &ag_of_service},
    [OFFER] = {.name = "offer", .content = &ag_of_int64},
    [REPLY] = {.name = "reply"},
    [ALARM] = {.name = "alarm", .content = &ag_of_id},
};

static const ag_metric metrics[] = {[LOAVES] = {"loaves", "The number of loaves sold"}};

AG_MODEL(bakery) = {
    .name = "bakery",
    .help = "A directory, and proposals with deadlines",
    .parameters = AG_TABLE(parameters),
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .metrics = AG_TABLE(metrics),
    .facilitator = {.state = AG_FIELDS(Town, (directory, .of = &ag_of_directory)),
                    .create = create_town,
                    .on_message = handle_directory_request},
};
