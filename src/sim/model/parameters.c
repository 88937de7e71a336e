/* Creating a settings struct, and assigning to its members. */
#include "sim/model/parameters.h"

#include "base/array.h"
#include "reflect/record.h"

#include <agency/status.h>
#include <stdlib.h>
#include <string.h>

ag_status ag_assign_parameter(const ag_parameter *parameter, const char *text, void *settings,
                              ag_error *error) {
    const ag_field *field = &parameter->field;
    void *member = (char *)settings + field->offset;
    if (field->type == AG_TEXT) return ag_value_parse(field, text, member, error);
    uint64_t bits = 0;
    AG_TRY(ag_value_parse(field, text, &bits, error));
    double value = ag_value_number(field, &bits);
    /* A float is compared with the limits rounded to float. */
    double min = field->type == AG_FLOAT ? (float)parameter->least : parameter->least;
    double max = field->type == AG_FLOAT ? (float)parameter->most : parameter->most;
    if ((min || max) && (value < min || value > max))
        return ag_error_set(error, AG_BAD_INPUT,
                            "%.80s is out of range; it must be from %.15g to %.15g", text,
                            parameter->least, parameter->most);
    memcpy(member, &bits, field->size);
    return AG_OK;
}

static ag_status validate_coverage(const ag_model *model, ag_error *error) {
    ag_field *fields = calloc(model->parameters.count + 1, sizeof *fields);
    if (!fields) return ag_set_out_of_memory(error);
    ag_record record = {.fields = fields};
    AG_FOR_EACH(parameter, model->parameters) {
        fields[record.count++] = parameter->field;
        record.size = AG_MAX(record.size, parameter->struct_size_);
    }
    const char *suffix = "has no row among the parameters, so it would always be zero";
    ag_status status = record.size ? ag_record_validate_coverage(&record, suffix, error) : AG_OK;
    free(fields);
    return AG_WITH_CONTEXT(status, error, "the settings struct");
}

ag_status ag_create_settings(const ag_model *model, void **settings, ag_error *error) {
    size_t size = 0;
    AG_FOR_EACH(parameter, model->parameters) {
        const ag_field *field = &parameter->field;
        if (field->type > AG_TEXT || ag_field_length(field) != 1)
            return ag_error_set(error, AG_BAD_INPUT,
                                "parameter '%s' must be one number, an enum or a char array",
                                field->name);
        size = AG_MAX(size, field->offset + field->size);
    }
    AG_TRY(validate_coverage(model, error));
    /* A model that copies the struct also reads its trailing padding. */
    *settings = calloc(1, size + sizeof(max_align_t));
    if (!*settings) return ag_set_out_of_memory(error);
    AG_FOR_EACH(parameter, model->parameters)
        if (ag_assign_parameter(parameter, parameter->initial ?: "", *settings, error))
            return ag_error_prefix(error, "the default of '%s'", parameter->field.name);
    return AG_OK;
}

const ag_parameter *ag_parameter_find(const ag_model *model, const char *name, ag_error *error) {
    const ag_parameter *rows = model->parameters.items;
    int row = ag_name_find(AG_NAMES(rows, model->parameters.count), name, "parameter", error);
    return row < 0 ? nullptr : &rows[row];
}
