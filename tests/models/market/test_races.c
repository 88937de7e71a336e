/* Message races, forced by scripted players. The latency is 10 ms. The negotiation is open to the
 * players from 20 ms to 120,020 ms, and the board calls for the first bids at 120,050 ms. */
#include "support/testing.h"
#include "transcript.h"

#include "models/market/board.h"
#include "models/market/player.h"

enum { END_ROUND_ARRIVES = 120020, FIRST_LOT = 120050, SEED_COUNT = 24 };

/* Indices in player_ids. */
enum { INVESTOR_A, INVESTOR_B, INVESTOR_C, MANAGER_A, MANAGER_B, PLAYER_COUNT };

/* An action on the first company, or a bid. */
typedef struct {
    int player_index, time_ms, action;
    ag_cents price;
} ScriptedAction;

static struct {
    const ScriptedAction *script; /* Sorted by time, and terminated by a zeroed action. */
    ag_id player_ids[PLAYER_COUNT];
    ag_facilitator *game;
    ag_guests *loaded_strategies;
    Transcript transcript;
} fixture;

static ag_market_answer follow_script(ag_agent *self, const ag_market_question *question,
                                      double memory[AG_MARKET_MEMORY]) {
    if (question->decision == AG_DECIDE_REPLY) return (ag_market_answer){AG_MARKET_ACCEPT};
    ag_market_answer answer = {.company = 1};
    for (const ScriptedAction *scripted = fixture.script; scripted->time_ms && !answer.wait;
         scripted++) {
        ag_time delay = scripted->time_ms * AG_MILLISECOND - ag_now(self);
        if (fixture.player_ids[scripted->player_index] != question->player) continue;
        if (delay > 0) answer.wait = (double)delay / AG_SECOND;
        if (delay == 0 && question->news == AG_NEWS_WOKE)
            answer = (ag_market_answer){scripted->action, 1, scripted->price};
    }
    return answer;
}

static const void *load_scripted_strategy(void *context, const char *path, const char *symbol,
                                          ag_error *error) {
    static const ag_market_strategy strategy = {"scripted", follow_script};
    return &strategy;
}

static int set_up_fixture(void **state) {
    fixture.game = market_game_create(
        (const char *[]){"players", "5", "rounds", "2", "strategies", "scripted.c", nullptr});
    fixture.loaded_strategies = ag_guests_create(
        fixture.game, nullptr, (ag_strategy_loader){load_scripted_strategy}, nullptr);
    return !fixture.loaded_strategies ||
           ag_guests_admit(fixture.loaded_strategies, fixture.game, nullptr) != AG_OK;
}

static int tear_down_fixture(void **state) {
    transcript_free(&fixture.transcript);
    ag_facilitator_destroy(fixture.game);
    ag_guests_destroy(fixture.loaded_strategies);
    return 0;
}

static const Board *get_board(void) {
    return ag_facilitator_find(fixture.game, AG_FACILITATOR, nullptr);
}

static void start_game(int seed, const ScriptedAction *script) {
    fixture.script = script;
    market_game_set_up(fixture.game, seed, &fixture.transcript);
    while (get_board()->state == GATHERING) ag_facilitator_step(fixture.game, 1, nullptr);
    int investors = INVESTOR_A, managers = MANAGER_A;
    for (uint32_t i = 0; i < get_board()->accounts.count; i++) {
        ag_id id = get_board()->accounts.keys[i];
        fixture.player_ids[find_account(get_board(), id)->role == AG_MANAGER ? managers++
                                                                             : investors++] = id;
    }
    assert_int_equal(((const Holding *)get_board()->holdings.items)->company.manager,
                     fixture.player_ids[MANAGER_A]);
}

static void play_script(int seed, const ScriptedAction *script) {
    start_game(seed, script);
    market_game_finish(fixture.game);
    market_game_assert_valid(fixture.game, &fixture.transcript);
}

