/* The service directory, and the messages that access it. */
#include <agency/attributes.h>
#include <agency/directory.h>

#include <string.h>

typedef struct {
    char name[AG_SERVICE_NAME];
    ag_map providers; /* Used as a set. */
} DirectoryEntry;

static const ag_record entry_record =
    AG_FIELDS(DirectoryEntry, name, (providers, .of = &ag_of_bool));
const ag_record ag_of_directory = AG_FIELDS(ag_directory, (services, .of = &entry_record));
const ag_record ag_of_service = AG_FIELDS(ag_service, name, (providers, .of = &ag_of_id));

static bool copy_name(ag_agent *self, char destination[AG_SERVICE_NAME], const char *name) {
    size_t size = strlen(name) + 1;
    if (size <= AG_SERVICE_NAME) return memcpy(destination, name, size);
    ag_fail(self, "the service name \"%.80s\" is longer than %d bytes", name, AG_SERVICE_NAME - 1);
    return false;
}

static DirectoryEntry *find_entry(const ag_directory *directory, const char *service) {
    return ag_map_find(&directory->services, sizeof(DirectoryEntry), ag_key_of(service).hash);
}

void ag_directory_add(ag_agent *self, ag_directory *directory, const char *service,
                      ag_id provider) {
    DirectoryEntry *entry =
        ag_put(self, &directory->services, sizeof(DirectoryEntry), ag_key_of(service).hash);
    if (copy_name(self, entry->name, service))
        ag_put(self, &entry->providers, sizeof(bool), provider);
}

void ag_directory_remove(ag_directory *directory, const char *service, ag_id provider) {
    DirectoryEntry *entry = find_entry(directory, service);
    if (!entry) return;
    ag_map_remove(&entry->providers, sizeof(bool), provider);
    if (entry->providers.count > 0) return;
    ag_map_free(&entry->providers);
    ag_map_remove(&directory->services, sizeof(DirectoryEntry), ag_key_of(service).hash);
}

ag_roster ag_directory_find(ag_agent *self, ag_directory *directory, const char *service) {
    DirectoryEntry *entry = find_entry(directory, service);
    if (!entry) return (ag_roster){};
    ag_map *providers = &entry->providers;
    for (uint32_t i = providers->count; i-- > 0;)
        if (providers->keys[i] != AG_FACILITATOR && !ag_is_alive(self, providers->keys[i]))
            ag_map_remove(providers, sizeof(bool), providers->keys[i]);
    return (ag_roster){providers->keys, providers->count};
}

static void send_reply(ag_agent *self, const ag_message *message, ag_performative performative,
                       ag_roster providers) {
    ag_service content = *(const ag_service *)ag_content(message);
    content.providers = (ag_list){(void *)providers.ids, providers.count, providers.count};
    ag_post(self, &message->from, 1,
            (ag_envelope){message->type, performative, message->conversation}, &content);
}

void ag_directory_serve(ag_agent *self, ag_directory *directory, const ag_message *message) {
    const char *name = ((const ag_service *)ag_content(message))->name;
    switch (message->performative) {
    case AG_REQUEST: ag_directory_add(self, directory, name, message->from); break;
    case AG_CANCEL: ag_directory_remove(directory, name, message->from); break;
    case AG_QUERY_REF:
        send_reply(self, message, AG_INFORM, ag_directory_find(self, directory, name));
        break;
    case AG_INFORM:
    case AG_NOT_UNDERSTOOD:
        break; /* Otherwise two directories would reply to each other for ever. */
    default: send_reply(self, message, AG_NOT_UNDERSTOOD, (ag_roster){});
    }
}

static void send_name(ag_agent *self, ag_id directory_agent, ag_envelope envelope,
                      const char *service) {
    ag_service content = {};
    if (copy_name(self, content.name, service))
        ag_post(self, &directory_agent, 1, envelope, &content);
}

void ag_service_register(ag_agent *self, ag_id directory_agent, int type, const char *service) {
    send_name(self, directory_agent, (ag_envelope){type, AG_REQUEST, 0}, service);
}

void ag_service_deregister(ag_agent *self, ag_id directory_agent, int type, const char *service) {
    send_name(self, directory_agent, (ag_envelope){type, AG_CANCEL, 0}, service);
}

int64_t ag_service_look_up(ag_agent *self, ag_id directory_agent, int type, const char *service) {
    int64_t conversation = ag_conversation_start(self);
    send_name(self, directory_agent, (ag_envelope){type, AG_QUERY_REF, conversation}, service);
    return conversation;
}
