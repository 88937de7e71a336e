/* The command's handling of interrupts and crashes. */
#pragma once

#include <agency/interrupt.h>

/* Calls ag_interrupt_install_handler. A repeated signal exits with status 130. */
void cli_install_interrupt_handler(void);

/* Makes a crash in a user's code exit with status 1 and a message that includes the latest seed.
 * Any crash removes the partial files that no checkpoint needs. */
void cli_install_crash_handler(void);
void cli_set_crash_seed(int64_t seed);
