/* Hashes an input file or directory tree, and remembers the hashes of unchanged files. */
#include "loader/paths.h"

#include <agency/identity.h>
#include <agency/io.h>
#include <errno.h>
#include <fts.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

/* A sweep hashes the same files for every run. The key is a hash of the file's metadata. Storing it
 * XORed with the value detects a torn entry, so no lock is needed, even across fork. */
static struct {
    _Atomic uint64_t masked_key, hash;
} recent_hashes[256];

static bool hash_regular_file(const char *path, const struct stat *status, uint64_t *hash) {
    /* A write within one tick of the file system's clock may leave the metadata unchanged. */
    constexpr time_t MIN_AGE_SECONDS = 3;
    uint64_t key = ag_hash_file_status(status) ^ status->st_dev;
    auto entry = &recent_hashes[key % AG_COUNT(recent_hashes)];
    *hash = entry->hash;
    if ((entry->masked_key ^ *hash) == key) return true;
    bool is_old = status->st_size > 0 && time(nullptr) - status->st_ctim.tv_sec >= MIN_AGE_SECONDS;
    if (ag_file_hash(path, hash, nullptr) != AG_OK) return false;
    if (is_old) {
        entry->hash = *hash;
        entry->masked_key = key ^ *hash;
    }
    return true;
}

static int compare_entry_names(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool hash_tree(const char *path, uint64_t *hash) {
    char *roots[] = {(char *)path, nullptr};
    FTS *traversal = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_entry_names);
    if (!traversal) return false;
    bool is_hashed = true;
    for (const FTSENT *entry; is_hashed && (entry = fts_read(traversal));) {
        uint64_t record[] = {(uint64_t)entry->fts_level, 0};
        if (entry->fts_info == FTS_F)
            is_hashed = hash_regular_file(entry->fts_path, entry->fts_statp, &record[1]);
        is_hashed &= !entry->fts_errno && entry->fts_info != FTS_DEFAULT;
        if (entry->fts_level > 0)
            *hash = XXH3_64bits_withSeed(entry->fts_name, entry->fts_namelen, *hash);
        *hash = XXH3_64bits_withSeed(record, sizeof record, *hash);
    }
    fts_close(traversal);
    return is_hashed;
}

ag_hashed_file ag_hash_input_file(const char *path) {
    ag_hashed_file file = {.path = path};
    struct stat status;
    if (stat(path, &status) != 0)
        file.is_hashed = errno == ENOENT;
    else if (S_ISREG(status.st_mode))
        file.is_hashed = hash_regular_file(path, &status, &file.hash);
    else if (S_ISDIR(status.st_mode))
        file.is_hashed = hash_tree(path, &file.hash);
    return file;
}
