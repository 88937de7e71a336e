/* Joins an MPI job, and runs the relay loop on every rank except 0. */
#include "experiment/sweep/cluster.h"

#include "experiment/sweep/process_pool.h"

#include <agency/status.h>
#include <dlfcn.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>
#include <xxhash.h>

enum { MODULE_PATH_SIZE = 2 * PATH_MAX };

static_assert(AG_MAX_BATCH_SIZE * sizeof(int64_t) <= AG_MAX_COORDINATOR_MESSAGE_BYTES);

/* Zero if no MPI launcher started this process. */
static long get_launched_rank_count(void) {
    const char *count = getenv("OMPI_COMM_WORLD_SIZE");
    if (!count && getenv("PMIX_RANK")) count = getenv("SLURM_STEP_NUM_TASKS");
    if (!count) count = getenv("PMI_SIZE");
    return count ? strtol(count, nullptr, 10) : 0;
}

bool ag_is_mpi_rank(void) { return get_launched_rank_count() > 0; }

/* Searches the directory of the binary that holds this code, then the installed module directory.
 */
static ag_status find_mpi_module(char path[MODULE_PATH_SIZE], ag_error *error) {
    static const char *const prefixes[] = {"", AGENCY_MODULE_DIRECTORY "/"};
    Dl_info binary = {};
    char directory[PATH_MAX];
    dladdr(prefixes, &binary);
    bool is_library = binary.dli_fname && strstr(binary.dli_fname, ".so");
    if (!realpath(is_library ? binary.dli_fname : "/proc/self/exe", directory))
        strcpy(directory, "/");
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < AG_COUNT(prefixes); i++) {
        snprintf(path, MODULE_PATH_SIZE, "%s/%sagency_mpi.so", directory, prefixes[i]);
        if (access(path, F_OK) == 0) return AG_OK;
    }
    return ag_error_set(error, AG_BAD_INPUT,
                        "this Agency was built without MPI. Install Open MPI (on Debian, "
                        "libopenmpi-dev) and build again, or use --jobs on one machine");
}

ag_status ag_cluster_join(ag_cluster **cluster, ag_error *error) {
    *cluster = nullptr;
    if (get_launched_rank_count() < 2) return AG_OK;
    char module_path[MODULE_PATH_SIZE];
    AG_TRY(find_mpi_module(module_path, error));
    ag_cluster *joined = malloc(sizeof *joined);
    if (!joined) return ag_set_out_of_memory(error);
    ag_status status = ag_mpi_proxy_start(&joined->proxy, module_path, error);
    if (status == AG_OK)
        *cluster = joined;
    else
        free(joined);
    return status;
}

int ag_cluster_rank(const ag_cluster *cluster) { return cluster ? cluster->proxy.rank : 0; }

void ag_cluster_leave(ag_cluster *cluster) {
    if (cluster) ag_mpi_proxy_stop(&cluster->proxy);
    free(cluster);
}

int64_t ag_cluster_hash_design(const ag_design *design) {
    json_auto_t *identity = ag_design_build_identity(design);
    char *text = json_dumps(identity, 0);
    uint64_t hash = text ? XXH3_64bits(text, strlen(text)) : 0;
    free(text);
    return (int64_t)hash;
}

typedef struct {
    ag_mpi_proxy *proxy;
    ag_rank_message incoming, results;
} Relay;

static void flush_results(Relay *relay) {
    if (relay->results.size == 0) return;
    ag_mpi_proxy_send(relay->proxy, 0, AG_TAG_RESULTS, relay->results.words, relay->results.size);
    relay->results.size = 0;
}

static void buffer_result(void *context, const ag_run_result *result) {
    Relay *relay = context;
    if (relay->results.size + result->size > AG_MAX_RANK_MESSAGE_BYTES) flush_results(relay);
    memcpy((char *)relay->results.words + relay->results.size, result, result->size);
    relay->results.size += result->size;
}

/* The loss of the proxy reads as AG_TAG_STOP. */
static bool receive_message(Relay *relay) {
    if (ag_mpi_proxy_receive(relay->proxy, &relay->incoming)) return true;
    if (relay->proxy->is_disconnected) relay->incoming.tag = AG_TAG_STOP;
    return relay->proxy->is_disconnected;
}

static void wait_for_message(Relay *relay) {
    while (!receive_message(relay)) poll(nullptr, 0, AG_CLUSTER_POLL_MS);
}

/* Returns on AG_TAG_STOP, or when the pool fails. */
static void execute_runs(Relay *relay, const ag_design *design, ag_error *error) {
    ag_rank_message *message = &relay->incoming;
    auto pool = ag_process_pool_create(design, -1, buffer_result, relay, error);
    for (bool has_request = false; error->status == AG_OK;) {
        int64_t request[] = {(int64_t)ag_process_pool_get_free_capacity(pool), design->job_count};
        if (!has_request && request[0]) {
            ag_mpi_proxy_send(relay->proxy, 0, AG_TAG_REQUEST, request, sizeof request);
            has_request = true;
        }
        if (receive_message(relay)) {
            if (message->tag == AG_TAG_STOP) break;
            ag_process_pool_submit(pool, message->words, message->size / sizeof(int64_t), error);
            has_request = false;
        } else {
            ag_process_pool_poll(pool, AG_CLUSTER_POLL_MS, error);
            flush_results(relay);
        }
    }
    ag_process_pool_destroy(pool);
    flush_results(relay);
}

void ag_cluster_run_relay(ag_design *design, ag_error *error) {
    Relay relay = {.proxy = &design->sweep->cluster->proxy};
    wait_for_message(&relay);
    if (relay.incoming.tag == AG_TAG_START && error->status == AG_OK) {
        design->seed = relay.incoming.words[0];
        design->has_block_seeds = relay.incoming.words[1];
        if (relay.incoming.words[2] == ag_cluster_hash_design(design))
            execute_runs(&relay, design, error);
        else
            ag_error_set(error, AG_FAILED, "its model, inputs or design differ from rank 0's");
    }
    ag_mpi_proxy_send(relay.proxy, 0, AG_TAG_EXIT, error, sizeof *error);
    while (relay.incoming.tag != AG_TAG_STOP) wait_for_message(&relay);
}
