/* Derives a tournament's plan from a run specification. */
#include <agency/experiment.h>
#include <agency/status.h>
#include <agency/tournament.h>

static ag_status reject_single_run_settings(const ag_run_spec *spec, ag_error *error) {
    if (spec->has_steps || spec->until || spec->is_free)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a tournament's games run to their end, so it takes no --steps, "
                            "`until` or `free`");
    if (spec->changes.count || spec->inputs.count)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--config: a tournament takes no `changes` and no `inputs`");
    if (spec->execution.threads == AG_THREAD_PER_AGENT)
        return ag_error_set(error, AG_BAD_INPUT,
                            "--threads: a tournament needs a number of threads");
    const char *name = spec->model->tournament->lineup;
    const ag_setting *lineup = name ? ag_run_spec_find_parameter(spec, name) : nullptr;
    if (lineup && lineup->origin == AG_FROM_HOST)
        return ag_error_set(error, AG_BAD_INPUT,
                            "a tournament takes its %s as in: agency tournament %s --entrants '%s'",
                            name, spec->model->name, lineup->value);
    return AG_OK;
}

ag_status ag_tournament_resolve_plan(ag_run_spec *spec, ag_tournament_plan *plan, ag_error *error) {
    if (!spec->model->tournament)
        return ag_error_set(error, AG_BAD_INPUT, "%s has no tournament; try prisoners or market",
                            spec->model->name);
    plan->entrants = plan->entrants ?: "all";
    if (ag_run_spec_load_strategies(spec, plan->entrants, error) != AG_OK)
        return ag_error_prefix(error, "--entrants");
    AG_TRY(ag_run_spec_resolve(spec, error));
    plan->guests = spec->strategies;
    plan->seed = spec->seed;
    plan->threads = spec->execution.engine == AG_ENGINE_SEQUENTIAL ? 1 : spec->execution.threads;
    return reject_single_run_settings(spec, error);
}
