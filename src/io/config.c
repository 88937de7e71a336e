/* A config in memory, and its effect on a facilitator. */
#include "io/config.h"

#include "base/memory.h"
#include "io/json.h"
#include "io/settings.h"
#include "sim/model/parameters.h"

#include <inttypes.h>
#include <sys/stat.h>

ag_input *ag_inputs_find(ag_list inputs, const char *name) {
    ag_input_span span = ag_view_inputs(inputs);
    AG_FOR_EACH(input, span)
        if (strcmp(input->name, name) == 0) return input;
    return nullptr;
}

ag_status ag_inputs_put(ag_list *inputs, ag_input input, ag_error *error) {
    AG_AUTO_FREE char *name_copy = strdup(input.name);
    AG_AUTO_FREE char *path_copy = strdup(input.path);
    if (!name_copy || !path_copy) return ag_set_out_of_memory(error);
    ag_input *entry = ag_inputs_find(*inputs, input.name) ?: ag_list_append(inputs, sizeof input);
    if (!entry) return ag_set_out_of_memory(error);
    ag_input previous = *entry;
    *entry = (ag_input){name_copy, path_copy, input.hash, input.hashed, input.origin};
    name_copy = previous.name;
    path_copy = previous.path;
    return AG_OK;
}

static ag_status hash_input(ag_input *input, ag_error *error) {
    struct stat info;
    if (stat(input->path, &info) == 0 && !S_ISREG(info.st_mode)) {
        input->hashed = false;
        return AG_OK;
    }
    uint64_t hash;
    AG_TRY(ag_file_hash(input->path, &hash, error));
    if (input->hashed && input->hash != hash)
        return ag_error_set(error, AG_BAD_INPUT,
                            "%s has changed since the config was written; give --%s to use it as "
                            "it is now",
                            input->path, input->name);
    input->hash = hash;
    input->hashed = true;
    return AG_OK;
}

ag_status ag_inputs_hash(ag_list inputs, ag_error *error) {
    ag_input_span span = ag_view_inputs(inputs);
    AG_FOR_EACH(input, span) AG_TRY(hash_input(input, error));
    return AG_OK;
}

void ag_inputs_free(ag_list *inputs) {
    ag_input_span span = ag_view_inputs(*inputs);
    AG_FOR_EACH(input, span) {
        free(input->name);
        free(input->path);
    }
    ag_list_free(inputs);
}

void ag_config_free(ag_config *config) {
    ag_settings_free(&(ag_settings){.list = config->parameters});
    ag_settings_free(&(ag_settings){.list = config->changes});
    ag_settings_free(&(ag_settings){.list = config->input_options});
    ag_inputs_free(&config->inputs);
    json_decref(config->recorded.file_hashes);
    free(config->model);
    *config = AG_CONFIG_EMPTY;
}

const ag_input *ag_config_input(const ag_config *config, const char *name) {
    return ag_inputs_find(config->inputs, name);
}

ag_status ag_config_set_input(ag_config *config, const char *name, const char *path,
                              ag_error *error) {
    ag_input input = {(char *)name, (char *)path, .origin = AG_FROM_HOST};
    return ag_inputs_put(&config->inputs, input, error);
}

ag_status ag_config_hash_inputs(ag_config *config, ag_error *error) {
    return ag_inputs_hash(config->inputs, error);
}

ag_status ag_check_change(const ag_model *model, const char *name, const char *value,
                          const ag_parameter **parameter, ag_error *error) {
    *parameter = ag_parameter_find(model, name, error);
    if (!*parameter) return AG_BAD_INPUT;
    name = (*parameter)->field.name;
    if (!(*parameter)->live)
        return ag_error_set(error, AG_BAD_INPUT, "%s cannot change during a run", name);
    ag_parameter unplaced = **parameter;
    unplaced.field.offset = 0;
    AG_AUTO_FREE void *scratch = calloc(1, unplaced.field.size);
    if (!scratch) return ag_set_out_of_memory(error);
    ag_status status = ag_assign_parameter(&unplaced, value, scratch, error);
    return AG_WITH_CONTEXT(status, error, "%s", name);
}

ag_status ag_config_apply(const ag_config *config, ag_facilitator *facilitator, ag_error *error) {
    ag_settings parameters = ag_view_settings(config->parameters);
    ag_settings changes = ag_view_settings(config->changes);
    AG_FOR_EACH(setting, parameters)
        AG_TRY(ag_facilitator_set(facilitator, setting->name, setting->value, error));
    const ag_model *model = ag_facilitator_model(facilitator);
    AG_FOR_EACH(change, changes) {
        const ag_parameter *parameter;
        AG_TRY_AT(ag_check_change(model, change->name, change->value, &parameter, error), error,
                  "the change at step %" PRId64, change->step);
    }
    return AG_OK;
}

ag_status ag_config_advance(const ag_config *config, ag_facilitator *facilitator, int64_t step,
                            size_t *next, ag_error *error) {
    const ag_setting *changes = config->changes.items;
    for (; *next < config->changes.count && changes[*next].step <= step; ++*next)
        AG_TRY(ag_facilitator_set(facilitator, changes[*next].name, changes[*next].value, error));
    return AG_OK;
}
