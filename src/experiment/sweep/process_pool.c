/* Starts worker processes, queues runs for them, and replaces those that die.
 *
 * All workers read run indexes from one socket, one at a time, so a slow run delays no other. Each
 * reads its index directly into shared memory, so the pool knows its run however it dies. */
#include "experiment/sweep/process_pool.h"

#include "experiment/sweep/worker.h"
#include "sync/platform.h"

#include <agency/status.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_RUN = -1, MAX_QUEUE_LENGTH = 8192, READ_BUFFER_SIZE = 4 * AG_MAX_RESULT_BYTES };
enum { MAX_PIPE_BYTES = 1 << 20, TOTAL_PIPE_BYTES = 8 << 20 }; /* Within Linux's default limits. */

/* The work queued for each worker, which covers a commit or a round trip to rank 0. */
constexpr double QUEUED_SECONDS = 0.05;

typedef struct {
    pid_t pid; /* Zero if it is not running. */
    int64_t last_finished_run;
    int64_t retried_run; /* The run that this process was started to retry, or NO_RUN. */
    char *buffer;
    size_t buffered_bytes;
} Worker;

struct ag_process_pool {
    const ag_design *design;
    ag_result_callback *on_result;
    void *context;
    int job_count, worker_count, fd_to_close;
    int queue_fds[2]; /* The pool's end, then the workers'. */
    Worker *workers;
    struct pollfd *pipes;
    int64_t *current_runs; /* Shared memory: the run that each worker read last. */
    int64_t pending_count; /* Runs that are queued or executing. */
    double run_seconds;    /* An exponential moving average. */
    ag_time last_result_time;
    bool has_backlog; /* The last read of some pipe was large. */
};

static ag_status set_system_error(ag_error *error, const char *action) {
    return ag_error_set(error, AG_FAILED, "cannot %s: %s", action, strerror(errno));
}

