/* The table `files`, which holds the hash of each file that a model or its strategies have read.
 * Which files those are can depend on a run's parameters, so they are recorded as the runs end. */
#pragma once

#include "experiment/results/database.h"
#include "experiment/sweep/run_result.h"

/* Fails with AG_BAD_INPUT unless every recorded file still has its hash. */
void ag_input_files_validate(ag_database *database);

/* Records a file, or fails if an earlier run read other contents. */
void ag_input_files_record(ag_database *database, const ag_file_result *file);
