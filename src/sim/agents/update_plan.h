/* Which update a kind runs in a phase. Stepped and free runs both use it. */
#pragma once

#include "sim/agents/population.h"

typedef struct {
    bool is_selected;    /* The phase includes the kind. If not, the rest is zero. */
    bool is_overridable; /* The update is the kind's own, so a behaviour may override it. */
    void (*update)(ag_agent *self);
    const ag_rule *rule; /* At most one of `update` and `rule` is set. */
} ag_update_plan;

AG_INLINE ag_update_plan ag_plan_update(const ag_population *population, const ag_phase *phase) {
    const ag_kind *kind = population->kind;
    bool is_named = phase->only & AG_KIND(population->index);
    if (phase->mail_only || (phase->only && !is_named)) return (ag_update_plan){};
    if (!phase->update && !phase->rule)
        return (ag_update_plan){true, true, kind->update, kind->rule};
    /* A phase's own update applies to the facilitator only if the phase names it. */
    if (!is_named && population->index == AG_FACILITATOR_KIND) return (ag_update_plan){};
    return (ag_update_plan){true, false, phase->update, phase->rule};
}

/* Whether every agent updates, and not only those with an override. */
AG_INLINE bool ag_plan_updates_all(ag_update_plan plan) { return plan.update || plan.rule; }

/* Whether any live agent of the kind updates in the phase. */
AG_INLINE bool ag_has_update(const ag_population *population, const ag_phase *phase) {
    if (!ag_population_count_live(population)) return false;
    ag_update_plan plan = ag_plan_update(population, phase);
    return ag_plan_updates_all(plan) || (plan.is_overridable && population->overridden_ids.count);
}
