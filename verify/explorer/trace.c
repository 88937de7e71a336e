/* Maps code addresses to source locations, with libdw. */
#include "explorer.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PRINTED_CALLS = 3, MAX_FRAME_COUNT = 16 };

bool is_tracing;

typedef struct {
    source_location location;
    int count;
} call_chain;

static Dwfl *get_debug_session(void) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    static Dwfl *session;
    if (session) return session;
    session = dwfl_begin(&callbacks);
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, nullptr, nullptr);
    return session;
}

static bool is_explorer_internal(const char *path) {
    static const char directory[] = "explorer/";
    const char *file = basename(path);
    size_t length = strlen(directory);
    bool is_in_directory =
        (size_t)(file - path) >= length && strncmp(file - length, directory, length) == 0;
    return is_in_directory || strcmp(file, "fiber.c") == 0;
}

static void append_call(call_chain *calls, const char *function, const char *path, int line) {
    if (!path || !function || is_explorer_internal(path) || calls->count == MAX_PRINTED_CALLS)
        return;
    char *text = calls->location.text;
    size_t length = strlen(text);
    (void)snprintf(text + length, sizeof calls->location.text - length, "%s%s %s:%d",
                   length ? " < " : "", function, basename(path), line);
    calls->count++;
}

static Dwarf_Word get_attribute(Dwarf_Die *scope, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(scope, name, &attribute), &value);
    return value;
}

/* Appends the functions that contain `address` below `parent`, innermost first. `path` and `line`
 * move to the call site of each inlined function. */
static void append_scopes(call_chain *calls, Dwarf_Die *parent, Dwarf_Addr address,
                          Dwarf_Files *files, const char **path, int *line) {
    Dwarf_Die scope;
    int status = dwarf_child(parent, &scope);
    while (status == 0 && dwarf_haspc(&scope, address) != 1)
        status = dwarf_siblingof(&scope, &scope);
    if (status != 0) return;
    append_scopes(calls, &scope, address, files, path, line);
    if (dwarf_tag(&scope) == DW_TAG_lexical_block) return;
    append_call(calls, dwarf_diename(&scope), *path, *line);
    *path = dwarf_filesrc(files, get_attribute(&scope, DW_AT_call_file), nullptr, nullptr);
    *line = (int)get_attribute(&scope, DW_AT_call_line);
}

static void append_frame(call_chain *calls, const void *return_address) {
    Dwarf_Addr address = (uintptr_t)return_address - 1, bias;
    Dwarf_Die *unit = dwfl_addrdie(get_debug_session(), address, &bias);
    Dwarf_Files *files;
    if (!unit || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return;
    Dwarf_Line *row = dwarf_getsrc_die(unit, address - bias);
    const char *path = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    dwarf_lineno(row, &line);
    append_scopes(calls, unit, address - bias, files, &path, &line);
}

source_location get_source_location(const void *caller) {
    call_chain calls = {};
    append_frame(&calls, caller);
    return calls.location;
}

void trace_event(const char *format, ...) {
    char event[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(event, sizeof event, format, arguments);
    va_end(arguments);
    call_chain calls = {};
    void *frames[MAX_FRAME_COUNT];
    int frame_count = backtrace(frames, MAX_FRAME_COUNT);
    for (int i = 0; i < frame_count; i++) append_frame(&calls, frames[i]);
    printf("%d  %-20s %s\n", running->index, event, calls.location.text);
}
