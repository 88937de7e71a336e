/* Keeps runs that read different versions of a file out of one experiment. */
#include "experiment/sweep/input_files.h"

#include <agency/identity.h>
#include <string.h>

/* The hash as it is stored. A file that could not be hashed has an empty text. */
static const char *format_hash(bool is_hashed, uint64_t hash, char text[AG_VALUE_TEXT]) {
    sqlite3_snprintf(AG_VALUE_TEXT, text, "%016llx", (unsigned long long)hash);
    return is_hashed ? text : "";
}

void ag_input_files_validate(ag_database *database) {
    AG_SCOPED_STATEMENT *row = ag_database_prepare(database, "SELECT path, hash FROM files");
    while (ag_database_step(database, row)) {
        char text[AG_VALUE_TEXT];
        ag_hashed_file file = ag_hash_input_file(ag_database_get_text(row, 0));
        const char *stored_hash = ag_database_get_text(row, 1);
        if (*stored_hash && strcmp(stored_hash, format_hash(file.is_hashed, file.hash, text)) == 0)
            continue;
        AG_DATABASE_FAIL(database, AG_BAD_INPUT,
                         "%s holds a different experiment: its runs read %.200s, which %s. Give "
                         "another --out",
                         database->path, file.path,
                         *stored_hash ? "has changed since" : "was not a regular file");
    }
}

void ag_input_files_record(ag_database *database, const ag_file_result *file) {
    char text[AG_VALUE_TEXT];
    const char *hash = format_hash(file->is_hashed, file->header.hash, text);
    ag_database_execute(database, "INSERT OR IGNORE INTO files VALUES (%Q, %Q)", file->path, hash);
    AG_SCOPED_STATEMENT *conflict = ag_database_prepare(
        database, "SELECT 1 FROM files WHERE path = %Q AND hash != %Q", file->path, hash);
    if (ag_database_step(database, conflict))
        AG_DATABASE_FAIL(database, AG_FAILED, "the input file %.200s changed during the sweep",
                         file->path);
}
