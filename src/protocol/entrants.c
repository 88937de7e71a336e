/* Resolves strategy names to entrants, and registers external strategies with a facilitator.
 *
 * An external strategy is registered as a behaviour in a private group, because behaviours are how
 * a facilitator refers to code from outside its model. */
#include "base/array.h"
#include "base/ascii.h"
#include "protocol/external_player.h"
#include <agency/attributes.h>
#include <agency/parameters.h>
#include <agency/status.h>
#include <agency/tournament.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char BEHAVIOUR_GROUP[] = "entrant";

typedef struct {
    ag_behaviour behaviour; /* First, so that a pointer to it converts to its container. */
    const void *strategy;
    ag_outsider outsider;
    char name[AG_ENTRANT_NAME];
} ExternalStrategy;

struct ag_guests {
    AG_ARRAY(ExternalStrategy) strategies;
};

/* Copies the next name, trimmed, and advances `list`, to null after the last name. */
static ag_status parse_next_name(const char **list, char name[AG_ENTRANT_NAME], ag_error *error) {
    const char *next = *list;
    size_t length = 0;
    while (isspace((unsigned char)*next)) next++;
    for (; *next && *next != ','; next++) {
        if (next[0] == '\\' && next[1] == ',') next++;
        if (length == AG_ENTRANT_NAME - 1)
            return ag_error_set(error, AG_BAD_INPUT, "a strategy name is longer than %d bytes",
                                AG_ENTRANT_NAME - 1);
        name[length++] = *next;
    }
    while (length > 0 && isspace((unsigned char)name[length - 1])) length--;
    name[length] = '\0';
    *list = *next ? next + 1 : nullptr;
    return AG_OK;
}

static bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool is_external_name(const char *name) {
    return ag_get_exec_command(name) || ag_get_host_player_name(name) || ends_with(name, ".c") ||
           ends_with(name, ".so");
}

static const char *const *get_strategy_row(ag_names strategies, size_t index) {
    return (const char *const *)((const char *)strategies.rows + index * strategies.stride);
}

static const ExternalStrategy *get_external(const ag_facilitator *facilitator, int index) {
    int i = (int)ag_facilitator_model(facilitator)->behaviours.count;
    for (const ag_behaviour *behaviour; (behaviour = ag_behaviour_at(facilitator, i)); i++)
        if (behaviour->group == BEHAVIOUR_GROUP && index-- == 0)
            return (const ExternalStrategy *)behaviour;
    return nullptr;
}

static int find_external(const ag_facilitator *facilitator, const char *name) {
    const ExternalStrategy *external;
    for (int index = 0; (external = get_external(facilitator, index)); index++)
        if (strcmp(external->name, name) == 0) return index;
    return -1;
}

ag_contestant ag_contestant_at(const ag_facilitator *facilitator, int index) {
    const ag_tournament *tournament = ag_facilitator_model(facilitator)->tournament;
    if (!tournament || index < 0) return (ag_contestant){};
    if ((size_t)index < tournament->strategies.count) {
        const char *const *row = get_strategy_row(tournament->strategies, (size_t)index);
        return (ag_contestant){*row, row, nullptr};
    }
    const ExternalStrategy *external =
        get_external(facilitator, index - (int)tournament->strategies.count);
    if (!external) return (ag_contestant){};
    return (ag_contestant){external->name, external->strategy,
                           external->strategy ? nullptr : &external->outsider};
}

/* Reads the numbers of a name such as "memory_one:1:0:0:1", one for each colon in `pattern`. */
static ag_status parse_numbers(ag_entrant *entrant, const char *pattern, ag_error *error) {
    char copy[AG_ENTRANT_NAME], *remainder = memcpy(copy, entrant->name, sizeof copy);
    strsep(&remainder, ":");
    int count = 0;
    const char *colon = strchr(pattern, ':');
    for (; colon && remainder && count < AG_ENTRANT_NUMBERS; colon = strchr(colon + 1, ':')) {
        double *number = &entrant->numbers[count++];
        ag_status status =
            ag_value_parse(ag_of_double.fields, strsep(&remainder, ":"), number, error);
        if (status != AG_OK) return AG_WITH_CONTEXT(status, error, "%s", entrant->name);
    }
    if (colon || remainder)
        return ag_error_set(error, AG_BAD_INPUT, "'%s' should have the form %s", entrant->name,
                            pattern);
    return AG_OK;
}

static ag_status find_bundled(ag_names strategies, ag_entrant *entrant, ag_error *error) {
    size_t length = strcspn(entrant->name, ":");
    for (size_t i = 0; i < strategies.count; i++) {
        const char *pattern = *get_strategy_row(strategies, i);
        if (strcspn(pattern, ":") != length ||
            !ag_ascii_prefixes_match(pattern, entrant->name, length))
            continue;
        entrant->index = (int)i;
        memcpy(entrant->name, pattern, length);
        return parse_numbers(entrant, pattern, error);
    }
    if (strpbrk(entrant->name, "./ ") && !entrant->name[length])
        return ag_error_set(error, AG_BAD_INPUT,
                            "'%s' is not a C file; name another program as exec:COMMAND",
                            entrant->name);
    ag_name_find(strategies, entrant->name, "strategy", error);
    return AG_BAD_INPUT;
}

