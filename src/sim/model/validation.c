/* Checks of each table in a model. */
#include "sim/model/validation.h"

#include "base/array.h"
#include "reflect/record.h"

#include <agency/parameters.h>
#include <agency/status.h>
#include <string.h>

constexpr int MAX_ROW_COUNT = 65535;

static ag_status validate_names(ag_names names, const char *row_type, ag_error *error) {
    if (names.count > MAX_ROW_COUNT)
        return ag_error_set(error, AG_BAD_INPUT, "the %s table has over %d rows", row_type,
                            MAX_ROW_COUNT);
    for (size_t row = 0; row < names.count; row++) {
        const char *name = *(const char *const *)((const char *)names.rows + row * names.stride);
        if (!name || !*name)
            return ag_error_set(error, AG_BAD_INPUT, "%s %zu has no name", row_type, row);
        if (ag_name_find((ag_names){names.rows, row, names.stride}, name, row_type, nullptr) >= 0)
            return ag_error_set(error, AG_BAD_INPUT, "%s '%s' appears twice", row_type, name);
    }
    return AG_OK;
}

#define VALIDATE_NAMES(table, row_type)                                                            \
    AG_TRY(validate_names(AG_NAMES((table).items, (table).count), row_type, error))

static ag_status validate_count(const ag_model *model, const char *name, ag_error *error) {
    const ag_parameter *parameter = ag_parameter_find(model, name, error);
    if (!parameter) return AG_BAD_INPUT;
    const ag_field *field = &parameter->field;
    if (field->type < AG_INT8 || field->type > AG_UINT64 || field->choices || field->decimals)
        return ag_error_set(error, AG_BAD_INPUT, ".count parameter '%s' is not an integer", name);
    return AG_OK;
}

ag_status ag_validate_tint(const char *tint, ag_error *error) {
    if (!tint || (tint[0] == '#' && strspn(tint + 1, "0123456789abcdefABCDEF") == 6 && !tint[7]))
        return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "the tint '%s' is not of the form #rrggbb", tint);
}

static ag_status validate_kind(const ag_model *model, const ag_kind *kind, size_t *max_size,
                               ag_error *error) {
    ag_names fields = AG_NAMES(kind->state.fields, kind->state.count);
    AG_TRY(validate_names(fields, "field", error));
    AG_TRY(ag_record_validate(&kind->state, max_size, error));
    if (kind->count) AG_TRY(validate_count(model, kind->count, error));
    const char *drawn_fields[] = {kind->look.heading_x, kind->look.heading_y, kind->look.colour};
    for (size_t i = 0; i < AG_COUNT(drawn_fields); i++)
        if (drawn_fields[i] && ag_name_find(fields, drawn_fields[i], "field", error) < 0)
            return ag_error_prefix(error, ".look");
    AG_TRY(ag_validate_tint(kind->look.tint, error));

    bool is_facilitator = kind == &model->facilitator;
    if (!is_facilitator && (ag_name_find(fields, "id", "field", nullptr) >= 0 ||
                            ag_name_find(fields, "kind", "field", nullptr) >= 0))
        return ag_error_set(error, AG_BAD_INPUT,
                            "the field names 'id' and 'kind' are reserved for agent files");
    if (kind->update && kind->rule)
        return ag_error_set(error, AG_BAD_INPUT, ".update and .rule are both set");
    if (kind->script && kind->on_message)
        return ag_error_set(error, AG_BAD_INPUT,
                            ".script and .on_message are both set, so the script gets no messages");
    if (is_facilitator && (kind->rule || kind->space || kind->count))
        return ag_error_set(error, AG_BAD_INPUT, ".rule, .space and .count are not allowed");
    if (is_facilitator && kind->on_claim)
        return ag_error_set(error, AG_BAD_INPUT, ".on_claim is not allowed");
    return AG_OK;
}

static ag_status validate_phase(const ag_model *model, const ag_phase *phase, ag_error *error) {
    uint64_t valid_kinds = (AG_KIND(model->kinds.count) - 1) | AG_KIND(AG_FACILITATOR_KIND);
    if (phase->only & ~valid_kinds)
        return ag_error_set(error, AG_BAD_INPUT, ".only names a kind that the model does not have");
    if (phase->rule && (phase->update || phase->only & AG_KIND(AG_FACILITATOR_KIND)))
        return ag_error_set(error, AG_BAD_INPUT,
                            ".rule cannot be combined with .update or with the facilitator");
    if (phase->order > AG_SHUFFLED)
        return ag_error_set(error, AG_BAD_INPUT, "invalid .order %d", phase->order);
    return AG_OK;
}

