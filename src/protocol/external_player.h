/* A client for a player that is a subprocess or a host callback. */
#pragma once

#include <agency/exec.h>

/* The part of a strategy name after "exec:" or "host:". Null without that prefix. */
const char *ag_get_exec_command(const char *name);
const char *ag_get_host_player_name(const char *name);

/* Not thread-safe. */
typedef struct ag_external_player ag_external_player;

/* Null if the process cannot be created. An unknown command is AG_CRASHED at the first request. */
ag_external_player *ag_external_player_start(const ag_outsider *outsider, ag_error *error);

/* On a forfeit, `exchange.answer` is unchanged and `reason` reads like "gave no answer within 5 s".
 * Every later call returns the same verdict and reason immediately. */
ag_verdict ag_external_player_request(ag_external_player *player, ag_exchange exchange,
                                      ag_error *reason);

/* Closes its stdin, allows a short grace period, then kills it. Accepts null. */
void ag_external_player_stop(ag_external_player *player);
