/* The interface between the set of outputs and each type of output. To add an output, define its
 * ag_output_type and list it in outputs.c, which opens, resumes, commits and isolates the files. */
#pragma once

#include <agency/run_output.h>
#include <agency/status.h>

typedef struct ag_output_writer ag_output_writer;
typedef ag_status ag_output_hook(ag_output_writer *writer, ag_error *error);

/* Any hook may be null. A failure of `open` or `start` fails the run. Any later failure, including
 * a write error on `file` or `log`, ends only this output. */
typedef struct {
    const char *name;
    size_t state_size;

    ag_output_hook *open;   /* Before set-up, with `file` open. May set `log` and `format`. */
    ag_output_hook *start;  /* After set-up or resuming. */
    ag_output_hook *record; /* After `start`, and after each step. */
    ag_output_hook *finish; /* After the last checkpoint, and before `file` is committed. */
    void (*close)(ag_output_writer *writer); /* Called once, even after a failure. */
} ag_output_type;

struct ag_output_writer {
    const ag_output_type *type;
    const ag_run_output_options *options;
    ag_runner *runner;
    ag_facilitator *facilitator; /* The runner's. */
    const char *path;
    bool has_checkpoints; /* Whether the run is saved or resumed. */
    void *state;          /* `state_size` zeroed bytes. */
    ag_output *file;      /* Null once the output is complete or has failed. */

    /* What a resumed run appends to: `file`, a separate file that is never committed, or null. A
     * checkpoint records its size and hash, with `format` and `position`. */
    ag_output *log;
    const char *format; /* Must match to resume. */
    int64_t position[2];
    bool is_resumed;

    ag_error error; /* Why the output failed. */
};

typedef struct {
    ag_output_writer *items;
    size_t count;
} ag_output_writers;

extern const ag_output_type ag_agents_output, ag_edges_output, ag_layers_output, ag_metrics_output,
    ag_movie_output, ag_picture_output, ag_trace_output;

/* Opens `request.path`. On failure returns null, with an error that names the option. */
ag_output *ag_open_requested_file(const ag_run_output_options *options, ag_output_request request,
                                  ag_error *error);

/* The path of the checkpoint that the run resumes from, or null. */
const char *ag_get_resumed_path(const ag_runner *runner);

/* Whether the log is a regular file, which a resumed run could continue. */
bool ag_writer_is_resumable(const ag_output_writer *writer);

/* Returns the first write error of `file` or `log`. */
ag_status ag_writer_check(ag_output_writer *writer, ag_error *error);

/* Calls `close`, frees the state and discards `file`. A second call does nothing. */
void ag_writer_close(ag_output_writer *writer);