ag_process_pool *ag_process_pool_create(const ag_design *design, int fd_to_close,
                                        ag_result_callback *on_result, void *context,
                                        ag_error *error) {
    int job_count = design->job_count;
    ag_process_pool *pool = malloc(sizeof *pool);
    if (pool) {
        *pool = (ag_process_pool){design, on_result, context, job_count};
        pool->fd_to_close = fd_to_close;
        pool->queue_fds[0] = pool->queue_fds[1] = -1;
        pool->run_seconds = INFINITY;
        pool->workers = calloc(job_count, sizeof *pool->workers);
        pool->pipes = calloc(job_count, sizeof *pool->pipes);
        pool->current_runs = mmap(nullptr, job_count * sizeof(int64_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (pool->workers && pool->pipes && pool->current_runs != MAP_FAILED &&
            socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pool->queue_fds) == 0)
            return pool;
    }
    set_system_error(error, "create the process pool");
    ag_process_pool_destroy(pool);
    return nullptr;
}

static ag_status start_worker(ag_process_pool *pool, int index, int64_t run, ag_error *error) {
    Worker *worker = &pool->workers[index];
    char *buffer = worker->buffer ? worker->buffer : malloc(READ_BUFFER_SIZE);
    *worker = (Worker){.last_finished_run = NO_RUN, .retried_run = run, .buffer = buffer};
    pool->pipes[index] = (struct pollfd){.fd = -1, .events = POLLIN};
    pool->current_runs[index] = run;
    int fds[2];
    if (!buffer || pipe2(fds, O_CLOEXEC) != 0) return set_system_error(error, "start a worker");

    /* A larger pipe lets a worker with short runs continue while the coordinator commits. */
    int pipe_size = AG_MIN(TOTAL_PIPE_BYTES / pool->job_count, (int)MAX_PIPE_BYTES);
    if (pipe_size > fcntl(fds[0], F_GETPIPE_SZ)) fcntl(fds[0], F_SETPIPE_SZ, pipe_size);

    fflush(nullptr); /* Otherwise a model that calls exit would flush the host's buffers again. */
    const ag_sweep *sweep = pool->design->sweep;
    pid_t parent = getpid(), pid = sweep->fork ? sweep->fork(sweep->context) : fork();
    if (pid == 0) {
        if (pool->fd_to_close >= 0) close(pool->fd_to_close);
        ag_worker_main(pool->design, parent, pool->queue_fds[1], &pool->current_runs[index],
                       fds[1]);
    }
    if (pid < 0) set_system_error(error, "start a worker");
    close(fds[1]);
    if (pid < 0) {
        close(fds[0]);
        return AG_FAILED;
    }
    setpgid(pid, pid);
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    worker->pid = pid;
    pool->pipes[index].fd = fds[0];
    return AG_OK;
}

static void forward_result(ag_process_pool *pool, Worker *worker, const ag_run_result *result) {
    if (ag_run_result_is_final(result)) {
        worker->last_finished_run = result->run;
        pool->pending_count--;
        double mean = isinf(pool->run_seconds) ? result->seconds : pool->run_seconds;
        pool->run_seconds = mean + (result->seconds - mean) / 16;
    }
    pool->on_result(pool->context, result);
}

/* Reads once from a worker's pipe. Returns read's result, or zero if the data is malformed. */
static ssize_t read_results(ag_process_pool *pool, int index) {
    Worker *worker = &pool->workers[index];
    ssize_t count = read(pool->pipes[index].fd, worker->buffer + worker->buffered_bytes,
                         READ_BUFFER_SIZE - worker->buffered_bytes);
    if (count <= 0) return count;
    pool->has_backlog |= count >= AG_MAX_RESULT_BYTES;
    size_t remaining = worker->buffered_bytes + count;
    worker->buffered_bytes = 0;
    const char *cursor = worker->buffer;
    while (remaining >= sizeof(ag_run_result)) {
        auto result = (const ag_run_result *)cursor;
        if (result->size < sizeof *result || result->size > AG_MAX_RESULT_BYTES || result->size % 8)
            return 0;
        if (result->size > remaining) break;
        forward_result(pool, worker, result);
        if (ag_run_result_is_final(result)) pool->last_result_time = 0;
        cursor += result->size;
        remaining -= result->size;
    }
    memmove(worker->buffer, cursor, remaining);
    worker->buffered_bytes = remaining;
    return count;
}

/* Kills a worker's process group, drains its pipe, and returns its wait status. */
static int stop_worker(ag_process_pool *pool, int index) {
    Worker *worker = &pool->workers[index];
    int wait_status = 0;
    kill(-worker->pid, SIGKILL);
    while (waitpid(worker->pid, &wait_status, 0) < 0 && errno == EINTR) continue;
    while (read_results(pool, index) > 0) continue;
    close(pool->pipes[index].fd);
    pool->pipes[index].fd = -1;
    worker->pid = 0;
    return wait_status;
}

static void report_crash(ag_process_pool *pool, Worker *worker, int64_t run, int wait_status) {
    ag_failed_run_result result = {{.type = AG_RUN_FAILED, .size = sizeof result, .run = run}};
    int number = WTERMSIG(wait_status);
    if (!WIFSIGNALED(wait_status)) {
        snprintf(result.cause, sizeof result.cause, "the process exited with status %d",
                 WEXITSTATUS(wait_status));
    } else if (number == AG_TIMEOUT_SIGNAL) {
        result.header.type = AG_RUN_TIMEOUT;
        result.header.seconds = pool->design->sweep->timeout;
        snprintf(result.cause, sizeof result.cause, "still running after %g seconds",
                 result.header.seconds);
    } else {
        snprintf(result.cause, sizeof result.cause, "signal %d: %s%s", number, strsignal(number),
                 number == SIGKILL ? ", possibly out of memory" : "");
    }
    forward_result(pool, worker, &result.header);
}

/* If an earlier run may have corrupted the process, or the signal came from outside, the run is
 * retried once in a new process before it is recorded as failed. */
static ag_status replace_worker(ag_process_pool *pool, int index, ag_error *error) {
    Worker *worker = &pool->workers[index];
    int wait_status = stop_worker(pool, index);
    int64_t run = pool->current_runs[index];
    if (run == worker->last_finished_run) return start_worker(pool, index, NO_RUN, error);

    int cause = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    bool is_external = cause == SIGKILL || cause == SIGTERM || cause == SIGINT || cause == SIGHUP;
    bool was_reused = worker->last_finished_run != NO_RUN;
    if (cause != AG_TIMEOUT_SIGNAL && (is_external || was_reused) && run != worker->retried_run)
        return start_worker(pool, index, run, error);
    report_crash(pool, worker, run, wait_status);
    return start_worker(pool, index, NO_RUN, error);
}

void ag_process_pool_destroy(ag_process_pool *pool) {
    if (!pool) return;
    for (int i = 0; i < pool->worker_count; i++) {
        if (pool->workers[i].pid) stop_worker(pool, i);
        free(pool->workers[i].buffer);
    }
    for (int i = 0; i < 2; i++)
        if (pool->queue_fds[i] >= 0) close(pool->queue_fds[i]);
    if (pool->current_runs != MAP_FAILED)
        munmap(pool->current_runs, pool->job_count * sizeof(int64_t));
    free(pool->workers);
    free(pool->pipes);
    free(pool);
}

/* The number of runs to keep queued, in addition to those that are executing. */
static int64_t get_target_queue_length(const ag_process_pool *pool) {
    if (pool->run_seconds > QUEUED_SECONDS) return 0;
    return (int64_t)fmin(MAX_QUEUE_LENGTH, pool->job_count * QUEUED_SECONDS / pool->run_seconds);
}

size_t ag_process_pool_get_free_capacity(const ag_process_pool *pool) {
    int64_t target = get_target_queue_length(pool);
    int64_t capacity = pool->job_count + target - pool->pending_count;
    if (capacity >= AG_MAX_BATCH_SIZE) return AG_MAX_BATCH_SIZE;
    return capacity > target / 4 ? capacity : 0; /* The socket buffers few sends, however small. */
}

ag_status ag_process_pool_submit(ag_process_pool *pool, const int64_t *runs, size_t count,
                                 ag_error *error) {
    if (pool->pending_count == 0) pool->last_result_time = 0;
    pool->pending_count += count;
    while (pool->worker_count < pool->job_count && pool->worker_count < pool->pending_count)
        AG_TRY(start_worker(pool, pool->worker_count++, NO_RUN, error));
    while (send(pool->queue_fds[0], runs, count * sizeof *runs, MSG_NOSIGNAL) < 0)
        if (errno != EINTR) return set_system_error(error, "queue runs");
    return AG_OK;
}

/* When runs become slower, withdraws the excess from the queue so that other ranks can take it. */
static void requeue_excess_runs(ag_process_pool *pool) {
    ag_time now = ag_get_monotonic_time();
    if (pool->last_result_time == 0) pool->last_result_time = now;
    double elapsed = (double)(now - pool->last_result_time) / AG_SECOND;
    if (elapsed > 4 * QUEUED_SECONDS) pool->run_seconds = fmax(pool->run_seconds, elapsed);

    int64_t target = get_target_queue_length(pool);
    if (pool->pending_count <= pool->job_count + 4 * target) return;
    ag_run_result result = {.type = AG_RESULT_REQUEUE, .size = sizeof result};
    while (pool->pending_count > pool->job_count + target &&
           recv(pool->queue_fds[1], &result.run, sizeof result.run, MSG_DONTWAIT) > 0) {
        pool->pending_count--;
        pool->on_result(pool->context, &result);
    }
}

/* The pipe of a dead worker stays open while any process that it forked is alive. */
static bool has_exited(const Worker *worker) {
    siginfo_t info = {};
    return waitid(P_PID, worker->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

ag_status ag_process_pool_poll(ag_process_pool *pool, int timeout_ms, ag_error *error) {
    /* Waking for each result of a short run would cost more than the run, so they are batched. */
    constexpr int BATCH_DELAY_MS = 4;
    if (!pool->has_backlog && pool->run_seconds < BATCH_DELAY_MS * 1e-3 &&
        pool->pending_count - pool->job_count > get_target_queue_length(pool) / 2)
        poll(nullptr, 0, timeout_ms < BATCH_DELAY_MS ? timeout_ms : BATCH_DELAY_MS);
    pool->has_backlog = false;

    int ready_count = poll(pool->pipes, pool->worker_count, timeout_ms);
    if (ready_count < 0) return errno == EINTR ? AG_OK : set_system_error(error, "poll workers");
    for (int i = 0; i < pool->worker_count; i++) {
        bool is_dead = ready_count ? pool->pipes[i].revents && read_results(pool, i) == 0
                                   : has_exited(&pool->workers[i]);
        if (is_dead) AG_TRY(replace_worker(pool, i, error));
    }
    if (pool->design->sweep->cluster) requeue_excess_runs(pool);
    return AG_OK;
}
