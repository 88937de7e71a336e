/* The JSON-lines protocol for external players, and the classification of their failures. */
#include "protocol/external_player.h"
#include "base/ascii.h"
#include "io/file.h"
#include "io/json.h"
#include "protocol/subprocess.h"
#include "sync/platform.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr ag_time DEFAULT_TIMEOUT = 5 * AG_SECOND;
constexpr ag_time MAX_TIMEOUT = 1000000 * AG_SECOND;
constexpr ag_time GRACE_PERIOD = 250 * AG_MILLISECOND;

struct ag_external_player {
    ag_outsider outsider;
    ag_subprocess subprocess;
    bool has_sent_request;
    ag_verdict verdict;
    ag_error reason;
    size_t length;
    char line[AG_MAX_ANSWER + 1];
};

static const char *strip_prefix(const char *prefix, const char *name) {
    return ag_ascii_prefixes_match(name, prefix, strlen(prefix)) ? name + strlen(prefix) : nullptr;
}

const char *ag_get_exec_command(const char *name) { return strip_prefix("exec:", name); }
const char *ag_get_host_player_name(const char *name) { return strip_prefix("host:", name); }

ag_external_player *ag_external_player_start(const ag_outsider *outsider, ag_error *error) {
    ag_external_player *player = malloc(sizeof *player);
    if (!player) {
        ag_set_out_of_memory(error);
        return nullptr;
    }
    memset(player, 0, offsetof(ag_external_player, line)); /* Does not touch the pages of `line`. */
    player->outsider = *outsider;
    if (outsider->answer) return player;
    const char *command = ag_get_exec_command(outsider->name);
    if (!command)
        ag_error_set(error, AG_BAD_INPUT, "the player '%.200s' must have the form exec:COMMAND",
                     outsider->name);
    else if (ag_subprocess_start(&player->subprocess, command, error) == AG_OK)
        return player;
    free(player);
    return nullptr;
}

void ag_external_player_stop(ag_external_player *player) {
    if (!player) return;
    ag_subprocess_terminate(&player->subprocess, ag_get_monotonic_time() + GRACE_PERIOD);
    free(player);
}

#define FORFEIT(player, verdict, ...)                                                              \
    (ag_error_set(&(player)->reason, AG_FAILED, __VA_ARGS__), (verdict))

static ag_verdict classify_end_of_output(ag_external_player *player, ag_time deadline) {
    int status = ag_subprocess_terminate(&player->subprocess, deadline);
    if (status == -1) return FORFEIT(player, AG_TOO_SLOW, "closed its output but did not exit");
    if (WIFSIGNALED(status))
        return FORFEIT(player, AG_CRASHED, "was terminated by signal %d", WTERMSIG(status));
    return FORFEIT(player, AG_CRASHED, "exited with status %d before it answered%s",
                   WEXITSTATUS(status), WEXITSTATUS(status) == 127 ? " (command not found)" : "");
}

/* False at end of file. */
static bool read_output(ag_external_player *player) {
    ssize_t count = read(player->subprocess.stdout_fd, player->line + player->length,
                         sizeof player->line - player->length);
    if (count > 0) player->length += (size_t)count;
    return count != 0;
}

/* Polls both pipes, so that a full pipe cannot cause a deadlock. */
static ag_verdict exchange_lines(ag_external_player *player, const char *request,
                                 size_t unsent_size, ag_time timeout) {
    ag_time deadline = ag_get_monotonic_time() + timeout;
    for (bool answered = false; unsent_size || !answered;) {
        ssize_t sent_size =
            unsent_size ? write(player->subprocess.stdin_fd, request, unsent_size) : 0;
        if (sent_size > 0) {
            request += sent_size;
            unsent_size -= (size_t)sent_size;
            continue;
        }
        ag_time remaining = deadline - ag_get_monotonic_time();
        struct pollfd descriptors[] = {{answered ? -1 : player->subprocess.stdout_fd, POLLIN},
                                       {unsent_size ? player->subprocess.stdin_fd : -1, POLLOUT}};
        int ready = poll(descriptors, 2, remaining > 0 ? (int)(remaining / AG_MILLISECOND + 1) : 0);
        if (ready == 0)
            return FORFEIT(player, AG_TOO_SLOW, "%s within %g s%s",
                           answered ? "did not read its question" : "gave no answer",
                           (double)timeout / (double)AG_SECOND,
                           answered ? "" : " (does it flush its output?)");
        if (ready < 0 || !descriptors[0].revents) continue;

        size_t previous_length = player->length;
        if (!read_output(player)) return classify_end_of_output(player, deadline);
        answered = memchr(player->line + previous_length, '\n', player->length - previous_length);
        if (!answered && player->length == sizeof player->line)
            return FORFEIT(player, AG_NONSENSE, "wrote a line of more than %d bytes",
                           AG_MAX_ANSWER);
    }
    return AG_ANSWERED;
}

