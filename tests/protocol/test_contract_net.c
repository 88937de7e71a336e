/* The contract net, against a reference that computes each task's outcome from its contractors'
 * plans. The facilitator announces every task at time 0, and the message latency is one second. */
#include "base/macros.h"
#include "sim/async/engines.h"

#include <agency/checkpoint.h>
#include <agency/conversation.h>

enum { TASK_COUNT = 300, CONTRACTOR_COUNT = 6, DEAD_CONTRACTOR = 6, RESULT_TIMEOUT = 5 };
enum { TASK, BID, DECISION, RESULT, DEADLINE, REPLY_TIMER, RESULT_TIMER };
typedef enum { SEND_BID, SEND_TWO_BIDS, REFUSE_THEN_BID, REFUSE, IGNORE, ACTION_COUNT } Action;

/* What one contractor does for one task. Delays are in seconds. */
typedef struct {
    bool is_invited;
    Action action;
    int reply_delay, result_delay;
    double cost;
    bool is_successful;
} Plan;

typedef struct {
    int64_t result, winner, award_time, end_time, end_count;
    double cost;
} TaskLog;

typedef struct {
    ag_contracts contracts;
    TaskLog tasks[TASK_COUNT];
} Manager;

typedef struct {
    ag_map tasks; /* Task indexes, by conversation. */
    int32_t accept_counts[TASK_COUNT], reject_counts[TASK_COUNT], cancel_counts[TASK_COUNT];
} Contractor;

static Plan make_plan(int64_t task, ag_id contractor) {
    static const double costs[] = {-1, 0, 2, 2, 2, INFINITY, NAN};
    uint64_t stream = ag_stream_derive(task + 1, contractor);
    Plan plan = {.reply_delay = (int)(task + 3 * contractor) % 7}; /* Distinct within a task. */
    plan.is_invited = (int64_t)ag_stream_below(&stream, 4) < task % 5;
    plan.action = ag_stream_below(&stream, ACTION_COUNT);
    plan.result_delay = (int)ag_stream_below(&stream, 5);
    plan.cost = costs[ag_stream_below(&stream, AG_COUNT(costs))];
    plan.is_successful = ag_stream_below(&stream, 2);
    return plan;
}

static int get_bid_timeout(int64_t task) { return 4 + (int)(task % 6); }

static double get_cost(ag_agent *self, const ag_message *bid, int64_t subject) {
    return *(const double *)ag_content(bid);
}

static const ag_contract_rules rules = {BID, DECISION, DEADLINE, get_cost};

static void create_manager(ag_agent *self) { ag_latency_set(self, AG_SECOND); }

static void announce_tasks(ag_agent *self) {
    for (int64_t task = 0; task < TASK_COUNT; task++) {
        ag_id ids[2 * CONTRACTOR_COUNT];
        size_t count = 0;
        for (ag_id i = 0; i < (ag_id)AG_COUNT(ids); i++) /* Lists each contractor twice. */
            if (make_plan(task, 1 + i / 2).is_invited) ids[count++] = 1 + i / 2;
        ag_contract_announce(self, &((Manager *)ag_state(self))->contracts, &rules,
                             (ag_contract_task){{ids, count},
                                                TASK,
                                                &task,
                                                .subject = task,
                                                .bid_timeout = get_bid_timeout(task) * AG_SECOND,
                                                .result_timeout = RESULT_TIMEOUT * AG_SECOND});
    }
}

static void log_outcome(ag_agent *self, ag_contract_outcome outcome) {
    if (outcome.result == AG_CONTRACT_UNCHANGED) return;
    TaskLog *log = &((Manager *)ag_state(self))->tasks[outcome.subject];
    log->result = outcome.result;
    log->winner = outcome.contractor;
    log->cost = outcome.cost;
    log->end_time = ag_now(self) / AG_SECOND;
    if (outcome.result == AG_CONTRACT_AWARDED) log->award_time = log->end_time;
    log->end_count += outcome.result != AG_CONTRACT_AWARDED;
}

