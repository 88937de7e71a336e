/* The internals of the protocol checker, a reference implementation of the rules. It shares only
 * the payload types with the model.
 *
 * It replays a game from its trace. Whenever the rules require a message, it consumes the next
 * entry on the channel from that sender to that receiver, and checks every field. An optional
 * message, such as an offer, is checked against its sender's state. At the end, every entry must
 * have been checked. */
#pragma once

#include "transcript.h"

#include <setjmp.h>

enum { MAX_SEATS = 16, MAX_COMPANIES = 512 };

typedef struct {
    int role;
    bool is_playing;
    bool is_leaving; /* It is about to be kicked. */
    ag_cents balance;
    ag_time forfeit_time; /* When the board received the forfeit, or 0. */
    char name[PLAYER_NAME_SIZE];
    size_t next_unread; /* The trace index at which the scan of its incoming messages resumes. */
} Seat;

typedef struct {
    ag_company company;
    bool in_play;
    ag_id investor; /* The sender of the standing offer, or 0. */
    ag_cents rent;
    bool closed;
    int offers[MAX_SEATS]; /* The number of offers in this round, by investor id. */
    bool may_withdraw[MAX_SEATS];
} CompanyState;

typedef struct {
    int players, rounds, companies, max_offers, lots_per_manager;
    ag_cents starting_balance, min_value, max_value, fee, resale;
    ag_cents min_offer, offer_step, min_bid, bid_step;
    double min_fluctuation, max_fluctuation;
    ag_time negotiation, auction_wait, latency;
} Rules;

typedef struct {
    Rules rules;
    const TraceEntry *entries;
    size_t count;
    size_t *next_in_channel; /* For each required entry, the next one on its channel. */
    size_t channel_heads[MAX_SEATS][MAX_SEATS];
    bool *is_checked;

    ag_time now; /* On the board's clock. */
    int round, company_count;
    Seat seats[MAX_SEATS];                 /* By id. The board's id is 0. */
    CompanyState companies[MAX_COMPANIES]; /* By number, from 1. */
    CheckResult summary;
    jmp_buf failure_exit;
} Checker;

[[noreturn]] void checker_fail(Checker *checker, const TraceEntry *entry, const char *rule);

/* Reports a violation with the source text of the condition. */
#define REQUIRE(entry, rule) ((rule) ? (void)0 : checker_fail(checker, (entry), #rule))

#define FOR_EACH_PLAYER(id)                                                                        \
    for (ag_id(id) = 1; (id) <= checker->rules.players; (id)++)                                    \
        if (checker->seats[id].is_playing)
#define FOR_EACH_IN_ROLE(id, expected_role)                                                        \
    FOR_EACH_PLAYER(id) if (checker->seats[id].role == (expected_role))
#define FOR_EACH_COMPANY(tracked)                                                                  \
    for (CompanyState * (tracked) = checker->companies + 1;                                        \
         (tracked) <= checker->companies + checker->company_count; (tracked)++)                    \
        if ((tracked)->in_play)

/* Consumes the next entry from `from` to `to`, which must have `type` and the send time `sent`. */
const TraceEntry *expect_message(Checker *checker, ag_id from, ag_id to, int type, ag_time sent);

/* As expect_message, and requires the performative AG_INFORM and no conversation. */
const TraceEntry *expect_inform(Checker *checker, ag_id from, ag_id to, int type, ag_time sent);

void check_company(Checker *checker, const TraceEntry *entry, const ag_company *actual,
                   ag_company expected);
void check_purchase(Checker *checker, const TraceEntry *entry, const Purchase *actual,
                    ag_company company, ag_cents value, ag_id buyer);
void expect_state_broadcast(Checker *checker, int type, int state, int companies);
CompanyState *check_new_company(Checker *checker, const TraceEntry *entry,
                                const ag_company *company, ag_id owner);
int count_in_role(const Checker *checker, int role);
int count_companies(Checker *checker);

/* These check an UpdatePlayer: its companies, and its balance and player counts. */
void check_holdings(Checker *checker, const TraceEntry *entry);
void check_balance_and_counts(Checker *checker, const TraceEntry *entry);
void expect_manager_updates(Checker *checker);

void check_negotiation(Checker *checker);
void check_settlement(Checker *checker);
void check_auction(Checker *checker);
