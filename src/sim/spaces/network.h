/* The network: its links, the kinds on it, and its serialisation. */
#pragma once

#include "sim/spaces/shared_state.h"

/* network.c */
void ag_network_state_free(ag_network_state *network);

/* Applies the link changes that lockstep turns have deferred. */
void ag_apply_link_changes(ag_environment *environment);

/* network_index.c */
ag_status ag_bind_to_network(ag_environment *environment, ag_population *population,
                             ag_error *error);

/* Extends the kinds' indexes to a node that has just been added. False if allocation fails. */
bool ag_network_extend_indexes(ag_environment *environment);

/* network_serialize.c. The reader fills an empty `network`, which the caller frees in any case. */
void ag_write_network(ag_writer *writer, const ag_network_state *network);
void ag_read_network(ag_reader *reader, ag_network_state *network);
