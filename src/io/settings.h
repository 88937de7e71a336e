/* Lists of named values, and comparison of a parameter's values. */
#pragma once

#include <agency/io.h>

/* Each function copies the strings of `setting`. */
ag_status ag_settings_append(ag_settings *settings, ag_setting setting, ag_error *error);

/* Appends `setting`, and removes an earlier one of the same name. */
ag_status ag_settings_replace(ag_settings *settings, ag_setting setting, ag_error *error);

/* The last setting called `name`, or null. */
ag_setting *ag_settings_find(const ag_settings *settings, const char *name);

/* The same, among the trailing settings whose step is `step`. */
ag_setting *ag_settings_find_at_end(const ag_settings *settings, const char *name, int64_t step);

void ag_settings_remove(ag_settings *settings, ag_setting *setting);

/* A stable sort by step. */
ag_status ag_settings_sort(ag_settings *settings, ag_error *error);

/* Leaves the list empty and reusable. */
void ag_settings_free(ag_settings *settings);

/* Whether two valid texts, such as "1" and "1.0", denote the same value of `parameter`. */
bool ag_parameter_values_equal(const ag_parameter *parameter, const char *left, const char *right);

/* The value of `parameter` in a settings struct. The result is `buffer` or part of `settings`. */
const char *ag_format_parameter(const ag_parameter *parameter, const void *settings,
                                char buffer[AG_VALUE_TEXT]);
