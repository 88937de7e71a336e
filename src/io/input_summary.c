/* Reports what a reader took from a file, as JSON or as text. */
#include "base/string_list.h"
#include "io/file.h"
#include "io/json.h"

#include <inttypes.h>

void ag_input_summary_free(ag_input_summary *summary) {
    ag_string_list_free(&(ag_string_list){.list = summary->used_columns});
    ag_string_list_free(&(ag_string_list){.list = summary->unused_columns});
    *summary = (ag_input_summary){};
}

static json_t *convert_names(ag_list list) {
    json_t *array = json_array();
    AG_FOR_EACH(name, (ag_string_list){.list = list})
        array = ag_json_append_item(array, ag_json_of_text(*name));
    return array;
}

json_t *ag_json_of_input_summary(const ag_input_summary *summary) {
    json_t *json =
        json_pack("{s:s?, s:o, s:o, s:I}", "format", summary->format, "columns",
                  convert_names(summary->used_columns), "unused_columns",
                  convert_names(summary->unused_columns), "rows", (json_int_t)summary->row_count);
    if (!summary->node_count) return json;
    json = ag_json_set_member(json, "nodes", json_integer(summary->node_count));
    json = ag_json_set_member(json, "links",
                              json_integer(summary->link_count - summary->merged_count));
    return ag_json_set_member(json, "merged_links", json_integer(summary->merged_count));
}

static void write_count(FILE *stream, const char *prefix, int64_t count, const char *noun) {
    fprintf(stream, "%s%" PRId64 " %s%s", prefix, count, noun, count == 1 ? "" : "s");
}

static void write_names(FILE *stream, const char *label, ag_list list) {
    ag_string_list names = {.list = list};
    if (names.count) fprintf(stream, "; %s", label);
    AG_FOR_EACH(name, names) fprintf(stream, "%s%s", name == names.items ? ": " : ", ", *name);
}

char *ag_input_summary_format(const ag_input_summary *summary) {
    char *text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return nullptr;
    if (summary->node_count) {
        write_count(stream, "", summary->node_count, "node");
        write_count(stream, " and ", summary->link_count - summary->merged_count, "link");
        fprintf(stream, " (%s)", summary->format);
        if (summary->merged_count)
            write_count(stream, "; merged ", summary->merged_count, "repeated link");
    } else {
        write_count(stream, "", summary->row_count, "row");
    }
    write_names(stream, "columns used", summary->used_columns);
    write_names(stream, "not used", summary->unused_columns);
    return ag_memory_stream_close(stream, &text);
}
