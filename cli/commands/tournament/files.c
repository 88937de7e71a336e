/* A tournament's result as JSON and CSV. */
#include "results.h"

#include <math.h>

static json_t *make_estimate_json(ag_estimate estimate) {
    return json_pack("{so so so}", "mean", ag_json_of_number(estimate.value), "low",
                     ag_json_of_number(estimate.low), "high", ag_json_of_number(estimate.high));
}

static json_t *make_standing_json(const ag_ranking *ranking, const ag_standing *standing) {
    const ag_tournament *tournament = ranking->tournament;
    json_t *json =
        json_pack("{si so ss*}", "rank", standing->rank, "strategy",
                  ag_json_of_text(cli_get_entrant_name(ranking, (size_t)standing->entrant)), "role",
                  tournament->roles ? tournament->roles[standing->role] : nullptr);
    for (size_t i = 0; i < tournament->measures.count; i++)
        json_object_set_new(json, tournament->measures.items[i].name,
                            make_estimate_json(ag_estimate_mean(&standing->measures[i])));
    return json;
}

static json_t *make_moran_json(const ag_ranking *ranking, const ag_moran_result *moran) {
    json_t *fixations = json_array();
    for (size_t i = 0; i < ranking->entrants.count; i++)
        json_array_append_new(
            fixations,
            json_pack("{so sI so}", "strategy", ag_json_of_text(cli_get_entrant_name(ranking, i)),
                      "count", (json_int_t)moran->fixations[i], "rate",
                      make_estimate_json(ag_estimate_share(moran->fixations[i], moran->trials))));
    return json_pack("{sI sI sI sI so}", "population", (json_int_t)moran->population, "trials",
                     (json_int_t)moran->trials, "generations", (json_int_t)moran->generations,
                     "undecided", (json_int_t)moran->undecided, "fixations", fixations);
}

json_t *cli_make_ranking_json(const ag_ranking *ranking, const ag_moran_result *moran) {
    json_t *standings = json_array(), *forfeits = json_array();
    for (size_t i = 0; i < ranking->standings.count; i++)
        json_array_append_new(standings, make_standing_json(ranking, cli_get_standing(ranking, i)));
    bool reproducible = ranking->is_reproducible;
    for (size_t i = 0; i < ranking->forfeits.count; i++) {
        const ag_forfeit *forfeit = (const ag_forfeit *)ranking->forfeits.items + i;
        reproducible &= ag_verdict_repeats(forfeit->verdict);
        json_array_append_new(forfeits,
                              json_pack("{so so}", "strategy", ag_json_of_text(forfeit->name),
                                        "reason", ag_json_of_text(forfeit->reason)));
    }
    json_t *warnings = json_array();
    for (size_t i = 0; i < ranking->warnings.count; i++) {
        auto warning = (const ag_counted_warning *)ranking->warnings.items + i;
        json_array_append_new(warnings, ag_json_of_text(warning->message));
    }
    return json_pack("{sI sI sI si sb so so so so*}", "replicates", (json_int_t)ranking->replicates,
                     "games", (json_int_t)ranking->games, "turns", (json_int_t)ranking->turns,
                     "threads", ranking->threads, "reproducible", reproducible, "standings",
                     standings, "forfeits", forfeits, "warnings", warnings, "moran",
                     moran ? make_moran_json(ranking, moran) : nullptr);
}

static void write_number(FILE *stream, double number) {
    char text[AG_VALUE_TEXT];
    fprintf(stream, ",%s",
            isnan(number) ? "" : ag_value_format(ag_of_double.fields, &number, text));
}

static void write_name(FILE *stream, const char *name, const char *suffix) {
    char text[AG_ENTRANT_NAME];
    snprintf(text, sizeof text, "%s%s", name, suffix);
    putc(',', stream);
    ag_csv_write_text(stream, text);
}

void cli_write_standings(FILE *stream, const ag_ranking *ranking) {
    const ag_tournament *tournament = ranking->tournament;
    fputs(tournament->roles ? "rank,strategy,role" : "rank,strategy", stream);
    for (size_t i = 0; i < tournament->measures.count; i++) {
        const char *name = tournament->measures.items[i].name;
        write_name(stream, name, "");
        write_name(stream, name, "_low");
        write_name(stream, name, "_high");
    }
    putc('\n', stream);
    for (size_t index = 0; index < ranking->standings.count; index++) {
        const ag_standing *standing = cli_get_standing(ranking, index);
        fprintf(stream, "%d,", standing->rank);
        ag_csv_write_text(stream, cli_get_entrant_name(ranking, (size_t)standing->entrant));
        if (tournament->roles) write_name(stream, tournament->roles[standing->role], "");
        for (size_t i = 0; i < tournament->measures.count; i++) {
            ag_estimate estimate = ag_estimate_mean(&standing->measures[i]);
            write_number(stream, estimate.value);
            write_number(stream, estimate.low);
            write_number(stream, estimate.high);
        }
        putc('\n', stream);
    }
}

void cli_write_pairs(FILE *stream, const ag_ranking *ranking) {
    size_t count = ranking->entrants.count;
    fputs("a,b,score_a,score_b\n", stream);
    for (size_t cell = 0; cell < count * count; cell++) {
        ag_csv_write_text(stream, cli_get_entrant_name(ranking, cell / count));
        putc(',', stream);
        ag_csv_write_text(stream, cli_get_entrant_name(ranking, cell % count));
        write_number(stream, ranking->pairs[cell][0]);
        write_number(stream, ranking->pairs[cell][1]);
        putc('\n', stream);
    }
}
