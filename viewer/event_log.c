/* Two ring buffers that the facilitator's log and trace sinks write into. */
#include "event_log.h"

#include "json.h"

#include <stdlib.h>
#include <string.h>

constexpr size_t RING_CAPACITY = 128;
constexpr size_t MAX_LINE_BYTES = 400;

/* Above this many messages in a step, a saturated run traces only every SAMPLE_INTERVAL-th step,
 * and the step after each read. */
constexpr uint64_t SAMPLING_THRESHOLD = 8 * RING_CAPACITY;
constexpr uint64_t SAMPLE_INTERVAL = 64;

typedef struct {
    ag_time time;
    char text[MAX_LINE_BYTES];
} LineRecord;

typedef struct {
    ag_time time;
    uint64_t step;
    ag_id from, to;
    uint16_t type;
    bool is_delivered;
} MessageRecord;

/* Records are addressed by sequence number, modulo RING_CAPACITY. */
struct ag_event_log {
    const ag_model *model;
    uint64_t line_count, message_count;
    uint64_t step;
    uint64_t traced_step_start; /* `message_count` at the start of the last traced step. */
    bool was_read;              /* Since that step began. */
    LineRecord lines[RING_CAPACITY];
    MessageRecord messages[RING_CAPACITY];
    size_t content_stride;
    bool contents_own_memory;
    max_align_t contents[]; /* Parallel to `messages`. */
};

static void *get_content(const ag_event_log *log, uint64_t sequence) {
    return (char *)log->contents + sequence % RING_CAPACITY * log->content_stride;
}

static const ag_message_type *get_message_type(const ag_event_log *log, uint64_t sequence) {
    return &log->model->messages.items[log->messages[sequence % RING_CAPACITY].type];
}

static uint64_t get_oldest_sequence(uint64_t count) {
    return count > RING_CAPACITY ? count - RING_CAPACITY : 0;
}

ag_event_log *ag_event_log_create(const ag_model *model) {
    constexpr size_t alignment = alignof(max_align_t);
    size_t stride = 0;
    bool contents_own_memory = false;
    for (size_t i = 0; i < model->messages.count; i++) {
        const ag_record *content = model->messages.items[i].content;
        if (!content) continue;
        if (content->size > stride)
            stride = (content->size + alignment - 1) / alignment * alignment;
        contents_own_memory |= ag_record_owns_memory(content);
    }
    ag_event_log *log = calloc(1, sizeof *log + RING_CAPACITY * stride);
    if (!log) return nullptr;
    log->model = model;
    log->content_stride = stride;
    log->contents_own_memory = contents_own_memory;
    return log;
}

static void release_content(ag_event_log *log, uint64_t sequence) {
    const ag_record *content = get_message_type(log, sequence)->content;
    if (content) ag_record_release(content, get_content(log, sequence));
}

void ag_event_log_clear(ag_event_log *log) {
    for (uint64_t i = get_oldest_sequence(log->message_count); i < log->message_count; i++)
        release_content(log, i);
    log->line_count = log->message_count = log->traced_step_start = log->step = 0;
}

void ag_event_log_destroy(ag_event_log *log) {
    if (log) ag_event_log_clear(log);
    free(log);
}

static bool record_line(void *context, ag_time time, ag_id agent, const char *text) {
    ag_event_log *log = context;
    LineRecord *line = &log->lines[log->line_count++ % RING_CAPACITY];
    line->time = time;
    *(char *)mempcpy(line->text, text, strnlen(text, MAX_LINE_BYTES - 1)) = '\0';
    return true;
}

/* If the deep copy fails to allocate, the content is recorded as zeros and the run continues. */
static bool record_message(void *context, ag_time time, const ag_message *message,
                           bool is_delivered) {
    ag_event_log *log = context;
    uint64_t sequence = log->message_count++;
    if (log->contents_own_memory && sequence >= RING_CAPACITY) release_content(log, sequence);
    log->messages[sequence % RING_CAPACITY] = (MessageRecord){.time = time,
                                                              .step = log->step,
                                                              .from = message->from,
                                                              .to = message->to,
                                                              .type = message->type,
                                                              .is_delivered = is_delivered};
    const ag_record *content = get_message_type(log, sequence)->content;
    if (!content) return true;
    if (log->contents_own_memory)
        ag_record_copy(content, get_content(log, sequence), ag_content(message));
    else
        memcpy(get_content(log, sequence), ag_content(message), content->size);
    return true;
}

ag_sinks ag_event_log_get_sinks(ag_event_log *log) {
    return (ag_sinks){.context = log, .log = record_line, .trace = record_message};
}

ag_sinks ag_event_log_begin_step(ag_event_log *log, bool is_saturated) {
    bool has_high_rate = log->message_count - log->traced_step_start > SAMPLING_THRESHOLD;
    log->step++;
    if (is_saturated && has_high_rate && !log->was_read && log->step % SAMPLE_INTERVAL != 0)
        return (ag_sinks){.context = log, .log = record_line};
    log->traced_step_start = log->message_count;
    log->was_read = false;
    return ag_event_log_get_sinks(log);
}

json_t *ag_event_log_read_lines(const ag_event_log *log) {
    json_t *lines = json_array();
    for (uint64_t i = get_oldest_sequence(log->line_count); i < log->line_count; i++) {
        const LineRecord *line = &log->lines[i % RING_CAPACITY];
        json_array_append_new(lines, json_pack("{sf so}", "time", (double)line->time / AG_SECOND,
                                               "text", ag_json_of_text(line->text)));
    }
    return lines;
}

json_t *ag_event_log_read_messages(ag_event_log *log) {
    log->was_read = true;
    json_t *messages = json_array();
    for (uint64_t i = get_oldest_sequence(log->message_count); i < log->message_count; i++) {
        const MessageRecord *message = &log->messages[i % RING_CAPACITY];
        const ag_message_type *type = get_message_type(log, i);
        // clang-format off
        json_array_append_new(messages, json_pack("{sf so so so so sb sI}",
            "time", (double)message->time / AG_SECOND,
            "from", ag_json_string_from_integer(message->from),
            "to", ag_json_string_from_integer(message->to),
            "type", ag_json_of_text(type->name),
            "content", ag_json_of_record(type->content, get_content(log, i)),
            "delivered", message->is_delivered,
            "age", (json_int_t)(log->step - message->step)));
        // clang-format on
    }
    return messages;
}
