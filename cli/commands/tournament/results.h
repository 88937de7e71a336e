/* The output formats of `agency tournament`. */
#pragma once

#include "command.h"

#include <agency/moran.h>

/* Human-readable tables. */
void cli_print_standings(FILE *stream, const ag_ranking *ranking);
void cli_print_fixations(FILE *stream, const ag_ranking *ranking, const ag_moran_result *moran);

/* JSON and CSV. `moran` may be null. The JSON is null if allocation fails. */
json_t *cli_make_ranking_json(const ag_ranking *ranking, const ag_moran_result *moran);
void cli_write_standings(FILE *stream, const ag_ranking *ranking);
void cli_write_pairs(FILE *stream, const ag_ranking *ranking);

/* Draws the pairwise totals as an SVG heat map, in rank order. */
void cli_draw_payoff_matrix(FILE *stream, const ag_ranking *ranking);

static inline const char *cli_get_entrant_name(const ag_ranking *ranking, size_t entrant) {
    return ((const ag_entrant *)ranking->entrants.items)[entrant].name;
}

static inline const ag_standing *cli_get_standing(const ag_ranking *ranking, size_t index) {
    return (const ag_standing *)ranking->standings.items + index;
}
