/* A preloaded library that injects one fault into a program's file operations.
 *
 * FAULT is "PROGRAM ACTION INDEX". From its operation number INDEX, the process called PROGRAM
 * receives the signal whose number is ACTION or, if that is 0, finds the disk full. An operation is
 * a write to a regular file, a sync or a rename. If FAULT_LOG is set, each is logged to that file.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORT [[gnu::visibility("default")]]
#define CALL_NEXT(function, ...) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))(__VA_ARGS__)

static bool is_enabled;
static long signal_number, fault_index;
static int log_descriptor = -1;

[[gnu::constructor]] static void read_fault(void) {
    char *fault = getenv("FAULT"), *end = fault ? strchr(fault, ' ') : nullptr;
    is_enabled = end && strncmp(fault, program_invocation_short_name, (size_t)(end - fault)) == 0;
    if (!is_enabled) return;
    signal_number = strtol(end, &end, 10);
    fault_index = strtol(end, nullptr, 10);
    const char *log_path = getenv("FAULT_LOG");
    if (log_path) log_descriptor = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

/* Returns whether the disk is full. */
static bool begin_operation(const char *name) {
    static atomic_long count;
    if (!is_enabled) return false;
    if (log_descriptor >= 0) dprintf(log_descriptor, "%s\n", name);
    long index = count++;
    if (signal_number && index == fault_index) raise((int)signal_number);
    errno = ENOSPC;
    return !signal_number && index >= fault_index;
}

static mode_t get_mode(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_mode : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
EXPORT ssize_t write(int descriptor, const void *bytes, size_t size) {
    if (S_ISREG(get_mode(descriptor)) && begin_operation("write")) return -1;
    return CALL_NEXT(write, descriptor, bytes, size);
}

/* The syncs are omitted, since the tests do not outlive the page cache. */
EXPORT int fdatasync(int descriptor) {
    begin_operation(S_ISDIR(get_mode(descriptor)) ? "sync_directory" : "sync_file");
    return 0;
}

EXPORT int fsync(int descriptor) { return fdatasync(descriptor); }

EXPORT int rename(const char *old_path, const char *new_path) {
    begin_operation("rename");
    return CALL_NEXT(rename, old_path, new_path);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
