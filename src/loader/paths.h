/* Look-ups in the environment and the file system that the loader's files share. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

/* The value of an environment variable, or `default_value` if it is unset or empty. */
const char *ag_get_environment(const char *name, const char *default_value);

/* Resolves a program's name as a shell does. False if there is no such executable file. */
bool ag_find_program(const char *name, char path[PATH_MAX]);

/* Whether the absolute `path` belongs to the operating system's packages. */
bool ag_is_system_path(const char *path);

/* Hashes the metadata that changes whenever a file is written or replaced. */
uint64_t ag_hash_file_status(const struct stat *status);