static ag_status add_entrant(const ag_facilitator *facilitator, const char *name, ag_list *entrants,
                             ag_error *error) {
    ag_names strategies = ag_facilitator_model(facilitator)->tournament->strategies;
    if (entrants->count >= AG_MAX_ENTRANTS)
        return ag_error_set(error, AG_BAD_INPUT, "there may be at most %d strategies",
                            AG_MAX_ENTRANTS);
    ag_entrant *entrant = ag_list_append(entrants, sizeof *entrant);
    if (!entrant) return ag_set_out_of_memory(error);
    memcpy(entrant->name, name, strnlen(name, AG_ENTRANT_NAME - 1));
    if (!is_external_name(name)) return find_bundled(strategies, entrant, error);

    int index = find_external(facilitator, name);
    entrant->index = (int)strategies.count + index;
    if (index >= 0) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "'%s' is code to run, so it must be named on the command line", name);
}

static ag_status add_all(const ag_facilitator *facilitator, ag_list *entrants, ag_error *error) {
    ag_names strategies = ag_facilitator_model(facilitator)->tournament->strategies;
    for (size_t i = 0; i < strategies.count; i++) {
        const char *name = *get_strategy_row(strategies, i);
        if (!strchr(name, ':')) AG_TRY(add_entrant(facilitator, name, entrants, error));
    }
    return AG_OK;
}

ag_status ag_entrants_find(const ag_facilitator *facilitator, const char *list, ag_list *entrants,
                           ag_error *error) {
    const ag_model *model = ag_facilitator_model(facilitator);
    if (!model->tournament)
        return ag_error_set(error, AG_BAD_INPUT, "the model %s has no strategies", model->name);
    while (list) {
        char name[AG_ENTRANT_NAME];
        AG_TRY(parse_next_name(&list, name, error));
        if (ag_ascii_strings_match(name, "all"))
            AG_TRY(add_all(facilitator, entrants, error));
        else if (*name)
            AG_TRY(add_entrant(facilitator, name, entrants, error));
    }
    if (entrants->count > 0) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "name at least one strategy, or 'all'");
}

static const char *get_lineup(const ag_facilitator *facilitator) {
    const ag_model *model = ag_facilitator_model(facilitator);
    const char *name = model->tournament->lineup;
    const ag_parameter *lineup = name ? ag_parameter_find(model, name, nullptr) : nullptr;
    if (!lineup || lineup->field.type != AG_TEXT) return nullptr;
    return (const char *)ag_facilitator_parameters(facilitator) + lineup->field.offset;
}

static ag_status load_external(ag_guests *externals, const char name[AG_ENTRANT_NAME],
                               const char *symbol, ag_strategy_loader loader, ag_error *error) {
    const char *command = ag_get_exec_command(name);
    if (command && !*command) return ag_error_set(error, AG_BAD_INPUT, "'exec:' needs a command");
    bool is_hosted = ag_get_host_player_name(name), is_file = !command && !is_hosted;
    if (is_hosted && !loader.answer)
        return ag_error_set(error, AG_BAD_INPUT, "%s: this program has no players of its own",
                            name);
    if (is_file && !(symbol && loader.load))
        return ag_error_set(error, AG_BAD_INPUT, "%s: strategies cannot be loaded from files here",
                            name);
    ExternalStrategy *external = ag_list_append(&externals->strategies.list, sizeof *external);
    if (!external) return ag_set_out_of_memory(error);
    memcpy(external->name, name, strlen(name));
    if (is_hosted)
        external->outsider = (ag_outsider){.answer = loader.answer, .context = loader.context};
    if (is_file) external->strategy = loader.load(loader.context, name, symbol, error);
    return !is_file || external->strategy ? AG_OK : AG_BAD_INPUT;
}

static ag_status load_externals(ag_guests *externals, const ag_facilitator *facilitator,
                                const char *list, ag_strategy_loader loader, ag_error *error) {
    const ag_tournament *tournament = ag_facilitator_model(facilitator)->tournament;
    if (!tournament) return AG_OK;
    for (list = list ? list : get_lineup(facilitator); list;) {
        char name[AG_ENTRANT_NAME];
        AG_TRY(parse_next_name(&list, name, error));
        if (is_external_name(name))
            AG_TRY(load_external(externals, name, tournament->symbol, loader, error));
    }
    /* The array no longer reallocates, so pointers into it are now stable. */
    AG_FOR_EACH(external, externals->strategies) {
        external->behaviour = (ag_behaviour){.name = external->name, .group = BEHAVIOUR_GROUP};
        external->outsider.name = external->name;
    }
    return AG_OK;
}

ag_guests *ag_guests_create(const ag_facilitator *facilitator, const char *list,
                            ag_strategy_loader loader, ag_error *error) {
    ag_guests *externals = calloc(1, sizeof *externals);
    if (!externals) ag_set_out_of_memory(error);
    if (externals && load_externals(externals, facilitator, list, loader, error) == AG_OK)
        return externals;
    ag_guests_destroy(externals);
    return nullptr;
}

ag_status ag_guests_admit(const ag_guests *externals, ag_facilitator *facilitator,
                          ag_error *error) {
    AG_FOR_EACH(external, externals->strategies)
        if (find_external(facilitator, external->name) < 0)
            AG_TRY(ag_behaviour_register(facilitator, &external->behaviour, error));
    return AG_OK;
}

void ag_guests_destroy(ag_guests *externals) {
    if (externals) ag_array_free(&externals->strategies);
    free(externals);
}
