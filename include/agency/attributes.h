/* The parameter map: named attributes and behaviours that an agent, the facilitator included,
 * acquires at run time. An agent that uses none has no overhead. */
#pragma once

#include <agency/agent.h>

/* A name and its hash, which is the same in every run. It does not own the string. */
typedef struct {
    const char *name;
    ag_id hash;
} ag_key;

/* FNV-1a, which the compiler evaluates at compile time for a literal. */
AG_INLINE ag_key ag_key_of(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    size_t length = __builtin_strlen(name);
#pragma GCC unroll 16
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3U;
    return (ag_key){name, (ag_id)(hash >> 1)};
}

/* Behaviours under these keys replace the kind's `update` and `on_message`, whose message is then
 * the subject. Removing the key restores the kind's own. */
#define AG_UPDATE_KEY ag_key_of("update")
#define AG_MESSAGE_KEY ag_key_of("on_message")

/* A key holds a number, a string or a composition of behaviours. Setting replaces what was there.
 */
AG_API void ag_number_set(ag_agent *self, ag_key key, double number);
AG_API double ag_number_get(const ag_agent *self, ag_key key, double default_value);
AG_API void ag_text_set(ag_agent *self, ag_key key, const char *text);
AG_API const char *ag_text_get(const ag_agent *self, ag_key key); /* Or NULL. */
AG_API bool ag_attribute_has(const ag_agent *self, ag_key key);
AG_API void ag_attribute_remove(ag_agent *self, ag_key key);

/* `behaviour` is an index: into the model's table, and past it into those that the host
 * registered. `data` is copied, and NULL means zeros. AG_NOTHING sets an empty composition. */
enum { AG_NOTHING = -1 };
AG_API void ag_behaviour_set(ag_agent *self, ag_key key, int behaviour, const void *data);

/* Adds one to the end of the composition under `key`. */
AG_API void ag_behaviour_compose(ag_agent *self, ag_key key, int behaviour, const void *data);

/* Runs the composition in order, and returns whether the key held one. A behaviour may change the
 * key that it runs under: the previous composition then runs to its end. */
AG_API bool ag_behaviour_call(ag_agent *self, ag_key key, void *subject);

/* The data of the composition's member at `index`, or NULL past its end. */
AG_API void *ag_behaviour_data(const ag_agent *self, ag_key key, size_t index);

/* The description of a behaviour, or NULL past the last. */
AG_API const ag_behaviour *ag_behaviour_at(const ag_facilitator *facilitator, int behaviour);

/* For the host, before set-up: adds a behaviour from outside the model. It must outlive the
 * facilitator. */
AG_API ag_status ag_behaviour_register(ag_facilitator *facilitator, const ag_behaviour *behaviour,
                                       ag_error *error);

/* For the host, between steps: one entry of an agent's map. */
typedef struct {
    const char *name;
    enum { AG_NUMBER_ATTRIBUTE, AG_TEXT_ATTRIBUTE, AG_BEHAVIOUR_ATTRIBUTE } type;
    double number;
    const char *text;
    ag_list members; /* Of ag_member. */
    ag_id hash_;
} ag_attribute;

typedef struct {
    int behaviour;
    void *data;
} ag_member;

/* An agent's entries and their count. Valid until the run continues. */
AG_API const ag_attribute *ag_facilitator_attributes(ag_facilitator *facilitator, ag_id id,
                                                     size_t *count);
