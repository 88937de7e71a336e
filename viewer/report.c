/* Builds the report: the hash, the event log, the agent table and the inspected agent. */
#include "report.h"

#include "table.h"

#include <agency/attributes.h>

#include <string.h>

typedef struct {
    const ag_http_request *request;
    json_t *json;
} Report;

static json_t *encode_behaviour(ag_facilitator *facilitator, const ag_member *member) {
    const ag_behaviour *behaviour = ag_behaviour_at(facilitator, member->behaviour);
    if (!behaviour->data) return ag_json_of_text(behaviour->name);
    return json_pack("{so}", behaviour->name, ag_json_of_record(behaviour->data, member->data));
}

/* A composition of one behaviour is encoded as that behaviour, and not as an array. */
static json_t *encode_composition(ag_facilitator *facilitator, const ag_list *members) {
    const ag_member *items = members->items;
    if (members->count == 1) return encode_behaviour(facilitator, items);
    json_t *array = json_array();
    for (size_t i = 0; i < members->count; i++)
        json_array_append_new(array, encode_behaviour(facilitator, &items[i]));
    return array;
}

static json_t *encode_attribute(ag_facilitator *facilitator, const ag_attribute *attribute) {
    if (attribute->type == AG_NUMBER_ATTRIBUTE) return ag_json_of_number(attribute->number);
    if (attribute->type == AG_TEXT_ATTRIBUTE) return ag_json_of_text(attribute->text);
    return encode_composition(facilitator, &attribute->members);
}

static json_t *encode_attributes(ag_facilitator *facilitator, ag_id id) {
    size_t count = 0;
    const ag_attribute *attributes = ag_facilitator_attributes(facilitator, id, &count);
    json_t *json = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(json, attributes[i].name,
                            encode_attribute(facilitator, &attributes[i]));
    return json;
}

/* Null if `id` is not a live agent or the facilitator. */
static json_t *encode_agent(ag_facilitator *facilitator, ag_id id) {
    const ag_model *model = ag_facilitator_model(facilitator);
    int kind_index = 0;
    const void *state = id < 0 ? nullptr : ag_facilitator_find(facilitator, id, &kind_index);
    if (!state && id != AG_FACILITATOR) return nullptr;
    const ag_kind *kind =
        id == AG_FACILITATOR ? &model->facilitator : &model->kinds.items[kind_index];
    return json_pack("{so so so}", "kind", ag_json_of_text(kind->name), "state",
                     ag_json_of_record(&kind->state, state), "attributes",
                     encode_attributes(facilitator, id));
}

/* Null if the request names no valid kind. */
static json_t *encode_table(ag_facilitator *facilitator, const ag_http_request *request) {
    int64_t kind = ag_query_get_integer(request, "kind", -1);
    if (kind < 0 || (size_t)kind >= request->session->model->kinds.count) return nullptr;
    bool is_descending = strcmp(ag_query_get_string(request, "order"), "descending") == 0;
    return ag_build_agent_table(facilitator, (int)kind, ag_query_get_string(request, "sort"),
                                is_descending);
}

static void read_report(ag_run_data *run, void *context) {
    Report *report = context;
    ag_facilitator *facilitator = run->facilitator;
    ag_mail_counts counts = ag_facilitator_mail(facilitator);
    ag_id inspected_id = ag_query_get_integer(report->request, "agent", AG_NOBODY);

    /* Hashing reads the whole state, which would slow a running simulation. */
    json_t *hash = run->is_running ? nullptr : ag_json_of_hash(ag_facilitator_hash(facilitator));
    // clang-format off
    report->json = json_pack("{sI so? s{sI sI sI} so so so? so?}",
        "step", (json_int_t)ag_facilitator_progress(facilitator).steps,
        "hash", hash,
        "message_counts",
            "sent", (json_int_t)counts.sent,
            "unread", (json_int_t)counts.unread,
            "undeliverable", (json_int_t)counts.undeliverable,
        "log", ag_event_log_read_lines(run->event_log),
        "messages", ag_event_log_read_messages(run->event_log),
        "agent", encode_agent(facilitator, inspected_id),
        "table", encode_table(facilitator, report->request));
    // clang-format on
}

void ag_handle_report(ag_http_request *request) {
    Report report = {.request = request};
    if (ag_session_read(request->session, read_report, &report))
        ag_respond_with_json(request, report.json);
}
