/* A loaded shared library. */
#pragma once

#include "base/array.h"

#include <link.h>

/* A global or static variable or, in a stripped library, a whole writable segment. */
typedef struct {
    char name[64];
    void *address;
    size_t size;
    void *initial_value; /* After the library's constructors ran. Null if it is all zeros. */
} ag_global;

/* Immutable except for `run_count`, and never freed, because loaded code is never unloaded. */
typedef struct ag_library {
    const struct ag_library *next;
    const struct link_map *link_map;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    uintptr_t start, end;                     /* Its range of addresses. */
    uintptr_t read_only_start, read_only_end; /* What only relocation writes. */

    uint64_t file_hash;
    uint64_t hash; /* ag_plugin.hash: also covers its sources and the libraries that it needs. */
    AG_ARRAY(const struct ag_library *) dependencies; /* Transitive, except the C runtime. */

    /* These are empty for the operating system's libraries. */
    AG_ARRAY(ag_global) globals;
    char hidden_state[96]; /* Names state that `globals` omits, such as "rand()", or is empty. */
    bool may_allocate;     /* Its globals may point to memory or to open files. */

    _Atomic int run_count; /* The number of live identities that use it. */
} ag_library;

static inline bool ag_library_contains(const ag_library *library, const void *address) {
    return (uintptr_t)address >= library->start && (uintptr_t)address < library->end;
}

/* The value of an entry of the dynamic section, or zero. */
static inline uintptr_t ag_get_dynamic_value(const ag_library *library, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = library->link_map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
    return entry->d_un.d_val;
}

/* The table that such an entry points to. The dynamic linker relocates it on most targets. */
static inline const void *ag_get_dynamic_table(const ag_library *library, ElfW(Sxword) tag) {
    uintptr_t address = ag_get_dynamic_value(library, tag);
    return (const void *)(address < library->start ? library->start + address : address);
}
