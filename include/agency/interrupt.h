/* Process-wide interrupts, which end runs and experiments early with complete outputs. They are in
 * the library `agency_run`. */
#pragma once

#include <agency/base.h>

/* Makes SIGINT, SIGTERM and SIGHUP only set the flag that ag_is_interrupted reads. For another
 * signal, at least one second later, the handler calls `on_repeat`, which must be async-signal-safe
 * and may be null. Only the first call has an effect. */
AG_API void ag_interrupt_install_handler(void (*on_repeat)(void));

/* For any thread. The flag is never cleared. */
AG_API bool ag_is_interrupted(void);

/* After an interrupt, a dedicated thread calls `stop` every 50 ms. Passing null removes the
 * callback and waits for any call in progress. */
AG_API void ag_interrupt_set_callback(void (*stop)(void *context), void *context);
