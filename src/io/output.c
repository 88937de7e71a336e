/* Atomic output files: each is written to a partial file, and renamed on commit. */
#include "io/output.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    BUFFER_BYTES = 1 << 16,
    MAX_SYMLINK_DEPTH = 40,
    SUFFIX_DIGITS = 8,
    MAX_REGISTERED_OUTPUTS = 64
};

struct ag_output {
    FILE *stream;
    int descriptor;
    int lock_descriptor; /* Or -1. Its lock shows that the partial file is not abandoned. */
    int error_number;    /* The errno of the first write that failed. */
    char path[PATH_MAX], target[PATH_MAX];
    char partial[PATH_MAX]; /* Empty when the target is written directly. */
    bool is_partial_kept;
    bool is_continued; /* Whether it began with a prefix of an earlier file. */
    bool has_mark;
    int64_t size;
    XXH3_state_t *hash;
    char buffer[BUFFER_BYTES];
};

/* The open outputs, for a signal handler. Any beyond the capacity keep their partial files. */
static _Atomic(ag_output *) registered_outputs[MAX_REGISTERED_OUTPUTS];

static void replace_registered_output(ag_output *previous, ag_output *next) {
    for (size_t i = 0; i < MAX_REGISTERED_OUTPUTS; i++)
        if (atomic_compare_exchange_strong(&registered_outputs[i], &(ag_output *){previous}, next))
            return;
}

static void remove_partial(const ag_output *output) {
    if (output && *output->partial && !output->is_partial_kept) unlink(output->partial);
}

void ag_output_remove_partial_files(void) {
    for (size_t i = 0; i < MAX_REGISTERED_OUTPUTS; i++) remove_partial(registered_outputs[i]);
}

/* The stream's write callback. It records errno, which a FILE does not retain. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    ag_output *output = cookie;
    output->size += (int64_t)size;
    XXH3_64bits_update(output->hash, bytes, size);
    for (size_t offset = 0; offset < size && !output->error_number;) {
        ssize_t written = write(output->descriptor, bytes + offset, size - offset);
        if (written >= 0)
            offset += (size_t)written;
        else if (errno != EINTR)
            output->error_number = errno;
    }
    return (ssize_t)size;
}

static bool copy_path(char *destination, size_t capacity, const char *path) {
    if (snprintf(destination, capacity, "%s", path) < (int)capacity) return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Renaming over a symbolic link would replace the link, so resolve it to its target first. */
static bool follow_links(char target[PATH_MAX]) {
    char link[PATH_MAX] = "";
    for (int depth = 0; depth < MAX_SYMLINK_DEPTH; depth++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT;
        link[length] = '\0';
        size_t directory_length = link[0] == '/' ? 0 : (size_t)(basename(target) - target);
        if (!copy_path(target + directory_length, PATH_MAX - directory_length, link)) return false;
    }
    errno = ELOOP;
    return false;
}

static const char *get_directory(const char *path, char directory[PATH_MAX]) {
    snprintf(directory, PATH_MAX, "%.*s.", (int)(basename(path) - path), path);
    return directory;
}

/* Identifies a file or, if it does not exist yet, the directory and base name that it will have. */
typedef struct {
    struct stat status;
    char name[PATH_MAX];
} FileIdentity;

static bool get_file_identity(const char *path, FileIdentity *identity) {
    *identity->name = '\0';
    if (stat(path, &identity->status) == 0)
        return S_ISREG(identity->status.st_mode) || S_ISFIFO(identity->status.st_mode);
    char target[PATH_MAX], directory[PATH_MAX];
    return copy_path(target, PATH_MAX, path) && follow_links(target) &&
           copy_path(identity->name, PATH_MAX, basename(target)) &&
           stat(get_directory(target, directory), &identity->status) == 0;
}

