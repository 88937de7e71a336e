/* Summarises what went wrong in an experiment: the causes of failures, and the warnings. */
#include "experiment/results/reader.h"

/* Each row of `query`, which takes the limit, holds a text, a number of runs and the first run. */
static json_t *read_groups(ag_database *database, const char *query, const char *text_key,
                           int max_count, ag_error *error) {
    json_auto_t *groups = json_array();
    AG_SCOPED_STATEMENT *row = ag_database_prepare(database, query, max_count);
    while (ag_database_step(database, row))
        json_array_append_new(groups, json_pack("{so so so}", text_key, ag_column_to_json(row, 0),
                                                "runs", ag_column_to_json(row, 1), "first",
                                                ag_column_to_json(row, 2)));
    if (!groups) ag_set_out_of_memory(error);
    return ag_database_get_status(database, error) == AG_OK ? json_incref(groups) : nullptr;
}

json_t *ag_results_causes(ag_results *results, int max_count, ag_error *error) {
    return read_groups(&results->database,
                       "SELECT cause, count(*), min(run) FROM runs WHERE status != 'ok' "
                       "GROUP BY cause ORDER BY 2 DESC, 3 LIMIT %d",
                       "cause", max_count, error);
}

json_t *ag_results_get_warnings(ag_results *results, int max_count, ag_error *error) {
    return read_groups(&results->database,
                       "SELECT message, count(*), min(run) FROM warnings "
                       "WHERE run IN (SELECT run FROM runs) "
                       "GROUP BY message ORDER BY 2 DESC, 3, min(number) LIMIT %d",
                       "message", max_count, error);
}

ag_status ag_results_write_warnings(ag_results *results, FILE *stream, ag_error *error) {
    constexpr int PAGE_ROW_COUNT = 4096;
    ag_database *database = &results->database;
    fputs("run,count,message\n", stream);
    /* Each page is copied, so that a slow consumer does not keep the file locked. */
    for (long long run = 0, number = 0, row_count = PAGE_ROW_COUNT;
         row_count == PAGE_ROW_COUNT && !ferror(stream);) {
        ag_database_execute(database, "DROP TABLE IF EXISTS temp.page");
        ag_database_execute(
            database,
            "CREATE TEMP TABLE page AS SELECT run, number, warnings.count, "
            "warnings.message FROM (SELECT run FROM runs) JOIN warnings USING (run) "
            "WHERE (run, number) > (%lld, %lld) ORDER BY run, number LIMIT %d",
            run, number, PAGE_ROW_COUNT);
        AG_SCOPED_STATEMENT *row = ag_database_prepare(database, "SELECT * FROM temp.page");
        for (row_count = 0; ag_database_step(database, row); row_count++) {
            run = sqlite3_column_int64(row, 0);
            number = sqlite3_column_int64(row, 1);
            fprintf(stream, "%lld,%lld,", run, sqlite3_column_int64(row, 2));
            ag_csv_write_text(stream, ag_database_get_text(row, 3));
            fputc('\n', stream);
        }
    }
    return ag_database_get_status(database, error);
}