/* Returns the `index`th message of `type` that a player received, or null. */
static const TraceEntry *find_received(int player_index, int type, int index) {
    const Transcript *trace = &fixture.transcript;
    for (const TraceEntry *entry = trace->entries; entry < trace->entries + trace->count; entry++)
        if (entry->to == fixture.player_ids[player_index] && entry->type == type && index-- == 0)
            return entry;
    return nullptr;
}

static bool was_accepted(int player_index, int index) {
    assert_non_null(find_received(player_index, REPLY_OFFER, index));
    return find_received(player_index, REPLY_OFFER, index)->performative == AG_ACCEPT_PROPOSAL;
}

/* Asserts that there was exactly one deal, and that both balances reflect it. */
static void assert_deal(int player_index, ag_cents price) {
    const UpdatePlayer *update = &find_received(player_index, UPDATE_BALANCE, 0)->player;
    assert_int_equal(market_game_get_metric(fixture.game, "deals"), 1);
    assert_int_equal(update->companies.count, 1);
    assert_int_equal(update->balance, 12000 + ag_company_income(update->companies.items) - price);
    assert_int_equal(find_received(MANAGER_A, UPDATE_BALANCE, 0)->player.balance,
                     12000 + price - 3000);
}

static void assert_no_deal(void) {
    assert_int_equal(market_game_get_metric(fixture.game, "deals"), 0);
    for (int player_index = INVESTOR_A; player_index < PLAYER_COUNT; player_index++)
        assert_int_equal(find_received(player_index, UPDATE_BALANCE, 0)->player.balance,
                         player_index < MANAGER_A ? 12000 : 9000);
}

static void assert_both_outcomes_occurred(int first_outcome_count) {
    assert_in_range(first_outcome_count, 4, SEED_COUNT - 4);
}

static void of_two_closed_offers_at_once_one_wins(void **state) {
    int first_won = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        play_script(seed, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_CLOSE, 2000},
                                             {INVESTOR_B, 1000, AG_MARKET_CLOSE, 3000},
                                             {}});
        assert_true(was_accepted(INVESTOR_A, 0) != was_accepted(INVESTOR_B, 0));
        assert_deal(was_accepted(INVESTOR_A, 0) ? INVESTOR_A : INVESTOR_B,
                    was_accepted(INVESTOR_A, 0) ? 2000 : 3000);
        for (int player_index = INVESTOR_A; player_index <= INVESTOR_C; player_index++)
            assert_true(find_received(player_index, CLOSE_COMPANY, 0) &&
                        !find_received(player_index, CLOSE_COMPANY, 1));
        first_won += was_accepted(INVESTOR_A, 0);
    }
    assert_both_outcomes_occurred(first_won);
}

static void a_withdrawal_that_crosses_an_outbid_leaves_the_higher_offer(void **state) {
    play_script(1, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                      {INVESTOR_B, 2000, AG_MARKET_OFFER, 1500},
                                      {INVESTOR_A, 2005, AG_MARKET_WITHDRAW},
                                      {}});
    assert_true(find_received(MANAGER_A, WITHDRAW_OFFER, 0) &&
                find_received(INVESTOR_A, OUTBID_OFFER, 0));
    assert_null(find_received(INVESTOR_B, AVAILABLE_COMPANY, 0));
    assert_deal(INVESTOR_B, 1500);

    int withdrew_first = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        play_script(seed, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                             {INVESTOR_B, 2000, AG_MARKET_OFFER, 1500},
                                             {INVESTOR_A, 2000, AG_MARKET_WITHDRAW},
                                             {}});
        assert_deal(INVESTOR_B, 1500);
        withdrew_first += !find_received(INVESTOR_A, OUTBID_OFFER, 0);
    }
    assert_both_outcomes_occurred(withdrew_first);
}

