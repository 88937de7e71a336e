/* The monitor between the HTTP threads and the driver thread, which alone uses the facilitator.
 *
 * A control updates the requested state and returns immediately, however long a step takes. A
 * reader queues a callback that the driver runs between steps, so it never observes a partial step
 * and the run never blocks on a client. */
#pragma once

#include "event_log.h"
#include "metrics_history.h"

#include <agency/scene.h>
#include <agency/viewer.h>

#include <pthread.h>

/* The state that the controls have requested. The driver works towards it. */
typedef struct {
    int64_t run_number; /* Incremented to request a new set-up. */
    int64_t seed;
    bool has_seed;   /* `seed` overrides the specification's. */
    bool is_started; /* While true, only live parameters may change. Stop clears it. */
    bool is_running;
    int64_t pending_step_count; /* Single steps. */
    int64_t last_step;          /* Zero for no limit. */
    double speed_limit;         /* In steps per second. Zero for no limit. */
    ag_execution execution;
    int64_t execution_version; /* Incremented when `execution` changes. */
} ag_requested_state;

/* The state that the driver has reached. */
typedef struct {
    int64_t run_number, execution_version;
    int64_t version; /* Incremented by any change that a page displays. */
    ag_progress progress;
    bool is_stepping, has_failed, is_at_time_limit;
    double step_rate;                /* Steps per second of wall time. */
    double throughput;               /* Steps per second spent stepping. Zero until measured. */
    ag_execution measured_execution; /* The execution that `throughput` was measured with. */
} ag_actual_state;

/* The data that a read callback may use. The driver owns it. */
typedef struct {
    ag_runner *runner;
    ag_facilitator *facilitator;
    int64_t run_number, version;
    bool is_running; /* Another step follows immediately. */
    ag_layout layout;
    ag_metrics_history history;
    ag_event_log *event_log;
} ag_run_data;

typedef void ag_read_callback(ag_run_data *run, void *context);

/* A queued callback. It lives on the requesting thread's stack. */
typedef struct ag_read_request {
    ag_read_callback *callback;
    void *context;
    enum { AG_READ_PENDING, AG_READ_DONE, AG_READ_UNAVAILABLE } state;
    struct ag_read_request *next;
} ag_read_request;

typedef struct {
    const ag_model *model;
    const ag_run_spec *spec;

    /* The mutex guards every member below it. */
    pthread_mutex_t mutex;
    pthread_cond_t work_available; /* The driver waits on this. */
    pthread_cond_t reads_completed;
    bool is_closing;
    ag_requested_state requested;
    ag_actual_state actual;
    ag_runner *validator;         /* Never started. Holds the parameters for the next set-up. */
    json_t *overrides;            /* The values that the page has set, by name. */
    json_t *pending_changes;      /* The live values that the driver has yet to apply, by name. */
    json_t *warnings;             /* Of the current run. */
    json_t *displayed_parameters; /* Each parameter's value, as a string. */
    ag_read_request *read_requests;
    ag_error last_error;      /* From the driver. An empty message means none. */
    const char *last_changed; /* The name of the parameter or setting that changed last. */
} ag_session;

/* Takes the specification and execution from `runner`. Even on failure, call ag_session_free once
 * no other thread uses the session. */
ag_status ag_session_init(ag_session *session, ag_runner *runner, ag_error *error);
void ag_session_free(ag_session *session);

/* The following functions are thread-safe. */

/* Tells the driver to exit, and makes every later read fail. */
void ag_session_close(ag_session *session);

/* Runs `callback` on the driver thread and waits for it. False, without running it, if the model is
 * not set up or the session is closing. */
bool ag_session_read(ag_session *session, ag_read_callback *callback, void *context);

typedef enum {
    AG_CONTROL_START,
    AG_CONTROL_SUSPEND,
    AG_CONTROL_RESUME,
    AG_CONTROL_STEP,
    AG_CONTROL_STOP,
} ag_control_command;

/* Ignores a command that does not apply, since another client may just have changed the state. */
void ag_session_send_command(ag_session *session, ag_control_command command);

/* Set a model parameter, or one of the viewer's own settings. An invalid value changes nothing. */
ag_status ag_session_set_parameter(ag_session *session, const char *name, const char *value,
                                   ag_error *error);
ag_status ag_session_set_setting(ag_session *session, const char *name, const char *value,
                                 ag_error *error);

int64_t ag_session_get_version(ag_session *session);
json_t *ag_session_get_status(ag_session *session);

/* The caller of the following functions must hold the mutex. */

/* Whether the requested run has ended, failed or reached its last step. */
bool ag_session_is_finished(const ag_session *session);

/* Updates the displayed value of parameter `name`, or of all if it is null, from `source`. */
void ag_session_display_parameters(ag_session *session, const ag_facilitator *source,
                                   const char *name);
