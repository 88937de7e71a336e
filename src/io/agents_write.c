/* Writes the live agents as a table. The engine's threads format chunks of rows in parallel. */
#include "base/ascii.h"
#include "io/agent_columns.h"
#include "io/file.h"

#include "sim/step/simulation.h"

#include <stdio_ext.h>
#include <sys/param.h>

static ag_agent_column *ensure_column(ag_agent_columns *columns, const char *name) {
    AG_FOR_EACH(column, *columns)
        if (ag_ascii_strings_match(column->name, name)) return column;
    ag_agent_column *column = ag_array_push(columns);
    if (column) *column = (ag_agent_column){.name = name};
    return column;
}

ag_status ag_agent_columns_build(const ag_model *model, ag_agent_columns *columns,
                                 ag_error *error) {
    if (!ensure_column(columns, "id") || !ensure_column(columns, "kind"))
        return ag_set_out_of_memory(error);
    for (size_t kind = 0; kind < model->kinds.count; kind++) {
        const ag_record *state = &model->kinds.items[kind].state;
        for (size_t i = 0; i < state->count; i++) {
            ag_agent_column *column = ensure_column(columns, state->fields[i].name);
            if (!column) return ag_set_out_of_memory(error);
            column->fields[kind] = &state->fields[i];
        }
    }
    return AG_OK;
}

/* A nested record, an array, a list or a map is written as JSON. False if allocation fails. */
static bool write_cell(FILE *stream, const ag_field *field, const char *state) {
    if (!ag_field_is_scalar(field)) {
        AG_AUTO_FREE char *json = ag_json_format_field(field, state);
        if (json) ag_csv_write_text(stream, json);
        return json != nullptr;
    }
    char buffer[AG_VALUE_TEXT];
    const char *text = ag_value_format(field, state + field->offset, buffer);
    if (field->type == AG_TEXT || field->choices)
        ag_csv_write_text(stream, text);
    else
        fputs_unlocked(text, stream);
    return true;
}

enum { CHUNK_ROWS = 2048, BATCH_CHUNKS = 32, PREFETCH_DISTANCE = 16 };
constexpr size_t BATCH_ROWS = (size_t)BATCH_CHUNKS * CHUNK_ROWS;

/* Iterates over one kind's agents in id order. */
typedef struct {
    ag_agents agents;
    size_t rank;
} Cursor;

typedef struct {
    ag_id id;
    const char *state;
    size_t kind;
} Row;

typedef struct {
    char *text; /* Null if allocation failed. */
    size_t size;
} Chunk;

typedef struct {
    const ag_facilitator *facilitator;
    const ag_model *model;
    ag_agent_columns columns;
    Cursor cursors[AG_MAX_KINDS];
    Row *rows; /* The current batch. */
    size_t row_count;
    Chunk chunks[BATCH_CHUNKS];
} AgentWriter;

static size_t get_slot(const Cursor *cursor, size_t rank) {
    return cursor->agents.by_id ? cursor->agents.by_id[rank] : rank;
}

static ag_id peek_id(const Cursor *cursor) {
    if (cursor->rank == cursor->agents.count) return INT64_MAX;
    return cursor->agents.ids[get_slot(cursor, cursor->rank)];
}

/* Storage is in spatial order, so without a prefetch each agent would be a cache miss. */
static Row pop_row(Cursor *cursor, size_t kind, size_t state_size) {
    if (cursor->rank + PREFETCH_DISTANCE < cursor->agents.count)
        __builtin_prefetch(cursor->agents.ids + get_slot(cursor, cursor->rank + PREFETCH_DISTANCE));
    size_t slot = get_slot(cursor, cursor->rank++);
    const char *states = cursor->agents.states;
    return (Row){cursor->agents.ids[slot], state_size ? states + slot * state_size : nullptr, kind};
}

