/* Executes a sweep's runs sequentially, in a child process that isolates their crashes. */
#include "experiment/sweep/worker.h"

#include "experiment/results/warning_set.h"
#include "experiment/sweep/run_result.h"
#include "experiment/sweep/trajectory.h"
#include "sync/platform.h"

#include <agency/status.h>
#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdckdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct {
    const ag_design *design;
    const ag_sweep *sweep;
    ag_runner *runner;
    ag_facilitator *facilitator; /* The runner's. */
    uint64_t sent_files[256];    /* A direct-mapped cache of their paths' and contents' hashes. */
    int result_fd;
    timer_t timer;
    ag_warning_set warnings; /* Of the current run. */
    size_t value_count;      /* In `result.values`. */
    struct {
        ag_run_result header;
        double values[(AG_MAX_RESULT_BYTES - sizeof(ag_run_result)) / sizeof(double)];
    } result;
} Worker;

/* Arms the timeout, or disarms it if `duration` is zero. Returns the time that remained. */
static struct timespec set_timer(Worker *worker, struct timespec duration) {
    struct itimerspec previous = {};
    if (worker->sweep->timeout > 0)
        timer_settime(worker->timer, 0, &(struct itimerspec){.it_value = duration}, &previous);
    return previous.it_value;
}

static void send_result(Worker *worker, const ag_run_result *result) {
    for (size_t sent = 0; sent < result->size;) {
        ssize_t count = write(worker->result_fd, (const char *)result + sent, result->size - sent);
        if (count < 0 && errno != EINTR) _exit(EXIT_FAILURE);
        if (count > 0) sent += count;
    }
}

static void send_values(Worker *worker, uint32_t type) {
    worker->result.header.type = type;
    worker->result.header.size = sizeof(ag_run_result) + worker->value_count * sizeof(double);
    worker->value_count = 0;
    send_result(worker, &worker->result.header);
}

static void append_metrics(Worker *worker) {
    ag_facilitator_metrics(worker->facilitator, worker->result.values + worker->value_count);
    worker->value_count += worker->sweep->spec->model->metrics.count;
}

/* Time spent blocked on the pipe does not count towards the timeout. */
static void flush_series(Worker *worker) {
    struct timespec remaining = set_timer(worker, (struct timespec){});
    send_values(worker, AG_RESULT_SERIES);
    set_timer(worker, remaining);
}

static void record_row(Worker *worker, int64_t step) {
    size_t row_length = 1 + worker->sweep->spec->model->metrics.count;
    if (worker->value_count + row_length > AG_COUNT(worker->result.values)) flush_series(worker);
    worker->result.values[worker->value_count++] = (double)step;
    append_metrics(worker);
}

/* Sends a record that ends with `text`. Time spent blocked does not count towards the timeout. */
static void send_text_result(Worker *worker, ag_run_result *header, const char *text) {
    header->run = worker->result.header.run;
    header->size = (uint32_t)(text + strlen(text) - (char *)header + 8) / 8 * 8;
    struct timespec remaining = set_timer(worker, (struct timespec){});
    send_result(worker, header);
    set_timer(worker, remaining);
}

static void send_warning(Worker *worker, const ag_counted_warning *warning) {
    ag_warning_result result = {{.type = AG_RESULT_WARNING},
                                .number = warning - worker->warnings.items + 1,
                                .count = warning->count};
    snprintf(result.message, sizeof result.message, "%s", warning->message);
    send_text_result(worker, &result.header, result.message);
}

/* A message is sent when it first occurs, so that it survives a crash or a timeout. */
static bool record_warning(void *context, ag_time, ag_id, const char *message) {
    Worker *worker = context;
    const ag_counted_warning *warning = ag_warning_set_add(&worker->warnings, message, 1);
    worker->result.header.warning_count++;
    if (warning && warning->count == 1) send_warning(worker, warning);
    return warning;
}

static void send_warning_counts(Worker *worker) {
    AG_FOR_EACH(warning, worker->warnings)
        if (warning->count > 1) send_warning(worker, warning);
    worker->warnings.count = 0;
}

