/* Loads models, and records the code that comes from the user's files. */
#include "plugins.h"

#include <agency/bundled.h>

static ag_list plugins;

cli_plugin_list cli_get_plugins(void) { return (cli_plugin_list){plugins.items, plugins.count}; }

ag_loader cli_make_loader(void) {
    return (ag_loader){.builtin_models = ag_bundled_models, .diagnostics = stderr};
}

ag_status cli_record_plugin(ag_plugin plugin, ag_error *error) {
    ag_plugin *entry = ag_list_append(&plugins, sizeof *entry);
    if (!entry) return ag_set_out_of_memory(error);
    *entry = plugin;
    return AG_OK;
}

const ag_model *cli_load_model(const char *name, ag_error *error) {
    ag_run_spec *spec = ag_run_spec_create((ag_run_host){cli_make_loader()}, error);
    bool is_loaded = spec && ag_run_spec_load_model(spec, name, error) == AG_OK;
    const ag_model *model = is_loaded ? spec->model : nullptr;
    ag_run_spec_destroy(spec);
    return model;
}
