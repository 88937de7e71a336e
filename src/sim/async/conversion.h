/* Converting the agents and their messages from the stepped run's storage to actors, and back. */
#pragma once

#include "sim/async/runtime.h"

/* Failures are recorded in the run. If the import returns false, there is nothing to export. */
bool ag_async_import_agents(ag_async_run *async);
void ag_async_export_agents(ag_async_run *async);
