/* Checks based on a compiled model's symbols: modified global variables and imported functions. */
#include "check.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

static Dl_info get_library_info(size_t plugin_index) {
    Dl_info library = {0};
    dladdr(cli_get_plugins().items[plugin_index].symbol, &library);
    return library;
}

static ag_status step_and_check_globals(check_run *run, ag_error *error) {
    AG_TRY(check_run_step(run, error));
    const char *name = ag_identity_find_modified_global(ag_runner_get_identity(run->runner));
    if (!name) return AG_OK;
    return ag_error_set(error, AG_FAILED,
                        "step %" PRId64 " changes the global or static variable '%s'. Threads and "
                        "runs would share it, and checkpoints omit it: keep it in an agent, the "
                        "facilitator or a tally",
                        ag_facilitator_progress(run->facilitator).steps, name);
}

ag_status check_globals(const ag_run_spec *spec, ag_error *error) {
    if (!cli_get_plugins().count) return AG_OK;
    check_run run;
    ag_status status = check_run_start(&run, spec, (ag_execution){AG_ENGINE_SEQUENTIAL}, error);
    while (status == AG_OK && !check_run_is_over(&run))
        status = step_and_check_globals(&run, error);
    check_run_destroy(&run);
    return status;
}

static void warn_of_call(void *context, const ag_symbol *symbol) {
    static const struct {
        const char *names, *advice;
    } calls[] = {
        {" rand random drand48 lrand48 mrand48 arc4random getrandom ",
         "does not depend on the seed; use ag_random"},
        {" time clock clock_gettime gettimeofday ", "reads the real clock; use ag_now"},
        {" sin cos sincos tan asin acos atan atan2 sinh cosh tanh exp exp2 expm1 log log2 log10 "
         "log1p pow erf lgamma tgamma sinf cosf sincosf tanf asinf acosf atanf atan2f tanhf expf "
         "exp2f logf log2f log10f powf ",
         "may round differently on another machine; use agency/maths.h"},
    };
    char padded_name[32];
    snprintf(padded_name, sizeof padded_name, " %s ", symbol->name);
    for (size_t i = 0; i < AG_COUNT(calls); i++)
        if (!symbol->is_defined && strstr(calls[i].names, padded_name))
            json_array_append_new(context, json_sprintf("%s() %s", symbol->name, calls[i].advice));
}

json_t *check_library_calls(void) {
    json_t *warnings = json_array();
    for (size_t i = 0; i < cli_get_plugins().count; i++)
        ag_library_visit_symbols(get_library_info(i).dli_fname, false, warn_of_call, warnings,
                                 nullptr);
    return warnings;
}
