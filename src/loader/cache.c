/* The cache. A hash of the command names KEY.inputs, which lists the files that the last build
 * read. The state of those files completes the library's name, KEY-STATE.so. Several processes may
 * build the same file at once, so each works in a temporary directory and renames its results. */
#include "loader/cache.h"

#include "base/memory.h"
#include "io/file.h"
#include "loader/build_inputs.h"
#include "loader/paths.h"

#include <agency/status.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

constexpr int MAX_BUILD_ATTEMPTS = 4;

typedef struct {
    ag_compile_job job;
    char prefix[PATH_MAX]; /* The cache directory and KEY. */
    char input_list[PATH_MAX];
    ag_build_state state;
    char library[PATH_MAX];
} cache_entry;

/* The cache holds executable code, so no other user may be able to write to it. */
static bool create_private_directory(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & 022) && access(path, W_OK) == 0;
}

static ag_status find_cache_directory(char path[PATH_MAX], ag_error *error) {
    const char *base = ag_get_environment("XDG_CACHE_HOME", nullptr);
    snprintf(path, PATH_MAX, base ? "%s/agency" : "%s/.cache/agency",
             base ?: ag_get_environment("HOME", "/dev/null"));
    if (create_private_directory(path)) return AG_OK;
    /* Compute nodes and containers often have no writable home directory. */
    snprintf(path, PATH_MAX, "%s/agency-%u", ag_get_environment("TMPDIR", "/tmp"), geteuid());
    if (create_private_directory(path)) return AG_OK;
    return ag_error_set(error, AG_FAILED, "no private cache directory; set XDG_CACHE_HOME");
}

static ag_status update_state(cache_entry *entry, const ag_file_set *inputs, ag_error *error) {
    AG_TRY(ag_get_build_state(&entry->job, inputs, &entry->state, error));
    snprintf(entry->library, PATH_MAX, "%s-%016" PRIx64 ".so", entry->prefix, entry->state.hash);
    return AG_OK;
}

static bool find_cached_library(cache_entry *entry) {
    AG_AUTO_CLOSE FILE *list = fopen(entry->input_list, "re");
    AG_AUTO_FILE_SET ag_file_set inputs = {};
    AG_AUTO_FREE char *path = nullptr;
    if (!list) return false;
    for (size_t capacity = 0; getdelim(&path, &capacity, '\0', list) > 0;)
        if (ag_file_set_insert(&inputs, (ag_hashed_file){.path = path}, nullptr)) return false;
    return update_state(entry, &inputs, nullptr) == AG_OK && access(entry->library, R_OK) == 0;
}

/* Replaces the file at `path` atomically. */
static ag_status write_file(const char *path, const void *bytes, size_t size, ag_error *error) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s-XXXXXX", path);
    FILE *file = fdopen(mkostemp(temporary, O_CLOEXEC), "w");
    bool is_written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) == 0 && is_written && rename(temporary, path) == 0) return AG_OK;
    ag_status status = ag_file_set_error(error, AG_FAILED, "write", path);
    unlink(temporary);
    return status;
}

static ag_status write_input_list(const char *path, const ag_file_set *inputs, ag_error *error) {
    AG_AUTO_FREE char *text = nullptr;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        AG_FOR_EACH(input, *inputs) fwrite(input->path, 1, strlen(input->path) + 1, stream);
    if (!ag_memory_stream_close(stream, &text)) return ag_set_out_of_memory(error);
    return write_file(path, text, size, error);
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * AG_SECOND + now.tv_nsec;
}

/* Returns a time that is after every existing file's timestamp, and before any future one. Those
 * come from the coarse clock, which lags by up to one tick. */
static int64_t wait_for_new_timestamp(void) {
    int64_t time = read_clock(CLOCK_REALTIME);
    for (int i = 0; i < 50 && read_clock(CLOCK_REALTIME_COARSE) <= time; i++) usleep(500);
    return time;
}

/* The compiler may have read either version of an input that was saved meanwhile, so it runs again.
 * Two equal states are accepted too, because a file server's clock may be ahead of this one. */
