/* Agent tables: common dialects, invalid input, and random round trips. */
#include "support/testing.h"

#include <agency/agency.h>
#include <agency/io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    float x;
    double y;
    char note[12];
} Dot;

typedef struct {
    float x;
    ag_list marks;
} Line;

static const ag_kind kinds[] = {
    {"dot", AG_FIELDS(Dot, x, y, (note, .optional = true))},
    {"line", AG_FIELDS(Line, x, (marks, .of = &ag_of_int32))},
};
static const ag_model model = {.name = "marks", .kinds = AG_TABLE(kinds)};

typedef struct {
    char name[16];
    int32_t partner;
    double income;
    uint8_t role;
} Person;

static const char *const roles[] = {"élève", "idle", nullptr};
static const ag_kind people[] = {
    {"person", AG_FIELDS(Person, name, (partner, .blank = "-1", .optional = true), income,
                         (role, .choices = roles, .blank = "idle"))}};
static const ag_model people_model = {.name = "people", .kinds = AG_TABLE(people)};

static ag_facilitator *read_agents(const ag_model *agents_model, const char *text, size_t size,
                                   ag_agents_options options, ag_input_summary *summary,
                                   ag_error *error) {
    int file = memfd_create("table", 0);
    assert_int_equal(write(file, text, size), size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    ag_facilitator *facilitator = ag_facilitator_create(agents_model, error);
    assert_non_null(facilitator);
    ag_status status = ag_agents_read_with(facilitator, path, options, summary, error);
    if (status == AG_OK) status = ag_facilitator_set_up(facilitator, 1, error);
    close(file);
    if (status == AG_OK) return facilitator;
    assert_int_equal(status, AG_BAD_INPUT);
    ag_facilitator_destroy(facilitator);
    return nullptr;
}

static ag_facilitator *read_table(const char *text, size_t size, ag_error *error) {
    return read_agents(&model, text, size, (ag_agents_options){}, nullptr, error);
}

static char *format_agents(ag_facilitator *facilitator) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    assert_int_equal(ag_agents_write(stream, facilitator, nullptr), AG_OK);
    fclose(stream);
    return text;
}

static void reads_common_csv_dialects(void **unused) {
    static const char *const dialects[] = {
        "x,y\n1.5,-2\n3,0.25\n",
        "x,y\n1.5,-2\n3,0.25",
        "\xef\xbb\xbfx,y\r\n1.5,-2\r\n3,0.25\r\n",
        "x,y\r1.5,-2\r3,0.25\r",
        "Y , X\n -2 , +1.5\n2.5e-1,3.0\n",
        "\"x\",\"y\"\n\"1.5\",\"-2\"\n\"3\",\"0.25\"\n",
        "x;y\n1,5;-2\n3;0,250\n",
        "x\ty\n1,5\t-2\n3\t0.25\n",
        "# x,y\n1.500000e+00,-2.000000e+00\n3.000000e+00,2.500000e-01\n",
        "x|y\n1.5|-2\n3|0.25\n",
        "sep=;\nx;y\n1.5;-2\n3;0.25\n",
        "My \"dots, of x\nSaved today,\n\nx,y\n1.5,-2\n3,0.25\n",
        "# x, y\nx,y\n# a note\n1.5,-2\n3,0.25\n",
        "\n,\nx,y,,\n\n1.5,-2,,\n,,,\n3,0.25,,\n\n",
        "\"\",\"x\",\"y\",\"marks\"\n\"7\",1.5,-2,NA\n\"8\",3,0.25,NA\n",
        "x   y\n1.5 -2\n  3\t0.25\n",
        "# x y\n1.500000e+00 -2.000000e+00\n3.000000e+00 2.500000e-01\n",
        "\"x\"\t\"y\"\n\"4\"\t1.5\t-2\n\"9\"\t3\t0.25\n",
        "x y\n1 1.5 -2\n2 3 0.25\n",
        ",Unnamed: 0,x,y\n0,0,1.5,-2\n1,1,3,0.25\n",
        "x,y\n1.5,-2\n# 7,7\n#8,8\n3,0.25\n",
        "x\u00a0,\u00a0Y\n1.5\u00a0,-2\n3,0.25\n",
        "x;y\n1.500;-2\n3;0.250\n",
        "kind,ID,x,y\nDot,2.0,3,0.25\ndot,1,1.5,-2\n",
    };
    for (size_t i = 0; i < AG_COUNT(dialects); i++) {
        ag_error error;
        ag_facilitator *facilitator = read_table(dialects[i], strlen(dialects[i]), &error);
        if (!facilitator) fail_msg("form %zu: %s", i, error.message);
        char *text = format_agents(facilitator);
        assert_string_equal(text, "id,kind,x,y,note,marks\n1,dot,1.5,-2,,\n2,dot,3,0.25,,\n");
        free(text);
        ag_facilitator_destroy(facilitator);
    }
}

