/* A tournament's result as human-readable tables. */
#include "results.h"
#include "terminal.h"

#include <math.h>
#include <string.h>

static constexpr int COLUMN_WIDTH = 18;

static int get_name_width(const ag_ranking *ranking) {
    size_t width = strlen("strategy");
    for (size_t i = 0; i < ranking->entrants.count; i++) {
        size_t length = strlen(cli_get_entrant_name(ranking, i));
        if (length > width) width = length;
    }
    return (int)width;
}

/* Gives the largest mean four significant digits. One precision per column aligns the decimal
 * points. */
static int choose_decimals(const ag_ranking *ranking, size_t measure) {
    double largest = 0;
    for (size_t i = 0; i < ranking->standings.count; i++)
        largest = fmax(largest, fabs(cli_get_standing(ranking, i)->measures[measure].mean));
    return largest < 10 ? 3 : largest < 100 ? 2 : 1;
}

static void print_estimate(FILE *stream, ag_estimate estimate, int decimals, bool is_last) {
    char mean[64] = "none", margin[64] = "";
    if (!isnan(estimate.value)) snprintf(mean, sizeof mean, "%.*f", decimals, estimate.value);
    if (!isnan(estimate.high))
        snprintf(margin, sizeof margin, "%.*f", decimals, estimate.high - estimate.value);
    fprintf(stream, "%10s%s%-*s", mean,
            *margin   ? " ± "
            : is_last ? ""
                      : "   ",
            is_last ? 0 : COLUMN_WIDTH - 13, margin);
}

static void print_heading(FILE *stream, const ag_ranking *ranking, int role, int width) {
    const ag_tournament *tournament = ranking->tournament;
    if (tournament->roles) fprintf(stream, "\n%s", tournament->roles[role]);
    fprintf(stream, "\n  rank  %-*s", width, "strategy");
    for (size_t i = 0; i < tournament->measures.count; i++)
        fprintf(stream, "%*s", COLUMN_WIDTH, tournament->measures.items[i].name);
    putc('\n', stream);
}

void cli_print_standings(FILE *stream, const ag_ranking *ranking) {
    size_t measures = ranking->tournament->measures.count;
    int width = get_name_width(ranking);
    for (size_t i = 0; i < ranking->standings.count; i++) {
        const ag_standing *standing = cli_get_standing(ranking, i);
        if (i % ranking->entrants.count == 0) print_heading(stream, ranking, standing->role, width);
        fprintf(stream, "  %4d  %-*s", standing->rank, width,
                cli_get_entrant_name(ranking, (size_t)standing->entrant));
        for (size_t measure = 0; measure < measures; measure++)
            print_estimate(stream, ag_estimate_mean(&standing->measures[measure]),
                           choose_decimals(ranking, measure), measure + 1 == measures);
        putc('\n', stream);
    }
    putc('\n', stream);
    for (size_t i = 0; i < measures; i++) {
        const ag_metric *measure = &ranking->tournament->measures.items[i];
        if (measure->help) fprintf(stream, "  %s: %s\n", measure->name, measure->help);
    }
    if (ranking->replicates > 1) fputs("  ±: The 95% interval, over replicates\n", stream);
}

static void print_rate(FILE *stream, const char *name, int width, int64_t count, int64_t trials) {
    ag_estimate rate = ag_estimate_share(count, trials);
    fprintf(stream, "  %-*s  %8.4f  %.4f to %.4f\n", width, name, rate.value, rate.low, rate.high);
}

void cli_print_fixations(FILE *stream, const ag_ranking *ranking, const ag_moran_result *moran) {
    char text[2][AG_VALUE_TEXT];
    int width = (int)fmax(get_name_width(ranking), sizeof "(undecided)" - 1);
    fprintf(stream, "\nMoran process: %s trials with a population of %s\n\n  %-*s  %8s  %s\n",
            cli_format_count(moran->trials, text[0]), cli_format_count(moran->population, text[1]),
            width, "strategy", "fixation", "95% interval");
    bool is_printed[AG_MAX_ENTRANTS] = {0};
    for (size_t line = 0; line < ranking->entrants.count; line++) {
        size_t best = 0;
        for (size_t i = 0; i < ranking->entrants.count; i++)
            if (is_printed[best] ||
                (!is_printed[i] && moran->fixations[i] > moran->fixations[best]))
                best = i;
        is_printed[best] = true;
        print_rate(stream, cli_get_entrant_name(ranking, best), width, moran->fixations[best],
                   moran->trials);
    }
    if (moran->undecided == 0) return;
    print_rate(stream, "(undecided)", width, moran->undecided, moran->trials);
    fprintf(stream, "\n  A trial is undecided after %s generations; --generations allows more.\n",
            cli_format_count(moran->generations, text[0]));
}
