/* Starts a child process that compiles and runs the model with the sanitizers. */
#include "check.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* illegal_writes.c intercepts the wrapped functions. */
#define SANITIZER_FLAGS                                                                            \
    "-O1 -g -w -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow "          \
    "-fno-sanitize-recover=all "                                                                   \
    "-Wl,--wrap=ag_read,--wrap=ag_write,--wrap=ag_nearby,--wrap=ag_nearby_point,"                  \
    "--wrap=ag_group_list"

static constexpr size_t MAX_ARGUMENTS = 512;

/* Runs a program with its standard output redirected to the descriptor `output`, and waits. */
static ag_status run_process(char *const *argv, int output, int *wait_status, ag_error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t child;
    fflush(stdout);
    int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (!failure && waitpid(child, wait_status, 0) < 0) failure = errno;
    if (!failure) return AG_OK;
    return ag_error_set(error, AG_FAILED, "cannot run %s: %s", argv[0], strerror(failure));
}

static bool has_scripts(const ag_model *model) {
    for (size_t i = 0; i < model->kinds.count; i++)
        if (model->kinds.items[i].script) return true;
    return model->facilitator.script;
}

/* Otherwise a preloaded sanitizer initialises inside another library's constructor, which can
 * corrupt the C library's locale lock and later deadlock the process. */
#ifndef __SANITIZE_ADDRESS__
[[gnu::weak, gnu::visibility("default")]] void __asan_init(void);

static void start_sanitizer(void) {
    if (__asan_init) __asan_init();
}

[[gnu::used,
  gnu::section(".preinit_array")]] static void (*const preinit_hook)(void) = start_sanitizer;
#endif

/* Clang also finds GCC's runtime, which is incompatible with its code, so its own names come
 * first. */
static ag_status find_runtime(char path[PATH_MAX], ag_error *error) {
    static const char script[] =
        "for name in libclang_rt.asan.so libclang_rt.asan-$(uname -m).so libasan.so; do"
        "  $0 -print-file-name=$name | grep ^/ && break; "
        "done";
    char *argv[] = {"sh", "-c", (char *)script, (char *)ag_loader_get_compiler(), nullptr};
    int output = memfd_create("compiler-output", MFD_CLOEXEC), wait_status;
    ag_status status = run_process(argv, output, &wait_status, error);
    ssize_t length = pread(output, path, PATH_MAX - 1, 0);
    close(output);
    path[length > 0 ? length - 1 : 0] = '\0';
    if (status != AG_OK || *path) return status;
    return ag_error_set(error, AG_FAILED, "%s has no AddressSanitizer library",
                        ag_loader_get_compiler());
}

ag_status check_memory(const cli_arguments *arguments, const ag_run_spec *spec, ag_error *error) {
    char runtime[PATH_MAX], executable[PATH_MAX], preload[PATH_MAX + 32], flags[4096];
    AG_TRY(find_runtime(runtime, error));
    /* Both compilers need a flag to bounds-check a struct's trailing array. Stack checks are
     * disabled for scripts: the sanitizer is not notified when a fiber's stack is reused, and would
     * see stale frames. */
    bool is_clang = strstr(runtime, "libclang_rt");
    const char *no_stack_flag = is_clang ? " -mllvm -asan-stack=0" : " --param=asan-stack=0";
    snprintf(flags, sizeof flags, "AGENCY_CFLAGS=%s " SANITIZER_FLAGS "%s%s",
             getenv("AGENCY_CFLAGS") ? getenv("AGENCY_CFLAGS") : "",
             is_clang ? " -fstrict-flex-arrays=1" : " -fsanitize=bounds-strict",
             has_scripts(spec->model) ? no_stack_flag : "");
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", runtime);
    char *argv[MAX_ARGUMENTS] = {"env",
                                 preload,
                                 flags,
                                 (CHECK_SANITIZED_VARIABLE "=1"),
                                 "ASAN_OPTIONS=print_legend=0",
                                 "UBSAN_OPTIONS=print_stacktrace=1",
                                 executable};
    size_t argc = 7;
    if (!realpath("/proc/self/exe", executable))
        return ag_error_set(error, AG_FAILED, "cannot resolve /proc/self/exe");
    for (char **argument = arguments->argv + 1; *argument; argument++) {
        if (argc + 1 == MAX_ARGUMENTS)
            return ag_error_set(error, AG_BAD_INPUT, "too many options; put some in a --config");
        argv[argc++] = *argument;
    }
    int wait_status;
    AG_TRY(run_process(argv, STDOUT_FILENO, &wait_status, error));
    if (wait_status == 0) return AG_OK;
    bool is_bad_input = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == 2;
    return ag_error_set(error, is_bad_input ? AG_BAD_INPUT : AG_FAILED,
                        "%s stopped, as reported above", spec->model->name);
}
