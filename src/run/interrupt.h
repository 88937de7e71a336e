/* The time of an interrupt, for work that may continue briefly after one. */
#pragma once

#include <agency/interrupt.h>

/* The monotonic time of the first signal, or zero. */
ag_time ag_interrupt_get_time(void);