static void handle_reply(ag_agent *self, const ag_message *message) {
    Manager *me = ag_state(self);
    log_outcome(self, ag_contract_settle(self, &me->contracts, &rules, message));
}

static void handle_undeliverable(ag_agent *self, const ag_message *sent) {
    Manager *me = ag_state(self);
    log_outcome(self, ag_contract_settle_undeliverable(self, &me->contracts, &rules, sent));
}

static void start_contractor(ag_agent *self) {
    if (ag_self(self) == DEAD_CONTRACTOR) ag_die(self);
}

static void send_reply(ag_agent *self, int64_t conversation, Plan plan) {
    if (plan.action == IGNORE) return;
    if (plan.action >= REFUSE_THEN_BID) ag_contract_refuse(self, 0, conversation, BID, nullptr);
    if (plan.action != REFUSE) ag_contract_bid(self, 0, conversation, BID, &plan.cost);
    if (plan.action == SEND_TWO_BIDS) ag_contract_bid(self, 0, conversation, BID, &(double){-9});
}

static void follow_plan(ag_agent *self, const ag_message *message) {
    Contractor *me = ag_state(self);
    int64_t conversation =
        ag_is_timer(message) ? get_int64_content(message) : message->conversation;
    int64_t *task = ag_put(self, &me->tasks, sizeof *task, conversation);
    if (message->type == TASK) *task = get_int64_content(message);
    Plan plan = make_plan(*task, ag_self(self));
    if (message->type == TASK) {
        ag_timer_start(self, plan.reply_delay * AG_SECOND, REPLY_TIMER, &conversation);
    } else if (message->type == REPLY_TIMER) {
        send_reply(self, conversation, plan);
    } else if (message->type == RESULT_TIMER) {
        ag_contract_report(self, 0, conversation, plan.is_successful, RESULT, nullptr);
        ag_contract_report(self, 0, conversation, !plan.is_successful, RESULT, nullptr);
    } else if (message->performative == AG_ACCEPT_PROPOSAL) {
        me->accept_counts[*task]++;
        ag_timer_start(self, plan.result_delay * AG_SECOND, RESULT_TIMER, &conversation);
    } else if (message->performative == AG_REJECT_PROPOSAL) {
        me->reject_counts[*task]++;
        ag_contract_report(self, 0, conversation, true, RESULT, nullptr); /* It did not win. */
    } else if (message->performative == AG_CANCEL) {
        me->cancel_counts[*task]++;
    }
}

static const ag_record log_record =
    AG_FIELDS(TaskLog, result, winner, award_time, end_time, end_count, cost);
static const ag_kind kinds[] = {{"contractor",
                                 AG_FIELDS(Contractor, (tasks, .of = &ag_of_int64), accept_counts,
                                           reject_counts, cancel_counts),
                                 .start = start_contractor, .on_message = follow_plan}};
static const ag_message_type messages[] = {{"task", &ag_of_int64},
                                           {"bid", &ag_of_double},
                                           {"decision"},
                                           {"result"},
                                           {"deadline", &ag_of_id},
                                           {"reply_timer", &ag_of_id},
                                           {"result_timer", &ag_of_id}};
static const ag_model model = {
    .name = "contracts",
    .kinds = AG_TABLE(kinds),
    .messages = AG_TABLE(messages),
    .facilitator = {.state = AG_FIELDS(Manager, (contracts, .of = &ag_of_contracts),
                                       (tasks, .of = &log_record)),
                    .create = create_manager,
                    .start = announce_tasks,
                    .on_message = handle_reply,
                    .on_undeliverable = handle_undeliverable}};