static void after_a_withdrawal_no_offer_stands(void **state) {
    play_script(1, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                      {INVESTOR_B, 2000, AG_MARKET_OFFER, 1500},
                                      {INVESTOR_C, 2500, AG_MARKET_OFFER, 1599},
                                      {INVESTOR_B, 3000, AG_MARKET_WITHDRAW},
                                      {}});
    assert_false(was_accepted(INVESTOR_C, 0));
    assert_true(find_received(INVESTOR_A, AVAILABLE_COMPANY, 0) &&
                find_received(INVESTOR_C, AVAILABLE_COMPANY, 0));
    assert_null(find_received(INVESTOR_B, AVAILABLE_COMPANY, 0));
    assert_no_deal();
}

static void the_standing_investor_may_close_at_the_same_price(void **state) {
    play_script(1, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                      {INVESTOR_B, 2000, AG_MARKET_CLOSE, 1000},
                                      {INVESTOR_A, 3000, AG_MARKET_CLOSE, 999},
                                      {INVESTOR_A, 4000, AG_MARKET_CLOSE, 1000},
                                      {INVESTOR_A, 5000, AG_MARKET_WITHDRAW},
                                      {}});
    assert_true(!was_accepted(INVESTOR_B, 0) && !was_accepted(INVESTOR_A, 1) &&
                was_accepted(INVESTOR_A, 2));
    assert_null(find_received(INVESTOR_A, OUTBID_OFFER, 0));
    assert_int_equal(market_game_get_metric(fixture.game, "illegal_answers"), 1);
    assert_deal(INVESTOR_A, 1000);
}

static void an_offer_counts_only_if_it_reaches_the_manager_before_end_round(void **state) {
    play_script(1, (ScriptedAction[]){{INVESTOR_A, END_ROUND_ARRIVES - 11, AG_MARKET_OFFER, 1000},
                                      {INVESTOR_B, END_ROUND_ARRIVES - 9, AG_MARKET_OFFER, 5000},
                                      {INVESTOR_C, END_ROUND_ARRIVES, AG_MARKET_CLOSE, 6000},
                                      {}});
    assert_true(was_accepted(INVESTOR_A, 0) && !was_accepted(INVESTOR_B, 0) &&
                !was_accepted(INVESTOR_C, 0));
    assert_deal(INVESTOR_A, 1000);

    int in_time = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        play_script(seed, (ScriptedAction[]){
                              {INVESTOR_A, END_ROUND_ARRIVES - 10, AG_MARKET_OFFER, 1000}, {}});
        assert_int_equal(was_accepted(INVESTOR_A, 0), find_received(MANAGER_A, SEND_OFFER, 0) <
                                                          find_received(MANAGER_A, END_ROUND, 0));
        if (was_accepted(INVESTOR_A, 0))
            assert_deal(INVESTOR_A, 1000);
        else
            assert_no_deal();
        in_time += was_accepted(INVESTOR_A, 0);
    }
    assert_both_outcomes_occurred(in_time);
}

