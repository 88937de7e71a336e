/* Terminal output: progress bars, counts, durations and JSON. */
#pragma once

#include <agency/io.h>
#include <agency/status.h>

/* Async-signal-safe. */
double cli_get_monotonic_seconds(void);

/* A progress bar on standard error, drawn only on a terminal and after a short delay. */
typedef struct {
    const char *unit;      /* Such as "steps". */
    int64_t total;         /* Zero if unknown. */
    int64_t initial_count; /* Completed before this process started. */
    double start_seconds, last_draw_seconds;
    bool is_enabled, is_visible;
} cli_progress;

cli_progress cli_progress_start(const char *unit, int64_t initial_count, int64_t total);
void cli_progress_update(cli_progress *progress, int64_t completed_count);
void cli_progress_clear(cli_progress *progress);

/* Human-readable formats: "1,500,000", and "12.3 ms" or "2 min 5 s". Both return `buffer`. */
const char *cli_format_count(int64_t count, char buffer[AG_VALUE_TEXT]);
const char *cli_format_duration(double seconds, char buffer[AG_VALUE_TEXT]);

/* Print untrusted text with its control characters replaced. The first keeps tabs and newlines and
 * appends a newline; the second right-aligns to `width`. */
void cli_print_sanitized_line(FILE *stream, const char *line);
void cli_print_sanitized(FILE *stream, const char *text, int width);

/* Reserves standard output for --json or an output named "-". Anything else that is printed to it,
 * including by a model, is redirected to standard error. */
void cli_reserve_stdout(void);

/* The descriptor of the original standard output. */
int cli_get_stdout_descriptor(void);

/* Calls ag_output_open on the original standard output. */
ag_output *cli_open_stdout(ag_error *error);

/* Prints `json` as one line of standard output and releases it. Null reports an allocation failure.
 */
ag_status cli_print_json(json_t *json, ag_error *error);
