/* The tables of an experiment file, and the metadata that identifies its experiment. */
#pragma once

#include "experiment/results/database.h"
#include "experiment/sweep/design.h"

/* Both set the design's seed if it has none, and leave any error in `database`. Validation may fork
 * a worker, which closes `lock_fd`. */
void ag_schema_create(ag_database *database, ag_design *design);
void ag_schema_validate(ag_database *database, ag_design *design, int lock_fd);
