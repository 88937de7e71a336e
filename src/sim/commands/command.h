/* Commands: the deferred effects of a turn on anything other than the agent's own state.
 *
 * A turn appends commands to its worker's buffer, without a lock. Each carries its agent's id and a
 * sequence number, so the merged order (merge.h) does not depend on which worker ran which agent.
 */
#pragma once

#include "base/deadline_heap.h"
#include "sim/messages/message.h"

/* The first sequence number of an agent's update, of its `on_claim` in lockstep, and of its
 * destruction. Message handlers, which run before all three, start at 0. */
constexpr uint32_t AG_UPDATE_SEQUENCE = 1U << 30;
constexpr uint32_t AG_CLAIM_SEQUENCE = 2U << 30;
constexpr uint32_t AG_DESTROY_SEQUENCE = 3U << 30;

/* The header of every command whose order matters. */
typedef struct {
    ag_id source_id;
    uint32_t sequence;
    int32_t argument; /* Each type of command documents its meaning. */
} ag_command;

/* The argument is the kind, or its complement once the spawn has lost a conflict for its cell.
 * These are ag_get_spawn_command_size bytes apart. */
typedef struct {
    ag_command header;
    char state[];
} ag_spawn_command;

/* Names an agent, for a command whose order does not matter. */
typedef struct {
    int32_t kind;
    uint32_t slot;
} ag_slot_command;

/* Either a line of the log, whose argument is whether it is a warning; or, if `line` is null, a
 * message to trace, whose argument is whether it was delivered; or a message that latency delays.
 */
typedef struct {
    ag_command header;
    char *line;
    ag_message message;
} ag_message_command;

/* A command that may conflict with others on the same target: an agent, a cell or a link. */
typedef struct {
    ag_command header;
    uint64_t target;
    union {
        double value;
        uint64_t index;
    };
} ag_targeted_command;

typedef enum {
    AG_SPAWN_COMMAND,
    AG_KILL_COMMAND,
    AG_MEMBER_WRITE_COMMAND,
    AG_OVERRIDE_COMMAND,
    AG_WAKEUP_COMMAND,
    AG_PAIR_COMMAND,
    AG_LOG_COMMAND,
    AG_DELAYED_SEND_COMMAND,
    AG_CLAIM_COMMAND, /* This and the following types are ag_targeted_command. */
    AG_CLAIM_RESULT_COMMAND,
    AG_CHECKED_KILL_COMMAND,
    AG_LAYER_WRITE_COMMAND,
    AG_LINK_CHANGE_COMMAND,
    AG_COMMAND_TYPE_COUNT,
} ag_command_type;

/* A flat array for each type of command, accessible by name or by ag_command_type. */
typedef union {
    struct {
        ag_list spawns;
        AG_ARRAY(ag_slot_command) kills;
        AG_ARRAY(ag_slot_command) member_writes; /* This turn's ag_write on grouped kinds. */
        AG_ARRAY(ag_id) overrides;               /* Agents that set or removed AG_UPDATE_KEY. */
        AG_ARRAY(ag_deadline_entry) wakeups;     /* When an agent next needs a turn. */
        AG_ARRAY(ag_command) pair_requests;      /* The argument is the reply's message type. */
        AG_ARRAY(ag_message_command) log, delayed_sends;
        AG_ARRAY(ag_targeted_command) claims, claim_results; /* See sim/turn/claims.c. */
        AG_ARRAY(ag_targeted_command) checked_kills; /* The argument is the victim's kind. */
        AG_ARRAY(ag_targeted_command) layer_writes, link_changes;
    };
    ag_list by_type[AG_COMMAND_TYPE_COUNT];
} ag_command_buffer;
static_assert(sizeof(ag_command_buffer) == AG_COMMAND_TYPE_COUNT * sizeof(ag_list));
