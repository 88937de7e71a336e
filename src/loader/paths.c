/* Look-ups in the environment and the file system. */
#include "loader/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

const char *ag_get_environment(const char *name, const char *default_value) {
    const char *value = getenv(name);
    return value && *value ? value : default_value;
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool ag_find_program(const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s", name);
    if (strchr(name, '/')) return is_program(path);
    for (const char *directory = ag_get_environment("PATH", "/usr/bin:/bin");; directory++) {
        int length = (int)strcspn(directory, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, directory, length ? "/" : "", name);
        if (is_program(path)) return true;
        directory += length;
        if (!*directory) return false;
    }
}

bool ag_is_system_path(const char *path) {
    static const char *const prefixes[] = {"/usr/include/", "/usr/lib", "/usr/bin/",
                                           "/lib/",         "/lib64/",  "/bin/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

uint64_t ag_hash_file_status(const struct stat *status) {
    uint64_t members[] = {status->st_ino,          status->st_size,        status->st_mtim.tv_sec,
                          status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits(members, sizeof members);
}
