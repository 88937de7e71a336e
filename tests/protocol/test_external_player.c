/* External players: valid responses, and every failure mode. */
#include "protocol/external_player.h"
#include "support/testing.h"

#include <agency/exec.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int64_t seed;
    char padding[200000]; /* More than a pipe holds. */
} Question;

typedef struct {
    int64_t number, price;
} Answer;

static const ag_record question_record = AG_FIELDS(Question, seed, padding);
static const ag_record answer_record =
    AG_FIELDS(Answer, number, (price, .decimals = 2, .optional = true));

static Question question = {7};
static Answer answer;
static ag_error reason;

static ag_verdict send_request(ag_external_player *player, ag_time timeout) {
    return ag_external_player_request(
        player, (ag_exchange){&question_record, &question, &answer_record, &answer, timeout},
        &reason);
}

static ag_external_player *start_player(const char *command) {
    answer = (Answer){-1, -1};
    char name[256];
    snprintf(name, sizeof name, "exec:%s", command);
    ag_external_player *player = ag_external_player_start(&(ag_outsider){name}, nullptr);
    assert_non_null(player);
    return player;
}

/* The verdict is persistent, and the answer is unchanged. */
static void assert_forfeits(const char *command, ag_verdict verdict, const char *expected_message) {
    ag_external_player *player = start_player(command);
    for (int repetition = 0; repetition < 2; repetition++) {
        reason = (ag_error){};
        ag_time timeout = verdict == AG_TOO_SLOW ? 50 * AG_MILLISECOND : 200 * AG_SECOND;
        if (send_request(player, timeout) != verdict || !strstr(reason.message, expected_message))
            fail_msg("%s: %s", command, reason.message);
        assert_true(answer.number == -1 && answer.price == -1);
    }
    ag_external_player_stop(player);
}

static void one_process_serves_many_requests(void **state) {
    ag_external_player *player = start_player("n=0; while read -r q; do n=$((n + 1)); "
                                              "[ \"$q\" = '{\"seed\":7,\"padding\":\"\"}' ] && "
                                              "echo \"{\\\"number\\\": $n}\"; done");
    for (int i = 1; i <= 100; i++) {
        assert_int_equal(send_request(player, AG_FOREVER), AG_ANSWERED);
        assert_true(answer.number == i && answer.price == -1);
    }
    ag_external_player_stop(player);
}

static void a_response_may_be_fragmented_with_crlf_and_rounding_error(void **state) {
    ag_external_player *player = start_player("read q; printf '{\"NUMBER\": 3, '; sleep 0.02; "
                                              "printf '\"price\": 25.499999999999996}\\r\\n'");
    assert_int_equal(send_request(player, AG_FOREVER), AG_ANSWERED);
    assert_true(answer.number == 3 && answer.price == 2550);
    ag_external_player_stop(player);
}

static void a_record_of_one_field_takes_a_bare_value(void **state) {
    typedef struct {
        int64_t number;
    } SingleField;
    const ag_record single_record = AG_FIELDS(SingleField, number);
    SingleField single;
    ag_external_player *player = start_player("read q; echo 12");
    ag_exchange exchange = {&question_record, &question, &single_record, &single, AG_FOREVER};
    assert_int_equal(ag_external_player_request(player, exchange, nullptr), AG_ANSWERED);
    assert_int_equal(single.number, 12);
    ag_external_player_stop(player);
}

static void a_crash_forfeits(void **state) {
    assert_forfeits("exit 3", AG_CRASHED, "status 3");
    assert_forfeits("read q; kill -KILL $$", AG_CRASHED, "signal 9");
    assert_forfeits("./no-such-player 2>/dev/null", AG_CRASHED, "command not found");
    assert_forfeits("read q; printf '{\"number\": 1}'", AG_CRASHED, "status 0");
}

static void an_invalid_response_forfeits(void **state) {
    assert_forfeits("read q; echo hello", AG_NONSENSE, "answered `hello`: not JSON");
    assert_forfeits("read q; echo", AG_NONSENSE, "not JSON");
    assert_forfeits("read q; echo 5", AG_NONSENSE, "expected an object");
    assert_forfeits("read q; echo '{\"price\": 1}'", AG_NONSENSE, "number is missing");
    assert_forfeits("read q; echo '{\"number\": 1, \"prise\": 1}'", AG_NONSENSE, "price");
    assert_forfeits("read q; echo '{\"number\": 1, \"number\": 2}'", AG_NONSENSE, "duplicate");
    assert_forfeits("read q; echo '{\"number\": 1, \"price\": NaN}'", AG_NONSENSE, "not JSON");
    assert_forfeits("read q; echo '{\"number\": 1, \"price\": 1e308}'", AG_NONSENSE, "price");
    assert_forfeits("read q; printf '\\033[2J\\377\\n'", AG_NONSENSE, "`?[2J?`");
    assert_forfeits("read q; printf '%02000d\\n' 0 | tr 0 '['", AG_NONSENSE, "brackets");
    assert_forfeits("cat /dev/zero", AG_NONSENSE, "more than 65536 bytes");
    assert_forfeits("yes", AG_NONSENSE, "answered `y`");
}

