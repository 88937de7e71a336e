/* Sending, beyond the calls of agency/message.h. */
#pragma once

#include "sim/commands/worker.h"

/* Builds a message from `self` with no receiver. On failure, fails the run and returns false. */
bool ag_build_message(ag_agent *self, ag_envelope envelope, const void *content,
                      ag_message *message);

/* Sends `inner` as the content of a message with one of AG_WRAPPER_FLAGS, and takes ownership. */
void ag_send_wrapped(ag_agent *self, ag_id receiver, uint8_t flag, const ag_message *inner);
