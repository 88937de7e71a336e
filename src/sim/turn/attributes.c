/* Parameter maps, and calling the behaviours that they hold. */
#include "sim/turn/attributes.h"

#include <stdlib.h>

constexpr size_t LINEAR_SEARCH_LIMIT = 4;

static void free_string(ag_attribute_map *map, const char *string) {
    if (string) ag_inline_allocator_free(&map->allocator, string, strlen(string) + 1);
}

static char *copy_string(ag_attribute_map *map, const char *string) {
    size_t size = strlen(string) + 1;
    char *copy = ag_inline_allocator_allocate(&map->allocator, size);
    return copy ? memcpy(copy, string, size) : nullptr;
}

static void free_list(ag_attribute_map *map, ag_list list, size_t item_size) {
    ag_inline_allocator_free(&map->allocator, list.items, list.capacity * item_size);
}

static void free_members(const ag_sim_config *config, ag_attribute_map *map, ag_list members,
                         bool owns_data) {
    ag_member_array array = {.list = members};
    for (size_t i = 0; owns_data && i < array.count; i++) {
        ag_member member = array.items[i];
        if (member.data)
            ag_record_release(config->behaviours.items[member.behaviour]->data, member.data);
        free(member.data);
    }
    free_list(map, members, sizeof(ag_member));
}

static void run_deferred_frees(const ag_sim_config *config, ag_attribute_map *map) {
    AG_FOR_EACH(deferred, map->deferred_frees)
        free_members(config, map, deferred->members, deferred->owns_data);
    map->deferred_frees.count = 0;
}

void ag_attribute_map_destroy(const ag_sim_config *config, ag_attribute_map *map) {
    AG_FOR_EACH(attribute, map->entries) {
        free_string(map, attribute->name);
        free_string(map, attribute->text);
        free_members(config, map, attribute->members, true);
    }
    run_deferred_frees(config, map);
    ag_array_free(&map->deferred_frees);
    free_list(map, map->entries.list, sizeof(ag_attribute));
    ag_map_free(&map->index_by_hash);
    free(map);
}

static ag_attribute_map *get_map(const ag_agent *self) {
    const ag_components *components = ag_get_components(self);
    return components ? components->attributes : nullptr;
}

/* If allocation fails, fails the run and returns null. */
static ag_attribute_map *ensure_map(ag_agent *self) {
    ag_components *components = ag_ensure_components(self);
    if (!components) return nullptr;
    if (!components->attributes) components->attributes = calloc(1, sizeof(ag_attribute_map));
    if (!components->attributes) ag_fail_out_of_memory(self);
    return components->attributes;
}

static ag_attribute *find_attribute(const ag_agent *self, ag_key key) {
    const ag_attribute_map *map = get_map(self);
    if (!map) return nullptr;
    for (size_t i = 0; i < map->entries.count && i < LINEAR_SEARCH_LIMIT; i++)
        if (map->entries.items[i].hash_ == key.hash) return &map->entries.items[i];
    const uint32_t *index = ag_map_find(&map->index_by_hash, sizeof *index, key.hash);
    return index ? &map->entries.items[*index] : nullptr;
}

/* False if allocation fails. */
static bool record_index(ag_attribute_map *map, ag_id hash, uint32_t index) {
    if (index < LINEAR_SEARCH_LIMIT) {
        ag_map_remove(&map->index_by_hash, sizeof index, hash);
        return true;
    }
    uint32_t *stored = ag_map_put(&map->index_by_hash, sizeof index, hash);
    if (stored) *stored = index;
    return stored;
}

/* Null if allocation fails. */
static ag_attribute *add_attribute(ag_attribute_map *map, ag_key key) {
    ag_list *entries = &map->entries.list;
    if (entries->count == entries->capacity) {
        ag_list grown =
            ag_inline_allocator_grow_list(&map->allocator, *entries, sizeof(ag_attribute));
        if (!grown.items) return nullptr;
        free_list(map, *entries, sizeof(ag_attribute));
        *entries = grown;
    }
    char *name = copy_string(map, key.name);
    if (!name || !record_index(map, key.hash, entries->count)) {
        free_string(map, name);
        return nullptr;
    }
    ag_attribute *attribute = &map->entries.items[map->entries.count++];
    *attribute = (ag_attribute){.name = name, .hash_ = key.hash};
    return attribute;
}

/* Frees a composition, once no behaviour of the agent is running. False if allocation fails. */
static bool release_members(ag_agent *self, ag_list members, bool owns_data) {
    ag_attribute_map *map = get_map(self);
    if (!members.items) return true;
    if (!map->call_depth) {
        free_members(self->worker->config, map, members, owns_data);
        return true;
    }
    if (ag_array_append(&map->deferred_frees, (ag_deferred_free){members, owns_data})) return true;
    ag_fail_out_of_memory(self);
    return false;
}

/* Records that a reserved key has started or stopped holding behaviours. */
static void record_override(ag_agent *self, ag_key key, bool has_behaviours) {
    ag_components *components = ag_get_components(self);
    if (key.hash == AG_MESSAGE_KEY.hash) components->has_handler_override = has_behaviours;
    if (key.hash != AG_UPDATE_KEY.hash || components->has_update_override == has_behaviours) return;
    components->has_update_override = has_behaviours;
    AG_PUSH_COMMAND(self, overrides, self->id);
    self->needs_flush |= ag_is_immediate(self);
}

