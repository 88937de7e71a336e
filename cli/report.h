/* The parts of a result report that the commands share. */
#pragma once

#include "command.h"

/* Adds the members of `additions` to `report`, and takes ownership of both. Returns null if either
 * is null. */
json_t *cli_report_merge(json_t *report, json_t *additions);

/* Prints one labelled line of the human-readable report. */
void cli_print_report_line(FILE *stream, const char *label, const char *format, ...)
    AG_PRINTF(3, 4);

void cli_print_execution(FILE *stream, const ag_facilitator *facilitator);
void cli_print_throughput(FILE *stream, double seconds, double updates, double messages);
void cli_print_metrics(FILE *stream, const ag_model *model, const double *values);
