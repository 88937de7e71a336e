/* A directory, where agents register the services that they offer and look up their providers.
 *
 * Any agent can own one in its state; usually the facilitator does. Other agents access it through
 * one message type whose content is ag_of_service. */
#pragma once

#include <agency/agent.h>

/* A non-owning list of agent ids. */
typedef struct {
    const ag_id *ids;
    size_t count;
} ag_roster;

/* The bytes in a service's name, with its terminator. A longer name fails the run. */
enum { AG_SERVICE_NAME = 64 };

/* Zero-initialised is empty. */
typedef struct {
    ag_map services;
} ag_directory;
AG_API extern const ag_record ag_of_directory;

/* For the owner. Adding a provider twice, or removing an unregistered one, has no effect. */
AG_API void ag_directory_add(ag_agent *self, ag_directory *directory, const char *service,
                             ag_id provider);
AG_API void ag_directory_remove(ag_directory *directory, const char *service, ag_id provider);

/* The live providers of a service, valid until the next call for that service. */
AG_API ag_roster ag_directory_find(ag_agent *self, ag_directory *directory, const char *service);

typedef struct {
    char name[AG_SERVICE_NAME];
    ag_list providers; /* Of ag_id. Empty except in the reply to a lookup. */
} ag_service;
AG_API extern const ag_record ag_of_service;

/* The owner calls this for each message of the directory's type. AG_REQUEST registers the sender,
 * AG_CANCEL deregisters it, and the reply to AG_QUERY_REF is AG_INFORM with the providers.
 * AG_INFORM and AG_NOT_UNDERSTOOD are ignored, and the reply to anything else is AG_NOT_UNDERSTOOD.
 */
AG_API void ag_directory_serve(ag_agent *self, ag_directory *directory, const ag_message *message);

/* For clients. A lookup returns the conversation in which the reply will arrive. */
AG_API void ag_service_register(ag_agent *self, ag_id directory_agent, int type,
                                const char *service);
AG_API void ag_service_deregister(ag_agent *self, ag_id directory_agent, int type,
                                  const char *service);
AG_API int64_t ag_service_look_up(ag_agent *self, ag_id directory_agent, int type,
                                  const char *service);
