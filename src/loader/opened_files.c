/* Intercepts a library's calls by rewriting their entries in its global offset table. That works on
 * a library that the user built too, and leaves the host's own calls alone. */
#include "loader/opened_files.h"

#include "loader/paths.h"

#include <agency/status.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t observers_lock = PTHREAD_MUTEX_INITIALIZER;
static ag_open_observer *observers;

static uint64_t hash_current_status(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? ag_hash_file_status(&status) : 0;
}

static bool is_observed(const ag_open_observer *observer, const void *caller) {
    AG_FOR_EACH(library, *observer->libraries)
        if (ag_library_contains(*library, caller)) return true;
    return !caller;
}

/* Code reads the kernel's files for diagnostics, and they differ each time. */
static bool is_ignored(const char *path) {
    static const char *const prefixes[] = {"/dev/null", "/sys/", "/proc/self/stat", "/proc/meminfo",
                                           "/proc/cpuinfo"};
    for (size_t i = 0; i < AG_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

/* This may run on a fiber's small stack, so the contents are hashed later. */
static void record_open(const void *caller, const char *path, int flags) {
    bool is_replaced = flags & (O_TRUNC | O_EXCL);
    if (!path || is_ignored(path) || flags & O_DIRECTORY ||
        ((flags & O_ACCMODE) == O_WRONLY && !is_replaced))
        return;
    ag_hashed_file file = {.path = path, .hash = hash_current_status(path)};
    pthread_mutex_lock(&observers_lock);
    for (ag_open_observer *observer = observers; observer; observer = observer->next) {
        if (!is_observed(observer, caller) || ag_file_set_find(&observer->written, path)) continue;
        if (ag_file_set_insert(is_replaced ? &observer->written : &observer->read, file, nullptr))
            observer->is_out_of_memory = true;
    }
    pthread_mutex_unlock(&observers_lock);
}

void ag_record_file_open(const char *path, int flags) { record_open(nullptr, path, flags); }

static int get_open_flags(const char *mode) {
    if (*mode == 'w') return O_WRONLY | O_TRUNC;
    return *mode == 'r' || strchr(mode, '+') ? O_RDONLY : O_WRONLY;
}

static FILE *intercept_fopen(const char *path, const char *mode) {
    record_open(__builtin_return_address(0), path, get_open_flags(mode));
    return fopen(path, mode);
}

static FILE *intercept_freopen(const char *path, const char *mode, FILE *stream) {
    record_open(__builtin_return_address(0), path, get_open_flags(mode));
    return freopen(path, mode, stream);
}

static bool has_mode_argument(int flags) {
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

static int intercept_open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = has_mode_argument(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    record_open(__builtin_return_address(0), path, flags);
    return open(path, flags, mode);
}

static int intercept_openat(int directory_fd, const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = has_mode_argument(flags) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    char link[32], resolved[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory_fd);
    ssize_t length =
        *path == '/' || directory_fd == AT_FDCWD ? 0 : readlink(link, resolved, PATH_MAX - 1);
    if (length > 0) snprintf(resolved + length, PATH_MAX - length, "/%s", path);
    record_open(__builtin_return_address(0), length > 0 ? resolved : path, flags);
    return openat(directory_fd, path, flags, mode);
}

static uintptr_t find_interceptor(const char *name) {
    const struct {
        const char *names[4];
        uintptr_t address;
    } interceptors[] = {
        {{"fopen", "fopen64"}, (uintptr_t)intercept_fopen},
        {{"freopen", "freopen64"}, (uintptr_t)intercept_freopen},
        {{"open", "open64", "__open_2", "__open64_2"}, (uintptr_t)intercept_open},
        {{"openat", "openat64", "__openat_2", "__openat64_2"}, (uintptr_t)intercept_openat},
    };
    for (size_t i = 0; i < AG_COUNT(interceptors); i++)
        for (size_t j = 0; j < 4 && interceptors[i].names[j]; j++)
            if (strcmp(name, interceptors[i].names[j]) == 0) return interceptors[i].address;
    return 0;
}

static bool patch_relocations(const ag_library *library, ElfW(Sxword) table_tag,
                              ElfW(Sxword) size_tag) {
    const ElfW(Rela) *relocations = ag_get_dynamic_table(library, table_tag);
    const ElfW(Sym) *symbols = ag_get_dynamic_table(library, DT_SYMTAB);
    const char *strings = ag_get_dynamic_table(library, DT_STRTAB);
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < ag_get_dynamic_value(library, size_tag) / sizeof *relocations; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        uintptr_t interceptor = find_interceptor(strings + symbol->st_name);
        if (!interceptor || symbol->st_shndx != SHN_UNDEF) continue;
        uintptr_t entry = library->start + relocations[i].r_offset, page = entry & -page_size;
        /* The dynamic linker protects only the whole pages of that range. */
        bool is_protected =
            entry >= library->read_only_start && page < (library->read_only_end & -page_size);
        if (is_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE)) return false;
        *(uintptr_t *)entry = interceptor;
        if (is_protected) mprotect((void *)page, page_size, PROT_READ);
    }
    return true;
}

ag_status ag_intercept_file_opens(const ag_library *library, ag_error *error) {
    if (patch_relocations(library, DT_JMPREL, DT_PLTRELSZ) &&
        patch_relocations(library, DT_RELA, DT_RELASZ))
        return AG_OK;
    return ag_error_set(error, AG_FAILED, "mprotect failed: %s", strerror(errno));
}

void ag_open_observer_start(ag_open_observer *observer) {
    pthread_mutex_lock(&observers_lock);
    observer->next = observers;
    observers = observer;
    pthread_mutex_unlock(&observers_lock);
}

void ag_open_observer_stop(ag_open_observer *observer) {
    pthread_mutex_lock(&observers_lock);
    ag_open_observer **link = &observers;
    while (*link && *link != observer) link = &(*link)->next;
    if (*link) *link = observer->next;
    pthread_mutex_unlock(&observers_lock);
    ag_file_set_free(&observer->read);
    ag_file_set_free(&observer->written);
}

ag_status ag_open_observer_collect(ag_open_observer *observer, ag_file_set *files,
                                   ag_error *error) {
    pthread_mutex_lock(&observers_lock);
    AG_AUTO_FILE_SET ag_file_set opened = observer->read;
    observer->read = (ag_file_set){};
    bool is_out_of_memory = observer->is_out_of_memory;
    pthread_mutex_unlock(&observers_lock);
    AG_FOR_EACH(entry, opened) {
        ag_hashed_file file = ag_hash_input_file(entry->path);
        file.is_hashed &= entry->hash == hash_current_status(entry->path);
        AG_TRY(ag_file_set_insert(files, file, error));
        ag_hashed_file *known = ag_file_set_find(files, file.path);
        known->is_hashed &= file.is_hashed && file.hash == known->hash;
    }
    return is_out_of_memory ? ag_set_out_of_memory(error) : AG_OK;
}
