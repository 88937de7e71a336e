/* The compiler driver: builds the command, and reads the dependency lists that it prints. */
#include "loader/compile.h"

#include "base/memory.h"
#include "io/file.h"
#include "loader/paths.h"

#include <agency/loader.h>
#include <agency/status.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The second is for code that C23 rejects, or that compilers before GCC 14 only warned about. */
static const char *const dialects[] = {
    "-std=gnu23", "-std=gnu17 -fpermissive -Wno-error=implicit-int -Wno-error=return-mismatch"};

/* What one attempt to compile writes. */
typedef struct {
    const char *library, *linker_rules; /* Paths. */
    FILE *compiler_rules, *log;         /* Its standard output and standard error. */
} compiler_outputs;

const char *ag_loader_get_compiler(void) { return ag_get_environment("CC", "cc"); }

const char *ag_get_host_path(void) {
    struct link_map *host;
    bool found = dladdr1(dialects, &(Dl_info){}, (void **)&host, RTLD_DL_LINKMAP);
    return found && *host->l_name ? host->l_name : "/proc/self/exe";
}

static ag_status find_include_directory(const char *configured, char result[PATH_MAX],
                                        ag_error *error) {
    char host[PATH_MAX], header[PATH_MAX];
    const char *base = realpath(ag_get_host_path(), host) ? dirname(host) : ".";
    const char *candidates[] = {"include", INSTALLED_HEADERS};
    for (size_t i = 0; i < AG_COUNT(candidates); i++) {
        snprintf(header, sizeof header, "%s/%s/agency/agency.h", configured ?: base,
                 configured ? "." : candidates[i]);
        if (!realpath(header, result)) continue;
        dirname(dirname(result));
        return AG_OK;
    }
    return ag_error_set(error, AG_FAILED, "cannot find Agency's headers, such as %s", header);
}

ag_status ag_compile_job_init(ag_compile_job *job, const char *source,
                              const char *include_directory, FILE *diagnostics, ag_error *error) {
    job->diagnostics = diagnostics;
    AG_TRY(find_include_directory(include_directory, job->include_directory, error));
    if (!realpath(source, job->source))
        return ag_file_set_error(error, AG_BAD_INPUT, "read", source);
    /* Lane loops select their own instruction sets. -march=native would add fused multiply-add,
     * which vectorisers have been known to use in spite of -ffp-contract=off. */
    size_t length = (size_t)snprintf(
        job->flags, sizeof job->flags,
        "-O3 " MODEL_FLAGS " %s -shared -fPIC -fvisibility=hidden -Wl,-Bsymbolic "
        "-Wall -Werror=implicit-function-declaration -Werror=incompatible-pointer-types "
        "-Werror=int-conversion %s -lm",
        ag_isa_is_supported(AG_ISA_AVX2) ? "-mavx2" : "", ag_get_environment("AGENCY_CFLAGS", ""));
    if (length + strlen(ag_loader_get_compiler()) < sizeof job->flags) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "CC and AGENCY_CFLAGS are too long; move flags to a file, and give @FILE");
}

/* Unescapes and returns the next path of a make rule, modifying the rule. Null at its end. */
static char *parse_next_path(char **rule) {
    char *from = *rule;
    while (*from == ' ' || *from == '\n' || (from[0] == '\\' && from[1] == '\n')) from++;
    char *path = from, *to = from;
    for (; *from && *from != ' ' && *from != '\n'; from++) {
        from += (from[0] == '\\' && (from[1] == ' ' || from[1] == '#')) || !strncmp(from, "$$", 2);
        *to++ = *from;
    }
    *rule = from + (*from != '\0');
    *to = '\0';
    return to == path ? nullptr : path;
}

/* There is one rule, "model: PATH...", for each source file. */
static ag_status read_compiler_rules(FILE *rules, ag_file_set *inputs, ag_error *error) {
    AG_AUTO_FREE char *text = nullptr;
    if (fseek(rules, 0, SEEK_SET) != 0 || getdelim(&text, &(size_t){}, '\0', rules) <= 0)
        return ag_error_set(error, AG_FAILED, "%s printed no dependencies for -MD -MF -",
                            ag_loader_get_compiler());
    char *cursor = text;
    for (const char *path; (path = parse_next_path(&cursor));)
        if (strcmp(path, "model:") != 0)
            AG_TRY(ag_file_set_insert(inputs, (ag_hashed_file){.path = path}, error));
    return AG_OK;
}

/* Reads the empty rules, "PATH:", because GNU ld does not escape spaces, although LLD does. Paths
 * that no longer exist are the compiler's temporary objects. */
