/* Finds a built-in model by name, or loads a model or strategy with dlopen. */
#include "loader/cache.h"
#include "loader/compile.h"
#include "loader/registry.h"

#include <agency/io.h>
#include <agency/stamp.h>
#include <agency/status.h>
#include <agency/tournament.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *prefix;
    char name[256];
    int match_count;
} symbol_search;

static void match_symbol(void *context, const ag_symbol *symbol) {
    symbol_search *search = context;
    if (!symbol->is_defined || !symbol->is_variable ||
        strncmp(symbol->name, search->prefix, strlen(search->prefix)) != 0)
        return;
    snprintf(search->name, sizeof search->name, "%s", symbol->name);
    search->match_count++;
}

/* Sets the plugin's origin and the hash of its sources, and compiles or copies `path`. */
static ag_status resolve_library(const ag_loader *loader, const char *path, char library[PATH_MAX],
                                 ag_plugin *plugin, ag_error *error) {
    bool is_source = strcmp(strrchr(path, '.') ?: "", ".c") == 0;
    *plugin = (ag_plugin){.origin = is_source ? AG_PLUGIN_SOURCE : AG_PLUGIN_LIBRARY};
    if (is_source) return ag_cache_compile_source(loader, path, library, &plugin->hash, error);
    return ag_cache_copy_library(path, library, error);
}

ag_status ag_loader_find_strategy_model(const ag_loader *loader, const char *path,
                                        const ag_model **model, ag_error *error) {
    char library[PATH_MAX];
    *model = nullptr;
    if (!strpbrk(path, "./")) return AG_OK;
    AG_TRY(resolve_library(loader, path, library, &(ag_plugin){}, error));
    for (auto builtin = loader->builtin_models; builtin && *builtin; builtin++) {
        if (!(*builtin)->tournament || !(*builtin)->tournament->symbol) continue;
        symbol_search search = {.prefix = (*builtin)->tournament->symbol};
        AG_TRY(ag_library_visit_symbols(library, false, match_symbol, &search, error));
        if (search.match_count) *model = *builtin;
    }
    return AG_OK;
}

ag_status ag_loader_load_plugin(const ag_loader *loader, const char *path, const char *prefix,
                                const char *description, ag_plugin *plugin, ag_error *error) {
    char library[PATH_MAX];
    symbol_search search = {.prefix = prefix};
    AG_TRY(resolve_library(loader, path, library, plugin, error));
    AG_TRY(ag_library_visit_symbols(library, false, match_symbol, &search, error));
    if (search.match_count != 1)
        return ag_error_set(error, AG_BAD_INPUT, "%s must define one %s, but defines %d", path,
                            description, search.match_count);
    void *handle;
    const ag_library *loaded;
    ag_status status = ag_library_open(library, plugin->hash, &handle, &loaded, error);
    if (status != AG_OK) return AG_WITH_CONTEXT(status, error, "cannot load %s", path);
    const ag_stamp_ *stamp = dlsym(handle, "ag_headers_stamp_");
    if (stamp ? memcmp(stamp, &ag_headers_stamp_, sizeof *stamp) != 0
              : plugin->origin != AG_PLUGIN_SOURCE)
        return ag_error_set(error, AG_BAD_INPUT,
                            "%s was built against other headers than those of Agency " AG_VERSION
                            "; rebuild it with <agency/agency.h>, or run its .c file",
                            path);
    plugin->symbol = dlsym(handle, search.name);
    plugin->hash = loaded->hash;
    return AG_OK;
}

static ag_status find_builtin_model(const ag_model *const *models, const char *name,
                                    ag_plugin *plugin, ag_error *error) {
    const char *names[256] = {};
    size_t count = 0;
    for (; models && count < AG_COUNT(names) && models[count]; count++)
        names[count] = models[count]->name;
    int index = ag_name_find(AG_NAMES(names, count), name, "model", error);
    if (models && index >= 0) {
        *plugin = (ag_plugin){.symbol = models[index], .origin = AG_PLUGIN_BUILTIN};
        return ag_file_hash(ag_get_host_path(), &plugin->hash, error);
    }
    char source[PATH_MAX];
    snprintf(source, sizeof source, "%s.c", name);
    if (access(source, F_OK) != 0) return AG_BAD_INPUT;
    return ag_error_set(error, AG_BAD_INPUT, "unknown model '%s'; did you mean '%s'?", name,
                        source);
}

ag_status ag_loader_load_model(const ag_loader *loader, const char *name, ag_plugin *plugin,
                               ag_error *error) {
    if (!strpbrk(name, "./"))
        return find_builtin_model(loader->builtin_models, name, plugin, error);
    AG_TRY(ag_loader_load_plugin(loader, name, "ag_model_", "model (AG_MODEL)", plugin, error));
    ag_status status = ag_model_check(plugin->symbol, error);
    return AG_WITH_CONTEXT(status, error, "%s", name);
}
