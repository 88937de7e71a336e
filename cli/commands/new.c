/* `agency new`: copies a template, renaming its model after the new file. */
#include "command.h"
#include "embedded_templates.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* The model name, and the file stem, that the templates use. */
#define PLACEHOLDER "starter"

/* Converts the stem of `path` to a C identifier. */
static void make_model_name(const char *path, char name[NAME_MAX + 1]) {
    const char *file = basename(path);
    snprintf(name, NAME_MAX + 1, "%.*s", (int)strlen(file) - 2, file);
    for (char *character = name; *character; character++)
        if (!isalnum((unsigned char)*character)) *character = '_';
}

/* Writes `path`, quoted for a shell if necessary. */
static void write_quoted_path(FILE *stream, const char *path) {
    bool is_shell_safe = path[strcspn(path, " \t\"'$&()*;<>?[\\`|#~!{")] == '\0';
    if (!is_shell_safe) putc('\'', stream);
    for (; *path; path++) fprintf(stream, *path == '\'' ? "'\\''" : "%c", *path);
    if (!is_shell_safe) putc('\'', stream);
}

static void write_template(FILE *stream, const char *text, const char *path) {
    char name[NAME_MAX + 1];
    make_model_name(path, name);
    for (const char *match; (match = strstr(text, PLACEHOLDER));) {
        fwrite(text, 1, (size_t)(match - text), stream);
        text = match + strlen(PLACEHOLDER);
        if (strncmp(text, ".c", 2) == 0 && !isalpha((unsigned char)text[2])) {
            write_quoted_path(stream, basename(path));
            text += 2;
        } else {
            fputs(name, stream);
        }
    }
    fputs(text, stream);
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    ag_names names = AG_NAMES(cli_templates, cli_template_count);
    int index = ag_name_find(names, "plain", "template", error);
    AG_TRY(cli_parse_choice(arguments, "template", names, &index, error));
    const char *path = arguments->operand;
    if (strcmp(cli_get_file_extension(path), ".c") != 0 || strlen(basename(path)) < 3)
        return ag_error_set(error, AG_BAD_INPUT, "'%s' is not a name such as my.c", path);
    if (lstat(path, &(struct stat){0}) == 0)
        return ag_error_set(error, AG_BAD_INPUT, "%s already exists; choose another name", path);

    ag_output *output = ag_output_open(path, error);
    if (!output) return error->status;
    write_template(ag_output_stream(output), cli_templates[index].text, path);
    AG_TRY(ag_output_commit(output, error));

    printf("Wrote %s. Next:\n", path);
    static const char *const next_commands[] = {"run", "view", "check"};
    for (size_t i = 0; i < AG_COUNT(next_commands); i++) {
        printf("  agency %s ", next_commands[i]);
        write_quoted_path(stdout, path);
        putchar('\n');
    }
    if (!strstr(cli_templates[index].text, "AG_MODEL("))
        puts("Its first comment says how to enter it in a tournament.");
    return AG_OK;
}

static const cli_option options[] = {
    {"template", "NAME",
     "plain (no space; the default), continuous, grid, network, prisoner, market"},
    {0},
};

CLI_COMMAND(new) = {
    .name = "new",
    .operand = "FILE.c",
    .summary = "Writes a starter model or strategy",
    .examples = "agency new my.c && agency run my.c\nagency new voters.c --template grid\n",
    .options = options,
    .run = run_command,
};
