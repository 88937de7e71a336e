/* Terminal output: progress bars, counts, durations and JSON. */
#include "terminal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

double cli_get_monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / AG_SECOND;
}

const char *cli_format_count(int64_t count, char buffer[AG_VALUE_TEXT]) {
    char digits[AG_VALUE_TEXT], *out = buffer;
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i <= length; i++) {
        if (i > (count < 0) && i < length && (length - i) % 3 == 0) *out++ = ',';
        *out++ = digits[i];
    }
    return buffer;
}

const char *cli_format_duration(double seconds, char buffer[AG_VALUE_TEXT]) {
    if (seconds < 0.9995e-3)
        snprintf(buffer, AG_VALUE_TEXT, "%.3g µs", seconds * 1e6);
    else if (seconds < 0.9995)
        snprintf(buffer, AG_VALUE_TEXT, "%.3g ms", seconds * 1e3);
    else if (seconds < 60)
        snprintf(buffer, AG_VALUE_TEXT, "%.3g s", seconds);
    else if (seconds < 3600)
        snprintf(buffer, AG_VALUE_TEXT, "%d min %d s", (int)seconds / 60, (int)seconds % 60);
    else
        snprintf(buffer, AG_VALUE_TEXT, "%.0f h %.0f min", floor(seconds / 3600),
                 floor(fmod(seconds, 3600) / 60));
    return buffer;
}

cli_progress cli_progress_start(const char *unit, int64_t initial_count, int64_t total) {
    double now = cli_get_monotonic_seconds();
    return (cli_progress){.unit = unit,
                          .total = total,
                          .initial_count = initial_count,
                          .start_seconds = now,
                          .last_draw_seconds = now + 0.1,
                          .is_enabled = isatty(STDERR_FILENO)};
}

void cli_progress_update(cli_progress *progress, int64_t completed_count) {
    constexpr int BAR_WIDTH = 24;
    if (!progress->is_enabled) return;
    double now = cli_get_monotonic_seconds();
    if (now < progress->last_draw_seconds + 0.1) return;
    progress->last_draw_seconds = now;
    progress->is_visible = true;

    char count[AG_VALUE_TEXT], total[AG_VALUE_TEXT], time[AG_VALUE_TEXT], bar[BAR_WIDTH * 3 + 1];
    double elapsed = now - progress->start_seconds;
    cli_format_count(completed_count, count);
    if (progress->total <= 0 || completed_count <= progress->initial_count) {
        fprintf(stderr, "\033[K%s %s in %s\r", count, progress->unit,
                cli_format_duration(elapsed, time));
        return;
    }
    double fraction = (double)completed_count / (double)progress->total;
    double remaining_seconds = elapsed * (double)(progress->total - completed_count) /
                               (double)(completed_count - progress->initial_count);
    char *end = bar;
    for (int i = 0; i < BAR_WIDTH; i++) end = stpcpy(end, i < fraction * BAR_WIDTH ? "█" : "░");
    fprintf(stderr, "\033[K%s %s of %s %s, %s left\r", bar, count,
            cli_format_count(progress->total, total), progress->unit,
            cli_format_duration(fmax(ceil(remaining_seconds), 1), time));
}

void cli_progress_clear(cli_progress *progress) {
    if (progress->is_visible) fputs("\033[K", stderr);
    progress->is_visible = false;
}

void cli_print_sanitized_line(FILE *stream, const char *line) {
    for (; *line; line++) {
        bool is_control = (unsigned char)*line < ' ' && *line != '\n' && *line != '\t';
        putc(is_control ? '?' : *line, stream);
    }
    putc('\n', stream);
}

void cli_print_sanitized(FILE *stream, const char *text, int width) {
    for (int padding = width - (int)strlen(text); padding > 0; padding--) putc(' ', stream);
    for (; *text; text++) putc((unsigned char)*text < ' ' ? ' ' : *text, stream);
}

/* The process's original standard output. */
static int stdout_descriptor = STDOUT_FILENO;

int cli_get_stdout_descriptor(void) { return stdout_descriptor; }

ag_output *cli_open_stdout(ag_error *error) {
    fflush(stdout);
    dup2(stdout_descriptor, STDOUT_FILENO);
    ag_output *output = ag_output_open("/dev/stdout", error);
    if (stdout_descriptor != STDOUT_FILENO) dup2(STDERR_FILENO, STDOUT_FILENO);
    return output;
}

void cli_reserve_stdout(void) {
    int duplicate = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (duplicate < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return;
    stdout_descriptor = duplicate;
    setvbuf(stdout, nullptr, _IOLBF, 0);
}

ag_status cli_print_json(json_t *json, ag_error *error) {
    if (!json) return ag_set_out_of_memory(error);
    fflush(stdout);
    dup2(stdout_descriptor, STDOUT_FILENO);
    ag_json_write(stdout, json);
    putchar('\n');
    json_decref(json);
    return AG_OK;
}
