/* Reads a config, or the report of a run, into an ag_config. */
#include "base/memory.h"
#include "io/config.h"
#include "io/file.h"
#include "io/json.h"
#include "io/settings.h"
#include "io/text.h"

#include <limits.h>
#include <unistd.h>

/* The file and the top-level key that a value is read from. */
typedef struct {
    const char *path, *key;
} Source;

static ag_status read_count(const json_t *json, int64_t *count, ag_error *error) {
    char buffer[AG_VALUE_TEXT];
    const char *text = json_is_boolean(json) ? nullptr : ag_json_scalar(json, buffer);
    /* A floating-point value above 2^53 has already lost precision. */
    if (json_real_value(json) > 0x1p53) text = nullptr;
    if (text && ag_value_parse(ag_of_int64.fields, text, count, nullptr) == AG_OK && *count >= 0)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "expected an integer from 0 to 2^63 - 1");
}

static ag_status read_time(const json_t *json, ag_time *time, ag_error *error) {
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_json_scalar(json, buffer);
    if (text && ag_value_parse(&ag_seconds_field, text, time, nullptr) == AG_OK && *time > 0)
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "expected seconds above zero, with at most 9 decimals");
}

static ag_status read_hash(const json_t *json, uint64_t *hash, ag_error *error) {
    const char *text = json_string_value(json);
    if (!text || strlen(text) != 16 || strspn(text, "0123456789abcdefABCDEF") != 16)
        return ag_error_set(error, AG_BAD_INPUT, "a hash has 16 hexadecimal digits");
    *hash = strtoull(text, nullptr, 16);
    return AG_OK;
}

static ag_status add_setting(ag_list *settings, int64_t step, const char *name, const json_t *value,
                             ag_error *error) {
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_json_scalar(value, buffer);
    if (!text)
        return ag_error_set(error, AG_BAD_INPUT, "%s must be a number, a string or a boolean",
                            name);
    ag_setting setting = {step, (char *)name, (char *)text, AG_FROM_CONFIG};
    ag_settings array = ag_view_settings(*settings);
    AG_TRY(ag_settings_append(&array, setting, error));
    *settings = array.list;
    return AG_OK;
}

static ag_status read_model(ag_config *config, Source, json_t *json, ag_error *error) {
    if (!json_is_string(json)) return ag_error_set(error, AG_BAD_INPUT, "expected a name");
    config->model = strdup(json_string_value(json));
    return config->model ? AG_OK : ag_set_out_of_memory(error);
}

static ag_status read_parameters(ag_config *config, Source, json_t *json, ag_error *error) {
    if (!json_is_object(json))
        return ag_error_set(error, AG_BAD_INPUT, "expected an object of names and values");
    AG_JSON_FOR_EACH_KEY(name, json)
        AG_TRY(add_setting(&config->parameters, 0, name, json_object_get(json, name), error));
    return AG_OK;
}

static ag_status read_seed(ag_config *config, Source, json_t *json, ag_error *error) {
    return read_count(json, &config->seed, error);
}

static ag_status read_steps(ag_config *config, Source, json_t *json, ag_error *error) {
    return read_count(json, &config->steps, error);
}

static ag_status read_until(ag_config *config, Source, json_t *json, ag_error *error) {
    return read_time(json, &config->until, error);
}

static ag_status read_free(ag_config *config, Source, json_t *json, ag_error *error) {
    if (!json_is_boolean(json)) return ag_error_set(error, AG_BAD_INPUT, "expected true or false");
    config->free = json_is_true(json);
    return AG_OK;
}

static ag_status read_expected_hash(ag_config *config, Source, json_t *json, ag_error *error) {
    config->recorded.has_hash = true;
    return read_hash(json, &config->recorded.hash, error);
}

static ag_status read_change(ag_config *config, json_t *json, ag_error *error) {
    const char *name;
    json_t *step, *value;
    if (json_unpack(json, "{so ss so!}", "step", &step, "name", &name, "value", &value) != 0)
        return ag_error_set(error, AG_BAD_INPUT, "expected an object with step, name and value");
    int64_t step_index = 0;
    AG_TRY_AT(read_count(step, &step_index, error), error, "step");
    return add_setting(&config->changes, step_index, name, value, error);
}

static ag_status read_changes(ag_config *config, Source, json_t *json, ag_error *error) {
    if (!json_is_array(json)) return ag_error_set(error, AG_BAD_INPUT, "expected an array");
    for (size_t i = 0; i < json_array_size(json); i++)
        AG_TRY_AT(read_change(config, json_array_get(json, i), error), error, "item %zu", i + 1);
    return ag_settings_sort(&(ag_settings){.list = config->changes}, error);
}

static ag_status read_input(ag_config *config, const char *config_path, const char *name,
                            json_t *json, ag_error *error) {
    const char *path = json_string_value(json);
    json_t *hash = nullptr;
    if (!path && json_unpack(json, "{ss s?o!}", "path", &path, "hash", &hash) != 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "expected a path, or an object with path and hash");

    char sibling_path[PATH_MAX];
    snprintf(sibling_path, sizeof sibling_path, "%.*s%s",
             (int)(basename(config_path) - config_path), config_path, path);
    if (*path != '/' && access(sibling_path, F_OK) == 0) path = sibling_path;
    ag_input input = {(char *)name, (char *)path, .hashed = hash, .origin = AG_FROM_CONFIG};
    if (hash) AG_TRY(read_hash(hash, &input.hash, error));
    return ag_inputs_put(&config->inputs, input, error);
}

