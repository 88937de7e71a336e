/* The loader as a library. tests/cli covers the cache and the compiler flags through the command.
 */
#include "support/testing.h"

#include "support/temporary_directory.h"

#include <agency/bundled.h>
#include <agency/loader.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char INCLUDE_DIRECTORY[] = AGENCY_SOURCE_DIR "/include";
static const char PLUGIN_SOURCE[] =
    "#include <agency/base.h>\n"
    "#include <stdlib.h>\n"
    "static volatile int call_count;\n"
    "AG_API const int example_value = 42;\n"
    "AG_API int get_value(void) { return rand() + call_count++; }\n";

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static ag_status load_source(const char *source, FILE *diagnostics, ag_plugin *plugin,
                             ag_error *error) {
    ag_loader loader = {.include_directory = INCLUDE_DIRECTORY, .diagnostics = diagnostics};
    write_file("plugin.c", source, strlen(source));
    return ag_loader_load_plugin(&loader, "plugin.c", "example_", "example", plugin, error);
}

static const char *compile_example_library(void) {
    ag_plugin plugin;
    Dl_info library;
    assert_int_equal(load_source(PLUGIN_SOURCE, nullptr, &plugin, nullptr), AG_OK);
    assert_int_equal(plugin.origin, AG_PLUGIN_SOURCE);
    assert_int_equal(*(const int *)plugin.symbol, 42);
    assert_true(dladdr(plugin.symbol, &library));
    return library.dli_fname;
}

static void builtin_models_come_from_the_host(void **state) {
    ag_plugin plugin;
    ag_error error;
    ag_loader loader = {.builtin_models = ag_bundled_models};
    assert_int_equal(ag_loader_load_model(&loader, "boids", &plugin, &error), AG_OK);
    assert_int_equal(plugin.origin, AG_PLUGIN_BUILTIN);
    assert_string_equal(((const ag_model *)plugin.symbol)->name, "boids");
    assert_int_equal(ag_loader_load_model(&(ag_loader){}, "boids", &plugin, &error), AG_BAD_INPUT);
    assert_non_null(strstr(error.message, "boids"));
}

static void diagnostics_go_only_to_the_given_stream(void **state) {
    char *text = nullptr;
    size_t size;
    FILE *diagnostics = open_memstream(&text, &size), *captured = tmpfile();
    int original_stderr = dup(STDERR_FILENO);
    dup2(fileno(captured), STDERR_FILENO);
    ag_plugin plugin;
    ag_status with_stream = load_source("int x = missing;", diagnostics, &plugin, nullptr);
    ag_status without_stream = load_source("int x = missing;", nullptr, &plugin, nullptr);
    dup2(original_stderr, STDERR_FILENO);
    close(original_stderr);
    fclose(diagnostics);

    assert_int_equal(with_stream, AG_BAD_INPUT);
    assert_int_equal(without_stream, AG_BAD_INPUT);
    assert_non_null(strstr(text, "missing"));
    assert_int_equal(lseek(fileno(captured), 0, SEEK_END), 0);
    fclose(captured);
    free(text);
}

typedef struct {
    const char *name;
    ag_symbol symbol;
    int match_count;
} SymbolQuery;

static void record_match(void *context, const ag_symbol *symbol) {
    SymbolQuery *query = context;
    if (strcmp(symbol->name, query->name) != 0) return;
    query->symbol = *symbol;
    query->match_count++;
}

static SymbolQuery find_symbol(const char *path, bool include_local, const char *name) {
    SymbolQuery query = {.name = name};
    assert_int_equal(ag_library_visit_symbols(path, include_local, record_match, &query, nullptr),
                     AG_OK);
    return query;
}

static void symbols_have_their_attributes(void **state) {
    const char *path = compile_example_library();
    ag_symbol constant = find_symbol(path, false, "example_value").symbol;
    assert_true(constant.is_defined && constant.is_variable && !constant.is_writable);
    assert_int_equal(constant.size, sizeof(int));
    SymbolQuery imported = find_symbol(path, false, "rand");
    assert_true(imported.match_count == 1 && !imported.symbol.is_defined);
    assert_int_equal(find_symbol(path, false, "call_count").match_count, 0);
    assert_true(find_symbol(path, true, "call_count").symbol.is_writable);
}

static void a_truncated_library_is_rejected(void **state) {
    static char bytes[1 << 18];
    FILE *file = fopen(compile_example_library(), "r");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);
    write_file("truncated.so", bytes, size);
    SymbolQuery query = {.name = ""};
    while (size-- > 0) {
        assert_int_equal(truncate("truncated.so", (off_t)size), 0);
        assert_int_equal(
            ag_library_visit_symbols("truncated.so", false, record_match, &query, nullptr),
            AG_BAD_INPUT);
    }
}

static int set_up_temporary_cache(void **state) {
    char directory[PATH_MAX];
    if (enter_temporary_directory(state) != 0 || !getcwd(directory, sizeof directory)) return -1;
    return setenv("XDG_CACHE_HOME", directory, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builtin_models_come_from_the_host),
        cmocka_unit_test(diagnostics_go_only_to_the_given_stream),
        cmocka_unit_test(symbols_have_their_attributes),
        cmocka_unit_test(a_truncated_library_is_rejected),
    };
    return cmocka_run_group_tests(tests, set_up_temporary_cache, remove_temporary_directory);
}
