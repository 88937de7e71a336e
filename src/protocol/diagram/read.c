/* Reads a trace, and keeps the messages that pass a filter as labelled arrows. */
#include "base/ascii.h"
#include "io/file.h"
#include "io/json.h"
#include "io/text.h"
#include "protocol/diagram/sequence.h"

#include <string.h>
#include <xxhash.h>

enum { MAX_REORDER_DISTANCE = 4 * AG_DIAGRAM_MAX_AGENTS };

typedef struct {
    double time;
    json_int_t from, to, conversation;
    const char *type, *performative;
    json_t *content;
    int is_undelivered;
    int64_t round;
} TraceEntry;

typedef struct {
    ag_sequence *sequence;
    ag_diagram_filter filter;
    size_t message_count;
    double now;
    int64_t round, previous_round; /* The latest so far, and the latest before this instant. */
    ag_map agent_rounds; /* Of int64_t: the round that each agent has received in this instant. */
} TraceReader;

static bool contains_string(json_t *json, const char *text) {
    if (json_is_string(json)) return ag_ascii_strings_match(json_string_value(json), text);
    AG_JSON_FOR_EACH_KEY(key, json)
        if (contains_string(json_object_get(json, key), text)) return true;
    return false;
}

/* Rounds are tracked by receiver, because they can overlap within one instant. */
static bool assign_round(TraceReader *reader, TraceEntry *message) {
    if (message->time != reader->now) {
        reader->now = message->time;
        reader->previous_round = reader->round;
        ag_map_free(&reader->agent_rounds);
    }
    json_t *value = json_object_get(message->content, "round");
    int64_t *agent_round = ag_map_find(&reader->agent_rounds, sizeof *agent_round, message->to);
    if (json_is_integer(value)) {
        agent_round = ag_map_put(&reader->agent_rounds, sizeof *agent_round, message->to);
        if (!agent_round) return false;
        *agent_round = reader->round = json_integer_value(value);
    }
    message->round = agent_round ? *agent_round : reader->previous_round;
    return true;
}

static bool record_role(ag_sequence *sequence, const TraceEntry *message) {
    const char *value = json_string_value(json_object_get(message->content, "role"));
    if (!value || strlen(value) >= AG_ROLE_NAME_SIZE) return true;
    char *role = ag_map_put(&sequence->roles, AG_ROLE_NAME_SIZE, message->to);
    return role && memcpy(role, value, strlen(value) + 1);
}

static bool matches_filter(ag_diagram_filter filter, const TraceEntry *message) {
    return (!filter.round || filter.round == message->round) && message->time >= filter.from &&
           (filter.until == 0 || message->time <= filter.until) &&
           (!filter.agent || *filter.agent == message->from || *filter.agent == message->to) &&
           (!filter.mentions || contains_string(message->content, filter.mentions));
}

/* A part that does not fit is omitted entirely, so that no UTF-8 sequence is truncated. */
static void add_to_label(char label[AG_ARROW_LABEL_SIZE], const char *key, const char *text) {
    size_t used = strlen(label), capacity = AG_ARROW_LABEL_SIZE - used;
    const char *separator = !used ? "" : strchr(label, ':') ? ", " : ": ";
    if (!*text) return;
    if (snprintf(label + used, capacity, "%s%s%s%s", separator, key, *key ? " " : "", text) >=
        (int)capacity)
        label[used] = '\0';
}

/* Shows a string's value, an object's `name` and an array's length. */
static void describe_value(char label[AG_ARROW_LABEL_SIZE], const char *key, json_t *json) {
    char buffer[AG_VALUE_TEXT];
    if (json_is_object(json)) json = json_object_get(json, "name");
    if (json_is_string(json)) {
        add_to_label(label, "", json_string_value(json));
    } else if (json_is_true(json)) {
        add_to_label(label, "", *key ? key : "true");
    } else if (json_is_number(json)) {
        add_to_label(label, key, ag_json_scalar(json, buffer));
    } else if (json_array_size(json)) {
        snprintf(buffer, sizeof buffer, "[%zu]", json_array_size(json));
        add_to_label(label, key, buffer);
    }
}

