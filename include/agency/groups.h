/* Groups, such as households and schools: the agents of a kind that have the same value in a field.
 *
 * `grouping` is an index into the model's `groupings`. An agent joins, changes or leaves a group by
 * assigning to the field. In lockstep these functions see the groups as the phase began, and in
 * turn as they are now. They are not allowed during set-up. */
#pragma once

#include <agency/agent.h>

/* Like any negative value, it means that the agent is in no group. Such a group has no members. */
enum { AG_NO_GROUP = -1 };

typedef struct {
    ag_id id;
    const void *state; /* As ag_read gives it. */
} ag_group_member;

/* Valid until the agent lists another group, blocks, or ends its turn. */
typedef struct {
    const ag_group_member *items;
    size_t count;
} ag_group_members;

/* All of a group's members, which may include the caller, in a deterministic order. */
AG_API ag_group_members ag_group_list(ag_agent *self, int grouping, int64_t group);

/* The length of that list, in constant time. */
AG_API size_t ag_group_count(ag_agent *self, int grouping, int64_t group);

/* A uniformly random member other than the caller, or AG_NOBODY, in constant time. */
AG_API ag_id ag_group_sample(ag_agent *self, int grouping, int64_t group);