static ag_status read_inputs(ag_config *config, Source source, json_t *json, ag_error *error) {
    if (!json_is_object(json))
        return ag_error_set(error, AG_BAD_INPUT, "expected an object keyed by option name");
    AG_JSON_FOR_EACH_KEY(key, json)
        AG_TRY_AT(read_input(config, source.path, key, json_object_get(json, key), error), error,
                  "%s", key);
    return AG_OK;
}

static ag_status read_files(ag_config *config, Source, json_t *json, ag_error *error) {
    if (!json_is_object(json))
        return ag_error_set(error, AG_BAD_INPUT, "expected an object of paths and hashes");
    AG_JSON_FOR_EACH_KEY(path, json) {
        const json_t *hash = json_object_get(json, path);
        if (!json_is_null(hash))
            AG_TRY_AT(read_hash(hash, &(uint64_t){}, error), error, "%s", path);
    }
    config->recorded.file_hashes = json_incref(json);
    return AG_OK;
}

static ag_status read_input_option(ag_config *config, Source source, json_t *json,
                                   ag_error *error) {
    if (!json_is_string(json))
        return ag_error_set(error, AG_BAD_INPUT, "expected a string, such as \"a,b\"");
    return add_setting(&config->input_options, 0, source.key, json, error);
}

/* A key with no reader is a result, and is accepted only in a complete report. */
static const struct {
    const char *name;
    ag_status (*read)(ag_config *config, Source source, json_t *json, ag_error *error);
} keys[] = {
    // clang-format off
    {"model", read_model}, {"parameters", read_parameters}, {"seed", read_seed},
    {"steps", read_steps}, {"until", read_until}, {"free", read_free},
    {"inputs", read_inputs}, {"changes", read_changes}, {"hash", read_expected_hash},
    {"edge-columns", read_input_option}, {"ignore-columns", read_input_option},
    {"files", read_files},
    {"step_limit"}, {"version"}, {"engine"}, {"threads"}, {"isa"}, {"reproducible"}, {"outcome"},
    {"time"}, {"agents"}, {"updates"}, {"seconds"}, {"metrics"}, {"messages"}, {"waiting"},
    {"warnings"}, {"network"}, {"input_summaries"},
    // clang-format on
};

static bool is_complete_report(const json_t *json) {
    static const char *const required_keys[] = {"model", "version", "outcome", "metrics"};
    for (size_t i = 0; i < AG_COUNT(required_keys); i++)
        if (!json_object_get(json, required_keys[i])) return false;
    return true;
}

/* A report's `steps` counts the steps that ran. It is the limit only if the run completed. */
static ag_status read_report_limit(ag_config *config, const json_t *report, ag_error *error) {
    const char *outcome = json_string_value(json_object_get(report, "outcome")) ?: "";
    const json_t *limit = json_object_get(report, "step_limit");
    ag_recorded_run *recorded = &config->recorded;
    recorded->is_interrupted = strcmp(outcome, "interrupted") == 0;
    /* A report of version 0.1.0 has no `step_limit`. */
    recorded->has_step_limit = limit || strcmp(outcome, "completed") != 0;
    recorded->step_limit = -1;
    if (limit && !json_is_null(limit))
        AG_TRY_AT(read_count(limit, &recorded->step_limit, error), error, "step_limit");
    return AG_OK;
}

static ag_status read_members(ag_config *config, const char *path, json_t *json, ag_error *error) {
    if (!json_is_object(json)) return ag_error_set(error, AG_BAD_INPUT, "expected a JSON object");
    bool is_report = config->recorded.is_report = is_complete_report(json);
    bool is_seen[AG_COUNT(keys)] = {};
    AG_JSON_FOR_EACH_KEY(name, json) {
        int key = ag_name_find(AG_NAMES(keys, AG_COUNT(keys)), name, "key", error);
        if (key < 0) return AG_BAD_INPUT;
        if (is_seen[key])
            return ag_error_set(error, AG_BAD_INPUT, "the key '%s' occurs twice", keys[key].name);
        is_seen[key] = true;
        if (!keys[key].read && !is_report)
            return ag_error_set(error, AG_BAD_INPUT,
                                "'%s' is a result in a run's report, and sets nothing; delete it, "
                                "or use \"parameters\" or a command-line option",
                                name);
        json_t *member = json_object_get(json, name);
        if (keys[key].read && !json_is_null(member))
            AG_TRY_AT(keys[key].read(config, (Source){path, keys[key].name}, member, error), error,
                      "%s", name);
    }
    if (is_report) AG_TRY(read_report_limit(config, json, error));
    if (config->free) config->steps = -1;
    return AG_OK;
}

ag_status ag_config_read(ag_config *config, const char *path, ag_error *error) {
    AG_AUTO_CLOSE FILE *file = ag_input_open(path, error);
    if (!file) return AG_BAD_INPUT;
    /* Windows editors write a byte-order mark, which Jansson rejects. */
    (void)!fscanf(file, "\xef\xbb\xbf");
    json_error_t json_error;
    json_auto_t *json = json_loadf(file, JSON_REJECT_DUPLICATES, &json_error);
    if (!json)
        return ag_error_set(error, AG_BAD_INPUT, "%s, line %d, column %d: not JSON in UTF-8: %s",
                            path, json_error.line, json_error.column, json_error.text);
    ag_status status = read_members(config, path, json, error);
    return AG_WITH_CONTEXT(status, error, "%s", path);
}
