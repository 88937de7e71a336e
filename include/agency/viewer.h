/* The viewer: an HTTP server on the loopback interface that executes a runner and displays it in a
 * browser. It is in the library `agency_viewer`. */
#pragma once

#include <agency/run.h>

typedef struct ag_viewer ag_viewer;

/* Zero selects each default. */
typedef struct {
    int port;                /* By default, an unused port. */
    ag_time ticket_lifetime; /* In wall time, from ag_viewer_open. By default, 30 seconds. */
} ag_viewer_options;

/* Starts `runner` unless it has started, and serves it from new threads. The viewer has exclusive
 * use of it until ag_viewer_close. Each new run on the page resets it. Null on failure, such as a
 * port that is in use. */
AG_API ag_viewer *ag_viewer_open(ag_runner *runner, ag_viewer_options options, ag_error *error);

/* The page's URL. It contains the secret token, which grants control of the run. */
AG_API const char *ag_viewer_url(const ag_viewer *viewer);

/* A single-use URL that redirects to the page until it expires. Launch a browser with this one,
 * because other users of the machine can read a process's arguments. */
AG_API const char *ag_viewer_ticket(const ag_viewer *viewer);

/* Waits for the current step, and frees the viewer. The runner keeps its state, with no sinks.
 * Returns whether it has started, which is false if the last set-up failed. */
AG_API bool ag_viewer_close(ag_viewer *viewer);