/* Merges the kinds by id into the next batch, and returns its row count. */
static size_t gather_batch(AgentWriter *writer) {
    size_t count = 0;
    while (count < BATCH_ROWS) {
        size_t kind = 0;
        for (size_t other = 1; other < writer->model->kinds.count; other++)
            if (peek_id(&writer->cursors[other]) < peek_id(&writer->cursors[kind])) kind = other;
        Cursor *cursor = &writer->cursors[kind];
        if (cursor->rank == cursor->agents.count) break;
        writer->rows[count++] = pop_row(cursor, kind, writer->model->kinds.items[kind].state.size);
    }
    return count;
}

static bool write_row(FILE *stream, const AgentWriter *writer, const Row *row) {
    write_cell(stream, ag_of_int64.fields, (const char *)&row->id);
    putc_unlocked(',', stream);
    ag_csv_write_text(stream, writer->model->kinds.items[row->kind].name);
    for (size_t i = AG_FIRST_FIELD_COLUMN; i < writer->columns.count; i++) {
        const ag_field *field = writer->columns.items[i].fields[row->kind];
        putc_unlocked(',', stream);
        if (field && ag_field_is_named_node(writer->facilitator, row->kind, field))
            ag_csv_write_node(stream, writer->facilitator,
                              *(const int32_t *)(row->state + field->offset));
        else if (field && !write_cell(stream, field, row->state))
            return false;
    }
    putc_unlocked('\n', stream);
    return true;
}

static Chunk format_chunk(const AgentWriter *writer, size_t first_row) {
    Chunk chunk = {};
    FILE *stream = open_memstream(&chunk.text, &chunk.size);
    if (!stream) return chunk;
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    size_t end = MIN(first_row + CHUNK_ROWS, writer->row_count);
    bool succeeded = true;
    for (size_t i = first_row; i < end && succeeded; i++) {
        if (i + PREFETCH_DISTANCE < end)
            __builtin_prefetch(writer->rows[i + PREFETCH_DISTANCE].state);
        succeeded = write_row(stream, writer, &writer->rows[i]);
    }
    if (ag_memory_stream_close(stream, &chunk.text) && succeeded) return chunk;
    free(chunk.text);
    return (Chunk){};
}

static void format_chunks(void *context, size_t begin, size_t end, int worker) {
    AgentWriter *writer = context;
    for (size_t i = begin; i < end; i++) writer->chunks[i] = format_chunk(writer, i * CHUNK_ROWS);
}

static ag_status write_batch(FILE *stream, AgentWriter *writer, ag_error *error) {
    ag_job job = {format_chunks, writer, howmany(writer->row_count, CHUNK_ROWS),
                  .initial_item_cost = AG_MILLISECOND};
    memset(writer->chunks, 0, sizeof writer->chunks);
    ag_status status =
        ag_parallel_for(writer->facilitator->workers.engine, job, &(ag_cost_estimate){}, error);
    for (Chunk *chunk = writer->chunks; chunk < writer->chunks + job.count; chunk++) {
        if (status == AG_OK && !chunk->text) status = ag_set_out_of_memory(error);
        if (status == AG_OK) fwrite(chunk->text, 1, chunk->size, stream);
        free(chunk->text);
    }
    return status;
}

static void free_writer(AgentWriter *writer) {
    ag_array_free(&writer->columns);
    free(writer->rows);
}

ag_status ag_agents_write(FILE *stream, ag_facilitator *facilitator, ag_error *error) {
    const ag_model *model = ag_facilitator_model(facilitator);
    [[gnu::cleanup(free_writer)]] AgentWriter writer = {facilitator, model};
    for (int kind = 0; kind < (int)model->kinds.count; kind++)
        AG_TRY(ag_facilitator_agents_by_id(facilitator, kind, &writer.cursors[kind].agents, error));
    writer.rows = malloc(BATCH_ROWS * sizeof *writer.rows);
    if (!writer.rows) return ag_set_out_of_memory(error);
    AG_TRY(ag_agent_columns_build(model, &writer.columns, error));
    for (size_t i = 0; i < writer.columns.count; i++) {
        ag_csv_write_text(stream, writer.columns.items[i].name);
        putc(i + 1 < writer.columns.count ? ',' : '\n', stream);
    }
    while ((writer.row_count = gather_batch(&writer))) AG_TRY(write_batch(stream, &writer, error));
    return AG_OK;
}
