/* Computing the metrics that are declared as reductions over agents. */
#pragma once

#include "sim/step/simulation.h"

/* Sets those metrics' elements of `values`. Between steps only. */
void ag_reduce_metrics(ag_facilitator *simulation, double *values);
