/* Entrants: the strategies that play in a model, by the names that users give.
 *
 *     tit_for_tat             built into the model
 *     memory_one:1:0:0:1      built in, with numeric arguments
 *     mine.c                  external: compiled from a user's file
 *     exec:python3 mine.py    external: a subprocess
 *     host:mine               external: a callback in the host
 *
 * Only the host loads external strategies, so setting a parameter never compiles or runs code. */
#pragma once

#include <agency/exec.h>
#include <agency/facilitator.h>

enum { AG_MAX_ENTRANTS = 1000, AG_ENTRANT_NAME = 1024, AG_ENTRANT_NUMBERS = 4 };

typedef struct {
    char name[AG_ENTRANT_NAME];
    int index; /* Into the built-in strategies, then the external ones. Store this in agent state.
                */
    double numbers[AG_ENTRANT_NUMBERS];
} ag_entrant;

/* Appends an ag_entrant to `entrants` for each name in a comma-separated list. "\," is a comma
 * within a name, and "all" means every built-in strategy that takes no arguments. */
AG_API ag_status ag_entrants_find(const ag_facilitator *facilitator, const char *list,
                                  ag_list *entrants, ag_error *error);

/* An entrant's implementation. All members are null for an index that is out of range. */
typedef struct {
    const char *name;
    const void *strategy;        /* The model's strategy struct, or null. */
    const ag_outsider *outsider; /* For agency/exec.h, or NULL. */
} ag_contestant;

/* Any agent may call this at any time. */
AG_API ag_contestant ag_contestant_at(const ag_facilitator *facilitator, int index);

/* For the host: the external strategies of one or more facilitators of one model. */
typedef struct ag_guests ag_guests;

/* `load` returns the address of `symbol` in a user's file, which must stay loaded, or null. */
typedef struct {
    const void *(*load)(void *context, const char *path, const char *symbol, ag_error *error);
    void *context;
    ag_host_answer *answer; /* For "host:" names, which are rejected if it is null. */
} ag_strategy_loader;

/* Loads each external strategy in `list`. A null `list` means the value of the model's lineup
 * parameter. The result is empty for a model without a tournament, and null on failure. */
AG_API ag_guests *ag_guests_create(const ag_facilitator *facilitator, const char *list,
                                   ag_strategy_loader loader, ag_error *error);

/* Call once for each facilitator, before set-up. `externals` must outlive its runs. */
AG_API ag_status ag_guests_admit(const ag_guests *externals, ag_facilitator *facilitator,
                                 ag_error *error);

AG_API void ag_guests_destroy(ag_guests *externals);
