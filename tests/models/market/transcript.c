/* Plays games for the tests, and records their traces. */
#include "transcript.h"
#include "support/testing.h"

#include <agency/io.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void clear_transcript(Transcript *transcript) {
    for (size_t i = 0; i < transcript->count; i++) {
        TraceEntry *entry = &transcript->entries[i];
        ag_record_release(market_messages[entry->type].content, &entry->offer);
    }
    transcript->count = 0;
}

void transcript_free(Transcript *transcript) {
    clear_transcript(transcript);
    free(transcript->entries);
    *transcript = (Transcript){};
}

static TraceEntry *append_entry(Transcript *transcript, TraceEntry entry) {
    if (transcript->count == transcript->capacity) {
        transcript->capacity = 2 * transcript->capacity + 1024;
        TraceEntry *entries = realloc(transcript->entries, transcript->capacity * sizeof entry);
        if (!entries) abort();
        transcript->entries = entries;
    }
    transcript->entries[transcript->count] = entry;
    return &transcript->entries[transcript->count++];
}

static bool record_message(void *transcript, ag_time time, const ag_message *message,
                           bool delivered) {
    TraceEntry *entry =
        append_entry(transcript, (TraceEntry){time, message->from, message->to, message->type,
                                              message->performative, message->conversation});
    return delivered &&
           ag_record_copy(market_messages[entry->type].content, &entry->offer, ag_content(message));
}

static int find_performative(const char *name) {
    int performative = AG_SUBSCRIBE;
    while (performative > AG_DEFAULT_ACT && strcmp(ag_performative_name(performative), name) != 0)
        performative--;
    return performative;
}

void transcript_read(Transcript *transcript, FILE *trace) {
    clear_transcript(transcript);
    for (json_t *json; (json = json_loadf(trace, JSON_DISABLE_EOF_CHECK, nullptr));) {
        double time;
        json_int_t from, to, conversation;
        const char *type, *performative;
        json_t *content;
        assert_int_equal(json_unpack(json, "{sF sI sI ss ss sI so !}", "time", &time, "from", &from,
                                     "to", &to, "type", &type, "performative", &performative,
                                     "conversation", &conversation, "content", &content),
                         0);
        int index = ag_name_find(AG_NAMES(market_messages, ALARM), type, "message", nullptr);
        assert_true(index >= 0);
        TraceEntry *entry =
            append_entry(transcript, (TraceEntry){ag_seconds(time), from, to, index,
                                                  find_performative(performative), conversation});
        memset(&entry->offer, 0, sizeof *entry - offsetof(TraceEntry, offer));
        assert_int_equal(
            ag_json_to_record(content, market_messages[index].content, &entry->offer, nullptr),
            AG_OK);
        json_decref(json);
    }
    assert_true(feof(trace));
}

ag_facilitator *market_game_create(const char *const *settings) {
    return market_game_create_from(&ag_model_market, settings);
}

ag_facilitator *market_game_create_from(const ag_model *variant, const char *const *settings) {
    ag_error error;
    ag_facilitator *game = ag_facilitator_create(variant, &error);
    if (!game) fail_msg("%s", error.message);
    ag_facilitator_set_execution(game, (ag_execution){AG_ENGINE_SEQUENTIAL}, nullptr);
    for (; settings && *settings; settings += 2)
        if (ag_facilitator_set(game, settings[0], settings[1], &error) != AG_OK)
            fail_msg("%s", error.message);
    return game;
}

void market_game_set_up(ag_facilitator *game, int64_t seed, Transcript *transcript) {
    ag_error error;
    ag_facilitator_reset(game);
    if (transcript) clear_transcript(transcript);
    ag_facilitator_set_sinks(
        game, (ag_sinks){transcript, .trace = transcript ? record_message : nullptr});
    if (ag_facilitator_set_up(game, seed, &error) != AG_OK) fail_msg("%s", error.message);
}

void market_game_finish(ag_facilitator *game) {
    ag_error error;
    if (ag_facilitator_run(game, (ag_run){}, &error) != AG_OK) fail_msg("%s", error.message);
    assert_int_equal(ag_facilitator_progress(game).outcome, AG_ENDED);
}

void market_game_play(ag_facilitator *game, int64_t seed, Transcript *transcript) {
    market_game_set_up(game, seed, transcript);
    market_game_finish(game);
}

double market_game_get_metric(ag_facilitator *game, const char *name) {
    double values[32];
    ag_names names = AG_NAMES(ag_model_market.metrics.items, ag_model_market.metrics.count);
    int index = ag_name_find(names, name, "metric", nullptr);
    assert_true(index >= 0 && names.count <= AG_COUNT(values));
    ag_facilitator_metrics(game, values);
    return values[index];
}

void market_game_assert_valid(ag_facilitator *game, const Transcript *transcript) {
    CheckResult summary = transcript_check(transcript, game);
    if (summary.violation[0])
        fail_msg("seed %lld: %s", (long long)ag_facilitator_progress(game).seed, summary.violation);
    assert_int_equal(llround(100 * market_game_get_metric(game, "players_cash")), summary.cash);
    assert_int_equal(llround(100 * market_game_get_metric(game, "bank_paid")), summary.bank_paid);
    assert_int_equal(llround(100 * market_game_get_metric(game, "bank_received")),
                     summary.bank_received);
    assert_int_equal(market_game_get_metric(game, "deals"), summary.deals);
    assert_int_equal(market_game_get_metric(game, "bankruptcies"), summary.bankruptcies);
    assert_int_equal(ag_facilitator_mail(game).read, transcript->count);
    assert_int_equal(ag_facilitator_mail(game).sent, transcript->count);
}
