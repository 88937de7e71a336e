/* Finds the files of an `exec:` command from its text and its scripts' text, without running it.
 * It knows no language's grammar, so it errs towards including a file. */
#include "loader/command_files.h"

#include "io/file.h"
#include "loader/paths.h"

#include <ctype.h>
#include <string.h>
#include <wordexp.h>

constexpr off_t MAX_SCRIPT_SIZE = 4 << 20;

/* What an interpreter may append to the name of a module. */
static const char *const script_suffixes[] = {
    ".py", "/__init__.py", "/__main__.py", ".js", ".mjs", ".cjs", ".ts",   ".sh",
    ".R",  ".jl",          ".rb",          ".pl", ".pm",  ".lua", ".java", ".class"};

typedef struct {
    ag_file_set *files;
    ag_file_set real_paths;   /* Of those files, since a script may name one in many ways. */
    ag_file_set scripts;      /* Those that remain to be scanned. */
    char directory[PATH_MAX]; /* After the command's `cd`: empty, or ending in a slash. */
    ag_error *error;
} file_search;

static bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static ag_status add_file(file_search *search, const char *path) {
    struct stat status;
    char real_path[PATH_MAX];
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || has_suffix(path, ".log") ||
        !realpath(path, real_path) || ag_is_system_path(real_path) ||
        ag_file_set_find(&search->real_paths, real_path))
        return AG_OK;
    AG_TRY(ag_file_set_insert(&search->real_paths, (ag_hashed_file){real_path}, search->error));
    if (status.st_size <= MAX_SCRIPT_SIZE)
        AG_TRY(ag_file_set_insert(&search->scripts, (ag_hashed_file){path}, search->error));
    return ag_file_set_insert(search->files, ag_hash_input_file(path), search->error);
}

/* Tries `name` in `directory` as a module, and as a file unless it is `is_output`. */
static ag_status add_name(file_search *search, const char *directory, const char *name,
                          bool is_output) {
    char path[PATH_MAX + 16];
    if (*name == '/') directory = "";
    int length = snprintf(path, PATH_MAX, "%s%s", directory, name);
    if (length >= PATH_MAX) return AG_OK;
    if (!is_output) AG_TRY(add_file(search, path));
    if (!strchr(name, '/'))
        for (char *dot = path + strlen(directory); (dot = strchr(dot, '.'));) *dot = '/';
    for (size_t i = 0; i < AG_COUNT(script_suffixes); i++) {
        snprintf(path + length, sizeof path - length, "%s", script_suffixes[i]);
        AG_TRY(add_file(search, path));
    }
    return AG_OK;
}

static bool is_script(const char *path, const char *text) {
    for (size_t i = 0; i < AG_COUNT(script_suffixes); i++)
        if (has_suffix(path, script_suffixes[i])) return true;
    return strncmp(text, "#!", 2) == 0;
}

static bool is_write_statement(const char *line) {
    static const char *const markers[] = {"\"w\"",  "'w'",        "\"a\"",  "'a'",
                                          "\"wb\"", "'wb'",       "\"ab\"", "'ab'",
                                          ".write", "appendFile", "tee ",   "touch "};
    for (size_t i = 0; i < AG_COUNT(markers); i++)
        if (strstr(line, markers[i])) return true;
    return false;
}

static bool is_name_character(char character) {
    return character && (character & 0x80 || isalnum(character) || strchr("_./-", character));
}

/* Adds each word of the line to `names`, and to `outputs` too if it may be a file that is written.
 */
static ag_status list_names(char *line, ag_file_set *names, ag_file_set *outputs, ag_error *error) {
    bool is_written = is_write_statement(line), is_redirected = false;
    for (char *cursor = line; *cursor; cursor++) {
        char *end = cursor;
        while (is_name_character(*end)) end++;
        if (end == cursor) {
            is_redirected = *cursor == '>' || (is_redirected && strchr(" \"'", *cursor));
            continue;
        }
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)(end - cursor), cursor);
        AG_TRY(ag_file_set_insert(names, (ag_hashed_file){name}, error));
        if (is_written || is_redirected)
            AG_TRY(ag_file_set_insert(outputs, (ag_hashed_file){name}, error));
        is_redirected = false;
        cursor = end - 1;
    }
    return AG_OK;
}

