/* The command's use of the loader, and its record of the user's files that it has loaded. */
#pragma once

#include "command.h"

#include <agency/run.h>

/* The loader of the bundled models, which prints the compiler's messages. */
ag_loader cli_make_loader(void);

/* Adds a user's file to the list that cli_get_plugins returns. */
ag_status cli_record_plugin(ag_plugin plugin, ag_error *error);

/* Loads a model, or the model of a strategy, without running it. Returns null on failure. */
const ag_model *cli_load_model(const char *name, ag_error *error);

typedef struct {
    const ag_plugin *items;
    size_t count;
} cli_plugin_list;

/* Returns the user's files in the order loaded, valid until the next load. Async-signal-safe. */
cli_plugin_list cli_get_plugins(void);
