/* The thread that runs a session's simulation and its read callbacks. */
#pragma once

#include "session.h"

typedef struct ag_driver ag_driver;

/* Starts `runner` unless it has started, and starts the thread. Null on failure. The driver has
 * exclusive use of the runner until it is stopped. */
[[nodiscard]] ag_driver *ag_driver_start(ag_session *session, ag_runner *runner, ag_error *error);

/* Closes the session, waits for the thread and frees the driver. Returns whether the facilitator is
 * set up. */
bool ag_driver_stop(ag_driver *driver);
