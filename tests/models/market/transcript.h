/* A game's trace in memory, from a run or from a file, and the result of checking it. */
#pragma once

#include "models/market/protocol.h"

#include <stdio.h>

extern const ag_model ag_model_market;

typedef struct {
    ag_time time;
    ag_id from, to;
    int type, performative;
    int64_t conversation;
    union {
        Application application;
        SetupPlayer setup;
        UpdatePlayer player;
        UpdateMarket market;
        UpdateState state;
        AuctionSale sale;
        Offer offer;
        OfferUpdate update;
        Purchase purchase;
        Report report;
        Kick kick;
        Result result;
    };
} TraceEntry;

typedef struct {
    TraceEntry *entries;
    size_t count, capacity;
} Transcript;

/* `settings` is null, or a null-terminated array of alternating parameter names and values. */
ag_facilitator *market_game_create(const char *const *settings);
ag_facilitator *market_game_create_from(const ag_model *variant, const char *const *settings);

/* Resets the facilitator, sets it up with `seed`, and records the trace in the cleared
 * `transcript`. */
void market_game_set_up(ag_facilitator *game, int64_t seed, Transcript *transcript);
void market_game_finish(ag_facilitator *game);
void market_game_play(ag_facilitator *game, int64_t seed, Transcript *transcript);

double market_game_get_metric(ag_facilitator *game, const char *name);

/* Runs the checker, and compares its sums of money, deals and bankruptcies with the metrics. */
void market_game_assert_valid(ag_facilitator *game, const Transcript *transcript);

void transcript_read(Transcript *transcript, FILE *trace);
void transcript_free(Transcript *transcript);

typedef struct {
    ag_cents cash, bank_paid, bank_received;
    int64_t deals, bankruptcies;
    char violation[256]; /* Empty when the trace is accepted. */
} CheckResult;

/* Reads only the facilitator's parameters. The trace must be of a run in virtual time. */
CheckResult transcript_check(const Transcript *transcript, const ag_facilitator *parameters);
