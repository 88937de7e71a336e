/* Loads igraph, and swaps its process-wide handlers for the duration of a call. */
#include "io/igraph_library.h"

#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>

/* Debian's igraph is not thread-safe, and its handlers take no context. `mutex` guards the rest. */
static struct {
    pthread_mutex_t mutex;
    bool is_loaded;
    ag_igraph functions;
    const igraph_attribute_table_t *attribute_table;
    typeof(IGRAPH_FINALLY_FREE) *free_temporaries;
    ag_error error;
    jmp_buf fatal_exit;
} library = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static ag_status load_library(ag_error *error) {
    if (library.is_loaded) return AG_OK;
    void *handle = dlopen(AG_IGRAPH_SONAME, RTLD_NOW | RTLD_LOCAL);
    library.is_loaded = handle;
#define LOAD_SYMBOL(target, name)                                                                  \
    library.is_loaded = library.is_loaded && ((target) = (typeof(target))dlsym(handle, name));
#define LOAD_FUNCTION(name) LOAD_SYMBOL(library.functions.name, "igraph_" #name)
    AG_IGRAPH_FUNCTIONS(LOAD_FUNCTION)
    LOAD_SYMBOL(library.attribute_table, "igraph_cattribute_table")
    LOAD_SYMBOL(library.free_temporaries, "IGRAPH_FINALLY_FREE")
    if (library.is_loaded) return AG_OK;
    return ag_error_set(
        error, AG_BAD_INPUT,
        "this format needs the igraph library; install it, or export an edge list: %s", dlerror());
}

/* Each caller in igraph reports the error again, with an empty reason. */
static void record_error(const char *reason, const char *, int, igraph_error_t code) {
    if (!library.error.status && *reason)
        ag_error_set(&library.error, code == IGRAPH_ENOMEM ? AG_NO_MEMORY : AG_BAD_INPUT, "%s",
                     reason);
    library.free_temporaries();
}

static void ignore_warning(const char *, const char *, int) {}

[[noreturn]] static void leave_after_fatal_error(const char *reason, const char *, int) {
    ag_error_set(&library.error, AG_BAD_INPUT, "igraph cannot read it: %s", reason);
    library.free_temporaries();
    longjmp(library.fatal_exit, 1);
}

static ag_status call_guarded(ag_status function(const ag_igraph *, void *, ag_error *),
                              void *context, ag_error *error) {
    if (setjmp(library.fatal_exit)) return AG_BAD_INPUT;
    return function(&library.functions, context, error);
}

static ag_status call_with_handlers(ag_status function(const ag_igraph *, void *, ag_error *),
                                    void *context, ag_error *error) {
    const ag_igraph *igraph = &library.functions;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    if (!c_locale) return ag_set_out_of_memory(error);
    locale_t locale = uselocale(c_locale);
    auto attribute_table = igraph->set_attribute_table(library.attribute_table);
    auto error_handler = igraph->set_error_handler(record_error);
    auto warning_handler = igraph->set_warning_handler(ignore_warning);
    auto fatal_handler = igraph->set_fatal_handler(leave_after_fatal_error);
    library.error = (ag_error){};
    ag_status status = call_guarded(function, context, error);
    igraph->set_fatal_handler(fatal_handler);
    igraph->set_warning_handler(warning_handler);
    igraph->set_error_handler(error_handler);
    igraph->set_attribute_table(attribute_table);
    uselocale(locale);
    freelocale(c_locale);
    if (status == AG_OK || !library.error.status) return status;
    return ag_error_set(error, library.error.status, "%s", library.error.message);
}

ag_status ag_igraph_call(ag_status function(const ag_igraph *igraph, void *context,
                                            ag_error *error),
                         void *context, ag_error *error) {
    pthread_mutex_lock(&library.mutex);
    ag_status status = load_library(error);
    if (status == AG_OK) status = call_with_handlers(function, context, error);
    pthread_mutex_unlock(&library.mutex);
    return status;
}
