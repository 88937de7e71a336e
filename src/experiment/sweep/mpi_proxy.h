/* A child process that makes a rank's MPI calls.
 *
 * Some fabrics abort or corrupt memory when a process forks after MPI_Init, and a sweep forks
 * whenever a worker crashes. So only the proxy loads MPI, and it never forks. */
#pragma once

#include "experiment/sweep/transport.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket_fd;
    int rank, rank_count;
    bool is_disconnected; /* The proxy has died. Later messages are discarded. */
} ag_mpi_proxy;

/* Forks the proxy, which loads the module at `module_path` and joins the other ranks. */
ag_status ag_mpi_proxy_start(ag_mpi_proxy *proxy, const char *module_path, ag_error *error);

/* Waits until the proxy has sent every message and left MPI. */
void ag_mpi_proxy_stop(ag_mpi_proxy *proxy);

/* These block in the same cases as those of ag_transport. */
void ag_mpi_proxy_send(ag_mpi_proxy *proxy, int receiver, int tag, const void *bytes, size_t size);
bool ag_mpi_proxy_receive(ag_mpi_proxy *proxy, ag_rank_message *message);
