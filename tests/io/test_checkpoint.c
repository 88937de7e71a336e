/* A restored run equals the saved run, and invalid checkpoints are rejected. */
#include "support/testing.h"

#include "io/checkpoint_blocks.h"
#include "io/checkpoint_models.h"
#include <agency/agency.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void assert_same_run(ag_facilitator *first, ag_facilitator *second) {
    ag_progress a = ag_facilitator_progress(first), b = ag_facilitator_progress(second);
    ag_mail_counts message_counts[] = {ag_facilitator_mail(first), ag_facilitator_mail(second)};
    assert_int_equal(ag_facilitator_hash(first), ag_facilitator_hash(second));
    json_t *parameters[] = {ag_json_of_parameters(first), ag_json_of_parameters(second)};
    assert_true(json_equal(parameters[0], parameters[1]));
    json_decref(parameters[0]);
    json_decref(parameters[1]);
    assert_memory_equal(&message_counts[0], &message_counts[1], sizeof *message_counts);
    assert_true(a.outcome == b.outcome && a.seed == b.seed && a.steps == b.steps &&
                a.updates == b.updates && a.time == b.time && a.agents == b.agents);
}

static ag_facilitator *clone_via_checkpoint(ag_facilitator *original, ag_execution execution) {
    size_t size;
    char *bytes = checkpoint_bytes(original, &size);
    ag_error error = {};
    ag_facilitator *copy = ag_facilitator_create(ag_facilitator_model(original), &error);
    ag_facilitator_set_execution(copy, execution, &error);
    checkpoint_restore(copy, bytes, size, &error);
    assert_string_equal(error.message, "");
    free(bytes);
    return copy;
}

static void restoring_at_every_step_matches_an_uninterrupted_run(void **state) {
    static const char *const orders[] = {"lockstep", "in_turn", "shuffled"};
    for (int seed = 0; seed < 12; seed++) {
        const char *latency = seed % 2 ? "1.5" : "0", *order = orders[seed % 3];
        ag_facilitator *uninterrupted = run_messaging_model(0, seed, latency, order);
        ag_facilitator *resumed = run_messaging_model(0, seed, latency, order);
        for (int step = 0; step < 20; step++) {
            ag_execution execution = {AG_ENGINE_SEQUENTIAL + (seed + step) % 4, step % 5 ? 1 : 2};
            if (execution.engine == AG_ENGINE_SEQUENTIAL) execution.threads = 1;
            ag_facilitator *next = clone_via_checkpoint(resumed, execution);
            ag_facilitator_destroy(resumed);
            resumed = next;
            assert_int_equal(ag_facilitator_step(uninterrupted, 1, nullptr), AG_OK);
            assert_int_equal(ag_facilitator_step(resumed, 1, nullptr), AG_OK);
            assert_same_run(uninterrupted, resumed);
        }
        assert_true(ag_facilitator_mail(resumed).read > 30);
        ag_facilitator_destroy(uninterrupted);
        ag_facilitator_destroy(resumed);
    }
}

static void restoring_recreates_the_original_world(void **state) {
    for (int seed = 0; seed < 4; seed++) {
        ag_facilitator *original = ag_facilitator_create(&spatial_state_model, nullptr);
        ag_facilitator_set(original, "exclusive", seed % 2 ? "yes" : "no", nullptr);
        ag_facilitator_set(original, "apart", seed / 2 ? "yes" : "no", nullptr);
        ag_facilitator_set(original, "digging", seed / 2 ? "yes" : "no", nullptr);
        assert_int_equal(ag_facilitator_set_up(original, seed, nullptr), AG_OK);
        ag_facilitator_set(original, "room", "30", nullptr);
        ag_checkpoint_reseed(original, 100 + seed, nullptr);
        for (int step = 0; step < 8; step++) {
            ag_facilitator *copy =
                clone_via_checkpoint(original, (ag_execution){AG_ENGINE_FIBERS, 1});
            assert_int_equal(ag_facilitator_step(original, 2, nullptr), AG_OK);
            assert_int_equal(ag_facilitator_step(copy, 2, nullptr), AG_OK);
            assert_same_run(original, copy);
            ag_facilitator_destroy(copy);
        }
        ag_facilitator_destroy(original);
    }
}