static int get_category(const char *performative) {
    static const struct {
        ag_performative performative;
        int category;
    } categories[] = {{AG_PROPOSE, AG_ARROW_REQUEST}, {AG_CFP, AG_ARROW_REQUEST},
                      {AG_REQUEST, AG_ARROW_REQUEST}, {AG_ACCEPT_PROPOSAL, AG_ARROW_ACCEPT},
                      {AG_AGREE, AG_ARROW_ACCEPT},    {AG_REJECT_PROPOSAL, AG_ARROW_REJECT},
                      {AG_REFUSE, AG_ARROW_REJECT},   {AG_CANCEL, AG_ARROW_REJECT},
                      {AG_FAILURE, AG_ARROW_REJECT}};
    for (size_t i = 0; i < AG_COUNT(categories); i++)
        if (strcmp(performative, ag_performative_name(categories[i].performative)) == 0)
            return categories[i].category;
    return AG_ARROW_PLAIN;
}

static int hash_text(const char *text, size_t size, void *hash) {
    *(uint64_t *)hash = XXH3_64bits_withSeed(text, size, *(uint64_t *)hash);
    return 0;
}

static ag_arrow create_arrow(const TraceEntry *message) {
    ag_arrow arrow = {message->time, message->from, .content_hash = (uint64_t)message->conversation,
                      .category = get_category(message->performative),
                      .is_undelivered = message->is_undelivered};
    char heading[2 * AG_ARROW_LABEL_SIZE];
    bool is_inform = strcmp(message->performative, ag_performative_name(AG_INFORM)) == 0;
    snprintf(heading, sizeof heading, is_inform ? "%s" : "%s (%s)", message->type,
             message->performative);
    add_to_label(arrow.label, "", heading);
    hash_text(heading, strlen(heading), &arrow.type_hash);
    json_dump_callback(message->content, hash_text, &arrow.content_hash, JSON_ENCODE_ANY);

    if (!json_is_object(message->content)) describe_value(arrow.label, "", message->content);
    AG_JSON_FOR_EACH_KEY(key, message->content)
        describe_value(arrow.label, key, json_object_get(message->content, key));
    return arrow;
}

static bool has_receiver(const ag_arrow *arrow, ag_id id) {
    AG_FOR_EACH(receiver, arrow->to)
        if (*receiver == id) return true;
    return false;
}

/* A trace orders each instant's messages by receiver. To give a multicast one row, an entry may
 * move up within its instant, but not past a message to its receiver or its sender. */
static uint32_t find_earliest_row(const ag_list *rows, const TraceEntry *message) {
    const ag_arrow *arrows = rows->items;
    uint32_t row = rows->count;
    while (row > 0 && rows->count - row < MAX_REORDER_DISTANCE &&
           arrows[row - 1].time == message->time && !has_receiver(&arrows[row - 1], message->to) &&
           !has_receiver(&arrows[row - 1], message->from))
        row--;
    return row;
}

/* Finds the message's row, or inserts one after those of its type. Null if allocation fails. */
static ag_arrow *ensure_row(ag_list *rows, const TraceEntry *message) {
    ag_arrow arrow = create_arrow(message), *arrows = rows->items;
    uint32_t position = find_earliest_row(rows, message);
    for (uint32_t row = position; row < rows->count; row++) {
        if (arrows[row].type_hash != arrow.type_hash) continue;
        if (arrows[row].content_hash == arrow.content_hash && arrows[row].from == arrow.from &&
            arrows[row].is_undelivered == arrow.is_undelivered)
            return &arrows[row];
        position = row + 1;
    }
    if (!ag_list_append(rows, sizeof arrow)) return nullptr;
    arrows = rows->items;
    memmove(arrows + position + 1, arrows + position, (rows->count - 1 - position) * sizeof arrow);
    arrows[position] = arrow;
    return &arrows[position];
}

