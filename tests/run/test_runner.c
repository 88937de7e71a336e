/* The runner's reuse, its list of warnings, its detection of skipped updates, and the lifetime of
 * the viewer's ticket. */
#include "support/testing.h"

#include <agency/agency.h>
#include <agency/parameters.h>
#include <agency/viewer.h>
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ag_run_spec *create_spec(const ag_model *model) {
    ag_run_spec *spec = ag_run_spec_create((ag_run_host){}, nullptr);
    assert_int_equal(ag_run_spec_set_model(spec, model, 0, nullptr), AG_OK);
    assert_int_equal(ag_run_spec_set_limits(spec, 150, 0, false, nullptr), AG_OK);
    assert_int_equal(ag_run_spec_resolve(spec, nullptr), AG_OK);
    spec->execution.engine = AG_ENGINE_SEQUENTIAL;
    return spec;
}

typedef struct {
    int32_t agents, rate;
} Settings;

static void warn_of_step(ag_agent *self) { ag_warn(self, "time %lld", (long long)ag_now(self)); }
static void do_nothing(ag_agent *self) {}

static const ag_parameter parameters[] = {AG_PARAMETER(Settings, agents, "2"),
                                          AG_PARAMETER(Settings, rate, "1", .live = true)};
static const ag_kind kinds[] = {{"cell", .count = "agents", .update = warn_of_step}};
static const ag_model warning_model = {
    .name = "warning", .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds)};

static void test_warnings_are_listed_once_up_to_a_limit(void **state) {
    ag_run_spec *spec = create_spec(&warning_model);
    ag_runner *runner = ag_runner_create(spec, nullptr);
    assert_int_equal(ag_runner_start(runner, nullptr), AG_OK);
    assert_int_equal(ag_runner_run(runner, nullptr, nullptr, nullptr), AG_OK);
    assert_int_equal(ag_runner_count_warnings(runner), 300);
    json_auto_t *texts = ag_runner_list_warnings(runner);
    assert_int_equal(json_array_size(texts), AG_MAX_LISTED_WARNINGS + 1);
    assert_string_equal(json_string_value(json_array_get(texts, AG_MAX_LISTED_WARNINGS)),
                        "100 more warnings");

    assert_int_equal(ag_runner_set_parameter(runner, "rate", "5", nullptr), AG_OK);
    ag_runner_reset(runner);
    assert_int_equal(ag_runner_count_warnings(runner), 0);
    assert_true(ag_parameter_get_number(ag_runner_get_facilitator(runner), "rate") == 1);
    ag_runner_destroy(runner);
    ag_run_spec_destroy(spec);
}

static void test_a_defect_is_found_exactly_when_an_update_never_runs(void **state) {
    static const uint64_t masks[] = {0, AG_KIND(0), AG_KIND(AG_FACILITATOR_KIND)};
    static void (*const updates[])(ag_agent *) = {nullptr, do_nothing, warn_of_step};
    for (size_t i = 0; i < 2 * AG_COUNT(masks) * AG_COUNT(updates); i++) {
        ag_phase phases[] = {{"only", .only = masks[i % 3], .update = updates[i / 3 % 3]}};
        ag_kind kind = kinds[0];
        ag_model model = warning_model;
        if (i / 9) {
            model.facilitator.update = kind.update;
            kind.update = nullptr;
            if (phases[0].update == warn_of_step && masks[i % 3] != masks[2]) continue;
        } else if (phases[0].update == warn_of_step && masks[i % 3] == masks[2]) {
            continue; /* In both cases another agent would emit the warning. */
        }
        model.kinds.items = &kind;
        model.phases.items = phases;
        model.phases.count = 1;
        ag_run_spec *spec = create_spec(&model);
        ag_runner *runner = ag_runner_create(spec, nullptr);
        assert_int_equal(ag_runner_start(runner, nullptr), AG_OK);
        int64_t initial_count = ag_runner_count_warnings(runner);
        assert_int_equal(ag_runner_advance(runner, (ag_run){.steps = 1}, nullptr), AG_OK);
        bool has_run = ag_runner_count_warnings(runner) > initial_count;
        assert_int_equal(initial_count, !has_run);
        assert_int_equal(ag_runner_find_defect(runner, nullptr), !has_run);
        ag_runner_destroy(runner);
        ag_run_spec_destroy(spec);
    }
}

/* Requests a URL of the test's own viewer, and returns the HTTP status code. */
static long request_status_code(const char *url) {
    char *path;
    long port = strtol(strrchr(url, ':') + 1, &path, 10);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    dprintf(connection, "GET %s HTTP/1.0\r\nHost: localhost\r\n\r\n", path);
    char response[16] = "";
    assert_true(recv(connection, response, sizeof response - 1, MSG_WAITALL) > 0);
    close(connection);
    return strtol(response + strlen("HTTP/1.1"), nullptr, 10);
}

static void test_the_viewers_ticket_expires(void **state) {
    ag_run_spec *spec = create_spec(&warning_model);
    ag_runner *runner = ag_runner_create(spec, nullptr);
    for (int is_expired = 0; is_expired < 2; is_expired++) {
        ag_viewer_options options = {.ticket_lifetime = is_expired ? 1 : AG_FOREVER};
        ag_viewer *viewer = ag_viewer_open(runner, options, nullptr);
        assert_int_equal(request_status_code(ag_viewer_ticket(viewer)), is_expired ? 403 : 303);
        assert_int_equal(request_status_code(ag_viewer_url(viewer)), 200);
        assert_true(ag_viewer_close(viewer));
    }
    ag_runner_destroy(runner);
    ag_run_spec_destroy(spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_warnings_are_listed_once_up_to_a_limit),
        cmocka_unit_test(test_a_defect_is_found_exactly_when_an_update_never_runs),
        cmocka_unit_test(test_the_viewers_ticket_expires),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
