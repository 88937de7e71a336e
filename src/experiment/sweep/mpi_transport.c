/* The MPI implementation of ag_transport, and the only source of the module agency_mpi.so. */
#include "experiment/sweep/transport.h"

#include <mpi.h>
#include <stdlib.h>

typedef struct {
    MPI_Comm communicator; /* A duplicate of MPI_COMM_WORLD, with its own error handler. */
    void *send_buffer;     /* Only on rank 0. */
} State;

static void *join_ranks(int *rank, int *rank_count) {
    int was_initialized, thread_level;
    MPI_Initialized(&was_initialized);
    if (was_initialized ||
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_level) != MPI_SUCCESS)
        return nullptr;
    State *state = calloc(1, sizeof *state);
    if (!state) return nullptr;
    MPI_Comm_dup(MPI_COMM_WORLD, &state->communicator);
    MPI_Comm_set_errhandler(state->communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(state->communicator, rank);
    MPI_Comm_size(state->communicator, rank_count);
    if (*rank == 0) {
        int size = *rank_count * 4 * (AG_MAX_COORDINATOR_MESSAGE_BYTES + MPI_BSEND_OVERHEAD);
        state->send_buffer = malloc(size);
        if (!state->send_buffer) MPI_Abort(state->communicator, EXIT_FAILURE);
        MPI_Buffer_attach(state->send_buffer, size);
    }
    return state;
}

static void leave_ranks(void *context) {
    State *state = context;
    if (state->send_buffer) MPI_Buffer_detach(&state->send_buffer, &(int){});
    MPI_Comm_free(&state->communicator);
    MPI_Finalize();
    free(state->send_buffer);
    free(state);
}

static void send_message(void *context, int receiver, int tag, const void *bytes, size_t size) {
    const State *state = context;
    auto send = state->send_buffer ? MPI_Bsend : MPI_Send;
    send(bytes, (int)size, MPI_BYTE, receiver, tag, state->communicator);
}

/* A probe that finds nothing still drives MPI's progress engine, so a second one may succeed. */
static bool receive_message(void *context, ag_rank_message *message) {
    const State *state = context;
    MPI_Status status;
    int has_message = false, size;
    for (int attempt = 0; attempt < 2 && !has_message; attempt++)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, state->communicator, &has_message, &status);
    if (!has_message) return false;
    MPI_Recv(message->words, sizeof message->words, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
             state->communicator, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    message->peer = status.MPI_SOURCE;
    message->tag = status.MPI_TAG;
    message->size = size;
    return true;
}

AG_API const ag_transport ag_mpi_transport = {
    .join = join_ranks, .leave = leave_ranks, .send = send_message, .receive = receive_message};