static void a_withdrawal_that_crosses_end_round_is_ignored(void **state) {
    play_script(1, (ScriptedAction[]){{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                      {INVESTOR_A, END_ROUND_ARRIVES - 5, AG_MARKET_WITHDRAW},
                                      {}});
    assert_non_null(find_received(MANAGER_A, WITHDRAW_OFFER, 0));
    assert_deal(INVESTOR_A, 1000);
}

static void a_bid_that_crosses_the_close_counts_for_no_lot(void **state) {
    for (int late = 0; late <= 20; late += 10) {
        play_script(
            1, (ScriptedAction[]){{MANAGER_A, FIRST_LOT + 2990 + late, AG_MARKET_BID, 2000}, {}});
        assert_int_equal(find_received(MANAGER_B, END_COMPANY_AUCTION, 0)->time,
                         (FIRST_LOT + 3010) * AG_MILLISECOND);
        assert_null(find_received(MANAGER_B, REPLY_BID, 0));
        assert_int_equal(market_game_get_metric(fixture.game, "lots_sold"), 0);
    }
    play_script(1, (ScriptedAction[]){{MANAGER_A, FIRST_LOT + 2989, AG_MARKET_BID, 2000}, {}});
    const TraceEntry *sale = find_received(MANAGER_B, END_COMPANY_AUCTION, 0);
    assert_int_equal(sale->purchase.buyer, fixture.player_ids[MANAGER_A]);
    assert_int_equal(sale->time - find_received(MANAGER_B, REPLY_BID, 0)->time, 3 * AG_SECOND);
}

static void of_equal_bids_the_first_to_arrive_wins(void **state) {
    int first_won = 0;
    for (int seed = 0; seed < SEED_COUNT; seed++) {
        play_script(seed, (ScriptedAction[]){{MANAGER_A, FIRST_LOT + 500, AG_MARKET_BID, 2000},
                                             {MANAGER_B, FIRST_LOT + 500, AG_MARKET_BID, 2000},
                                             {}});
        assert_true(find_received(MANAGER_A, REPLY_BID, 0) &&
                    !find_received(MANAGER_A, REPLY_BID, 1));
        int winner = find_received(MANAGER_A, END_COMPANY_AUCTION, 0)->purchase.buyer ==
                             fixture.player_ids[MANAGER_A]
                         ? MANAGER_A
                         : MANAGER_B;
        assert_int_equal(find_received(winner, UPDATE_MANAGER_COMPANIES, 2)->player.balance, 7000);
        assert_int_equal(find_received(MANAGER_A + MANAGER_B - winner, UPDATE_MANAGER_COMPANIES, 2)
                             ->player.balance,
                         9000);
        first_won += winner == MANAGER_A;
    }
    assert_both_outcomes_occurred(first_won);
}

static void a_bid_must_be_high_enough_and_within_the_balance(void **state) {
    play_script(1, (ScriptedAction[]){{MANAGER_A, FIRST_LOT + 100, AG_MARKET_BID, 499},
                                      {MANAGER_A, FIRST_LOT + 200, AG_MARKET_BID, 9001},
                                      {MANAGER_A, FIRST_LOT + 300, AG_MARKET_BID, 500},
                                      {MANAGER_B, FIRST_LOT + 400, AG_MARKET_BID, 599},
                                      {MANAGER_B, FIRST_LOT + 500, AG_MARKET_BID, 9000},
                                      {}});
    assert_int_equal(find_received(MANAGER_A, REPLY_BID, 0)->purchase.value, 500);
    assert_int_equal(find_received(MANAGER_A, REPLY_BID, 1)->purchase.value, 9000);
    assert_null(find_received(MANAGER_A, REPLY_BID, 2));
}

/* Overwrites the first company's deal just before EndRound, so that the manager reports it. */
static void play_with_false_report(const ScriptedAction *script, int investor, ag_cents price) {
    start_game(1, script);
    while (get_board()->state == NEGOTIATING) ag_facilitator_step(fixture.game, 1, nullptr);
    const Player *manager = ag_facilitator_edit(fixture.game, fixture.player_ids[MANAGER_A]);
    ((OfferBook *)manager->books.items)->deal = (Deal){fixture.player_ids[investor], price};
    market_game_finish(fixture.game);
    assert_int_equal(market_game_get_metric(fixture.game, "false_reports"), 1);
    assert_no_deal();
    assert_true(transcript_check(&fixture.transcript, fixture.game).violation[0]);
}

static void a_falsely_reported_deal_is_not_honoured(void **state) {
    const ScriptedAction offer[] = {{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000}, {}};
    play_with_false_report((ScriptedAction[]){{}}, INVESTOR_A, 5000);
    play_with_false_report(offer, INVESTOR_A, 1001);
    play_with_false_report(offer, INVESTOR_B, 1000);
    play_with_false_report(offer, MANAGER_B, 1000);
    play_with_false_report((ScriptedAction[]){offer[0], {INVESTOR_A, 2000, AG_MARKET_WITHDRAW}, {}},
                           INVESTOR_A, 1000);
    play_with_false_report(
        (ScriptedAction[]){offer[0], {INVESTOR_B, 2000, AG_MARKET_OFFER, 2000}, {}}, INVESTOR_A,
        1000);
    play_with_false_report(
        (ScriptedAction[]){{INVESTOR_A, END_ROUND_ARRIVES - 9, AG_MARKET_OFFER, 1000}, {}},
        INVESTOR_A, 1000);
}

/* Sends every message type to every agent, with zeroed content. */
static void send_every_message_type(ag_agent *self) {
    for (ag_id to = 0; to <= 5; to++) {
        for (int type = 0; type < MESSAGE_TYPE_COUNT; type++) {
            if (type == SEND_OFFERS && to == AG_FACILITATOR) continue; /* That message is legal. */
            ag_send(self, to, type, nullptr);
        }
    }
}

static void handle_and_send_illegal_messages(ag_agent *self, const ag_message *message) {
    if (message->from == AG_FACILITATOR && message->type != END_GAME && ag_self(self) == 1)
        send_every_message_type(self);
    market_player_handle_message(self, message);
}

static void a_message_that_is_illegal_changes_nothing(void **state) {
    const ScriptedAction script[] = {{INVESTOR_A, 1000, AG_MARKET_OFFER, 1000},
                                     {MANAGER_A, FIRST_LOT + 500, AG_MARKET_BID, 700},
                                     {}};
    ag_model variant = ag_model_market;
    ag_kind misbehaving_kind = *variant.kinds.items;
    misbehaving_kind.on_message = handle_and_send_illegal_messages;
    variant.kinds.items = &misbehaving_kind;
    ag_facilitator *original_game = fixture.game;
    fixture.game =
        market_game_create_from(&variant, (const char *[]){"players", "5", "rounds", "2",
                                                           "strategies", "scripted.c", nullptr});
    assert_int_equal(ag_guests_admit(fixture.loaded_strategies, fixture.game, nullptr), AG_OK);
    for (int seed = 0; seed < 4; seed++) {
        start_game(seed, script);
        market_game_finish(fixture.game);
        assert_int_equal(market_game_get_metric(fixture.game, "deals"), 1);
        assert_int_equal(market_game_get_metric(fixture.game, "lots_sold"), 1);
        assert_int_equal(market_game_get_metric(fixture.game, "bank_received"), 60 + 7 + 70);
        for (int player_index = INVESTOR_A; player_index < PLAYER_COUNT; player_index++) {
            const Player *player =
                ag_facilitator_find(fixture.game, fixture.player_ids[player_index], nullptr);
            assert_int_equal(player->state, FINISHED);
            assert_int_equal(player->balance,
                             find_account(get_board(), fixture.player_ids[player_index])->balance);
        }
        assert_int_equal(find_account(get_board(), fixture.player_ids[MANAGER_A])->balance,
                         12000 + 1000 - 700 - 7000);
    }
    ag_facilitator_destroy(fixture.game);
    fixture.game = original_game;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_two_closed_offers_at_once_one_wins),
        cmocka_unit_test(a_withdrawal_that_crosses_an_outbid_leaves_the_higher_offer),
        cmocka_unit_test(after_a_withdrawal_no_offer_stands),
        cmocka_unit_test(the_standing_investor_may_close_at_the_same_price),
        cmocka_unit_test(an_offer_counts_only_if_it_reaches_the_manager_before_end_round),
        cmocka_unit_test(a_withdrawal_that_crosses_end_round_is_ignored),
        cmocka_unit_test(a_bid_that_crosses_the_close_counts_for_no_lot),
        cmocka_unit_test(of_equal_bids_the_first_to_arrive_wins),
        cmocka_unit_test(a_bid_must_be_high_enough_and_within_the_balance),
        cmocka_unit_test(a_falsely_reported_deal_is_not_honoured),
        cmocka_unit_test(a_message_that_is_illegal_changes_nothing),
    };
    return cmocka_run_group_tests(tests, set_up_fixture, tear_down_fixture);
}
