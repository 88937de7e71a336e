#include "support/temporary_directory.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char directory[] = "/tmp/agency-test-XXXXXX";

int enter_temporary_directory(void **state) { return mkdtemp(directory) ? chdir(directory) : -1; }

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int remove_temporary_directory(void **state) {
    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
