/* Makes a floating-point time or tally a compile error. <agency/agency.h> does this too. */
#pragma once

#include <agency/detail/integer_arguments.h>
