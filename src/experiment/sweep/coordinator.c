/* Runs a sweep: assigns the missing runs to idle workers and ranks, and stores the results. */
#include "experiment/sweep/bounds.h"
#include "experiment/sweep/cluster.h"
#include "experiment/sweep/process_pool.h"
#include "experiment/sweep/results_writer.h"
#include "experiment/sweep/translation.h"
#include "sync/platform.h"

#include <poll.h>

typedef struct {
    size_t requested_count; /* Of its outstanding request, or zero. */
    int job_count;
} Rank;

typedef struct {
    ag_mpi_proxy *proxy; /* Null without a cluster. */
    ag_error *error;
    ag_results_writer writer;
    ag_process_pool *pool;
    AG_ARRAY(int64_t) requeued_runs;
    Rank *ranks;
    int relay_count;        /* The number of ranks other than this one. */
    int active_relay_count; /* Those that have not sent AG_TAG_EXIT. */
    ag_rank_message message;
} Coordinator;

static void handle_result(void *context, const ag_run_result *result) {
    Coordinator *self = context;
    if (result->type != AG_RESULT_REQUEUE) {
        ag_results_writer_add(&self->writer, result);
        return;
    }
    bool succeeded = ag_array_append(&self->requeued_runs, result->run);
    if (!succeeded) ag_set_out_of_memory(self->error);
}

static size_t take_runs(Coordinator *self, int64_t runs[AG_MAX_BATCH_SIZE], size_t max_count) {
    size_t count = 0;
    while (count < max_count && self->requeued_runs.count)
        runs[count++] = self->requeued_runs.items[--self->requeued_runs.count];
    return count + ag_results_writer_take_missing(&self->writer, runs + count, max_count - count);
}

static void assign_runs(Coordinator *self) {
    int64_t runs[AG_MAX_BATCH_SIZE];
    size_t count;
    while (self->error->status == AG_OK &&
           (count = take_runs(self, runs, ag_process_pool_get_free_capacity(self->pool))))
        ag_process_pool_submit(self->pool, runs, count, self->error);
    for (int rank = 1; rank <= self->relay_count; rank++) {
        count = take_runs(self, runs, self->ranks[rank].requested_count);
        if (count == 0) continue;
        ag_mpi_proxy_send(self->proxy, rank, AG_TAG_RUNS, runs, count * sizeof *runs);
        self->ranks[rank].requested_count = 0;
    }
}

/* Reads a bounded number, so that a burst cannot delay the commit. False if there were none. */
static bool handle_messages(Coordinator *self) {
    ag_rank_message *message = &self->message;
    int count = 0;
    for (; count < 4 * self->relay_count && ag_mpi_proxy_receive(self->proxy, message); count++) {
        if (message->tag == AG_TAG_REQUEST && self->ranks)
            self->ranks[message->peer] = (Rank){message->words[0], (int)message->words[1]};
        for (size_t offset = 0; message->tag == AG_TAG_RESULTS && offset < message->size;) {
            auto result = (const ag_run_result *)((char *)message->words + offset);
            handle_result(self, result);
            offset += result->size;
        }
        if (message->tag == AG_TAG_EXIT) {
            ag_error error;
            memcpy(&error, message->words, sizeof error);
            if (error.status != AG_OK && self->error->status == AG_OK)
                ag_error_set(self->error, AG_FAILED, "rank %d: %s", message->peer, error.message);
            self->active_relay_count--;
        }
    }
    if (self->active_relay_count && self->proxy->is_disconnected) {
        self->active_relay_count = 0;
        if (self->error->status == AG_OK)
            ag_error_set(self->error, AG_FAILED, "the MPI process of rank 0 has exited");
    }
    return count > 0;
}