static TaskLog compute_expected_log(int64_t task) {
    TaskLog log = {.result = AG_CONTRACT_UNASSIGNED, .winner = AG_NOBODY, .end_count = 1};
    int deadline = get_bid_timeout(task), winning_time = 0;
    for (ag_id id = 1; id <= CONTRACTOR_COUNT; id++) {
        Plan plan = make_plan(task, id);
        if (!plan.is_invited) continue;
        int time = plan.action == IGNORE ? deadline : 2 + plan.reply_delay;
        if (id == DEAD_CONTRACTOR) time = 2; /* The announcement comes back undeliverable. */
        log.end_time = AG_MAX(log.end_time, AG_MIN(time, deadline));
        if (id == DEAD_CONTRACTOR || time >= deadline || plan.action > SEND_TWO_BIDS) continue;
        bool is_better = plan.cost < log.cost || (plan.cost == log.cost && time < winning_time);
        if (!isfinite(plan.cost) || (log.winner != AG_NOBODY && !is_better)) continue;
        log.winner = id;
        log.cost = plan.cost;
        winning_time = time;
    }
    if (log.winner == AG_NOBODY) return log;
    Plan plan = make_plan(task, log.winner);
    log.award_time = log.end_time;
    log.end_time += AG_MIN(2 + plan.result_delay, (int)RESULT_TIMEOUT);
    log.result = plan.is_successful ? AG_CONTRACT_COMPLETED : AG_CONTRACT_FAILED;
    if (2 + plan.result_delay >= RESULT_TIMEOUT) log.result = AG_CONTRACT_EXPIRED;
    return log;
}

/* These hold whatever the timing. */
static void check_invariants(ag_facilitator *facilitator) {
    const Manager *manager = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    assert_int_equal(manager->contracts.open.count, 0);
    for (int task = 0; task < TASK_COUNT; task++) {
        const TaskLog *log = &manager->tasks[task];
        assert_int_equal(log->end_count, 1);
        for (ag_id id = 1; id < DEAD_CONTRACTOR; id++) {
            const Contractor *contractor = ag_facilitator_find(facilitator, id, nullptr);
            Plan plan = make_plan(task, id);
            int has_bid = plan.is_invited && plan.action < REFUSE;
            assert_int_equal(contractor->accept_counts[task], id == log->winner);
            assert_int_equal(contractor->cancel_counts[task],
                             id == log->winner && log->result == AG_CONTRACT_EXPIRED);
            assert_in_range(contractor->accept_counts[task] + contractor->reject_counts[task],
                            has_bid, has_bid * (1 + (plan.action == SEND_TWO_BIDS)));
        }
    }
}

static void outcomes_and_their_times_match_the_reference(void **state) {
    ag_facilitator *facilitator = fixture_start(&model, CONTRACTOR_COUNT, 1, SEQUENTIAL);
    fixture_step(facilitator, 1000);
    check_invariants(facilitator);
    const Manager *manager = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    int result_counts[AG_CONTRACT_EXPIRED + 1] = {};
    for (int task = 0; task < TASK_COUNT; task++) {
        TaskLog actual = manager->tasks[task], expected = compute_expected_log(task);
        assert_int_equal(actual.result, expected.result);
        assert_int_equal(actual.winner, expected.winner);
        assert_int_equal(actual.award_time, expected.award_time);
        assert_int_equal(actual.end_time, expected.end_time);
        assert_true(actual.cost == expected.cost);
        result_counts[actual.result]++;
    }
    for (int result = AG_CONTRACT_UNASSIGNED; result <= AG_CONTRACT_EXPIRED; result++)
        assert_true(result_counts[result] >= 10);
    ag_facilitator_destroy(facilitator);
}

static uint64_t finish_run(ag_facilitator *facilitator) {
    fixture_step(facilitator, 1000);
    check_invariants(facilitator);
    uint64_t hash = ag_facilitator_hash(facilitator);
    ag_facilitator_destroy(facilitator);
    return hash;
}

