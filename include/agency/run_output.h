/* The files that one run writes. They are in the library `agency_run`.
 *
 * A host opens the outputs, starts the runner and then the outputs, records at every safepoint,
 * finishes and closes, all on one thread. Outputs fail independently: the runner gets a warning,
 * the run continues while any output can be completed, and each that fails leaves an existing file
 * unchanged. Every function but the first accepts null for `outputs`. */
#pragma once

#include <agency/picture.h>
#include <agency/run.h>

typedef struct {
    /* "save", "metrics-out", "trace", "movie", "agents-out", "edges-out", "layers-out" or
     * "picture". */
    const char *name;
    const char *path; /* "-" and "/dev/stdout" mean `stdout_descriptor`. */
} ag_output_request;

/* Zeros select the defaults. Everything that it points to must outlive the outputs. */
typedef struct {
    const ag_output_request *requests;
    size_t request_count;
    int stdout_descriptor;

    /* The sampling period, in steps (safepoints, in a free run) or on the run's clock. */
    int64_t every_steps;
    ag_time every_time;

    /* The period of "save", in steps or in wall time. */
    int64_t save_every_steps;
    ag_time save_every_time;

    ag_picture_style style;
} ag_run_output_options;

typedef struct ag_run_outputs ag_run_outputs;

/* Before ag_runner_start: validates the options, opens every file and attaches the trace.
 * `*outputs` is null if nothing is requested. The caller closes it, even on failure. */
AG_API ag_status ag_run_outputs_open(ag_run_outputs **outputs, const ag_run_output_options *options,
                                     ag_runner *runner, ag_error *error);

/* After ag_runner_start: continues the files that a resumed run was appending to. Rejects an output
 * that does not suit the model, or that would lose the earlier part of the run. */
AG_API ag_status ag_run_outputs_start(ag_run_outputs *outputs, ag_error *error);

/* Call this before the first step and after each step. Fails once every output has failed. */
AG_API ag_status ag_run_outputs_record(ag_run_outputs *outputs, ag_error *error);

/* After a run that ended or was interrupted: completes every output that has not failed. The error
 * lists all that have. */
AG_API ag_status ag_run_outputs_finish(ag_run_outputs *outputs, ag_error *error);

/* Removes the partial files of incomplete outputs, except those that a checkpoint needs. The
 * runner must still exist. */
AG_API void ag_run_outputs_close(ag_run_outputs *outputs);
