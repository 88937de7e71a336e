/* Compiling, caching and loading users' models and strategies, in the library `agency_loader`.
 *
 * A path that ends in ".c" is compiled by $CC with the extra flags in $AGENCY_CFLAGS, as C23 or, if
 * that fails, as C17. The result is cached in $XDG_CACHE_HOME/agency. Any other path must be a
 * shared library built against these headers. Loaded code is never unloaded. It resolves Agency's
 * functions in the host, so link the host with -rdynamic and --whole-archive. */
#pragma once

#include <agency/model.h>
#include <stdio.h>

/* The host's settings. Every member may be null. The functions below only read it. */
typedef struct {
    const ag_model *const *builtin_models; /* Null-terminated, such as ag_bundled_models. */
    const char *include_directory; /* Contains agency/agency.h. Default: found near the host. */
    FILE *diagnostics;             /* Receives the compiler's warnings and errors. */
} ag_loader;

/* A loaded model or strategy. */
typedef struct {
    const void *symbol;
    /* Covers the source files, the machine code and every shared library that it needs, except the
     * C runtime. So it also depends on the compiler. For a built-in model it covers the host. */
    uint64_t hash;
    enum { AG_PLUGIN_BUILTIN, AG_PLUGIN_SOURCE, AG_PLUGIN_LIBRARY } origin;
} ag_plugin;

/* Loads and validates a model, and points `plugin->symbol` at its ag_model. A `name` that contains
 * a dot or a slash is a path; any other selects a built-in model. */
[[nodiscard]] AG_API ag_status ag_loader_load_model(const ag_loader *loader, const char *name,
                                                    ag_plugin *plugin, ag_error *error);

/* Loads the file at `path`, which must export exactly one variable whose name starts with `prefix`.
 * Error messages refer to that variable as `description`. */
[[nodiscard]] AG_API ag_status ag_loader_load_plugin(const ag_loader *loader, const char *path,
                                                     const char *prefix, const char *description,
                                                     ag_plugin *plugin, ag_error *error);

/* Sets `model` to the built-in model for which `path` defines a strategy, or to null. */
[[nodiscard]] AG_API ag_status ag_loader_find_strategy_model(const ag_loader *loader,
                                                             const char *path,
                                                             const ag_model **model,
                                                             ag_error *error);

/* Returns the compiler command: $CC, or "cc". */
AG_API const char *ag_loader_get_compiler(void);

/* An ELF symbol. `name` is valid only during the callback. */
typedef struct {
    const char *name;
    size_t offset, size; /* In bytes; `offset` is from the library's load address. */
    bool is_defined, is_variable, is_writable, is_thread_local;
} ag_symbol;

typedef void ag_symbol_visitor(void *context, const ag_symbol *symbol);

/* Visits the exports and imports of the shared library at `path`, without loading it. With
 * `include_local`, visits its full symbol table instead. A null `visit` only validates the file. */
AG_API ag_status ag_library_visit_symbols(const char *path, bool include_local,
                                          ag_symbol_visitor *visit, void *context, ag_error *error);