static void run_dispatch_loop(Coordinator *self, const ag_design *design) {
    constexpr int LOCAL_POLL_MS = 100;
    const ag_sweep *sweep = design->sweep;
    int64_t start[] = {design->seed, design->has_block_seeds,
                       self->relay_count ? ag_cluster_hash_design(design) : 0};
    for (int rank = 1; rank <= self->relay_count; rank++)
        ag_mpi_proxy_send(self->proxy, rank, AG_TAG_START, start, sizeof start);

    while (self->error->status == AG_OK) {
        ag_run_counts counts = self->writer.counts;
        if (sweep->watch && !sweep->watch(sweep->context, counts)) break;
        if (ag_runs_ended(counts) >= counts.planned) break;
        int timeout_ms = self->relay_count ? AG_CLUSTER_POLL_MS : LOCAL_POLL_MS;
        if (handle_messages(self)) timeout_ms = 0;
        assign_runs(self);
        if (!ag_results_writer_commit_if_due(&self->writer)) break;
        ag_process_pool_poll(self->pool, timeout_ms, self->error);
    }
}

/* Collects the finished runs of every rank, so that they are saved before the file is closed. */
static void stop_ranks(Coordinator *self) {
    for (int rank = 1; rank <= self->relay_count; rank++)
        ag_mpi_proxy_send(self->proxy, rank, AG_TAG_STOP, nullptr, 0);
    ag_process_pool_destroy(self->pool);
    while (self->active_relay_count)
        if (!handle_messages(self)) poll(nullptr, 0, AG_CLUSTER_POLL_MS);
}

/* `error` holds the outcome of ag_design_init. Even after a failure, the ranks must be stopped. */
static void run_coordinator(ag_design *design, ag_sweep_summary *summary, ag_error *error) {
    ag_cluster *cluster = design->sweep->cluster;
    Coordinator self = {.proxy = cluster ? &cluster->proxy : nullptr, .error = error};
    if (cluster) self.relay_count = self.active_relay_count = self.proxy->rank_count - 1;
    self.ranks = calloc(self.relay_count + 1, sizeof *self.ranks);
    if (!self.ranks) ag_set_out_of_memory(error);
    bool is_open =
        error->status == AG_OK && ag_results_writer_open(&self.writer, design, error) == AG_OK;
    if (is_open) {
        *summary = (ag_sweep_summary){.earlier = ag_runs_ended(self.writer.counts),
                                      .seed = design->seed,
                                      .jobs = design->job_count};
        self.pool =
            ag_process_pool_create(design, self.writer.lock_fd, handle_result, &self, error);
    }
    if (self.pool) run_dispatch_loop(&self, design);
    stop_ranks(&self);
    if (is_open) {
        ag_results_writer_close(&self.writer, error);
        summary->counts = self.writer.committed_counts;
        for (int i = 1; i <= self.relay_count; i++) summary->jobs += self.ranks[i].job_count;
    }
    ag_array_free(&self.requeued_runs);
    free(self.ranks);
}

ag_status ag_sweep_run(const ag_sweep *sweep, ag_sweep_summary *summary, ag_error *error) {
    *summary = (ag_sweep_summary){};
    ag_sweep_translation translation;
    ag_design design = {.sweep = sweep};
    ag_error first_error = {};
    if (ag_sweep_translate(sweep, &translation, &first_error) == AG_OK &&
        ag_design_init(&design, &translation.sweep, &first_error) == AG_OK)
        ag_design_validate_bounds(&design, &first_error);
    /* An MPI launcher binds each rank to a core, on the assumption that it has one thread. */
    design.unbinds_workers = ag_is_mpi_rank() && design.thread_count > ag_get_cpu_count();
    bool is_coordinator = ag_cluster_rank(sweep->cluster) == 0;
    if (is_coordinator)
        run_coordinator(&design, summary, &first_error);
    else
        ag_cluster_run_relay(&design, &first_error);
    ag_design_free(&design);
    ag_sweep_translation_free(&translation);
    if (!is_coordinator && sweep->cluster->proxy.is_disconnected)
        return ag_error_set(error, AG_FAILED, "the MPI process of rank %d has exited",
                            ag_cluster_rank(sweep->cluster));
    if (!is_coordinator || first_error.status == AG_OK) return AG_OK;
    if (error) *error = first_error;
    return first_error.status;
}
