/* Supplies a run's initial agents from a table. */
#include "base/memory.h"
#include "io/agent_columns.h"
#include "io/json.h"
#include "io/table.h"
#include "io/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

/* Set-up rejects any duplicate id. Below this limit the reader does so first, to name the line. */
constexpr ag_id MAX_TRACKED_ID = 1 << 28;

/* Values of `cell_columns` that are not columns. */
enum { UNNAMED_CELL = -1, IGNORED_CELL = -2 };

/* A "cell" is a column index in the file, and a "column" is an index into `columns`. */
typedef struct {
    ag_facilitator *facilitator;
    const ag_model *model;
    ag_agent_columns columns;
    ag_table_row ignored_columns;
    int cell_columns[AG_CSV_MAX_COLUMNS];
    int id_cell, kind_cell; /* -1 if absent. */
    bool has_absent_blank;  /* A field with a `blank` value has no cell. */
    ag_input_summary summary;
    int default_kind;
    const char *missing_fields[AG_MAX_KINDS]; /* The first required field without a cell. */
    ag_id row_count;
    void *state;
    AG_ARRAY(uint8_t) id_bitmap;

    /* For the second pass, which finds the row of an agent that set-up rejected. */
    const ag_error *set_up_error; /* Null once the row is found. */
    ag_id rejected_id;
} AgentReader;

static void free_reader(AgentReader *reader) {
    ag_array_free(&reader->columns);
    ag_array_free(&reader->id_bitmap);
    ag_table_row_free(&reader->ignored_columns);
    ag_input_summary_free(&reader->summary);
    free(reader->state);
}

static int find_column(const AgentReader *reader, const char *name, ag_error *error) {
    return ag_text_find_name(AG_NAMES(reader->columns.items, reader->columns.count), name, "column",
                             error);
}

static bool is_known_column(void *context, const char *name) {
    const AgentReader *reader = context;
    AG_FOR_EACH(ignored, reader->ignored_columns.cells)
        if (ag_texts_match(*ignored, name) && !ag_text_is_number(name)) return true;
    return find_column(reader, name, nullptr) >= 0;
}

static int find_cell(const AgentReader *reader, size_t cell_count, int column) {
    for (size_t i = 0; i < cell_count; i++)
        if (reader->cell_columns[i] == column) return (int)i;
    return -1;
}

/* Sets `missing_fields[kind]`, and returns whether the header matches the kind's fields. */
static bool match_kind(AgentReader *reader, size_t cell_count, int kind) {
    bool has_extra_cell = false;
    for (int i = (int)reader->columns.count - 1; i >= AG_FIRST_FIELD_COLUMN; i--) {
        const ag_field *field = reader->columns.items[i].fields[kind];
        bool is_present = find_cell(reader, cell_count, i) >= 0;
        if (field && !field->optional && !is_present) reader->missing_fields[kind] = field->name;
        reader->has_absent_blank |= field && field->blank && !is_present;
        has_extra_cell |= !field && is_present;
    }
    return !has_extra_cell && !reader->missing_fields[kind];
}

static ag_status check_required_fields(const AgentReader *reader, int kind, ag_error *error) {
    if (!reader->missing_fields[kind]) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "a %s needs the column %s, which is not in the header",
                        reader->model->kinds.items[kind].name, reader->missing_fields[kind]);
}

static ag_status assign_cell(AgentReader *reader, const ag_csv_row *row, size_t cell,
                             ag_error *error) {
    const char *name = row->names[cell];
    if (reader->cell_columns[cell] == IGNORED_CELL || !*name)
        return ag_table_list_column(&reader->summary.unused_columns, name, cell, error);
    int column = find_column(reader, name, error);
    if (column < 0)
        return error ? ag_error_set(error, AG_BAD_INPUT, "%s (--ignore-columns skips a column)",
                                    error->message)
                     : AG_BAD_INPUT;
    if (find_cell(reader, cell, column) >= 0)
        return ag_error_set(error, AG_BAD_INPUT,
                            "duplicate column %s; skip one with --ignore-columns %zu", name,
                            cell + 1);
    reader->cell_columns[cell] = column;
    return ag_table_list_column(&reader->summary.used_columns, name, cell, error);
}

static ag_status read_header(void *context, const ag_csv_row *row, ag_error *error) {
    AgentReader *reader = context;
    for (size_t i = 0; i < row->count; i++) reader->cell_columns[i] = UNNAMED_CELL;
    AG_FOR_EACH(reference, reader->ignored_columns.cells) {
        int cell = ag_table_find_column(row->names, row->count, *reference, error);
        if (cell < 0) return ag_error_prefix(error, "--ignore-columns");
        reader->cell_columns[cell] = IGNORED_CELL;
    }
    for (size_t i = 0; i < row->count; i++) AG_TRY(assign_cell(reader, row, i, error));
    reader->id_cell = find_cell(reader, row->count, AG_ID_COLUMN);
    reader->kind_cell = find_cell(reader, row->count, AG_KIND_COLUMN);
    for (int kind = (int)reader->model->kinds.count - 1; kind >= 0; kind--)
        if (match_kind(reader, row->count, kind)) reader->default_kind = kind;
    bool has_one_kind = reader->kind_cell < 0 || reader->model->kinds.count == 1;
    return has_one_kind ? check_required_fields(reader, reader->default_kind, error) : AG_OK;
}

