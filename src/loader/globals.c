/* Finds a library's variables by their symbols, and compares and restores their values. */
#include "loader/globals.h"

#include <agency/loader.h>
#include <agency/status.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ag_library *library;
    bool has_symbol_table, is_out_of_memory;
} globals_search;

static bool is_zero(const char *bytes, size_t size) {
    return !*bytes && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void add_global(globals_search *search, const char *name, uintptr_t address, size_t size) {
    /* GCC names a function's static variable "name.0". */
    const char *dot = strrchr(name, '.');
    size_t length =
        dot && !dot[1 + strspn(dot + 1, "0123456789")] ? (size_t)(dot - name) : strlen(name);
    ag_global *global = ag_array_push(&search->library->globals);
    search->is_out_of_memory |= !global;
    if (!global) return;
    *global = (ag_global){.address = (void *)address, .size = size};
    snprintf(global->name, sizeof global->name, "%.*s", (int)length, name);
    if (is_zero(global->address, size)) return;
    global->initial_value = malloc(size);
    search->is_out_of_memory |= !global->initial_value;
    if (global->initial_value) memcpy(global->initial_value, global->address, size);
}

static void visit_variable(void *context, const ag_symbol *symbol) {
    globals_search *search = context;
    ag_library *library = search->library;
    uintptr_t address = library->start + symbol->offset;
    search->has_symbol_table = true;
    /* Coverage counters are the compiler's, and do not affect results. */
    if (!symbol->is_variable || !symbol->is_writable || !symbol->size ||
        (address >= library->read_only_start && address < library->read_only_end) ||
        strncmp(symbol->name, "__gcov", strlen("__gcov")) == 0)
        return;
    add_global(search, symbol->name, address, symbol->size);
}

static bool is_listed(const char *names, const char *name) {
    char padded_name[32];
    snprintf(padded_name, sizeof padded_name, " %s ", name);
    return strstr(names, padded_name);
}

static void visit_import(void *context, const ag_symbol *symbol) {
    ag_library *library = context;
    if (symbol->is_defined) return;
    if (is_listed(" rand random drand48 lrand48 mrand48 arc4random arc4random_uniform getrandom "
                  "getentropy ",
                  symbol->name))
        snprintf(library->hidden_state, sizeof library->hidden_state,
                 "calls %s(), which does not follow the seed; use ag_random", symbol->name);
    library->may_allocate |=
        strncmp(symbol->name, "_Z", 2) == 0 ||
        is_listed(
            " malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup "
            "getline getdelim __getdelim asprintf mmap mmap64 fopen fopen64 open open64 popen "
            "ag_list_append ag_map_put ",
            symbol->name);
}

ag_status ag_library_list_globals(ag_library *library, ag_error *error) {
    globals_search search = {.library = library};
    const char *path = library->link_map->l_name;
    AG_TRY(ag_library_visit_symbols(path, true, visit_variable, &search, error));
    AG_TRY(ag_library_visit_symbols(path, false, visit_import, library, error));
    library->may_allocate |= library->dependencies.count > 0;
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        uintptr_t start = library->start + segment->p_vaddr, end = start + segment->p_memsz;
        start = AG_MAX(start, library->read_only_end);
        if (segment->p_type == PT_TLS)
            snprintf(library->hidden_state, sizeof library->hidden_state,
                     "has a thread-local variable, whose value depends on the scheduling");
        if (!search.has_symbol_table && segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            start < end)
            add_global(&search, "(in a stripped library)", start, end - start);
    }
    return search.is_out_of_memory ? ag_set_out_of_memory(error) : AG_OK;
}

void ag_library_free_globals(ag_library *library) {
    AG_FOR_EACH(global, library->globals) free(global->initial_value);
    ag_array_free(&library->globals);
}

bool ag_global_is_modified(const ag_global *global) {
    if (!global->initial_value) return !is_zero(global->address, global->size);
    return memcmp(global->address, global->initial_value, global->size) != 0;
}

void ag_library_reset_globals(const ag_library *library) {
    AG_FOR_EACH(global, library->globals) {
        if (!ag_global_is_modified(global)) continue;
        if (global->initial_value)
            memcpy(global->address, global->initial_value, global->size);
        else
            memset(global->address, 0, global->size);
    }
}
