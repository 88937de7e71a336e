/* Task allocation by contract net. The facilitator announces each job, and every idle machine bids
 * the time that it would take. A job that is not assigned, or that fails, is announced again. */
#include <agency/agency.h>
#include <agency/conversation.h>

// clang-format off
typedef struct { int32_t machines, jobs; double interval, failure_rate; } Settings;
typedef struct { ag_directory directory; ag_contracts contracts; } Manager;
typedef struct { double speed, duration; bool is_reserved; } Machine;
// clang-format on

enum { SERVICE, JOB, BID, REFUSAL, DECISION, RESULT, DEADLINE }; /* Message types. */
enum { COMPLETED, RETRIES };                                     /* Metrics. */

static double get_duration(ag_agent *self, const ag_message *bid, int64_t job_size) {
    return *(const double *)ag_content(bid);
}

static const ag_contract_rules rules = {BID, DECISION, DEADLINE, get_duration};

/* Each job arrives as a timer that holds its size. */
static void create_manager(ag_agent *self) {
    const Settings *settings = ag_parameters(self);
    ag_latency_set(self, 10 * AG_MILLISECOND);
    double arrival_time = 1; /* After the machines have registered. */
    for (int32_t i = 0; i < settings->jobs; i++) {
        int64_t size = 1 + ag_random_poisson(self, 9);
        ag_timer_start(self, ag_seconds(arrival_time), JOB, &size);
        arrival_time += round(ag_random_exponential(self, settings->interval));
    }
}

static void handle_manager_message(ag_agent *self, const ag_message *message) {
    Manager *me = ag_state(self);
    if (message->type == SERVICE) ag_directory_serve(self, &me->directory, message);
    if (message->type == JOB) {
        const int64_t *size = ag_content(message);
        ag_contract_task task = {ag_directory_find(self, &me->directory, "machining"), JOB, size,
                                 .subject = *size, .bid_timeout = AG_SECOND};
        ag_contract_announce(self, &me->contracts, &rules, task);
    }
    ag_contract_outcome outcome = ag_contract_settle(self, &me->contracts, &rules, message);
    if (outcome.result == AG_CONTRACT_COMPLETED) ag_tally(self, COMPLETED, 1);
    if (outcome.result == AG_CONTRACT_UNASSIGNED || outcome.result == AG_CONTRACT_FAILED) {
        ag_tally(self, RETRIES, 1);
        ag_timer_start(self, 5 * AG_SECOND, JOB, &outcome.subject);
    }
}

static void start_machine(ag_agent *self) {
    ((Machine *)ag_state(self))->speed = ag_random_log_normal(self, 0, 0.5);
    ag_service_register(self, AG_FACILITATOR, SERVICE, "machining");
}

/* A machine is reserved from its bid until the rejection, or until the job ends. */
static void handle_machine_message(ag_agent *self, const ag_message *message) {
    Machine *me = ag_state(self);
    const int64_t *content = ag_content(message);
    if (message->type == JOB && me->is_reserved) {
        ag_contract_refuse(self, message->from, message->conversation, REFUSAL, nullptr);
    } else if (message->type == JOB) {
        me->is_reserved = true;
        me->duration = ceil((double)*content / me->speed);
        ag_contract_bid(self, message->from, message->conversation, BID, &me->duration);
    } else if (message->type == DECISION) {
        me->is_reserved = message->performative == AG_ACCEPT_PROPOSAL;
        if (me->is_reserved)
            ag_timer_start(self, ag_seconds(me->duration), DEADLINE, &message->conversation);
    } else { /* The job's timer, which holds its conversation. */
        bool has_failed = ag_chance(self, ((const Settings *)ag_parameters(self))->failure_rate);
        ag_contract_report(self, AG_FACILITATOR, *content, !has_failed, RESULT, nullptr);
        me->is_reserved = false;
    }
}

// clang-format off
static const ag_parameter parameters[] = {
    AG_PARAMETER(Settings, machines, "3", 1, 1e6, "The number of machines"),
    AG_PARAMETER(Settings, jobs, "100", 0, 1e6, "The number of jobs"),
    AG_PARAMETER(Settings, interval, "6", 0, 1e3, "The mean time between jobs, in seconds"),
    AG_PARAMETER(Settings, failure_rate, "0.1", 0, 0.99, "The probability that an attempt fails")};
static const ag_kind kinds[] = {{"machine", AG_FIELDS(Machine, speed, duration, is_reserved),
                                 "machines", .start = start_machine,
                                 .on_message = handle_machine_message}};
static const ag_message_type messages[] = {
    {"service", &ag_of_service}, {"job", &ag_of_int64}, {"bid", &ag_of_double},
    {"refusal"}, {"decision"}, {"result"}, {"deadline", &ag_of_id}};
static const ag_metric metrics[] = {
    {"completed", "Finished jobs"}, {"retries", "Jobs announced again"}};

AG_MODEL(task_allocation) = {
    .name = "task_allocation", .help = "Machines bid for jobs in a contract net",
    .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages), .metrics = AG_TABLE(metrics),
    .facilitator = {.state = AG_FIELDS(Manager, (directory, .of = &ag_of_directory),
                                       (contracts, .of = &ag_of_contracts)),
                    .create = create_manager, .on_message = handle_manager_message}};
// clang-format on