static ag_facilitator *restore_from_checkpoint(ag_facilitator *original, ag_execution execution) {
    FILE *stream = tmpfile();
    assert_non_null(stream);
    assert_int_equal(ag_checkpoint_write(stream, original, "", nullptr), AG_OK);
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    ag_facilitator *restored = ag_facilitator_create(&model, nullptr);
    assert_int_equal(ag_facilitator_set_execution(restored, execution, nullptr), AG_OK);
    assert_int_equal(ag_checkpoint_read(stream, "test", restored, nullptr, nullptr), AG_OK);
    assert_int_equal(fclose(stream), 0);
    return restored;
}

static void every_engine_and_checkpoint_gives_one_hash(void **state) {
    uint64_t expected = finish_run(fixture_start(&model, CONTRACTOR_COUNT, 1, SEQUENTIAL));
    for (int step_count = 1; step_count <= 20; step_count++) {
        ag_execution execution = engines[step_count % 4];
        ag_facilitator *original = fixture_start(&model, CONTRACTOR_COUNT, 1, execution);
        fixture_step(original, step_count);
        assert_int_equal(finish_run(restore_from_checkpoint(original, execution)), expected);
        assert_int_equal(finish_run(original), expected);
    }
}

static void the_invariants_hold_in_turn_and_in_free_runs(void **state) {
    const ag_phase phases[] = {{.order = AG_SHUFFLED}};
    ag_model shuffled = model;
    shuffled.phases = (typeof(shuffled.phases))AG_TABLE(phases);
    finish_run(fixture_start(&shuffled, CONTRACTOR_COUNT, 1, SEQUENTIAL));
    FOR_EACH_ENGINE(engine) {
        ag_facilitator *facilitator = fixture_start(&model, CONTRACTOR_COUNT, 1, *engine);
        assert_int_equal(run_async(facilitator, (ag_run){.speed = 500}), AG_STALLED);
        check_invariants(facilitator);
        ag_facilitator_destroy(facilitator);
    }
}

static void announce_without_timeouts(ag_agent *self) {
    ag_contract_announce(self, &((Manager *)ag_state(self))->contracts, &rules,
                         (ag_contract_task){{(ag_id[]){1}, 1}, TASK});
}

static void bid_and_die(ag_agent *self, const ag_message *message) {
    ag_contract_bid(self, message->from, message->conversation, BID, &(double){7});
    ag_die(self);
}

static void a_task_fails_if_its_winner_died_after_bidding(void **state) {
    ag_kind kind = kinds[0];
    kind.on_message = bid_and_die;
    ag_model variant = model;
    variant.kinds.items = &kind;
    variant.facilitator.start = announce_without_timeouts;
    ag_facilitator *facilitator = fixture_start(&variant, 2, 1, SEQUENTIAL);
    fixture_step(facilitator, 100);
    const Manager *manager = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    assert_int_equal(manager->tasks[0].result, AG_CONTRACT_FAILED);
    assert_int_equal(manager->tasks[0].winner, 1);
    assert_int_equal(manager->contracts.open.count, 0);
    ag_facilitator_destroy(facilitator);
}

static void announce_without_get_cost(ag_agent *self) {
    ag_contract_announce(self, &((Manager *)ag_state(self))->contracts, &(ag_contract_rules){},
                         (ag_contract_task){});
}

static void rules_without_get_cost_fail_the_run(void **state) {
    ag_model variant = model;
    variant.facilitator.start = announce_without_get_cost;
    fixture_expect_failure(fixture_start(&variant, 1, 1, SEQUENTIAL), 1, "no .get_cost");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_and_their_times_match_the_reference),
        cmocka_unit_test(every_engine_and_checkpoint_gives_one_hash),
        cmocka_unit_test(the_invariants_hold_in_turn_and_in_free_runs),
        cmocka_unit_test(a_task_fails_if_its_winner_died_after_bidding),
        cmocka_unit_test(rules_without_get_cost_fail_the_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