static ag_status add_message(ag_sequence *sequence, const TraceEntry *message, ag_error *error) {
    ag_arrow *row = ensure_row(&sequence->arrows.list, message);
    bool is_appended = row && ag_array_append(&row->to, message->to);
    if (!is_appended || !ag_map_put(&sequence->agents, sizeof(bool), message->from) ||
        !ag_map_put(&sequence->agents, sizeof(bool), message->to))
        return ag_set_out_of_memory(error);
    if (sequence->agents.count > AG_DIAGRAM_MAX_AGENTS ||
        sequence->arrows.count > AG_DIAGRAM_MAX_ROWS)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a diagram holds at most %d agents and %d rows; narrow the filter",
                            AG_DIAGRAM_MAX_AGENTS, AG_DIAGRAM_MAX_ROWS);
    return AG_OK;
}

static ag_status read_line(TraceReader *reader, const char *line, size_t length, ag_error *error) {
    if (strspn(line, " \t\r\n") == length) return AG_OK;
    json_error_t json_error;
    json_auto_t *json = json_loadb(line, length, 0, &json_error);
    TraceEntry message = {.performative = "inform", .content = json_null()};
    if (!json ||
        json_unpack_ex(json, &json_error, 0, "{sF sI sI ss s?s s?I s?o s?b}", "time", &message.time,
                       "from", &message.from, "to", &message.to, "type", &message.type,
                       "performative", &message.performative, "conversation", &message.conversation,
                       "content", &message.content, "undeliverable", &message.is_undelivered) != 0)
        return ag_error_set(error, AG_BAD_INPUT, "not a line of a trace from --trace: %s",
                            json_error.text);
    reader->message_count++;
    if (!assign_round(reader, &message) || !record_role(reader->sequence, &message))
        return ag_set_out_of_memory(error);
    if (!matches_filter(reader->filter, &message)) return AG_OK;
    return add_message(reader->sequence, &message, error);
}

/* The buffer's pages are touched only as far as the longest line. */
static ag_status read_lines(TraceReader *reader, FILE *file, const char *path, ag_error *error) {
    AG_AUTO_FREE char *line = malloc(AG_DIAGRAM_MAX_LINE);
    if (!line) return ag_set_out_of_memory(error);
    for (size_t number = 1; fgets(line, AG_DIAGRAM_MAX_LINE, file); number++) {
        const char *text = line + (number == 1 ? ag_utf8_get_bom_length(line) : 0);
        size_t length = strlen(text);
        if (!feof(file) && (!length || text[length - 1] != '\n'))
            return ag_error_set(error, AG_BAD_INPUT,
                                "%s:%zu: the line is not UTF-8 text, or is over %d MB", path,
                                number, AG_DIAGRAM_MAX_LINE >> 20);
        AG_TRY_AT(read_line(reader, text, length, error), error, "%s:%zu", path, number);
    }
    return ferror(file) ? ag_file_set_error(error, AG_BAD_INPUT, "read", path) : AG_OK;
}

ag_status ag_sequence_read(ag_sequence *sequence, const char *path, ag_diagram_filter filter,
                           ag_error *error) {
    AG_AUTO_CLOSE FILE *file = ag_input_open(path, error);
    if (!file) return AG_BAD_INPUT;
    TraceReader reader = {sequence, filter};
    ag_status status = read_lines(&reader, file, path, error);
    ag_map_free(&reader.agent_rounds);
    if (status != AG_OK || sequence->arrows.count) return status;
    if (!reader.message_count)
        return ag_error_set(error, AG_BAD_INPUT, "%s holds no messages", path);
    if (filter.round > reader.round)
        return ag_error_set(error, AG_BAD_INPUT, "%s has no round %lld; its last is %lld", path,
                            (long long)filter.round, (long long)reader.round);
    return ag_error_set(error, AG_BAD_INPUT, "none of the %zu messages in %s passes the filter",
                        reader.message_count, path);
}

void ag_sequence_free(ag_sequence *sequence) {
    AG_FOR_EACH(arrow, sequence->arrows) ag_array_free(&arrow->to);
    ag_array_free(&sequence->arrows);
    ag_map_free(&sequence->agents);
    ag_map_free(&sequence->roles);
}
