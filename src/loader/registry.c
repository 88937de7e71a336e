/* Loads shared libraries, and keeps a list of them that can be read without a lock. */
#include "loader/registry.h"

#include "loader/globals.h"
#include "loader/opened_files.h"
#include "loader/paths.h"

#include <agency/io.h>
#include <agency/status.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static _Atomic(const ag_library *) libraries;
static pthread_mutex_t registration_lock = PTHREAD_MUTEX_INITIALIZER;

const ag_library *ag_library_get_first(void) { return libraries; }

const ag_library *ag_library_find(const void *address) {
    const ag_library *library = libraries;
    while (library && !ag_library_contains(library, address)) library = library->next;
    return library;
}

static int read_segments(struct dl_phdr_info *object, size_t, void *context) {
    ag_library *library = context;
    if (object->dlpi_addr != library->link_map->l_addr) return 0;
    library->segments = object->dlpi_phdr;
    library->segment_count = object->dlpi_phnum;
    library->start = object->dlpi_addr;
    for (size_t i = 0; i < library->segment_count; i++) {
        uintptr_t start = object->dlpi_addr + library->segments[i].p_vaddr;
        uintptr_t end = start + library->segments[i].p_memsz;
        if (library->segments[i].p_type == PT_LOAD) library->end = AG_MAX(library->end, end);
        if (library->segments[i].p_type != PT_GNU_RELRO) continue;
        library->read_only_start = start;
        library->read_only_end = end;
    }
    return 1;
}

/* The host uses these too, and results do not depend on their versions. */
static bool is_runtime_library(const char *name) {
    static const char *const prefixes[] = {
        "ld-linux",      "libc.so",    "libm.so",     "libmvec.so", "libdl.so",
        "libpthread.so", "librt.so",   "libgcc_s.so", "libstdc++",  "libasan.so",
        "libubsan.so",   "libtsan.so", "libclang_rt."};
    for (size_t i = 0; i < AG_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static ag_status add_dependency(ag_library *library, const ag_library *dependency,
                                ag_error *error) {
    AG_FOR_EACH(known, library->dependencies)
        if (*known == dependency) return AG_OK;
    library->hash = XXH3_64bits_withSeed(&dependency->file_hash, sizeof(uint64_t), library->hash);
    return ag_array_append(&library->dependencies, dependency) ? AG_OK
                                                               : ag_set_out_of_memory(error);
}

static ag_status register_library(void *handle, uint64_t source_hash, int depth,
                                  const ag_library **result, ag_error *error);

static ag_status register_dependencies(ag_library *library, int depth, ag_error *error) {
    constexpr int MAX_DEPTH = 32;
    if (depth > MAX_DEPTH)
        return ag_error_set(error, AG_BAD_INPUT, "%s is in a cycle of shared libraries",
                            library->link_map->l_name);
    const char *strings = ag_get_dynamic_table(library, DT_STRTAB);
    for (const ElfW(Dyn) *entry = library->link_map->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED || is_runtime_library(strings + entry->d_un.d_val)) continue;
        void *handle = dlopen(strings + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            return ag_error_set(error, AG_BAD_INPUT, "cannot find %s", strings + entry->d_un.d_val);
        const ag_library *dependency;
        AG_TRY(register_library(handle, 0, depth + 1, &dependency, error));
        AG_TRY(add_dependency(library, dependency, error));
        AG_FOR_EACH(indirect, dependency->dependencies)
            AG_TRY(add_dependency(library, *indirect, error));
    }
    return AG_OK;
}

static ag_status check_unchanged(const ag_library *library, ag_error *error) {
    uint64_t file_hash;
    const char *path = library->link_map->l_name;
    /* A file that was deleted, or whose path is relative to another directory, has no new code. */
    if (ag_file_hash(path, &file_hash, nullptr) || file_hash == library->file_hash) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "%s has changed since this process loaded it; restart the process", path);
}

static ag_status inspect_library(ag_library *library, uint64_t source_hash, int depth,
                                 ag_error *error) {
    const char *path = library->link_map->l_name;
    dl_iterate_phdr(read_segments, library);
    AG_TRY(ag_file_hash(path, &library->file_hash, error));
    library->hash = XXH3_64bits_withSeed(&library->file_hash, sizeof(uint64_t), source_hash);
    AG_TRY(register_dependencies(library, depth, error));
    if (depth > 0 && ag_is_system_path(path)) return AG_OK;
    AG_TRY(ag_intercept_file_opens(library, error));
    return ag_library_list_globals(library, error);
}

static ag_status register_library(void *handle, uint64_t source_hash, int depth,
                                  const ag_library **result, ag_error *error) {
    struct link_map *link_map;
    dlinfo(handle, RTLD_DI_LINKMAP, &link_map);
    *result = ag_library_find(link_map->l_ld);
    if (*result) {
        AG_FOR_EACH(dependency, (*result)->dependencies)
            AG_TRY(check_unchanged(*dependency, error));
        return check_unchanged(*result, error);
    }
    ag_library *library = calloc(1, sizeof *library);
    if (!library) return ag_set_out_of_memory(error);
    library->link_map = link_map;
    ag_status status = inspect_library(library, source_hash, depth, error);
    if (status != AG_OK) {
        ag_library_free_globals(library);
        ag_array_free(&library->dependencies);
        free(library);
        return status;
    }
    library->next = libraries;
    libraries = *result = library;
    return AG_OK;
}

ag_status ag_library_open(const char *path, uint64_t source_hash, void **handle,
                          const ag_library **library, ag_error *error) {
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!*handle) return ag_error_set(error, AG_BAD_INPUT, "%s", dlerror());
    pthread_mutex_lock(&registration_lock);
    ag_status status = register_library(*handle, source_hash, 0, library, error);
    pthread_mutex_unlock(&registration_lock);
    return status;
}
