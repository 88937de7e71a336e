/* Finds the files that a shell command runs or reads. */
#pragma once

#include "loader/file_set.h"

/* Adds each file that a word of `command` names and, recursively, each that a script among them
 * imports or names. The operating system's programs, and the command's outputs, are left out. */
ag_status ag_add_command_files(ag_file_set *files, const char *command, ag_error *error);
