/* Message passing between ranks. agency_mpi.so implements it, so that nothing else links MPI. */
#pragma once

#include <agency/base.h>

/* The size limits for a message from rank 0, and for one from any other rank. */
enum { AG_MAX_COORDINATOR_MESSAGE_BYTES = 4096, AG_MAX_RANK_MESSAGE_BYTES = 65536 };

typedef struct {
    int peer; /* The sender of a received message. */
    int tag;
    size_t size;
    int64_t words[AG_MAX_RANK_MESSAGE_BYTES / sizeof(int64_t)];
} ag_rank_message;

/* Messages between two ranks arrive in order. A network failure aborts all ranks. */
typedef struct {
    void *(*join)(int *rank, int *rank_count); /* Returns the state, or null on failure. */
    void (*leave)(void *state);

    /* Never blocks on rank 0, provided that each other rank has at most 3 unread messages. */
    void (*send)(void *state, int receiver, int tag, const void *bytes, size_t size);

    /* Never blocks. False if no message has arrived. */
    bool (*receive)(void *state, ag_rank_message *message);
} ag_transport;
