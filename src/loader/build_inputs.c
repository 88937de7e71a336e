/* Hashes everything that a compilation depends on, in a few milliseconds and with no subprocess. */
#include "loader/build_inputs.h"

#include "base/memory.h"
#include "io/file.h"
#include "loader/paths.h"

#include <agency/loader.h>
#include <agency/status.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Larger files, such as compilers and archives, are compared by their metadata. */
constexpr off_t MAX_HASHED_SIZE = 256 << 10;

static uint64_t mix_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static uint64_t mix_number(uint64_t hash, uint64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

static uint64_t get_file_version(const char *path, const struct stat *status) {
    uint64_t hash;
    bool is_hashed = S_ISREG(status->st_mode) && status->st_size <= MAX_HASHED_SIZE &&
                     ag_file_hash(path, &hash, nullptr) == AG_OK;
    return is_hashed ? hash : ag_hash_file_status(status);
}

/* For -march=native, in a cache that several machines share. */
static uint64_t hash_cpu_features(void) {
    uint64_t hash = mix_number(getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
    unsigned registers[8] = {}, core_id;
    __get_cpuid(1, &registers[0], &core_id, &registers[1], &registers[2]);
    __get_cpuid_count(7, 0, &registers[3], &registers[4], &registers[5], &registers[6]);
    hash = XXH3_64bits_withSeed(registers, sizeof registers, hash);
#endif
    return hash;
}

uint64_t ag_hash_build_command(const ag_compile_job *job) {
    static const char *const variables[] = {
        "CC",          "PATH",          "CPATH",           "C_INCLUDE_PATH",      "LIBRARY_PATH",
        "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS"};
    uint64_t hash = mix_text(hash_cpu_features(), job->flags);
    hash = mix_text(mix_text(hash, job->source), job->include_directory);
    for (size_t i = 0; i < AG_COUNT(variables); i++)
        hash = mix_text(hash, ag_get_environment(variables[i], ""));

    /* $CC may be a wrapper, so the programs that it is likely to run count too. */
    char programs[sizeof job->flags + 32], path[PATH_MAX], *cursor = programs;
    snprintf(programs, sizeof programs, "%s cc gcc clang as ld", ag_loader_get_compiler());
    for (const char *name; (name = strsep(&cursor, " "));) {
        struct stat status;
        const char *file = ag_find_program(name, path) ? path : name;
        if (stat(file, &status) == 0) hash = mix_number(hash, get_file_version(file, &status));
    }
    return hash;
}

static bool is_user_file(const ag_compile_job *job, const char *path) {
    size_t length = strlen(job->include_directory);
    bool is_agency_header = strncmp(path, job->include_directory, length) == 0 &&
                            strncmp(path + length, "/agency/", strlen("/agency/")) == 0;
    return !is_agency_header && !ag_is_system_path(path);
}

static ag_status add_path(ag_file_set *paths, const char *path, size_t length, ag_error *error) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%.*s", (int)length, path);
    return ag_file_set_insert(paths, (ag_hashed_file){.path = copy}, error);
}

static ag_status add_operands(const char *source, ag_file_set *operands, ag_error *error) {
    static const char *const operators[] = {"__has_include", "__has_embed", ".incbin"};
    AG_AUTO_CLOSE FILE *file = fopen(source, "re");
    AG_AUTO_FREE char *text = nullptr;
    if (!file || getdelim(&text, &(size_t){}, '\0', file) <= 0) return AG_OK;
    for (size_t i = 0; i < AG_COUNT(operators); i++)
        for (const char *cursor = text; (cursor = strstr(cursor, operators[i]));) {
            cursor += strcspn(cursor, "\"<\n");
            if (*cursor == '"' || *cursor == '<')
                AG_TRY(add_path(operands, cursor + 1, strcspn(cursor + 1, "\">\\\n"), error));
        }
    return AG_OK;
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

ag_status ag_add_unlisted_inputs(const ag_compile_job *job, ag_file_set *inputs, ag_error *error) {
    AG_AUTO_FILE_SET ag_file_set operands = {};
    AG_FOR_EACH(input, *inputs)
        if (is_user_file(job, input->path)) AG_TRY(add_operands(input->path, &operands, error));
    AG_FOR_EACH(operand, operands) AG_TRY(ag_file_set_insert(inputs, *operand, error));

    char flags[sizeof job->flags], *cursor = memcpy(flags, job->flags, sizeof flags);
    for (const char *word; (word = strsep(&cursor, " @=,"));)
        if (is_regular_file(word)) AG_TRY(add_path(inputs, word, strlen(word), error));
    return AG_OK;
}

static ag_status add_flag_directories(const ag_compile_job *job, ag_file_set *directories,
                                      ag_error *error) {
    static const char *const options[] = {" -I", " -L", " -isystem", " -iquote"};
    for (size_t i = 0; i < AG_COUNT(options); i++)
        for (const char *cursor = job->flags; (cursor = strstr(cursor, options[i]));) {
            cursor += strlen(options[i]);
            cursor += strspn(cursor, " ");
            AG_TRY(add_path(directories, cursor, strcspn(cursor, " "), error));
        }
    return AG_OK;
}

/* The directories in which a new file could be found before one of the inputs. */
static ag_status list_search_directories(const ag_compile_job *job, const ag_file_set *inputs,
                                         ag_file_set *directories, ag_error *error) {
    const char *lists[] = {getenv("CPATH"), getenv("C_INCLUDE_PATH"), getenv("LIBRARY_PATH"),
                           "/usr/local/include:/usr/local/lib:/usr/include"};
    for (size_t i = 0; i < AG_COUNT(lists); i++)
        for (const char *item = lists[i]; item; item = strchr(item, ':')) {
            item += *item == ':';
            AG_TRY(add_path(directories, item, strcspn(item, ":"), error));
        }
    AG_FOR_EACH(input, *inputs) {
        const char *slash = strrchr(input->path, '/') ?: input->path;
        if (is_user_file(job, input->path))
            AG_TRY(add_path(directories, input->path, slash - input->path, error));
    }
    return add_flag_directories(job, directories, error);
}

static void note_change_time(ag_build_state *state, const struct stat *status) {
    int64_t time = status->st_ctim.tv_sec * AG_SECOND + status->st_ctim.tv_nsec;
    state->last_change = AG_MAX(state->last_change, time);
}

static void probe_file(int directory_fd, const char *name, ag_build_state *state) {
    struct stat status;
    bool exists = fstatat(directory_fd, name, &status, 0) == 0 && S_ISREG(status.st_mode);
    state->hash = mix_number(state->hash, exists);
    if (exists) note_change_time(state, &status);
}

/* Records whether the directory has a file under any name by which `path` may have been found. */
static void probe_directory(int directory_fd, const char *path, ag_build_state *state) {
    constexpr int MAX_COMPONENT_COUNT = 3;
    size_t length = strlen(path);
    int component_count = 0;
    for (size_t start = length; start-- > 0 && component_count < MAX_COMPONENT_COUNT;) {
        if (path[start] == '/' || (start > 0 && path[start - 1] != '/')) continue;
        probe_file(directory_fd, path + start, state);
        if (component_count++ > 0 || length < 2 || strcmp(path + length - 2, ".a") != 0) continue;
        char shared_name[NAME_MAX + 2]; /* The linker prefers it to the archive. */
        snprintf(shared_name, sizeof shared_name, "%.*sso", (int)(length - start - 1),
                 path + start);
        probe_file(directory_fd, shared_name, state);
    }
}

ag_status ag_get_build_state(const ag_compile_job *job, const ag_file_set *inputs,
                             ag_build_state *state, ag_error *error) {
    *state = (ag_build_state){};
    AG_FOR_EACH(input, *inputs) {
        struct stat status;
        uint64_t version = 0;
        if (stat(input->path, &status) == 0) {
            version = get_file_version(input->path, &status);
            note_change_time(state, &status);
            /* A sum, because the order of the inputs depends on their paths. */
            if (status.st_size <= MAX_HASHED_SIZE && is_user_file(job, input->path))
                state->source_hash += version;
        }
        state->hash = mix_number(mix_text(state->hash, input->path), version);
    }
    AG_AUTO_FILE_SET ag_file_set directories = {};
    AG_TRY(list_search_directories(job, inputs, &directories, error));
    AG_FOR_EACH(directory, directories) {
        int descriptor = open(*directory->path ? directory->path : ".", O_PATH | O_CLOEXEC);
        AG_FOR_EACH(input, *inputs) probe_directory(descriptor, input->path, state);
        if (descriptor >= 0) close(descriptor);
    }
    return AG_OK;
}
