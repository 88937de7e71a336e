/* Upgrades an experiment file of format 1, so that a sweep can resume it. */
#pragma once

#include "experiment/results/database.h"
#include "experiment/sweep/design.h"

/* Verifies that the design's model reproduces a sample of the stored runs, then converts the file
 * in one transaction. After an error, which is left in `database`, the file is unchanged. The
 * workers that replay the runs close `lock_fd`. */
void ag_migrate_experiment(ag_database *database, const ag_design *design, const char *model_hash,
                           int lock_fd);

/* Adds the columns and the tables that format 2 introduced. */
void ag_add_format_2_schema(ag_database *database);