static void state_that_spans_many_blocks_is_restored(void **state) {
    ag_facilitator *original = run_messaging_model(0, 1, "0", "lockstep");
    ag_facilitator_reset(original);
    ag_facilitator_set(original, "talkers", "3000", nullptr);
    ag_facilitator_set_up(original, 1, nullptr);
    assert_int_equal(ag_facilitator_step(original, 4, nullptr), AG_OK);
    size_t size;
    free(checkpoint_bytes(original, &size));
    assert_true(size > 2 << 18);
    ag_facilitator *copy = clone_via_checkpoint(original, (ag_execution){});
    assert_same_run(original, copy);
    ag_facilitator_destroy(original);
    ag_facilitator_destroy(copy);
}

static void a_branch_differs_from_its_parent_and_is_deterministic(void **state) {
    ag_facilitator *runs[4] = {run_messaging_model(5, 1, "0", "lockstep")};
    for (int i = 1; i < 4; i++) runs[i] = clone_via_checkpoint(runs[0], (ag_execution){});
    assert_int_equal(ag_checkpoint_reseed(runs[1], 2, nullptr), AG_OK);
    assert_int_equal(ag_checkpoint_reseed(runs[2], 2, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_set(runs[3], "zeal", "3", nullptr), AG_OK);
    for (int i = 0; i < 4; i++) ag_facilitator_step(runs[i], 3, nullptr);
    assert_same_run(runs[1], runs[2]);
    assert_int_not_equal(ag_facilitator_hash(runs[0]), ag_facilitator_hash(runs[1]));
    assert_int_not_equal(ag_facilitator_hash(runs[0]), ag_facilitator_hash(runs[3]));
    for (int i = 0; i < 4; i++) ag_facilitator_destroy(runs[i]);
}

/* Each sample's note is its hash. A missing sample of the current format is written, to commit. */
static void assert_sample_opens(ag_facilitator *current, int format) {
    const ag_model *model = ag_facilitator_model(current);
    char path[4096], hash[32], *note;
    snprintf(path, sizeof path, AGENCY_SOURCE_DIR "/tests/formats/%s-%d.state", model->name,
             format);
    ag_error error = {};
    if (format == AG_CHECKPOINT_FORMAT && access(path, F_OK) != 0) {
        snprintf(hash, sizeof hash, "%" PRIx64, ag_facilitator_hash(current));
        assert_int_equal(ag_checkpoint_save(path, current, hash, &error), AG_OK);
        fail_msg("wrote %s", path);
    }
    ag_facilitator *restored = ag_facilitator_create(model, &error);
    ag_checkpoint_load(path, restored, &note, &error);
    assert_string_equal(error.message, "");
    snprintf(hash, sizeof hash, "%" PRIx64, ag_facilitator_hash(restored));
    assert_string_equal(hash, note);
    assert_int_equal(ag_facilitator_progress(restored).steps, 6);
    assert_int_equal(ag_facilitator_step(restored, 5, &error), AG_OK);
    free(note);
    ag_facilitator_destroy(restored);
}

static void every_released_format_opens(void **state) {
    ag_facilitator *runs[] = {run_messaging_model(6, 3, "1.5", "shuffled"),
                              ag_facilitator_create(&spatial_state_model, nullptr)};
    assert_int_equal(ag_facilitator_set_up(runs[1], 1, nullptr), AG_OK);
    assert_int_equal(ag_facilitator_step(runs[1], 6, nullptr), AG_OK);
    for (size_t i = 0; i < AG_COUNT(runs); i++) {
        for (int format = 1; format <= AG_CHECKPOINT_FORMAT; format++)
            assert_sample_opens(runs[i], format);
        ag_facilitator_destroy(runs[i]);
    }
}

static void assert_rejected(const ag_model *model, const char *bytes, size_t size,
                            const char *expected_message) {
    ag_error error = {};
    ag_facilitator *facilitator = ag_facilitator_create(model, &error);
    assert_int_equal(checkpoint_restore(facilitator, bytes, size, &error), AG_BAD_INPUT);
    if (!strstr(error.message, expected_message)) fail_msg("at %zu bytes: %s", size, error.message);
    assert_int_equal(ag_facilitator_step(facilitator, 1, nullptr), AG_BAD_INPUT);
    ag_facilitator_destroy(facilitator);
}

static void truncated_or_corrupted_checkpoints_are_rejected(void **state) {
    ag_facilitator *original = run_messaging_model(1, 1, "0", "lockstep");
    size_t size;
    char *bytes = checkpoint_bytes(original, &size);
    for (size_t offset = 1; offset < size; offset += offset < 40 || offset > size - 40 ? 1 : 7) {
        assert_rejected(&messaging_state_model, bytes, offset, "truncated");
        bytes[offset] ^= 4;
        assert_rejected(&messaging_state_model, bytes, size, "checkpoint");
        bytes[offset] ^= 4;
    }
    assert_rejected(&messaging_state_model, bytes, size + 1, "trailing data");
    free(bytes);
    ag_facilitator_destroy(original);
}

static void wait_for_ever(ag_agent *self) { ag_sleep(self, AG_FOREVER); }
static void acquire_resource(ag_agent *self) { ag_resource_set(self, malloc(1), free); }

static void another_model_or_a_newer_format_is_rejected(void **state) {
    ag_facilitator *original = run_messaging_model(1, 1, "0", "lockstep");
    size_t size;
    char *bytes = checkpoint_bytes(original, &size);
    ag_model renamed = messaging_state_model, new_schema = messaging_state_model,
             new_parameter = messaging_state_model;
    renamed.name = "hustle";
    assert_rejected(&renamed, bytes, size, "of the model bustle, not of hustle");
    new_schema.messages.count--;
    assert_rejected(&new_schema, bytes, size, "have changed");
    ag_parameter rows[16];
    size_t count = new_parameter.parameters.count;
    new_parameter.parameters.items =
        memcpy(rows, messaging_state_model.parameters.items, count * sizeof *rows);
    rows[count - 1].field.name = "vigour";
    assert_rejected(&new_parameter, bytes, size, "zeal");
    assert_rejected(&messaging_state_model, "id,x,y\n1,2,3\n4,5,6\n", 19,
                    "not an Agency checkpoint");
    bytes[12]++;
    assert_rejected(&messaging_state_model, bytes, size, "newer version");
    free(bytes);
    ag_facilitator_destroy(original);
}

static void scripts_and_resources_cannot_be_saved(void **state) {
    const ag_kind kinds[] = {{"nobody"}};
    const ag_model scripted = {"scripted", .kinds = AG_TABLE(kinds),
                               .facilitator = {"host", .script = wait_for_ever}};
    const ag_model with_resource = {"holding", .kinds = AG_TABLE(kinds),
                                    .facilitator = {"host", .create = acquire_resource}};
    ag_error error;
    ag_facilitator *facilitator = ag_facilitator_create(&scripted, &error);
    assert_int_equal(ag_checkpoint_possible(facilitator, &error), AG_BAD_INPUT);
    assert_non_null(strstr(error.message, "scripts"));
    ag_facilitator_destroy(facilitator);

    facilitator = ag_facilitator_create(&with_resource, &error);
    assert_int_equal(ag_facilitator_set_up(facilitator, 1, &error), AG_OK);
    assert_int_equal(ag_checkpoint_possible(facilitator, &error), AG_BAD_INPUT);
    assert_non_null(strstr(error.message, "resource"));
    ag_facilitator_destroy(facilitator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restoring_at_every_step_matches_an_uninterrupted_run),
        cmocka_unit_test(restoring_recreates_the_original_world),
        cmocka_unit_test(state_that_spans_many_blocks_is_restored),
        cmocka_unit_test(a_branch_differs_from_its_parent_and_is_deterministic),
        cmocka_unit_test(every_released_format_opens),
        cmocka_unit_test(truncated_or_corrupted_checkpoints_are_rejected),
        cmocka_unit_test(another_model_or_a_newer_format_is_rejected),
        cmocka_unit_test(scripts_and_resources_cannot_be_saved),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