static ag_status scan_script(file_search *search, const char *path) {
    AG_AUTO_CLOSE FILE *file = fopen(path, "re");
    AG_AUTO_FREE char *text = nullptr;
    if (!file || getdelim(&text, &(size_t){}, '\0', file) <= 0 || !is_script(path, text))
        return AG_OK;
    AG_AUTO_FILE_SET ag_file_set names = {};
    AG_AUTO_FILE_SET ag_file_set outputs = {};
    char *cursor = text, directory[PATH_MAX];
    for (char *line; (line = strsep(&cursor, "\n"));)
        AG_TRY(list_names(line, &names, &outputs, search->error));
    const char *slash = strrchr(path, '/');
    snprintf(directory, sizeof directory, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    AG_FOR_EACH(name, names) {
        bool is_output = ag_file_set_find(&outputs, name->path);
        AG_TRY(add_name(search, directory, name->path, is_output));
        if (strcmp(directory, search->directory) != 0)
            AG_TRY(add_name(search, search->directory, name->path, is_output));
    }
    return AG_OK;
}

static ag_status scan_command(file_search *search, const char *command, int depth);

static bool precedes_output(const char *word) {
    return strcmp(word, ">") == 0 || strcmp(word, "tee") == 0 || strcmp(word, "touch") == 0 ||
           strcmp(word, "-o") == 0 || strncmp(word, "--out", 5) == 0 ||
           strncmp(word, "--log", 5) == 0;
}

static ag_status add_argument(file_search *search, const char *previous, const char *argument,
                              int depth) {
    char path[PATH_MAX];
    if (strcmp(previous, "cd") == 0) {
        snprintf(path, sizeof path, "%s%s/", *argument == '/' ? "" : search->directory, argument);
        memcpy(search->directory, path, sizeof path);
        return AG_OK;
    }
    if (precedes_output(previous) || precedes_output(argument)) return AG_OK;
    AG_TRY(add_name(search, search->directory, argument, false));
    /* A program in $PATH is not scanned: it is often a launcher that names a whole installation. */
    char real_path[PATH_MAX];
    if (!strchr(argument, '/') && ag_find_program(argument, path) && realpath(path, real_path) &&
        !ag_is_system_path(real_path))
        AG_TRY(ag_file_set_insert(search->files, ag_hash_input_file(path), search->error));
    const char *equals = strchr(argument, '=');
    if (equals) AG_TRY(add_name(search, search->directory, equals + 1, false));
    /* It may be a command itself, as after `sh -c`. */
    return depth < 2 && strchr(argument, ' ') ? scan_command(search, argument, depth + 1) : AG_OK;
}

/* Expands quotes, variables and wildcards as the shell will. */
static ag_status add_word(file_search *search, const char *previous, const char *word, int depth) {
    wordexp_t expansion;
    if (wordexp(word, &expansion, WRDE_NOCMD) != 0)
        return add_argument(search, previous, word, depth);
    ag_status status = AG_OK;
    for (size_t i = 0; i < expansion.we_wordc && status == AG_OK; i++)
        status = add_argument(search, previous, expansion.we_wordv[i], depth);
    wordfree(&expansion);
    return status;
}

/* The length of the shell word at `text`, or 1 for a separator. */
static size_t measure_word(const char *text) {
    size_t length = 0;
    for (char quote = 0; text[length] && (quote || !strchr(" \t\n;|&<>()`", text[length]));
         length++) {
        if (text[length] == '\\' && quote != '\'' && text[length + 1])
            length++;
        else if (quote ? text[length] == quote : text[length] == '"' || text[length] == '\'')
            quote ^= text[length];
    }
    return length ?: 1;
}

static ag_status scan_command(file_search *search, const char *command, int depth) {
    char previous[PATH_MAX] = "", word[PATH_MAX];
    for (size_t length; *(command += strspn(command, " \t")); command += length) {
        length = measure_word(command);
        snprintf(word, sizeof word, "%.*s", (int)length, command);
        AG_TRY(add_word(search, previous, word, depth));
        memcpy(previous, word, sizeof word);
    }
    return AG_OK;
}

ag_status ag_add_command_files(ag_file_set *files, const char *command, ag_error *error) {
    file_search search = {.files = files, .error = error};
    ag_status status = scan_command(&search, command, 0);
    while (status == AG_OK && search.scripts.count > 0) {
        AG_AUTO_FILE_SET ag_file_set scripts = search.scripts;
        search.scripts = (ag_file_set){};
        AG_FOR_EACH(script, scripts)
            if (status == AG_OK) status = scan_script(&search, script->path);
    }
    ag_file_set_free(&search.scripts);
    ag_file_set_free(&search.real_paths);
    return status;
}
