/* Observes the files that loaded code opens, so that an undeclared input is fingerprinted too. */
#pragma once

#include "loader/file_set.h"
#include "loader/library.h"

typedef AG_ARRAY(const ag_library *) ag_library_list;

typedef struct ag_open_observer {
    const ag_library_list *libraries; /* Whose calls it observes. */

    /* Private, and guarded by a lock. The hashes in `read` are of each file's metadata. */
    struct ag_open_observer *next;
    ag_file_set read, written;
    bool is_out_of_memory;
} ag_open_observer;

/* Redirects the library's calls of fopen, open and their variants. */
ag_status ag_intercept_file_opens(const ag_library *library, ag_error *error);

void ag_open_observer_start(ag_open_observer *observer);
void ag_open_observer_stop(ag_open_observer *observer);

/* Hashes the files that were opened for reading since the last call, and adds them to `files`. One
 * that has changed since it was opened or hashed is marked as not hashed. A file that the code
 * created or truncated before reading it is not an input. */
ag_status ag_open_observer_collect(ag_open_observer *observer, ag_file_set *files, ag_error *error);