static ag_status read_linker_rules(const char *rules_path, ag_file_set *inputs, ag_error *error) {
    AG_AUTO_CLOSE FILE *rules = fopen(rules_path, "re");
    if (!rules) return ag_file_set_error(error, AG_FAILED, "read", rules_path);
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, rules);) {
        char *path = line, *end = strstr(line, ":\n");
        if (!end) continue;
        *end = '\0';
        if (access(path, F_OK) != 0) path = parse_next_path(&(char *){line});
        if (path && access(path, F_OK) == 0)
            AG_TRY(ag_file_set_insert(inputs, (ag_hashed_file){.path = path}, error));
    }
    return AG_OK;
}

/* Returns AG_BAD_INPUT, without setting `error`, if the compiler rejects the source. */
static ag_status run_compiler(const ag_compile_job *job, const char *dialect,
                              const compiler_outputs *outputs, ag_error *error) {
    char command[sizeof job->flags + 256], linker_option[PATH_MAX + 32], *cursor;
    const char *argv[sizeof command / 2 + 16];
    snprintf(linker_option, sizeof linker_option, "--dependency-file=%s", outputs->linker_rules);
    /* With a file for -MF, each source file's rule would overwrite the previous one. */
    const char *file_options[] = {
        "-I",       job->include_directory, "-MD", "-MTmodel",       "-MF",      "-",
        "-Xlinker", linker_option,          "-o",  outputs->library, job->source};
    bool has_colour = job->diagnostics && isatty(fileno(job->diagnostics));
    snprintf(command, sizeof command, "%s %s %s %s", ag_loader_get_compiler(), dialect,
             has_colour ? "-fdiagnostics-color" : "", job->flags);
    size_t argc = 0;
    bool has_files = false;
    for (char *item = strtok_r(command, " ", &cursor); item;
         item = strtok_r(nullptr, " ", &cursor)) {
        /* The source precedes every flag, because -l options must follow it. */
        if (*item == '-' && !has_files) {
            memcpy(argv + argc, file_options, sizeof file_options);
            argc += AG_COUNT(file_options);
            has_files = true;
        }
        argv[argc++] = item;
    }
    argv[argc] = nullptr;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(outputs->compiler_rules), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(outputs->log), STDERR_FILENO);
    pid_t child;
    int exit_status = 0,
        failure = posix_spawnp(&child, argv[0], &actions, nullptr, (char **)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!failure && waitpid(child, &exit_status, 0) < 0)
        if (errno != EINTR) failure = errno;
    if (failure)
        return ag_error_set(error, AG_FAILED, "cannot run the C compiler %s (set CC): %s", argv[0],
                            strerror(failure));
    return exit_status == 0 ? AG_OK : AG_BAD_INPUT;
}

static FILE *create_memory_file(void) { return fdopen(memfd_create("compiler", MFD_CLOEXEC), "r"); }

/* Forwards the diagnostics of the dialect that succeeds or, if both fail, those of C23. */
ag_status ag_compile_job_run(const ag_compile_job *job, const char *output, ag_file_set *inputs,
                             ag_error *error) {
    char linker_rules[PATH_MAX];
    snprintf(linker_rules, sizeof linker_rules, "%s.d", output);
    AG_AUTO_CLOSE FILE *rules = create_memory_file();
    AG_AUTO_CLOSE FILE *c23_log = create_memory_file();
    AG_AUTO_CLOSE FILE *c17_log = create_memory_file();
    if (!rules || !c23_log || !c17_log)
        return ag_error_set(error, AG_FAILED, "%s", strerror(errno));

    compiler_outputs outputs = {output, linker_rules, rules, c23_log};
    ag_status status = run_compiler(job, dialects[0], &outputs, error);
    outputs.log = c17_log;
    bool is_c17 = status == AG_BAD_INPUT && !run_compiler(job, dialects[1], &outputs, nullptr);
    FILE *log = is_c17 ? c17_log : c23_log;
    if (job->diagnostics && fseek(log, 0, SEEK_SET) == 0)
        for (char line[512]; fgets(line, sizeof line, log);) fputs(line, job->diagnostics);

    if (status == AG_BAD_INPUT)
        status = is_c17 ? AG_OK : ag_error_set(error, status, "does not compile");
    if (status == AG_OK) status = read_compiler_rules(rules, inputs, error);
    if (status == AG_OK) status = read_linker_rules(linker_rules, inputs, error);
    unlink(linker_rules);
    return status;
}