/* Takes ownership of the value's text and members. The agent must have a map. */
static void set_attribute(ag_agent *self, ag_key key, ag_attribute value) {
    ag_attribute_map *map = get_map(self);
    ag_attribute *attribute = find_attribute(self, key) ?: add_attribute(map, key);
    if (!attribute) ag_fail_out_of_memory(self);
    if (!attribute || !release_members(self, attribute->members, true)) {
        free_string(map, value.text);
        free_members(self->worker->config, map, value.members, true);
        return;
    }
    free_string(map, attribute->text);
    value.name = attribute->name;
    value.hash_ = key.hash;
    *attribute = value;
    record_override(self, key, value.type == AG_BEHAVIOUR_ATTRIBUTE);
}

void ag_number_set(ag_agent *self, ag_key key, double number) {
    if (ensure_map(self))
        set_attribute(self, key, (ag_attribute){.type = AG_NUMBER_ATTRIBUTE, .number = number});
}

double ag_number_get(const ag_agent *self, ag_key key, double default_value) {
    const ag_attribute *attribute = find_attribute(self, key);
    return attribute && attribute->type == AG_NUMBER_ATTRIBUTE ? attribute->number : default_value;
}

void ag_text_set(ag_agent *self, ag_key key, const char *text) {
    ag_attribute_map *map = ensure_map(self);
    char *copy = map ? copy_string(map, text) : nullptr;
    if (copy)
        set_attribute(self, key, (ag_attribute){.type = AG_TEXT_ATTRIBUTE, .text = copy});
    else
        ag_fail_out_of_memory(self);
}

const char *ag_text_get(const ag_agent *self, ag_key key) {
    const ag_attribute *attribute = find_attribute(self, key);
    return attribute ? attribute->text : nullptr;
}

bool ag_attribute_has(const ag_agent *self, ag_key key) { return find_attribute(self, key); }

void ag_attribute_remove(ag_agent *self, ag_key key) {
    ag_attribute *attribute = find_attribute(self, key);
    if (!attribute || !release_members(self, attribute->members, true)) return;
    ag_attribute_map *map = get_map(self);
    free_string(map, attribute->text);
    free_string(map, attribute->name);
    *attribute = map->entries.items[--map->entries.count];
    record_index(map, attribute->hash_, (uint32_t)(attribute - map->entries.items));
    ag_map_remove(&map->index_by_hash, sizeof(uint32_t), key.hash);
    record_override(self, key, false);
}

/* The old array is not freed at once, since a call may be iterating over it. */
static bool reserve_member(ag_agent *self, ag_list *members) {
    if (members->count < members->capacity) return true;
    ag_attribute_map *map = get_map(self);
    ag_list grown = ag_inline_allocator_grow_list(&map->allocator, *members, sizeof(ag_member));
    if (!grown.items || !release_members(self, *members, false)) {
        free_list(map, grown, sizeof(ag_member));
        return false;
    }
    *members = grown;
    return true;
}

static void append_member(ag_agent *self, ag_list *members, int index, const void *data) {
    const ag_behaviour *behaviour = ag_sim_config_get_behaviour(self->worker->config, index);
    if (!behaviour) {
        if (index != AG_NOTHING) ag_fail(self, "there is no behaviour %d", index);
        return;
    }
    const ag_record *record = behaviour->data;
    ag_member member = {index, record ? calloc(1, record->size + 1) : nullptr};
    if (reserve_member(self, members) &&
        (!record || (member.data && (!data || ag_record_copy(record, member.data, data))))) {
        ((ag_member *)members->items)[members->count++] = member;
        return;
    }
    free(member.data);
    ag_fail_out_of_memory(self);
}

void ag_behaviour_set(ag_agent *self, ag_key key, int behaviour, const void *data) {
    if (!ensure_map(self)) return;
    ag_attribute value = {.type = AG_BEHAVIOUR_ATTRIBUTE};
    append_member(self, &value.members, behaviour, data);
    set_attribute(self, key, value);
}

void ag_behaviour_compose(ag_agent *self, ag_key key, int behaviour, const void *data) {
    ag_attribute *attribute = find_attribute(self, key);
    if (attribute && attribute->type == AG_BEHAVIOUR_ATTRIBUTE)
        append_member(self, &attribute->members, behaviour, data);
    else
        ag_behaviour_set(self, key, behaviour, data);
}

bool ag_behaviour_call(ag_agent *self, ag_key key, void *subject) {
    const ag_attribute *attribute = find_attribute(self, key);
    if (!attribute || attribute->type != AG_BEHAVIOUR_ATTRIBUTE) return false;
    const ag_sim_config *config = self->worker->config;
    ag_attribute_map *map = get_map(self);
    ag_member_array members = {.list = attribute->members};
    map->call_depth++;
    AG_FOR_EACH(member, members) {
        const ag_behaviour *behaviour = config->behaviours.items[member->behaviour];
        if (behaviour->run) behaviour->run(self, member->data, subject);
    }
    if (!--map->call_depth) run_deferred_frees(config, map);
    return true;
}

void ag_run_update_override(ag_agent *self) { ag_behaviour_call(self, AG_UPDATE_KEY, nullptr); }

void *ag_behaviour_data(const ag_agent *self, ag_key key, size_t index) {
    const ag_attribute *attribute = find_attribute(self, key);
    if (!attribute || index >= attribute->members.count) return nullptr;
    return ((ag_member *)attribute->members.items)[index].data;
}