static void extra_output_or_a_timeout_forfeits(void **state) {
    assert_forfeits("yes '{\"number\": 1}'", AG_FLOODED, "more than one line");
    assert_forfeits("sleep 100", AG_TOO_SLOW, "within 0.05 s");
    assert_forfeits("while :; do printf ' '; sleep 0.01; done", AG_TOO_SLOW, "within 0.05 s");
    assert_forfeits("exec >&-; sleep 100", AG_TOO_SLOW, "");
}

static void a_request_larger_than_the_pipe_does_not_deadlock(void **state) {
    memset(question.padding, 'x', sizeof question.padding - 1);
    ag_external_player *player = start_player("echo \"{\\\"number\\\": $(head -n 1 | wc -c)}\"");
    assert_int_equal(send_request(player, AG_FOREVER), AG_ANSWERED);
    assert_int_equal(answer.number,
                     sizeof question.padding + strlen("{\"seed\":7,\"padding\":\"\"}"));
    ag_external_player_stop(player);
    assert_forfeits("exit 1", AG_CRASHED, "status 1");
    assert_forfeits("sleep 100", AG_TOO_SLOW, "within");
    question.padding[0] = '\0';
}

static const char *return_context(void *context, const char *name, const char *text) {
    assert_string_equal(name, "mine");
    assert_string_equal(text, "{\"seed\":7,\"padding\":\"\"}\n");
    return context;
}

static void a_host_callback_is_validated_like_a_process(void **state) {
    static char overlong[AG_MAX_ANSWER + 10];
    memset(overlong, ' ', sizeof overlong - 1);
    const struct {
        const char *line;
        ag_verdict verdict;
    } cases[] = {{"{\"number\": 4}", AG_ANSWERED},
                 {"{\"number\": 4}\n", AG_ANSWERED},
                 {nullptr, AG_CRASHED},
                 {"", AG_NONSENSE},
                 {"{\"number\": 4}\n{}", AG_NONSENSE},
                 {overlong, AG_NONSENSE}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        ag_outsider outsider = {"host:mine", return_context, (void *)cases[i].line};
        ag_external_player *player = ag_external_player_start(&outsider, nullptr);
        for (int repetition = 0; repetition < 2; repetition++) {
            answer.number = 0;
            assert_int_equal(send_request(player, 1), cases[i].verdict);
            assert_int_equal(answer.number, cases[i].verdict == AG_ANSWERED ? 4 : 0);
        }
        ag_external_player_stop(player);
    }
}

static int count_open_files(void) {
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory)) count++;
    closedir(directory);
    return count;
}

static bool is_running(int64_t pid) {
    char path[64], status = 'Z';
    snprintf(path, sizeof path, "/proc/%lld/stat", (long long)pid);
    FILE *file = fopen(path, "r");
    if (!file) return false;
    bool running = fscanf(file, "%*d (%*[^)]) %c", &status) == 1 && status != 'Z';
    fclose(file);
    return running;
}

static void stopping_leaks_no_process_or_descriptor(void **state) {
    int file_count = count_open_files();
    ag_external_player *player = start_player("sleep 100 & echo \"{\\\"number\\\": $!}\"; wait");
    assert_int_equal(send_request(player, AG_FOREVER), AG_ANSWERED);
    assert_true(is_running(answer.number));
    ag_external_player_stop(player);
    for (int attempt = 0; attempt < 5000 && is_running(answer.number); attempt++) usleep(1000);
    assert_false(is_running(answer.number));
    assert_int_equal(count_open_files(), file_count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_process_serves_many_requests),
        cmocka_unit_test(a_response_may_be_fragmented_with_crlf_and_rounding_error),
        cmocka_unit_test(a_record_of_one_field_takes_a_bare_value),
        cmocka_unit_test(a_crash_forfeits),
        cmocka_unit_test(an_invalid_response_forfeits),
        cmocka_unit_test(extra_output_or_a_timeout_forfeits),
        cmocka_unit_test(a_request_larger_than_the_pipe_does_not_deadlock),
        cmocka_unit_test(a_host_callback_is_validated_like_a_process),
        cmocka_unit_test(stopping_leaks_no_process_or_descriptor),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