bool ag_is_same_file(const char *path_a, const char *path_b) {
    FileIdentity a, b;
    return get_file_identity(path_a, &a) && get_file_identity(path_b, &b) &&
           a.status.st_dev == b.status.st_dev && a.status.st_ino == b.status.st_ino &&
           strcmp(a.name, b.name) == 0;
}

/* Makes the file's name survive a power failure. A directory without read permission cannot be
 * synced, and some file systems reject the call with EINVAL. Returns an errno value. */
static int sync_directory(const char *path) {
    char directory[PATH_MAX];
    int descriptor = open(get_directory(path, directory), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return errno == EACCES ? 0 : errno;
    int error_number = fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return error_number;
}

static int open_partial(ag_output *output, const struct stat *existing) {
    uint32_t suffix = 0;
    if (!copy_path(output->target, PATH_MAX, output->path) || !follow_links(output->target) ||
        (existing && access(output->target, W_OK) != 0) || getrandom(&suffix, sizeof suffix, 0) < 0)
        return -1;
    const char *name = basename(output->target);
    if (!*name) {
        errno = ENOENT;
        return -1;
    }
    snprintf(output->partial, PATH_MAX, "%.*s%.200s.partial-%08" PRIx32,
             (int)(name - output->target), output->target, name, suffix);
    int descriptor = open(output->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return -1;
    /* A separate descriptor, since an orphaned subprocess may still hold the first. */
    output->lock_descriptor = open(output->partial, O_WRONLY | O_CLOEXEC);
    if (output->lock_descriptor >= 0) flock(output->lock_descriptor, LOCK_EX | LOCK_NB);
    if (existing) fchmod(descriptor, existing->st_mode & 0777);
    return descriptor;
}

static int open_target(ag_output *output) {
    struct stat existing, standard_stream;
    if (stat(output->path, &existing) != 0) return open_partial(output, nullptr);
    /* /dev/stdout may be a file that the shell has open, which must not be replaced. */
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &standard_stream) == 0 && standard_stream.st_dev == existing.st_dev &&
            standard_stream.st_ino == existing.st_ino)
            return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return S_ISREG(existing.st_mode) ? open_partial(output, &existing)
                                     : open(output->path, O_WRONLY | O_CLOEXEC);
}

/* Opens `path`, unless `existing_descriptor` is non-negative. */
static ag_output *create_output(const char *path, int existing_descriptor, ag_error *error) {
    ag_output *output = calloc(1, sizeof *output);
    int descriptor = -1;
    if (output) output->lock_descriptor = -1;
    if (output && copy_path(output->path, PATH_MAX, path))
        descriptor = existing_descriptor < 0 ? open_target(output)
                                             : fcntl(existing_descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) {
        ag_file_set_error(error, AG_BAD_INPUT, "write", path);
        free(output);
        return nullptr;
    }
    output->descriptor = descriptor;
    output->stream = fopencookie(output, "w", (cookie_io_functions_t){.write = write_all});
    output->hash = XXH3_createState();
    if (!output->stream || !output->hash) {
        ag_set_out_of_memory(error);
        ag_output_discard(output);
        return nullptr;
    }
    XXH3_64bits_reset(output->hash);
    setvbuf(output->stream, output->buffer, _IOFBF, sizeof output->buffer);
    __fsetlocking(output->stream, FSETLOCKING_BYCALLER);
    replace_registered_output(nullptr, output);
    return output;
}

ag_output *ag_output_open(const char *path, ag_error *error) {
    return create_output(path, -1, error);
}

ag_output *ag_output_open_descriptor(int descriptor, const char *name, ag_error *error) {
    return create_output(name, descriptor, error);
}

FILE *ag_output_stream(const ag_output *output) { return output->stream; }
int ag_output_descriptor(const ag_output *output) { return output->descriptor; }
const char *ag_output_partial_path(const ag_output *output) { return output->partial; }

void ag_output_keep_partial(ag_output *output, bool is_kept) { output->is_partial_kept = is_kept; }

