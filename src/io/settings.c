/* Lists of named values, and comparison of a parameter's values. */
#include "io/settings.h"

#include "base/memory.h"

#include <agency/status.h>

ag_status ag_settings_append(ag_settings *settings, ag_setting setting, ag_error *error) {
    setting.name = strdup(setting.name);
    setting.value = strdup(setting.value);
    if (setting.name && setting.value && ag_array_append(settings, setting)) return AG_OK;
    free(setting.name);
    free(setting.value);
    return ag_set_out_of_memory(error);
}

ag_status ag_settings_add(ag_list *settings, int64_t step, const char *name, const char *value,
                          ag_error *error) {
    ag_settings array = {.list = *settings};
    AG_TRY(ag_settings_append(&array, (ag_setting){step, (char *)name, (char *)value, AG_FROM_HOST},
                              error));
    *settings = array.list;
    size_t index = array.count - 1;
    ag_setting added = array.items[index];
    for (; index > 0 && array.items[index - 1].step > step; index--)
        array.items[index] = array.items[index - 1];
    array.items[index] = added;
    return AG_OK;
}

void ag_settings_remove(ag_settings *settings, ag_setting *setting) {
    free(setting->name);
    free(setting->value);
    ag_list_remove(&settings->list, sizeof *setting, (size_t)(setting - settings->items));
}

ag_setting *ag_settings_find_at_end(const ag_settings *settings, const char *name, int64_t step) {
    for (size_t i = settings->count; i > 0 && settings->items[i - 1].step == step; i--)
        if (strcmp(settings->items[i - 1].name, name) == 0) return &settings->items[i - 1];
    return nullptr;
}

ag_status ag_settings_replace(ag_settings *settings, ag_setting setting, ag_error *error) {
    const ag_setting *previous = ag_settings_find(settings, setting.name);
    ptrdiff_t index = previous ? previous - settings->items : -1;
    AG_TRY(ag_settings_append(settings, setting, error));
    if (index >= 0) ag_settings_remove(settings, &settings->items[index]);
    return AG_OK;
}

ag_setting *ag_settings_find(const ag_settings *settings, const char *name) {
    for (size_t i = settings->count; i-- > 0;)
        if (strcmp(settings->items[i].name, name) == 0) return &settings->items[i];
    return nullptr;
}

typedef struct {
    ag_setting setting;
    size_t index;
} IndexedSetting;

static int compare_steps(const void *left_item, const void *right_item) {
    const IndexedSetting *left = left_item, *right = right_item;
    if (left->setting.step != right->setting.step)
        return left->setting.step < right->setting.step ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

ag_status ag_settings_sort(ag_settings *settings, ag_error *error) {
    AG_AUTO_FREE IndexedSetting *sorted = calloc((size_t)settings->count + 1, sizeof *sorted);
    if (!sorted) return ag_set_out_of_memory(error);
    for (size_t i = 0; i < settings->count; i++)
        sorted[i] = (IndexedSetting){settings->items[i], i};
    qsort(sorted, settings->count, sizeof *sorted, compare_steps);
    for (size_t i = 0; i < settings->count; i++) settings->items[i] = sorted[i].setting;
    return AG_OK;
}

void ag_settings_free(ag_settings *settings) {
    AG_FOR_EACH(setting, *settings) {
        free(setting->name);
        free(setting->value);
    }
    ag_array_free(settings);
}

bool ag_parameter_values_equal(const ag_parameter *parameter, const char *left, const char *right) {
    if (parameter->field.type == AG_TEXT) return strcmp(left, right) == 0;
    uint64_t left_bits = 0, right_bits = 0;
    return ag_value_parse(&parameter->field, left, &left_bits, nullptr) == AG_OK &&
           ag_value_parse(&parameter->field, right, &right_bits, nullptr) == AG_OK &&
           left_bits == right_bits;
}

const char *ag_format_parameter(const ag_parameter *parameter, const void *settings,
                                char buffer[AG_VALUE_TEXT]) {
    const ag_field *field = &parameter->field;
    return ag_value_format(field, (const char *)settings + field->offset, buffer);
}
