/* The checker rejects a trace with a fault injected into any field of any message. */
#include "support/testing.h"
#include "transcript.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ag_facilitator *game;
    Transcript transcript;
    TraceEntry *samples[ALARM]; /* One entry of each type, in which every field has an effect. */
    int injected_count;
} FaultFixture;

static bool causes_message(const Transcript *transcript, const TraceEntry *entry, int type) {
    for (const TraceEntry *later = entry; later < transcript->entries + transcript->count;
         later++) {
        if (later->type != type || later->from != entry->to) continue;
        if (later->time != entry->time + 10 * AG_MILLISECOND) continue;
        if (type != REPLY_BID || later->purchase.buyer == entry->from) return true;
    }
    return false;
}

/* A change to a bid or withdrawal that had no effect can leave the trace valid. */
static bool has_observable_effect(const Transcript *transcript, const TraceEntry *entry) {
    switch (entry->type) {
    case SEND_BID: return causes_message(transcript, entry, REPLY_BID);
    case WITHDRAW_OFFER: return causes_message(transcript, entry, AVAILABLE_COMPANY);
    case SEND_OFFERS: return entry->report.purchases.count > 0;
    case UPDATE_BALANCE: return entry->player.companies.count > 0;
    case END_COMPANY_AUCTION: return entry->purchase.buyer != AG_NOBODY;
    default: return true;
    }
}

static int set_up_game_with_every_message(void **state) {
    FaultFixture *fixture = *state = calloc(1, sizeof *fixture);
    fixture->game =
        market_game_create((const char *[]){"rounds", "2", "starting_balance", "40", nullptr});
    for (int seed = 1; seed < 100; seed++) {
        market_game_play(fixture->game, seed, &fixture->transcript);
        memset(fixture->samples, 0, sizeof fixture->samples);
        int found = 0;
        for (size_t i = 0; i < fixture->transcript.count; i++) {
            TraceEntry *entry = &fixture->transcript.entries[i];
            if (fixture->samples[entry->type] ||
                !has_observable_effect(&fixture->transcript, entry))
                continue;
            fixture->samples[entry->type] = entry;
            found++;
        }
        if (found == ALARM)
            return transcript_check(&fixture->transcript, fixture->game).violation[0];
    }
    return -1;
}

static int tear_down_fixture(void **state) {
    FaultFixture *fixture = *state;
    market_game_assert_valid(fixture->game, &fixture->transcript);
    transcript_free(&fixture->transcript);
    ag_facilitator_destroy(fixture->game);
    free(fixture);
    return 0;
}

static void assert_rejected(FaultFixture *fixture, const Transcript *faulty, int type,
                            const char *description) {
    if (!transcript_check(faulty, fixture->game).violation[0])
        fail_msg("undetected fault in %s: %s", market_messages[type].name, description);
    fixture->injected_count++;
}

/* Flips the lowest bit of each field in turn, and drops the last item of each list. */
static void corrupt_fields(FaultFixture *fixture, int type, const ag_record *record, void *value) {
    for (const ag_field *field = record->fields; field < record->fields + record->count; field++) {
        void *member = (char *)value + field->offset;
        ag_list *list = member;
        if (field->type == AG_RECORD) {
            corrupt_fields(fixture, type, field->of, member);
        } else if (field->type == AG_LIST && list->count) {
            corrupt_fields(fixture, type, field->of, list->items);
            list->count--;
            assert_rejected(fixture, &fixture->transcript, type, field->name);
            list->count++;
        } else if (field->type != AG_LIST) {
            *(unsigned char *)member ^= 1;
            assert_rejected(fixture, &fixture->transcript, type, field->name);
            *(unsigned char *)member ^= 1;
        }
    }
}

/* JoinGame is excluded, because any player name and strategy name is valid. */
static void a_change_to_any_field_is_rejected(void **state) {
    FaultFixture *fixture = *state;
    fixture->injected_count = 0;
    for (int type = SET_PLAYER_ROLE; type < ALARM; type++)
        corrupt_fields(fixture, type, market_messages[type].content,
                       &fixture->samples[type]->offer);
    assert_in_range(fixture->injected_count, 150, 200);
}

static void a_change_to_any_envelope_is_rejected(void **state) {
    FaultFixture *fixture = *state;
    for (int type = 0; type < ALARM; type++) {
        TraceEntry *entry = fixture->samples[type], original = *entry;
#define ASSERT_CHANGE_REJECTED(change)                                                             \
    (change);                                                                                      \
    assert_rejected(fixture, &fixture->transcript, type, #change);                                 \
    *entry = original
        ASSERT_CHANGE_REJECTED(entry->time++);
        ASSERT_CHANGE_REJECTED(entry->time--);
        ASSERT_CHANGE_REJECTED(entry->from = (entry->from + 1) % 8);
        ASSERT_CHANGE_REJECTED(entry->to = (entry->to + 1) % 8);
        ASSERT_CHANGE_REJECTED(entry->conversation++);
        ASSERT_CHANGE_REJECTED(entry->performative = AG_PROXY);
    }
}

static void a_lost_or_duplicated_message_is_rejected(void **state) {
    FaultFixture *fixture = *state;
    const Transcript *original = &fixture->transcript;
    Transcript faulty = {calloc(original->count + 1, sizeof(TraceEntry))};
    for (int type = 0; type < ALARM; type++) {
        size_t index = (size_t)(fixture->samples[type] - original->entries),
               tail_count = original->count - index;
        memcpy(faulty.entries, original->entries, (index + 1) * sizeof(TraceEntry));
        memcpy(faulty.entries + index + 1, original->entries + index,
               tail_count * sizeof(TraceEntry));
        faulty.count = original->count + 1;
        if (type != SEND_BID) assert_rejected(fixture, &faulty, type, "duplicated");
        memcpy(faulty.entries + index, original->entries + index + 1,
               (tail_count - 1) * sizeof(TraceEntry));
        faulty.count = original->count - 1;
        assert_rejected(fixture, &faulty, type, "lost");
    }
    free(faulty.entries);
}

/* A valid game under one set of parameters breaks the rules under another. */
static void a_game_played_by_other_rules_is_rejected(void **state) {
    FaultFixture *fixture = *state;
    static const char *const changes[][2] = {
        {"min_offer", "15"},    {"offer_step", "8"},        {"max_offers", "1"},
        {"min_bid", "25"},      {"bid_step", "20"},         {"auction_wait", "2.9"},
        {"negotiation", "119"}, {"fee", "10.01"},           {"rounds", "3"},
        {"companies", "4"},     {"lots_per_manager", "3"},  {"max_value", "30"},
        {"min_value", "30"},    {"max_fluctuation", "0.3"}, {"min_fluctuation", "0.4"}};
    for (size_t i = 0; i < AG_COUNT(changes); i++) {
        ag_facilitator *other = market_game_create((const char *[]){
            "rounds", "2", "starting_balance", "40", changes[i][0], changes[i][1], nullptr});
        if (!transcript_check(&fixture->transcript, other).violation[0])
            fail_msg("%s", changes[i][0]);
        ag_facilitator_destroy(other);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_any_field_is_rejected),
        cmocka_unit_test(a_change_to_any_envelope_is_rejected),
        cmocka_unit_test(a_lost_or_duplicated_message_is_rejected),
        cmocka_unit_test(a_game_played_by_other_rules_is_rejected),
    };
    return cmocka_run_group_tests(tests, set_up_game_with_every_message, tear_down_fixture);
}
