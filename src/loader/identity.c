/* Collects a run's files, and detects changes to the global variables of its loaded code. */
#include "io/file.h"
#include "loader/command_files.h"
#include "loader/globals.h"
#include "loader/opened_files.h"
#include "loader/registry.h"
#include "protocol/external_player.h"

#include <agency/entrant.h>
#include <agency/parameters.h>
#include <agency/tournament.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    const ag_global *global;
    uint64_t hash; /* At the end of set-up. */
} global_snapshot;

struct ag_identity {
    ag_file_set files;
    ag_library_list libraries;
    ag_open_observer observer;
    AG_ARRAY(global_snapshot) snapshots;
    bool is_set_up;
    ag_error reason; /* The first cause of irreproducibility, or empty. */
};

static ag_status add_declared_input(ag_identity *identity, const ag_facilitator *facilitator,
                                    const ag_model_input *input, ag_error *error) {
    const char *path = input->path;
    if (input->parameter) {
        auto parameter =
            ag_parameter_find(ag_facilitator_model(facilitator), input->parameter, error);
        if (!parameter) return AG_BAD_INPUT;
        path = (const char *)ag_facilitator_parameters(facilitator) + parameter->field.offset;
    }
    if (!*path) return AG_OK;
    if (access(path, R_OK) != 0)
        return ag_file_set_error(error, AG_BAD_INPUT, "read the model's input", path);
    return ag_file_set_insert(&identity->files, ag_hash_input_file(path), error);
}

static ag_status add_library(ag_identity *identity, const ag_library *library, ag_error *error) {
    AG_FOR_EACH(known, identity->libraries)
        if (*known == library) return AG_OK;
    if (!ag_array_append(&identity->libraries, library)) return ag_set_out_of_memory(error);
    if (((ag_library *)library)->run_count++ == 0) ag_library_reset_globals(library);
    AG_FOR_EACH(global, library->globals) {
        if (!ag_array_append(&identity->snapshots, (global_snapshot){global}))
            return ag_set_out_of_memory(error);
        if (ag_global_is_modified(global))
            ag_error_set(&identity->reason, AG_FAILED,
                         "the run is not reproducible: it shares the global or static variable "
                         "'%s' with another simulation in this process; close that one first",
                         global->name);
    }
    return AG_OK;
}

/* Adds the library that contains `symbol`, if it was loaded, and those that it needs. */
static ag_status add_code(ag_identity *identity, const void *symbol, ag_error *error) {
    const ag_library *library = ag_library_find(symbol);
    if (!library) return AG_OK;
    AG_FOR_EACH(dependency, library->dependencies)
        AG_TRY(add_library(identity, *dependency, error));
    return add_library(identity, library, error);
}

static ag_status collect_dependencies(ag_identity *identity, const ag_facilitator *facilitator,
                                      ag_error *error) {
    const ag_model *model = ag_facilitator_model(facilitator);
    AG_TRY(add_code(identity, model, error));
    AG_FOR_EACH(input, model->inputs)
        AG_TRY(add_declared_input(identity, facilitator, input, error));
    if (!model->tournament) return AG_OK;
    for (int index = (int)model->tournament->strategies.count;; index++) {
        ag_contestant strategy = ag_contestant_at(facilitator, index);
        if (!strategy.name) return AG_OK;
        const char *command = ag_get_exec_command(strategy.name);
        AG_TRY(command ? ag_add_command_files(&identity->files, command, error)
                       : add_code(identity, strategy.strategy, error));
    }
}

ag_identity *ag_identity_create(const ag_facilitator *facilitator, ag_error *error) {
    ag_identity *identity = calloc(1, sizeof *identity);
    if (!identity) ag_set_out_of_memory(error);
    if (!identity || collect_dependencies(identity, facilitator, error) != AG_OK) {
        ag_identity_destroy(identity);
        return nullptr;
    }
    identity->observer.libraries = &identity->libraries;
    ag_open_observer_start(&identity->observer);
    return identity;
}

void ag_identity_destroy(ag_identity *identity) {
    if (!identity) return;
    ag_open_observer_stop(&identity->observer);
    AG_FOR_EACH(library, identity->libraries) ((ag_library *)*library)->run_count--;
    ag_file_set_free(&identity->files);
    ag_array_free(&identity->libraries);
    ag_array_free(&identity->snapshots);
    free(identity);
}

static uint64_t hash_global(const ag_global *global) {
    return XXH3_64bits(global->address, global->size);
}

void ag_identity_finish_set_up(ag_identity *identity) {
    identity->is_set_up = true;
    AG_FOR_EACH(snapshot, identity->snapshots) snapshot->hash = hash_global(snapshot->global);
    ag_identity_get_files(identity);
}

ag_hashed_files ag_identity_get_files(ag_identity *identity) {
    if (ag_open_observer_collect(&identity->observer, &identity->files, nullptr) != AG_OK)
        ag_error_set(&identity->reason, AG_NO_MEMORY,
                     "the run is not reproducible: out of memory while hashing its inputs");
    return (ag_hashed_files){identity->files.items, identity->files.count};
}

const char *ag_identity_find_modified_global(const ag_identity *identity) {
    AG_FOR_EACH(snapshot, identity->snapshots)
        if (identity->is_set_up && snapshot->hash != hash_global(snapshot->global))
            return snapshot->global->name;
    return nullptr;
}

/* Returns AG_OK if the run is reproducible. */
static ag_status find_irreproducibility(ag_identity *identity, ag_error *reason) {
    const char *variable = ag_identity_find_modified_global(identity);
    if (variable)
        return ag_error_set(reason, AG_FAILED,
                            "the run is not reproducible: a step changed the global or static "
                            "variable '%s'; keep it in an agent, the facilitator or a tally",
                            variable);
    AG_FOR_EACH(library, identity->libraries)
        if (*(*library)->hidden_state)
            return ag_error_set(reason, AG_FAILED, "the run is not reproducible: its code %s",
                                (*library)->hidden_state);
    ag_hashed_files files = ag_identity_get_files(identity);
    AG_FOR_EACH(file, files)
        if (!file->is_hashed)
            return ag_error_set(reason, AG_FAILED,
                                "the run is not reproducible: its input %s is not a readable "
                                "regular file, or changed during the run",
                                file->path);
    return reason->status;
}

const char *ag_identity_explain_irreproducibility(ag_identity *identity) {
    ag_error *reason = &identity->reason;
    return reason->status || find_irreproducibility(identity, reason) ? reason->message : nullptr;
}

bool ag_identity_is_process_reusable(const ag_identity *identity) {
    AG_FOR_EACH(library, identity->libraries) {
        if (*(*library)->hidden_state) return false;
        AG_FOR_EACH(global, (*library)->globals)
            if ((*library)->may_allocate && ag_global_is_modified(global)) return false;
    }
    return true;
}

void ag_reset_globals(void) {
    for (const ag_library *library = ag_library_get_first(); library; library = library->next)
        ag_library_reset_globals(library);
}
