/* Writing and reading mailboxes, timers and parameter maps. */
#include "sim/turn/serialize.h"

#include "sim/turn/attributes.h"
#include "sim/turn/script.h"

#include <inttypes.h>

static void write_attribute(ag_writer *writer, const ag_sim_config *config,
                            const ag_attribute *attribute) {
    ag_write_string(writer, attribute->name);
    ag_write_int64(writer, attribute->type);
    if (attribute->type == AG_NUMBER_ATTRIBUTE) {
        ag_write_records(writer, &ag_of_double, &attribute->number, 1);
    } else if (attribute->type == AG_TEXT_ATTRIBUTE) {
        ag_write_string(writer, attribute->text);
    } else {
        ag_member_array members = {.list = attribute->members};
        ag_write_int64(writer, members.count);
        AG_FOR_EACH(member, members) {
            const ag_behaviour *behaviour = config->behaviours.items[member->behaviour];
            ag_write_string(writer, behaviour->name);
            if (member->data) ag_write_records(writer, behaviour->data, member->data, 1);
        }
    }
}

static void write_agent(ag_writer *writer, const ag_sim_config *config, ag_id id,
                        const ag_components *components) {
    size_t attribute_count = components->attributes ? components->attributes->entries.count : 0;
    /* Empty components are omitted, since only the agent's history distinguishes them from none. */
    if (!components->mailbox.count && !components->timers && !components->script &&
        !components->release_resource && !attribute_count)
        return;
    ag_write_int64(writer, id);
    ag_write_int64(writer, components->mailbox.count);
    for (size_t i = 0; i < components->mailbox.count; i++)
        ag_write_message(writer, config->model, ag_mailbox_get(&components->mailbox, i), 0);
    ag_write_timers(writer, config->model, components->timers);
    ag_write_int64(writer, (int64_t)attribute_count);
    for (size_t i = 0; i < attribute_count; i++)
        write_attribute(writer, config, &components->attributes->entries.items[i]);
    if (components->script) ag_write_int64(writer, components->script->deadline);
}

void ag_write_components(ag_writer *writer, const ag_sim_config *config,
                         ag_population *population) {
    const ag_columns *columns = &population->columns;
    const uint32_t *order = nullptr;
    if (population->has_components && population->permuted_count) {
        order = ag_population_get_slots_by_id(population);
        if (!order) ag_set_out_of_memory(&writer->error);
    }
    for (size_t i = 0; population->has_components && i < columns->count; i++) {
        size_t slot = order ? order[i] : i;
        if (columns->components[slot])
            write_agent(writer, config, columns->ids[slot], columns->components[slot]);
    }
    ag_write_int64(writer, AG_NOBODY);
}

typedef struct {
    ag_reader *reader;
    ag_agent self;
    ag_string_buffer key_buffer, value_buffer;
} ComponentReader;

static void read_composition(ComponentReader *context, ag_key key) {
    ag_reader *reader = context->reader;
    const ag_sim_config *config = context->self.worker->config;
    ag_behaviour_set(&context->self, key, AG_NOTHING, nullptr);
    for (size_t i = 0, count = ag_read_count(reader); i < count; i++) {
        const char *name = ag_read_string(reader, &context->value_buffer);
        if (!name) return;
        int index = ag_sim_config_find_behaviour(config, name);
        if (index == AG_NOTHING)
            ag_error_set(&reader->error, AG_BAD_INPUT, "behaviour '%.80s' is not registered", name);
        ag_behaviour_compose(&context->self, key, index, nullptr);
        void *data = ag_behaviour_data(&context->self, key, i);
        if (data) ag_read_records(reader, config->behaviours.items[index]->data, data, 1);
    }
}

static void read_attribute(ComponentReader *context) {
    ag_reader *reader = context->reader;
    const char *name = ag_read_string(reader, &context->key_buffer);
    int64_t type = ag_read_int64(reader);
    if (!ag_reader_check(reader, (uint64_t)type <= AG_BEHAVIOUR_ATTRIBUTE,
                         "invalid attribute type %" PRId64, type))
        return;
    if (type == AG_NUMBER_ATTRIBUTE) {
        double number = 0;
        ag_read_records(reader, &ag_of_double, &number, 1);
        ag_number_set(&context->self, ag_key_of(name), number);
    } else if (type == AG_TEXT_ATTRIBUTE) {
        const char *text = ag_read_string(reader, &context->value_buffer);
        if (text) ag_text_set(&context->self, ag_key_of(name), text);
    } else {
        read_composition(context, ag_key_of(name));
    }
}

static void read_agent(ComponentReader *context) {
    ag_reader *reader = context->reader;
    ag_agent *self = &context->self;
    const ag_model *model = self->worker->config->model;
    ag_components *components = ag_ensure_components(self);
    if (!ag_reader_check_allocation(reader, components)) return;
    ag_delayed_message entry;
    for (size_t count = ag_read_count(reader); count > 0; count--) {
        if (!ag_read_message(reader, model, AG_TIMER_, &entry)) return;
        ag_append_unread(self, &entry.message);
    }
    ag_read_timers(reader, model, &components->timers);
    ag_request_wakeup(self, components, ag_get_next_deadline(components));
    for (size_t count = ag_read_count(reader); count > 0 && !reader->error.status; count--)
        read_attribute(context);
}

void ag_read_components(ag_reader *reader, ag_worker *worker, ag_population *population) {
    ComponentReader context = {reader, ag_make_turn_context(worker, population)};
    for (ag_id previous_id = AG_NOBODY;;) {
        ag_id id = ag_read_int64(reader);
        size_t slot = ag_population_find(population, id);
        if (id == AG_NOBODY ||
            !ag_reader_check(reader, id > previous_id && slot != SIZE_MAX,
                             "components of agent %" PRId64 ", which is missing or out of order",
                             id))
            break;
        ag_select_agent(&context.self, slot, 0);
        read_agent(&context);
        previous_id = id;
    }
    ag_array_free(&context.key_buffer);
    ag_array_free(&context.value_buffer);
}