static ag_status read_json(const char *text, const ag_field *field, void *state, ag_error *error) {
    json_error_t json_error;
    json_auto_t *json = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &json_error);
    if (!json) return ag_error_set(error, AG_BAD_INPUT, "this is not JSON: %s", json_error.text);
    return ag_json_to_field(json, field, state, error);
}

static ag_status read_node(AgentReader *reader, const char *text, int32_t *node, ag_error *error) {
    const char *name = ag_csv_unescape_formula(text);
    *node = ag_facilitator_node_find(reader->facilitator, name);
    if (*node >= 0) return AG_OK;
    AG_AUTO_FREE char *normalised = ag_text_normalise(name);
    if (!normalised) return ag_set_out_of_memory(error);
    *node = ag_facilitator_node_find(reader->facilitator, normalised);
    if (*node >= 0) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "the edge list has no node '%s'", name);
}

/* A cell that holds no value for a field. */
static ag_status check_unused_cell(const AgentReader *reader, const ag_csv_row *row, size_t cell,
                                   int kind, ag_error *error) {
    if (reader->cell_columns[cell] == IGNORED_CELL || ag_csv_is_blank(row->cells[cell]))
        return AG_OK;
    if (reader->cell_columns[cell] == UNNAMED_CELL)
        return ag_error_set(error, AG_BAD_INPUT,
                            "column %zu has a value but no name; skip it with --ignore-columns %zu",
                            cell + 1, cell + 1);
    return ag_error_set(error, AG_BAD_INPUT,
                        "column %zu (%s): a %s has no such field; leave the cell empty", cell + 1,
                        row->names[cell], reader->model->kinds.items[kind].name);
}

static ag_status read_cell(AgentReader *reader, const ag_csv_row *row, size_t cell, int kind,
                           ag_error *error) {
    int column = reader->cell_columns[cell];
    const ag_field *field = column < 0 ? nullptr : reader->columns.items[column].fields[kind];
    if (!field) return check_unused_cell(reader, row, cell, kind, error);
    void *value = (char *)reader->state + field->offset;
    const char *text = row->cells[cell];
    bool has_value = !ag_csv_is_blank(text) || field->type == AG_TEXT || field->blank ||
                     (*text && field->choices);
    ag_status status;
    if (ag_field_is_named_node(reader->facilitator, (size_t)kind, field))
        status = read_node(reader, text, value, error);
    else if (has_value && ag_field_is_scalar(field))
        return ag_csv_value(row, cell, field, value, error);
    else if (has_value)
        status = read_json(text, field, reader->state, error);
    else if (field->optional)
        return AG_OK;
    else
        status = ag_error_set(error, AG_BAD_INPUT,
                              "a %s needs a value here, unless the model gives the field a .blank",
                              reader->model->kinds.items[kind].name);
    return AG_WITH_CONTEXT(status, error, "column %zu (%s)", cell + 1, row->names[cell]);
}

/* Model validation has shown that each of these values parses. */
static void apply_blank_values(const ag_record *record, char *state) {
    for (const ag_field *field = record->fields; field < record->fields + record->count; field++)
        if (field->blank) ag_value_parse(field, field->blank, state + field->offset, nullptr);
}

static ag_status read_id(AgentReader *reader, const ag_csv_row *row, ag_id *id, ag_error *error) {
    *id = ++reader->row_count;
    if (reader->id_cell < 0) return AG_OK;
    AG_TRY(ag_csv_value(row, (size_t)reader->id_cell, ag_of_int64.fields, id, error));
    if (*id <= 0 || *id >= MAX_TRACKED_ID) return AG_OK;
    auto bitmap = &reader->id_bitmap;
    size_t byte = (size_t)*id / CHAR_BIT;
    if (byte >= bitmap->count) {
        if (!ag_array_reserve(bitmap, byte + 1)) return ag_set_out_of_memory(error);
        memset(bitmap->items + bitmap->count, 0, bitmap->capacity - bitmap->count);
        bitmap->count = bitmap->capacity;
    }
    if (isset(bitmap->items, *id))
        return ag_error_set(error, AG_BAD_INPUT, "an earlier row also has the id %" PRId64, *id);
    setbit(bitmap->items, *id);
    return AG_OK;
}