ag_status ag_output_check(ag_output *output, ag_error *error) {
    if (!output->error_number) return AG_OK;
    errno = output->error_number;
    return ag_file_set_error(error, AG_FAILED, "write", output->path);
}

/* Some file systems report ENOSPC only on sync. */
static void sync_contents(ag_output *output) {
    fflush(output->stream);
    if (*output->partial && !output->error_number && fdatasync(output->descriptor) != 0)
        output->error_number = errno;
}

ag_output_mark ag_output_take_mark(ag_output *output) {
    sync_contents(output);
    if (*output->partial && !output->error_number && !output->has_mark)
        output->error_number = sync_directory(output->partial);
    output->has_mark = true;
    return (ag_output_mark){output->size, XXH3_64bits_digest(output->hash)};
}

static bool copy_marked_prefix(ag_output *output, const char *path, ag_output_mark mark) {
    AG_AUTO_CLOSE FILE *file = ag_input_open(path, nullptr);
    if (!file) return false;
    uint64_t hash = 0;
    bool matches =
        ag_file_hash_prefix(file, mark.size, &hash, nullptr) == mark.size && hash == mark.hash;
    if (matches && (fseek(file, 0, SEEK_SET) != 0 ||
                    ag_file_hash_prefix(file, mark.size, &hash, output->stream) != mark.size))
        output->error_number = EIO;
    return matches;
}

/* Lists the target's partial files, including the output's own. */
static glob_t list_partial_files(const ag_output *output) {
    char pattern[2 * PATH_MAX + 8 * SUFFIX_DIGITS], *end = pattern;
    for (const char *next = output->partial; next[SUFFIX_DIGITS]; next++) {
        if (*next != '/') *end++ = '\\';
        *end++ = *next;
    }
    for (int i = 0; i < SUFFIX_DIGITS; i++) end = stpcpy(end, "[0-9a-f]");
    glob_t matches = {};
    glob(pattern, 0, nullptr, &matches);
    return matches;
}

bool ag_output_go_on(ag_output *output, ag_output_mark mark) {
    if (!*output->partial) return false;
    output->is_continued = copy_marked_prefix(output, output->target, mark);
    if (output->is_continued) return true;
    [[gnu::cleanup(globfree)]] glob_t files = list_partial_files(output);
    for (size_t i = 0; i < files.gl_pathc && !output->is_continued; i++)
        output->is_continued = strcmp(files.gl_pathv[i], output->partial) != 0 &&
                               copy_marked_prefix(output, files.gl_pathv[i], mark);
    return output->is_continued;
}

void ag_output_remove_abandoned(const ag_output *output) {
    if (!*output->partial) return;
    [[gnu::cleanup(globfree)]] glob_t files = list_partial_files(output);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (strcmp(files.gl_pathv[i], output->partial) == 0) continue;
        int descriptor = open(files.gl_pathv[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0) continue;
        if (flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            unlink(files.gl_pathv[i]);
        close(descriptor);
    }
}

ag_status ag_output_commit(ag_output *output, ag_error *error) {
    if (!output) return AG_OK;
    sync_contents(output);
    if (*output->partial && !output->error_number) {
        bool is_renamed = rename(output->partial, output->target) == 0;
        output->error_number = is_renamed ? sync_directory(output->target) : errno;
        if (output->is_continued && !output->error_number) ag_output_remove_abandoned(output);
        if (is_renamed) *output->partial = '\0';
    }
    ag_status status = ag_output_check(output, error);
    ag_output_discard(output);
    return status;
}

void ag_output_discard(ag_output *output) {
    if (!output) return;
    if (output->stream) fclose(output->stream);
    close(output->descriptor);
    if (output->lock_descriptor >= 0) close(output->lock_descriptor);
    remove_partial(output);
    replace_registered_output(output, nullptr);
    XXH3_freeState(output->hash);
    free(output);
}