static ag_status compile_stable_inputs(cache_entry *entry, const char *output, ag_error *error) {
    for (int attempt = 0; attempt < MAX_BUILD_ATTEMPTS; attempt++) {
        AG_AUTO_FILE_SET ag_file_set inputs = {};
        uint64_t previous_hash = entry->state.hash;
        int64_t start_time = wait_for_new_timestamp();
        AG_TRY(ag_compile_job_run(&entry->job, output, &inputs, error));
        AG_TRY(ag_add_unlisted_inputs(&entry->job, &inputs, error));
        AG_TRY(update_state(entry, &inputs, error));
        if (entry->state.last_change > start_time &&
            (!attempt || entry->state.hash != previous_hash))
            continue;
        if (rename(output, entry->library) != 0)
            return ag_file_set_error(error, AG_FAILED, "write", entry->library);
        return write_input_list(entry->input_list, &inputs, error);
    }
    return ag_error_set(error, AG_FAILED, "its inputs changed during each of %d compilations",
                        MAX_BUILD_ATTEMPTS);
}

static ag_status build_library(cache_entry *entry, ag_error *error) {
    char directory[PATH_MAX], output[PATH_MAX];
    snprintf(directory, sizeof directory, "%s-XXXXXX", entry->prefix);
    if (!mkdtemp(directory)) return ag_file_set_error(error, AG_FAILED, "write", directory);
    snprintf(output, sizeof output, "%s/model.so", directory);
    ag_status status = compile_stable_inputs(entry, output, error);
    unlink(output);
    rmdir(directory);
    return status;
}

ag_status ag_cache_compile_source(const ag_loader *loader, const char *source,
                                  char library[PATH_MAX], uint64_t *source_hash, ag_error *error) {
    cache_entry entry = {};
    char directory[PATH_MAX];
    uint64_t key;
    AG_TRY(ag_file_hash(source, &key, error));
    AG_TRY(ag_compile_job_init(&entry.job, source, loader->include_directory, loader->diagnostics,
                               error));
    AG_TRY(find_cache_directory(directory, error));
    key ^= ag_hash_build_command(&entry.job);
    snprintf(entry.prefix, PATH_MAX, "%s/%016" PRIx64, directory, key);
    snprintf(entry.input_list, PATH_MAX, "%s.inputs", entry.prefix);
    ag_status status = find_cached_library(&entry) ? AG_OK : build_library(&entry, error);

    const char *flags = ag_get_environment("AGENCY_CFLAGS", "");
    *source_hash = XXH3_64bits_withSeed(flags, strlen(flags), entry.state.source_hash);
    memcpy(library, entry.library, PATH_MAX);
    return AG_WITH_CONTEXT(status, error, "%s", source);
}

ag_status ag_cache_copy_library(const char *path, char library[PATH_MAX], ag_error *error) {
    AG_TRY(ag_library_visit_symbols(path, false, nullptr, nullptr, error));
    AG_AUTO_CLOSE FILE *file = ag_input_open(path, error);
    if (!file) return AG_BAD_INPUT;
    AG_AUTO_FREE char *bytes = nullptr;
    size_t size;
    uint64_t hash;
    FILE *copy = open_memstream(&bytes, &size);
    bool is_read = copy && ag_file_hash_prefix(file, INT64_MAX, &hash, copy) >= 0;
    if (!ag_memory_stream_close(copy, &bytes) || !is_read)
        return ag_file_set_error(error, AG_BAD_INPUT, "read", path);

    if (memmem(bytes, size, "ORIGIN", strlen("ORIGIN")) ||
        memmem(bytes, size, "dladdr", strlen("dladdr")))
        return realpath(path, library) ? AG_OK
                                       : ag_file_set_error(error, AG_BAD_INPUT, "read", path);
    char directory[PATH_MAX];
    AG_TRY(find_cache_directory(directory, error));
    snprintf(library, PATH_MAX, "%s/%016" PRIx64 ".so", directory, hash);
    return access(library, R_OK) == 0 ? AG_OK : write_file(library, bytes, size, error);
}
