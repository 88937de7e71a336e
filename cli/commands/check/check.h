/* The stages of `agency check`. Each reports a defect as AG_FAILED, with a message that locates
 * it. */
#pragma once

#include "plugins.h"
#include "run_options.h"

/* A run that is stepped manually, with the config's scheduled changes applied. */
typedef struct {
    ag_runner *runner;
    ag_facilitator *facilitator; /* The runner's. */
} check_run;

/* Sets up the run. The caller destroys it, even on failure. */
ag_status check_run_start(check_run *run, const ag_run_spec *spec, ag_execution execution,
                          ag_error *error);
bool check_run_is_over(const check_run *run);
ag_status check_run_step(check_run *run, ag_error *error);
void check_run_destroy(check_run *run);

/* Re-executes the command in a child process that has CHECK_SANITIZED_VARIABLE set and compiles the
 * user's C files with the sanitizers. */
ag_status check_memory(const cli_arguments *arguments, const ag_run_spec *spec, ag_error *error);
#define CHECK_SANITIZED_VARIABLE "AGENCY_CHECK_SANITIZED"

/* The child process's work: one run that detects writes to other agents' state. */
ag_status check_illegal_writes(const ag_run_spec *spec, ag_error *error);

/* Steps a sequential run and one with `execution` alternately, and compares them after each step.
 * With `with_checkpoints`, the second is saved and restored whenever the step is a power of two. */
ag_status check_determinism(const ag_run_spec *spec, ag_execution execution, bool with_checkpoints,
                            ag_error *error);

/* Describes the first field in which two records differ, with both values. False if they are
 * equal. */
bool check_describe_difference(const ag_record *record, const void *first, const void *second,
                               char *text, size_t size);

/* Fails if a step modifies a global or static variable in the user's files. */
ag_status check_globals(const ag_run_spec *spec, ag_error *error);

/* Returns a JSON array of warnings, one for each nondeterministic or non-portable C library
 * function that the user's files import. */
json_t *check_library_calls(void);
