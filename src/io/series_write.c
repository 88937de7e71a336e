/* Writes the outputs that are appended to during a run: metrics and traces. */
#include "base/ascii.h"
#include "io/csv.h"
#include "io/text.h"

#include <math.h>
#include <string.h>

const char *ag_time_format(ag_time time, char buffer[AG_VALUE_TEXT]) {
    char *end = buffer + strlen(ag_value_format(&ag_seconds_field, &time, buffer));
    while (end[-1] == '0') end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return buffer;
}

static bool is_fixed_column(const char *name, ag_metrics_form form) {
    return (form != AG_BY_TIME && ag_ascii_strings_match(name, "step")) ||
           (form != AG_BY_STEP && ag_ascii_strings_match(name, "time"));
}

void ag_metrics_write_header(FILE *stream, const ag_model *model, ag_metrics_form form) {
    fputs(form == AG_BY_TIME ? "time" : "step", stream);
    for (size_t i = 0; i < model->metrics.count; i++) {
        const char *name = model->metrics.items[i].name;
        fputs(is_fixed_column(name, form) ? ",metric_" : ",", stream);
        ag_csv_write_text(stream, name);
    }
    fputs(form == AG_BY_CLOCK ? ",time\n" : "\n", stream);
}

void ag_metrics_write_row(FILE *stream, const ag_model *model, ag_progress progress,
                          ag_metrics_form form, const double *values) {
    char buffer[AG_VALUE_TEXT];
    if (form == AG_BY_TIME)
        fputs(ag_time_format(progress.time, buffer), stream);
    else
        ag_write_number(stream, "", ag_of_int64.fields, &progress.steps);
    for (size_t i = 0; i < model->metrics.count; i++) {
        putc(',', stream);
        if (!isnan(values[i])) ag_write_number(stream, "", ag_of_double.fields, &values[i]);
    }
    if (form == AG_BY_CLOCK) fprintf(stream, ",%s", ag_time_format(progress.time, buffer));
    putc('\n', stream);
}

void ag_trace_write(FILE *stream, const ag_model *model, ag_time time, const ag_message *message,
                    bool delivered) {
    const ag_message_type *type = &model->messages.items[message->type];
    char buffer[AG_VALUE_TEXT];
    fputs("{\"time\":", stream);
    fputs(ag_time_format(time, buffer), stream);
    ag_write_number(stream, ",\"from\":", ag_of_int64.fields, &message->from);
    ag_write_number(stream, ",\"to\":", ag_of_int64.fields, &message->to);
    fputs(",\"type\":", stream);
    ag_json_write_text(stream, type->name);
    fputs(",\"performative\":", stream);
    ag_json_write_text(stream, ag_performative_name(message->performative));
    ag_write_number(stream, ",\"conversation\":", ag_of_int64.fields, &message->conversation);
    fputs(",\"content\":", stream);
    ag_json_write_record(stream, type->content, ag_content(message));
    fputs(delivered ? "}\n" : ",\"undeliverable\":true}\n", stream);
}
