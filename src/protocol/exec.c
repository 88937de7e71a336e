/* Binds an external player to the agent for which it decides. */
#include "protocol/external_player.h"
#include <agency/attributes.h>

static const char *const verdict_names[] = {"answered", "crashed", "nonsense",
                                            "too_slow", "flooded", nullptr};
const ag_record ag_of_exec_link =
    AG_FIELDS(ag_exec_link, answers, (verdict, .choices = verdict_names));

static void stop_player(void *player) { ag_external_player_stop(player); }

static ag_external_player *ensure_player(ag_agent *self, const ag_exec_link *link,
                                         const ag_outsider *outsider) {
    ag_external_player *player = ag_resource_get(self);
    if (player) return player;
    if (link->answers > 0 && !outsider->answer) {
        ag_warn(self, "%s was restarted, because a checkpoint cannot hold a process",
                outsider->name);
        ag_mark_irreproducible(self);
    }
    /* The host is usually an interpreter, which must run on its thread's native stack. */
    if (outsider->answer &&
        ag_facilitator_execution(ag_facilitator_of(self)).engine == AG_ENGINE_FIBERS) {
        ag_fail(self, "%s cannot answer on a fiber's stack; use another engine", outsider->name);
        return nullptr;
    }
    ag_error error;
    player = ag_external_player_start(outsider, &error);
    if (player)
        ag_resource_set(self, player, stop_player);
    else
        ag_fail(self, "%s", error.message);
    return ag_resource_get(self);
}

bool ag_exec_ask(ag_agent *self, ag_exec_link *link, const ag_outsider *outsider,
                 ag_exchange exchange) {
    ag_external_player *player =
        link->verdict == AG_ANSWERED ? ensure_player(self, link, outsider) : nullptr;
    if (!player) return false;
    ag_error reason;
    link->verdict = ag_external_player_request(player, exchange, &reason);
    if (outsider->answer) ag_resource_set(self, nullptr, nullptr); /* A callback has no state. */
    if (link->verdict == AG_ANSWERED) {
        link->answers++;
        return true;
    }
    ag_warn(self, "agent %lld forfeits: %.200s %s", (long long)ag_self(self), outsider->name,
            reason.message);
    ag_text_set(self, ag_key_of(AG_FORFEIT_NAME), reason.message);
    if (!ag_verdict_repeats(link->verdict)) ag_mark_irreproducible(self);
    return false;
}