static void send_files(Worker *worker, ag_hashed_files files) {
    AG_FOR_EACH(file, files) {
        uint64_t key =
            XXH3_64bits_withSeed(file->path, strlen(file->path), file->hash + file->is_hashed);
        uint64_t *entry = &worker->sent_files[key % AG_COUNT(worker->sent_files)];
        if (*entry == key) continue;
        *entry = key;
        ag_file_result result = {{.type = AG_RESULT_FILE, .hash = file->hash}, file->is_hashed};
        snprintf(result.path, sizeof result.path, "%s", file->path);
        send_text_result(worker, &result.header, result.path);
    }
}

static ag_status create_runner(Worker *worker, ag_error *error) {
    worker->runner = ag_runner_create(worker->sweep->spec, error);
    if (!worker->runner) return error->status;
    worker->facilitator = ag_runner_get_facilitator(worker->runner);
    ag_runner_set_sinks(worker->runner, (ag_sinks){worker, .warn = record_warning});
    ag_execution execution = worker->sweep->spec->execution;
    if (!execution.threads) {
        execution.threads = 1;
        if (execution.engine == AG_ENGINE_DEFAULT) execution.engine = AG_ENGINE_SEQUENTIAL;
    }
    return ag_facilitator_set_execution(worker->facilitator, execution, error);
}

static ag_status start_run(Worker *worker, int64_t run, ag_error *error) {
    const ag_design *design = worker->design;
    if (!worker->runner) AG_TRY(create_runner(worker, error));
    for (size_t i = 0; i < design->factor_count; i++) {
        char buffer[AG_VALUE_TEXT];
        AG_TRY(ag_runner_set_parameter(worker->runner, design->factors[i].field->name,
                                       ag_design_get_value(design, i, run, buffer), error));
    }
    int64_t seed = ag_design_get_seed(design, run);
    ag_runner_set_seed(worker->runner, seed);
    if (worker->sweep->prepare_run) worker->sweep->prepare_run(worker->sweep->context, seed);
    ag_reset_globals();
    return ag_runner_start(worker->runner, error);
}

/* Records the current state for each period until the next step or, if the run has ended, until the
 * end of the current period. Returns the time of the next record. */
static ag_time record_periods(Worker *worker, ag_time now, int64_t *last_recorded) {
    ag_time period = worker->sweep->period, until = worker->sweep->spec->until;
    ag_time next = ag_facilitator_next_time(worker->facilitator);
    int64_t last = next ? (next - 1) / period : 0;
    if (next == AG_CLOCK_LIMIT && !until) return AG_FOREVER; /* The next step fails. */
    if (next == AG_FOREVER) last = now / period + (now % period != 0);
    if (until && until / period < last) last = until / period;
    while (*last_recorded < last) record_row(worker, ++*last_recorded);
    return ckd_mul(&next, last + 1, period) ? AG_FOREVER : next;
}

/* Advances the run to its end, stopping only at the steps that are recorded or sampled. */
static ag_status run_steps(Worker *worker, ag_trajectory *trajectory, ag_error *error) {
    const ag_run_spec *spec = worker->sweep->spec;
    int64_t every = worker->sweep->every, last_recorded = -1;
    for (;;) {
        ag_progress progress = ag_facilitator_progress(worker->facilitator);
        int64_t step = progress.steps;
        bool is_finished = ag_runner_is_finished(worker->runner);
        if (every && step != last_recorded && (is_finished || step % every == 0)) {
            record_row(worker, step);
            last_recorded = step;
        }
        ag_run run = {.until = AG_FOREVER};
        if (worker->sweep->period)
            run.until = record_periods(worker, progress.time, &last_recorded);
        /* This runs no step. It makes the checks that the runner otherwise makes after a step. */
        if (is_finished && step == 0) return ag_runner_run(worker->runner, nullptr, nullptr, error);
        if (is_finished) return ag_runner_apply_changes(worker->runner, error);
        if (step == trajectory->next_step)
            ag_trajectory_sample(trajectory, worker->facilitator, &progress);

        run.steps = trajectory->next_step - step;
        if (spec->steps >= 0) run.steps = AG_MIN(run.steps, spec->steps - step);
        if (every) run.steps = AG_MIN(run.steps, every - step % every);
        if (spec->until) run.until = AG_MIN(run.until, spec->until);
        AG_TRY(ag_runner_advance(worker->runner, run, error));
    }
}

