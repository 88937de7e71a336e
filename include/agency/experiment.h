/* Experiments: many runs of one model, kept in an SQLite file. They are in the library
 * `agency_experiment`. agency/results.h reads the file. */
#pragma once

#include <agency/run.h>
#include <agency/tournament.h>
#include <sys/types.h>

#define AG_MAX_RUNS ((int64_t)1000000000000)
#define AG_MAX_SAMPLES ((int64_t)1000000000)
enum { AG_MAX_JOBS = 1000, AG_MAX_SOBOL_RANGES = 64, AG_MAX_SWEEP_COLUMNS = 1900 };

typedef enum { AG_RUN_OK, AG_RUN_FAILED, AG_RUN_TIMEOUT, AG_RUN_STATUS_COUNT } ag_run_status;
AG_API extern const char *const ag_run_status_names[AG_RUN_STATUS_COUNT];

/* The runs that are planned, and those that have ended, whenever they ran. */
typedef struct {
    int64_t planned;
    int64_t ended[AG_RUN_STATUS_COUNT];
} ag_run_counts;

AG_INLINE int64_t ag_runs_ended(ag_run_counts counts) {
    return counts.ended[AG_RUN_OK] + counts.ended[AG_RUN_FAILED] + counts.ended[AG_RUN_TIMEOUT];
}

/* The processes that mpirun or srun started together. */
typedef struct ag_cluster ag_cluster;

/* Leaves `cluster` NULL in a process that was started alone, and otherwise forks a child that makes
 * the MPI calls, so that no worker is forked after MPI_Init. The host must not initialise MPI. */
AG_API ag_status ag_cluster_join(ag_cluster **cluster, ag_error *error);

/* Both accept NULL, which is rank 0. A process can join only once. */
AG_API int ag_cluster_rank(const ag_cluster *cluster);
AG_API void ag_cluster_leave(ag_cluster *cluster);

typedef struct {
    const char *const *items;
    size_t count;
} ag_texts;

/* Zeros choose the defaults. All pointers are non-owning. */
typedef struct {
    const char *path;
    const ag_model *model;
    uint64_t model_hash; /* Must change whenever the model's code does. */

    /* What all runs share. Each run's seed derives from the config's. A seed of -1 means the file's
     * or else a random one, and -1 steps means the model's. */
    const ag_config *config;

    /* Each combination of the `vary` values meets each row of the design. */
    ag_texts vary;      /* NAME=A,B,C or NAME=FROM:TO:STEP, or in JSON, NAME=["A,B", "C"]. */
    ag_texts ranges;    /* "NAME=LOW:HIGH". */
    const char *design; /* "lhs" or "sobol", to sample the ranges, or the path of a CSV file. */
    int64_t samples;
    int64_t replicates;
    bool paired;    /* A replicate has the same seed at every point. */
    int64_t every;  /* Also keeps the metrics at step 0, every so many steps and the last. */
    ag_time period; /* Or, in place of `every`, at each multiple of this time on the run's clock. */

    /* The members below may differ when a sweep resumes. */
    int jobs;               /* Worker processes: by default one a processor, or one a rank. */
    double timeout;         /* Wall-clock seconds for one run. */
    bool retry;             /* Repeats the runs that failed or timed out. */
    bool extend;            /* Lets `replicates` grow, which renumbers the runs. */
    ag_execution execution; /* Of each run: by default, on one thread. */
    ag_cluster *cluster;    /* Every rank makes the same call. Only rank 0 touches the file. */

    /* Each may be NULL. `create` replaces ag_facilitator_create and ag_config_apply, and `supply`
     * is called before each set-up. Both run once in the caller, as a check, and then in the
     * workers. If either is set, they read the config's "edges" and "agents-in". `watch` is
     * called several times a second, and false stops the sweep. */
    void *context;
    ag_facilitator *(*create)(void *context, ag_error *error);
    ag_status (*supply)(void *context, ag_facilitator *facilitator, ag_error *error);
    bool (*watch)(void *context, ag_run_counts counts);
    pid_t (*fork)(void *context); /* For a host, such as Python, that must fork in its own way. */

    /* For a host with state of its own, such as an interpreter. If it is set, every run has a new
     * process, which calls it first. */
    void (*prepare_run)(void *context, int64_t seed);

    /* A resolved specification, instead of `model`, `model_hash`, `config`, `execution`, `create`
     * and `supply`, which are otherwise translated to one. */
    const ag_run_spec *spec;
    uint64_t host_code_hash; /* Of any code of the host's that the runs call, or zero. */
} ag_sweep;

typedef struct {
    ag_run_counts counts; /* Of the committed runs. */
    int64_t earlier;      /* How many had ended before this call. */
    int64_t seed;
    int jobs; /* On all machines. */
} ag_sweep_summary;

/* Executes the runs that are missing from the file, in processes forked from this one. A run that
 * fails is recorded, and is no error. AG_BAD_INPUT means that nothing was done: for example, the
 * file holds another experiment, or another sweep has locked it. On ranks other than 0 the summary
 * is all zeros. */
AG_API ag_status ag_sweep_run(const ag_sweep *sweep, ag_sweep_summary *summary, ag_error *error);

/* Call it in place of ag_run_spec_resolve, with `plan->entrants` set. It loads the entrants,
 * rejects settings that only a single run can use, and sets the plan's `guests`, `seed` and
 * `threads`. Then pass the facilitator of a runner of `spec` to ag_tournament_play. */
AG_API ag_status ag_tournament_resolve_plan(ag_run_spec *spec, ag_tournament_plan *plan,
                                            ag_error *error);