static ag_status validate_message_type(const ag_model *model, const ag_message_type *type,
                                       size_t *max_size, ag_error *error) {
    if (type->observed && !model->observe)
        return ag_error_set(error, AG_BAD_INPUT, ".observed is set, but the model has no .observe");
    return type->content ? ag_record_validate(type->content, max_size, error) : AG_OK;
}

static ag_status validate_input(const ag_model *model, const ag_model_input *input,
                                ag_error *error) {
    if (!input->path == !input->parameter)
        return ag_error_set(error, AG_BAD_INPUT, "set exactly one of .path and .parameter");
    if (input->path) return AG_OK;
    const ag_parameter *parameter = ag_parameter_find(model, input->parameter, error);
    if (!parameter) return AG_BAD_INPUT;
    if (parameter->field.type == AG_TEXT && !parameter->live) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "parameter '%s' must be text, and not .live",
                        input->parameter);
}

const ag_field *ag_find_state_field(const ag_model *model, int kind, const char *name,
                                    ag_error *error) {
    if ((size_t)kind >= model->kinds.count) {
        ag_error_set(error, AG_BAD_INPUT, "there is no kind %d: the model has %zu", kind,
                     model->kinds.count);
        return nullptr;
    }
    const ag_record *state = &model->kinds.items[kind].state;
    int index = ag_name_find(AG_NAMES(state->fields, state->count), name, "field", error);
    return index < 0 ? nullptr : &state->fields[index];
}

static ag_status validate_grouping(const ag_model *model, const ag_grouping *grouping,
                                   ag_error *error) {
    if (!grouping->field) return ag_error_set(error, AG_BAD_INPUT, ".field is not set");
    const ag_field *field = ag_find_state_field(model, grouping->kind, grouping->field, error);
    if (!field) return AG_BAD_INPUT;
    if ((field->type != AG_INT32 && field->type != AG_INT64) || ag_field_is_array(field))
        return ag_error_set(error, AG_BAD_INPUT, "field '%s' must be an int32_t or an int64_t",
                            field->name);
    const ag_kind *kind = &model->kinds.items[grouping->kind];
    if (kind->readable || kind->space) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "kind '%s' must be .readable", kind->name);
}

ag_status ag_validate_model_tables(const ag_model *model, size_t *max_record_size,
                                   ag_error *error) {
    if (model->kinds.count < 1 || model->kinds.count > AG_MAX_KINDS)
        return ag_error_set(error, AG_BAD_INPUT, ".kinds must have 1 to %d rows", AG_MAX_KINDS);
    if (model->steps < 0 || model->step_length < 0)
        return ag_error_set(error, AG_BAD_INPUT, ".steps and .step_length cannot be negative");
    VALIDATE_NAMES(model->parameters, "parameter");
    VALIDATE_NAMES(model->kinds, "kind");
    VALIDATE_NAMES(model->messages, "message type");
    VALIDATE_NAMES(model->metrics, "metric");
    VALIDATE_NAMES(model->behaviours, "behaviour");
    if (validate_kind(model, &model->facilitator, max_record_size, error))
        return ag_error_prefix(error, "the facilitator");
    AG_FOR_EACH(kind, model->kinds)
        if (validate_kind(model, kind, max_record_size, error))
            return ag_error_prefix(error, "kind '%s'", kind->name);
    AG_FOR_EACH(phase, model->phases)
        if (validate_phase(model, phase, error))
            return ag_error_prefix(error, "phase %td", phase - model->phases.items);
    AG_FOR_EACH(type, model->messages)
        if (validate_message_type(model, type, max_record_size, error))
            return ag_error_prefix(error, "message type '%s'", type->name);
    AG_FOR_EACH(behaviour, model->behaviours)
        if (behaviour->data && ag_record_validate(behaviour->data, max_record_size, error))
            return ag_error_prefix(error, "behaviour '%s'", behaviour->name);
    if (model->groupings.count > AG_MAX_GROUPINGS)
        return ag_error_set(error, AG_BAD_INPUT, ".groupings has over %d rows", AG_MAX_GROUPINGS);
    AG_FOR_EACH(grouping, model->groupings)
        if (validate_grouping(model, grouping, error))
            return ag_error_prefix(error, "grouping %td", grouping - model->groupings.items);
    AG_FOR_EACH(input, model->inputs)
        if (validate_input(model, input, error))
            return ag_error_prefix(error, "input %td", input - model->inputs.items);
    return AG_OK;
}
