/* Runs the C compiler on a user's file. */
#pragma once

#include "loader/file_set.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
    char flags[4096];      /* Agency's, then $AGENCY_CFLAGS. */
    char source[PATH_MAX]; /* Absolute. */
    char include_directory[PATH_MAX];
    FILE *diagnostics; /* May be null. */
} ag_compile_job;

/* `include_directory` is null to find the headers near the host. */
ag_status ag_compile_job_init(ag_compile_job *job, const char *source,
                              const char *include_directory, FILE *diagnostics, ag_error *error);

/* Writes the shared library `output`, and adds to `inputs`, unhashed, the path of every file that
 * the preprocessor or the linker read. */
ag_status ag_compile_job_run(const ag_compile_job *job, const char *output, ag_file_set *inputs,
                             ag_error *error);

/* Returns the path of the executable or shared library that the loader is linked into. */
const char *ag_get_host_path(void);
