/* Formats the parts of a result report that the commands share. */
#include "report.h"
#include "terminal.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

json_t *cli_report_merge(json_t *report, json_t *additions) {
    if (json_object_update_new(report, additions) == 0) return report;
    json_decref(report);
    return nullptr;
}

void cli_print_report_line(FILE *stream, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stream, "  %-10s", label);
    vfprintf(stream, format, arguments);
    putc('\n', stream);
    va_end(arguments);
}

void cli_print_execution(FILE *stream, const ag_facilitator *facilitator) {
    ag_execution execution = ag_facilitator_execution(facilitator);
    char threads[AG_VALUE_TEXT] = "a thread per agent";
    if (execution.threads != AG_THREAD_PER_AGENT)
        snprintf(threads, sizeof threads, "%d thread%s", execution.threads,
                 execution.threads == 1 ? "" : "s");
    cli_print_report_line(stream, "engine", "%s (%s, %s)", ag_engine_names[execution.engine],
                          threads, ag_isa_names[execution.isa]);
}

static void print_rate(FILE *stream, const char *label, double rate, const char *unit) {
    char count[AG_VALUE_TEXT];
    if (rate >= 1e6)
        cli_print_report_line(stream, label, "%.1f million %s a second", rate / 1e6, unit);
    else if (rate >= 1)
        cli_print_report_line(stream, label, "%s %s a second",
                              cli_format_count(llround(rate), count), unit);
}

void cli_print_throughput(FILE *stream, double seconds, double updates, double messages) {
    print_rate(stream, "speed", updates / seconds, "updates");
    print_rate(stream, updates > 0 ? "" : "speed", messages / seconds, "messages");
}

void cli_print_metrics(FILE *stream, const ag_model *model, const double *values) {
    constexpr int MAX_LISTED_MISSING = 3;
    int width = 0, missing_count = 0;
    for (size_t i = 0; i < model->metrics.count; i++) {
        width = (int)fmax(width, (double)strlen(model->metrics.items[i].name));
        missing_count += isnan(values[i]) != 0;
    }
    if (model->metrics.count) putc('\n', stream);
    for (size_t i = 0; i < model->metrics.count; i++) {
        if (missing_count > MAX_LISTED_MISSING && isnan(values[i])) continue;
        char text[AG_VALUE_TEXT] = "none";
        if (fabs(values[i]) < 1e15 && (values[i] == floor(values[i]) || fabs(values[i]) >= 1e6))
            cli_format_count(llround(values[i]), text);
        else if (!isnan(values[i]))
            snprintf(text, sizeof text, "%.6g", values[i]);
        fprintf(stream, "  %-*s  %s\n", width, model->metrics.items[i].name, text);
    }
    if (missing_count > MAX_LISTED_MISSING)
        fprintf(stream, "  (%d other metrics have no value)\n", missing_count);
}