static ag_status read_row(void *context, const ag_csv_row *row, ag_error *error) {
    AgentReader *reader = context;
    const ag_kind *kinds = reader->model->kinds.items;
    int kind = reader->default_kind;
    const char *name = reader->kind_cell >= 0 ? row->cells[reader->kind_cell] : nullptr;
    if (name && strcmp(name, kinds[kind].name) != 0)
        kind = ag_text_find_name(AG_NAMES(kinds, reader->model->kinds.count), name, "kind", error);
    if (kind < 0) return AG_BAD_INPUT;
    AG_TRY(check_required_fields(reader, kind, error));
    ag_id id;
    AG_TRY(read_id(reader, row, &id, error));

    ag_copy_or_zero(reader->state, nullptr, kinds[kind].state.size);
    if (reader->has_absent_blank) apply_blank_values(&kinds[kind].state, reader->state);
    ag_status status = AG_OK;
    for (size_t cell = 0; cell < row->count && status == AG_OK; cell++)
        if ((int)cell != reader->id_cell && (int)cell != reader->kind_cell)
            status = read_cell(reader, row, cell, kind, error);
    if (status == AG_OK)
        status = ag_facilitator_supply(reader->facilitator, kind, id, reader->state, error);
    ag_record_release(&kinds[kind].state, reader->state);
    return status;
}

static ag_status find_id_cell(void *context, const ag_csv_row *row, ag_error *) {
    AgentReader *reader = context;
    reader->id_cell = ag_name_find(AG_NAMES(row->names, row->count), "id", "column", nullptr);
    return AG_OK;
}

/* Fails with the set-up error at the rejected row, so that ag_csv_read adds the line number. */
static ag_status match_rejected_row(void *context, const ag_csv_row *row, ag_error *error) {
    AgentReader *reader = context;
    ag_id id;
    AG_TRY(read_id(reader, row, &id, error));
    if (id != reader->rejected_id) return AG_OK;
    *error = *reader->set_up_error;
    reader->set_up_error = nullptr;
    return error->status;
}

/* An error about one agent starts with its kind and id. Returns 0 for any other message. */
static ag_id parse_rejected_id(const ag_model *model, const char *message) {
    AG_FOR_EACH(kind, model->kinds) {
        size_t length = strlen(kind->name);
        if (strncmp(message, kind->name, length) == 0 && message[length] == ' ')
            return strtoll(message + length, nullptr, 10);
    }
    return 0;
}

void ag_agents_blame(ag_facilitator *facilitator, const char *path, ag_error *error) {
    if (!error || error->status != AG_BAD_INPUT) return;
    const ag_model *model = ag_facilitator_model(facilitator);
    [[gnu::cleanup(free_reader)]] AgentReader reader = {facilitator, model, .set_up_error = error};
    reader.rejected_id = parse_rejected_id(model, error->message);
    ag_csv_reader callbacks = {&reader, is_known_column, find_id_cell, match_rejected_row};
    struct stat info;
    ag_error located_error;
    if (reader.rejected_id && strcmp(path, "-") != 0 && stat(path, &info) == 0 &&
        S_ISREG(info.st_mode) && ag_agent_columns_build(model, &reader.columns, nullptr) == AG_OK)
        ag_csv_read(path, callbacks, &located_error);
    if (reader.set_up_error)
        ag_error_prefix(error, "with the agents of %s", path);
    else
        *error = located_error;
}

ag_status ag_agents_read_with(ag_facilitator *facilitator, const char *path,
                              ag_agents_options options, ag_input_summary *summary,
                              ag_error *error) {
    const ag_model *model = ag_facilitator_model(facilitator);
    if (model->kinds.count == 0)
        return ag_error_set(error, AG_BAD_INPUT, "%s has no kinds of agent", model->name);
    size_t max_state_size = 1;
    AG_FOR_EACH(kind, model->kinds) max_state_size = MAX(max_state_size, kind->state.size);
    [[gnu::cleanup(free_reader)]] AgentReader reader = {facilitator, model};
    reader.state = malloc(max_state_size);
    if (!reader.state) return ag_set_out_of_memory(error);
    AG_TRY(ag_agent_columns_build(model, &reader.columns, error));
    if (options.ignore_columns && *options.ignore_columns &&
        ag_table_split_column_list(options.ignore_columns, &reader.ignored_columns, error) != AG_OK)
        return ag_error_prefix(error, "--ignore-columns");
    ag_facilitator_supply_none(facilitator);
    AG_TRY(
        ag_csv_read(path, (ag_csv_reader){&reader, is_known_column, read_header, read_row}, error));
    reader.summary.format = "table";
    reader.summary.row_count = reader.row_count;
    if (summary) AG_SWAP(*summary, reader.summary);
    return AG_OK;
}

ag_status ag_agents_read(ag_facilitator *facilitator, const char *path, ag_error *error) {
    return ag_agents_read_with(facilitator, path, (ag_agents_options){}, nullptr, error);
}