static ag_verdict call_host(ag_external_player *player, const char *request) {
    const ag_outsider *host = &player->outsider;
    const char *answer = host->answer(host->context, ag_get_host_player_name(host->name), request);
    if (!answer) return FORFEIT(player, AG_CRASHED, "failed to answer");
    size_t length = strnlen(answer, sizeof player->line);
    if (length && answer[length - 1] == '\n') length--;
    if (length > AG_MAX_ANSWER || memchr(answer, '\n', length))
        return FORFEIT(player, AG_NONSENSE, "answered with more than one line of %d bytes",
                       AG_MAX_ANSWER);
    memcpy(player->line, answer, length);
    player->line[length] = '\n';
    player->length = length + 1;
    return AG_ANSWERED;
}

/* Rounds away floating-point error, which the fixed-point parser would reject. */
static void round_fixed_point(json_t *json, const ag_record *record) {
    for (const ag_field *field = record->fields; field < record->fields + record->count; field++) {
        json_t *number = field->decimals ? json_object_get(json, field->name) : nullptr;
        if (!json_is_real(number)) continue;
        double scale = 1;
        for (int i = 0; i < field->decimals; i++) scale *= 10;
        json_real_set(number, round(json_real_value(number) * scale) / scale);
    }
}

/* The parser recurses, perhaps on a fiber's small stack, so nesting is bounded first. */
static ag_status parse_response(const char *line, size_t length, const ag_record *record,
                                void *answer, ag_error *error) {
    size_t bracket_count = 0;
    for (size_t i = 0; i < length; i++) bracket_count += line[i] == '[' || line[i] == '{';
    if (bracket_count > AG_MAX_ANSWER_BRACKETS)
        return ag_error_set(error, AG_BAD_INPUT, "more than %d brackets", AG_MAX_ANSWER_BRACKETS);

    json_error_t json_error;
    json_auto_t *json =
        json_loadb(line, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &json_error);
    if (!json) return ag_error_set(error, AG_BAD_INPUT, "not JSON: %s", json_error.text);
    const char *only_name = record->count == 1 ? record->fields->name : nullptr;
    if (only_name && *only_name && !json_is_object(json)) json = json_pack("{so}", only_name, json);
    round_fixed_point(json, record);
    return ag_json_to_record(json, record, answer, error);
}

/* AG_NONSENSE takes precedence over AG_FLOODED, because it does not depend on timing. */
static ag_verdict accept_response(ag_external_player *player, ag_exchange exchange, void *scratch) {
    size_t length = (size_t)((char *)memchr(player->line, '\n', player->length) - player->line);
    memcpy(scratch, exchange.answer, exchange.answer_record->size);
    ag_error error;
    if (parse_response(player->line, length, exchange.answer_record, scratch, &error) != AG_OK)
        return FORFEIT(player, AG_NONSENSE, "answered `%.*s%s`: %.300s",
                       length > 80 ? 80 : (int)length, player->line, length > 80 ? "..." : "",
                       error.message);
    if (player->length > length + 1)
        return FORFEIT(player, AG_FLOODED, "wrote more than one line for one question");
    memcpy(exchange.answer, scratch, exchange.answer_record->size);
    return AG_ANSWERED;
}

static ag_verdict send_request(ag_external_player *player, ag_exchange exchange) {
    player->length = 0;
    if (player->has_sent_request && !player->outsider.answer) read_output(player);
    if (player->length) return FORFEIT(player, AG_FLOODED, "wrote when it was not asked");
    player->has_sent_request = true;

    AG_AUTO_FREE char *request = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&request, &length);
    AG_AUTO_FREE void *scratch = malloc(exchange.answer_record->size);
    if (stream) {
        ag_json_write_record(stream, exchange.question_record, exchange.question);
        putc('\n', stream);
    }
    if (!ag_memory_stream_close(stream, &request) || !scratch)
        return FORFEIT(player, AG_TOO_SLOW, "could not be asked: out of memory");
    ag_time timeout = exchange.patience > 0 ? MIN(exchange.patience, MAX_TIMEOUT) : DEFAULT_TIMEOUT;
    ag_verdict verdict = player->outsider.answer ? call_host(player, request)
                                                 : exchange_lines(player, request, length, timeout);
    return verdict == AG_ANSWERED ? accept_response(player, exchange, scratch) : verdict;
}

ag_verdict ag_external_player_request(ag_external_player *player, ag_exchange exchange,
                                      ag_error *reason) {
    if (player->verdict == AG_ANSWERED) player->verdict = send_request(player, exchange);
    if (player->verdict == AG_ANSWERED) return AG_ANSWERED;

    ag_subprocess_terminate(&player->subprocess, 0);
    for (char *next = player->reason.message; *next; next++)
        if (*next < ' ' || *next > '~') *next = '?'; /* It quotes untrusted output. */
    if (reason) *reason = player->reason;
    return player->verdict;
}
