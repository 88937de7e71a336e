/* The protocol between the ranks of a sweep. Rank 0, the coordinator, owns the file and assigns
 * runs. Every rank has a process pool, and the other ranks relay between theirs and rank 0. */
#pragma once

#include "experiment/sweep/design.h"
#include "experiment/sweep/mpi_proxy.h"

struct ag_cluster {
    ag_mpi_proxy proxy;
};

enum {
    AG_TAG_START,   /* Rank 0's first message: the seed, `has_block_seeds` and the design's hash. */
    AG_TAG_RUNS,    /* Rank 0's response to a request: run indexes. */
    AG_TAG_STOP,    /* Rank 0's last message. */
    AG_TAG_REQUEST, /* The number of runs requested, and the rank's job count. */
    AG_TAG_RESULTS, /* A sequence of ag_run_result. */
    AG_TAG_EXIT,    /* A rank's last message: an ag_error, which is AG_OK after AG_TAG_STOP. */
};

/* How long a rank waits on its workers between checks for messages. */
enum { AG_CLUSTER_POLL_MS = 2 };

/* Whether mpirun or srun started this process, even as the only rank. */
bool ag_is_mpi_rank(void);

/* A hash of the design's identity, which shows whether two ranks have the same experiment. */
int64_t ag_cluster_hash_design(const ag_design *design);

/* The main loop of every rank except 0. `error` holds the outcome of ag_design_init. Errors are
 * sent to rank 0, which reports them. */
void ag_cluster_run_relay(ag_design *design, ag_error *error);