static void errors_name_the_line_and_the_cause(void **unused) {
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"x,yy\n1,2\n", "line 1: unknown column 'yy'; did you mean 'y'?"},
        {"1,2\n3,4\n", "line 1: unknown column '1'"},
        {"x,y,X\n", "line 1: duplicate column X"},
        {"x\n1\n", "line 1: a dot needs the column y"},
        {"1,2\nx,y\n3,4\n", "line 1: this row comes before the header, which is on line 2"},
        {"Title\n\nx,y\r\n1,2\r\n\r\n3,abc\r\n", "line 6: column 2 (y): 'abc' is not a number"},
        {"x,y,note\n1,2,\"a\nb\"\n3,nan,\n", "line 4: column 2 (y)"},
        {"x,y\n1e39,2\n", "line 2: column 1 (x)"},
        {"x,y\n1,\n", "line 2: column 2 (y): a dot needs a value"},
        {"x,y\n1,2\n3\n", "line 3: the row has 1 cell, but the header has 2"},
        {"x,y\n1,5,2,5\n", "line 2: the row has 4 cells"},
        {"x,,y\n1,5,2\n", "line 2: column 2 has a value but no name"},
        {"x\ty\n1,500\t2\n", "decimals or thousands"},
        {"x,y\n1,\"2\n3,4\n", "line 2: column 2: a quote is never closed"},
        {"x,y\n1,2\"\n", "line 2: column 2: a stray quote"},
        {"id,x,y\n4,1,2\n4,1,2\n", "line 3: an earlier row also has the id 4"},
        {"id,x,y\n0,1,2\n", "line 2"},
        {"kind,x,y\ndto,1,2\n", "line 2: unknown kind 'dto'; did you mean 'dot'?"},
        {"kind,x,y,marks\nline,1,2,[]\n", "column 3 (y): a line has no such field"},
        {"x,marks\n1,\"[1,2.5]\"\n", "line 2: column 2 (marks): item 2"},
        {"x;y\n1.500;2\n3;980,5\n", "line 2: the point in '1.500' could mark decimals or"},
        {"x\ty\n980,5\t2\n3\t1.500\n", "line 3: the point in '1.500'"},
        {"x;y\n1.500;980\n", "line 2: the point in '1.500'"},
        {"x;y\n1,500;980.5\n", "line 2: the comma in '1,500'"},
        {"x,y,note\n1,2,Jos\xe9\n", "line 2: byte 0xE9 is not valid UTF-8"},
        {"x,y\n1,2\n#N/A,3\n", "line 3: #N/A is a spreadsheet's error"},
        {"note,x,y\nred,1,2\n#ff8800,3,4\n", "line 3: this may be a comment or a row"},
        {"note,x,y\na,1,2\nb,3,4.5\nTotal,4,6.5\n", "line 4: the row 'Total' is a total"},
        {"x,y,note\n1,2,a\n3,5,b\n2,3.5,Average\n", "line 4: the row 'Average'"},
        {"x,y\n1,5,2\n", "line 2: the row has 3 cells"},
        {"x;y\n1.250,5;2\n", "no thousands separator"},
        {"x,y,zip\n1,2,3\n", "--ignore-columns"},
        {"x,y,note\n1,2,far too long a note\n", "longer than 11 bytes"},
    };
    ag_error error;
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        assert_null(read_table(cases[i][0], strlen(cases[i][0]), &error));
        if (!strstr(error.message, cases[i][1])) fail_msg("case %zu: %s", i, error.message);
    }
    assert_null(read_table("\xff\xfex\0,\0y\0", 8, &error));
    assert_non_null(strstr(error.message, "UTF-8"));
}

/* `expected` is the rows of the agents, or part of the error. */
static void assert_people(const char *table, const char *ignore_columns, const char *expected) {
    ag_error error;
    ag_facilitator *facilitator = read_agents(&people_model, table, strlen(table),
                                              (ag_agents_options){ignore_columns}, nullptr, &error);
    if (!facilitator && !strstr(error.message, expected)) fail_msg("%s", error.message);
    if (!facilitator) return;
    char *text = format_agents(facilitator);
    assert_string_equal(strchr(text, '\n') + 1, expected);
    free(text);
    ag_facilitator_destroy(facilitator);
}