/* Leaves the final metrics and the hashes in `worker->result`. */
static ag_status compute_result(Worker *worker, int64_t run, ag_error *error) {
    ag_trajectory trajectory = AG_TRAJECTORY_START;
    AG_TRY(start_run(worker, run, error));
    AG_TRY(run_steps(worker, &trajectory, error));
    if (worker->value_count) flush_series(worker);
    append_metrics(worker);
    ag_run_result *header = &worker->result.header;
    ag_progress progress = ag_facilitator_progress(worker->facilitator);
    header->steps = progress.steps;
    header->hash = ag_facilitator_hash(worker->facilitator);
    header->trajectory_hash =
        ag_trajectory_finish(&trajectory, worker->facilitator, &progress, header->hash);
    send_files(worker, ag_identity_get_files(ag_runner_get_identity(worker->runner)));
    return AG_OK;
}

/* Returns whether this process can execute another run. */
static bool execute_run(Worker *worker, int64_t run) {
    ag_run_result *header = &worker->result.header;
    *header = (ag_run_result){.run = run};
    worker->value_count = 0;
    ag_time start_time = ag_get_monotonic_time();
    ag_time timeout = ag_seconds(fmax(worker->sweep->timeout, 1e-9));
    set_timer(worker, (struct timespec){timeout / AG_SECOND, timeout % AG_SECOND});

    ag_error error;
    bool succeeded = compute_result(worker, run, &error) == AG_OK;
    send_warning_counts(worker);
    const ag_identity *identity = worker->runner ? ag_runner_get_identity(worker->runner) : nullptr;
    bool is_reusable =
        !worker->sweep->prepare_run && (!identity || ag_identity_is_process_reusable(identity));
    if (succeeded && is_reusable) {
        ag_runner_reset(worker->runner);
    } else {
        ag_runner_destroy(worker->runner);
        worker->runner = nullptr;
    }
    set_timer(worker, (struct timespec){});
    header->seconds = (double)(ag_get_monotonic_time() - start_time) / AG_SECOND;
    fflush(stdout);
    if (succeeded) {
        send_values(worker, AG_RUN_OK);
        return is_reusable;
    }
    ag_failed_run_result result = {{AG_RUN_FAILED, sizeof result, run, .seconds = header->seconds}};
    snprintf(result.cause, sizeof result.cause, "%s", error.message);
    send_result(worker, &result.header);
    return is_reusable;
}

/* Unlike SIG_IGN, a handler is not inherited by the programs that a model executes. */
static void ignore_signal(int) {}

/* Drops the host's signal handlers and process group, and exits when the parent does. */
static void detach_from_host(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    setpgid(0, 0);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, number == SIGPIPE ? ignore_signal : number == SIGTTOU ? SIG_IGN : SIG_DFL);
    sigset_t empty_set;
    sigemptyset(&empty_set);
    pthread_sigmask(SIG_SETMASK, &empty_set, nullptr);
    setrlimit(RLIMIT_CORE, &(struct rlimit){}); /* Core dumps of many runs would fill the disk. */
    dup2(STDERR_FILENO, STDOUT_FILENO);         /* Standard output belongs to the host. */
}

/* The kernel still confines the process to the CPUs of its control group. */
static void clear_cpu_affinity(void) {
    cpu_set_t all_cpus;
    memset(&all_cpus, 0xff, sizeof all_cpus);
    sched_setaffinity(0, sizeof all_cpus, &all_cpus);
}

static void read_next_run(int queue_fd, int64_t *run) {
    for (ssize_t count; (count = read(queue_fd, run, sizeof *run)) != sizeof *run;)
        if (count >= 0 || errno != EINTR) _exit(EXIT_FAILURE);
}

void ag_worker_main(const ag_design *design, pid_t parent, int queue_fd, int64_t *current_run,
                    int result_fd) {
    detach_from_host(parent);
    if (design->unbinds_workers) clear_cpu_affinity();
    Worker worker = {.design = design, .sweep = design->sweep, .result_fd = result_fd};
    if (*current_run < 0) read_next_run(queue_fd, current_run);
    /* This follows the first read, so that a failure is recorded against a run. */
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = AG_TIMEOUT_SIGNAL};
    if (worker.sweep->timeout > 0 && timer_create(CLOCK_MONOTONIC, &expiry, &worker.timer) != 0)
        _exit(EXIT_FAILURE);
    while (execute_run(&worker, *current_run)) read_next_run(queue_fd, current_run);
    fflush(nullptr);
    _exit(EXIT_SUCCESS); /* The pool starts a replacement. */
}
