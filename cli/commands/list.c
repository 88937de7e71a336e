/* `agency list`: the names and summaries of the bundled models. */
#include "command.h"
#include "terminal.h"

#include <agency/bundled.h>
#include <string.h>

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    bool as_json = cli_get_string(arguments, "json");
    json_t *models = as_json ? json_array() : nullptr;
    for (const ag_model *const *model = ag_bundled_models; *model; model++) {
        const char *name = (*model)->name, *help = (*model)->help ? (*model)->help : "";
        if (!as_json) {
            printf("%-16s %.*s\n", name, (int)strcspn(help, "\n"), help);
        } else if (json_array_append_new(models,
                                         json_pack("{ss ss}", "name", name, "help", help))) {
            json_decref(models);
            return ag_set_out_of_memory(error);
        }
    }
    return as_json ? cli_print_json(json_pack("{so}", "models", models), error) : AG_OK;
}

CLI_COMMAND(list) = {
    .name = "list",
    .summary = "Lists the bundled models",
    .examples = "agency list\n",
    .option_groups = CLI_JSON,
    .run = run_command,
};