static void a_commented_row_is_not_an_agent(void **unused) {
    assert_people("name,income,role\nAnn,1,idle\n# Bob,2,idle\n#Cat,3,idle\n", nullptr,
                  "1,person,Ann,-1,1,idle\n");
    assert_people("name,income,role\n\"# Bob\",2,idle\n", nullptr,
                  "1,person,\"# Bob\",-1,2,idle\n");
    assert_people("name,income,role\nAnn,1,idle\nBob,2,idle\ntotal,9,idle\n", nullptr,
                  "1,person,Ann,-1,1,idle\n2,person,Bob,-1,2,idle\n3,person,total,-1,9,idle\n");
}

static void a_blank_cell_has_the_declared_value(void **unused) {
    assert_people("name,partner,income,role\nAnn,,1,\nBob,NA,2,NA\nCat,0,3,ÉLÈVE\n", nullptr,
                  "1,person,Ann,-1,1,idle\n2,person,Bob,-1,2,idle\n3,person,Cat,0,3,élève\n");
    assert_people("name,income,role\nAnn,,idle\n", nullptr, "gives the field a .blank");
    const ag_kind invalid[] = {{"dot", AG_FIELDS(Dot, (x, .blank = "none"), y, note)}};
    ag_error error;
    assert_null(ag_facilitator_create(&(ag_model){"m", .kinds = AG_TABLE(invalid)}, &error));
    assert_non_null(strstr(error.message, ".blank: 'none' is not a number"));
}

static void ignored_columns_are_skipped_and_reported(void **unused) {
    const char *table = "ID,name,\"Town, area\",income,role\nP7,Ann,York,1,idle\n";
    assert_people(table, "id,\"town, area\"", "1,person,Ann,-1,1,idle\n");
    assert_people(table, "1,3", "1,person,Ann,-1,1,idle\n");
    assert_people(table, "1,3,income", "needs the column income");
    assert_people(table, "1,twon", "--ignore-columns: unknown column 'twon'");
    ag_input_summary summary = {};
    ag_facilitator_destroy(read_agents(&people_model, table, strlen(table),
                                       (ag_agents_options){"1,3"}, &summary, nullptr));
    char *text = ag_input_summary_format(&summary);
    assert_string_equal(text, "1 row; columns used: name, income, role; not used: ID, Town, area");
    free(text);
    ag_input_summary_free(&summary);
}

static void supply_random_dot(ag_facilitator *facilitator, ag_id id, uint64_t *random) {
    Dot dot = {};
    do {
        uint64_t bits = ag_stream_next(random);
        memcpy(&dot.x, &bits, sizeof dot.x);
        memcpy(&dot.y, &bits, sizeof dot.y);
    } while (!isfinite(dot.x) || !isfinite(dot.y));
    static const char special_characters[] = "'=+-@ ,;|\"#\t\r\nNA(";
    for (size_t i = ag_stream_below(random, 5); i-- > 0;)
        dot.note[i] = special_characters[ag_stream_below(random, sizeof special_characters - 1)];
    assert_int_equal(ag_facilitator_supply(facilitator, 0, id, &dot, nullptr), AG_OK);
}

/* The table spans several of the reader's blocks. */
static void random_numbers_and_strings_round_trip(void **unused) {
    uint64_t random = 1;
    ag_facilitator *first = ag_facilitator_create(&model, nullptr);
    for (ag_id id = 40000; id > 0; id--) supply_random_dot(first, id * id, &random);
    assert_int_equal(ag_facilitator_set_up(first, 1, nullptr), AG_OK);
    char *text = format_agents(first);
    ag_error error;
    ag_facilitator *second = read_table(text, strlen(text), &error);
    if (!second) fail_msg("%s", error.message);
    assert_int_equal(ag_facilitator_hash(first), ag_facilitator_hash(second));
    free(text);
    ag_facilitator_destroy(first);
    ag_facilitator_destroy(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_common_csv_dialects),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(a_commented_row_is_not_an_agent),
        cmocka_unit_test(a_blank_cell_has_the_declared_value),
        cmocka_unit_test(ignored_columns_are_skipped_and_reported),
        cmocka_unit_test(random_numbers_and_strings_round_trip),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
