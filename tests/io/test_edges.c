/* Edge lists in many dialects: each loads correctly, or is rejected with its line and cause. */
#include "io/network_text.h"

#include <agency/random.h>

static void every_dialect_gives_the_same_graph(void **state) {
    static const char *const dialects[] = {
        "ann,bob\nbob,cat\n",
        "bob,cat\nann,bob",
        "source,target\nann,bob\nbob,cat\n",
        "\357\273\277From;To\r\nann;bob\r\n;\r\nbob;cat\r\n",
        "ann|bob\rbob|cat\r",
        "ann\tbob\nbob\t\tcat\nann bob\n",
        "  ann   bob \n\n bob \t cat\n",
        "ann , bob\nbob,\tcat,\n",
        "\"ann\",\"bob\"\n\"bob\",\"cat\"\n",
        "\"ann\" \"bob\"\n\"bob\" \"cat\"\n",
        "# Friends, 2 edges\n% more\n// more\nann bob # met at work\n  # aside\nbob cat\n",
        "ann,bob # old\nbob,cat # new, \"ish\n",
        "ann,bob\nann,bob\nbob,cat\ncat,cat\nann,bob\n",
        "Friends\n\nperson1,person2\nann,bob\nbob,cat\n",
        "Friends of mine,,\nsep=,\nSource,Target,Type\nann,bob,x\nbob,cat\n",
        "id,target,source\n0,bob,ann\n1,cat,bob\n",
        ",a,b\n0,ann,bob\n1,bob,cat\n",
        "\tfrom\tto\n0\tann\tbob\n1\tbob\tcat\n",
        "u v\nann bob\nbob cat\n",
        "node_1,node_2\nann,bob\nbob,cat\n",
        "doctor,patient,weight\nann,bob,2\nbob,cat,3\n",
        "ann -> bob\nbob -> cat\n",
        "ann bob {}\nbob cat {'weight': 2, 'kind': 'x'}\n",
        "ann,bob,2024-01-02\nbob,cat,2024-01-03\n"};
    for (size_t i = 0; i < AG_COUNT(dialects); i++)
        assert_loads_as(dialects[i], false, "ann>bob bob>cat (3)");
}

static void node_names_are_preserved(void **state) {
    assert_loads_as("New York,Los Angeles\nLos Angeles,\"Paris, TX\"\n", false,
                    "New York>Los Angeles Los Angeles>Paris, TX (3)");
    assert_loads_as("Doe, J\tRoe, A\nRoe, A\tRoom #3\n", false, "Doe, J>Roe, A Roe, A>Room #3 (3)");
    assert_loads_as("\"NA\",US\nUS,1.0\n", false, "NA>US US>1.0 (3)");
    assert_loads_as("sep=;\n1.0;2.0\n", false, "1.0>2.0 (2)");
    assert_loads_as("10 9\n9 010\n", false, "9>010 10>9 (3)");
    assert_loads_as("\"#a\",#b\n#b,c\n", false, "line 2: this may be a comment or an edge");
    assert_loads_as("\"#a\",\"#b\"\n\"#b\",é\n", false, "#a>#b #b>é (3)");
    assert_loads_as("source,target\ns,target\ntarget,to\n", false, "s>target target>to (3)");
}

static void an_ambiguous_first_row_is_classified_by_the_other_rows(void **state) {
    assert_loads_as("ann,bob\n", false, "ann>bob (2)");
    assert_loads_as("a,b\nc,d\n", false, "a>b c>d (4)");
    assert_loads_as("node1,node2\nnode3,node4\n", false, "node1>node2 node3>node4 (4)");
    assert_loads_as("src1,dst1\nsrc2,dst2\n", false, "src1>dst1 src2>dst2 (4)");
    assert_loads_as("ann,bob,2\ncat,dan,3\n", false, "ann>bob cat>dan (4)");
    assert_loads_as("doctor,patient\n1,2\n", false, "1>2 (2)");
    assert_loads_as("a,b\nA,B\n", false, "A>B (2)");
    assert_loads_as("doctor,patient\nann,bob\n", false,
                    "line 1: 'doctor' and 'patient' occur nowhere else");
}

static void weights_are_read_for_weighted_graphs(void **state) {
    assert_loads_as("a b\nb c\n", true, "a>b:1 b>c:1 (3)");
    assert_loads_as("a b 1\nb c 2.5\nb a -1\nb c 2.5\nc a 0\n", true, "a>b:1 b>a:-1 b>c:2.5 (3)");
    assert_loads_as("a;b;0,5\nb;c;1,25\n", true, "a>b:0.5 b>c:1.25 (3)");
    assert_loads_as("Source,Target,Type\na,b,Directed\n", true, "a>b:1 (2)");
    assert_loads_as("Source,Target,Calls\na,b,4\n", true, "a>b:4 (2)");
    assert_loads_as("Weight,Source,Target,Label\n3,a,b,x\n", true, "a>b:3 (2)");
    assert_loads_as("a b {'weight': 3}\nb c {}\nc a {'age': 2, 'weight': 0.5}\n", true,
                    "a>b:3 b>c:1 c>a:0.5 (3)");
    assert_loads_as("a,b,1\nb,c,often\n", true, "line 2: the weight 'often'");
    assert_loads_as("a,b,1\nb,c,1\na,b,2\n", true,
                    "from 'a' to 'b' is repeated with another weight");
}

static void ambiguous_input_is_rejected_with_its_line_number(void **state) {
    static const char *const cases[][2] = {
        {"", "has no edges"},
        {"# nothing\nfrom,to\n", "has no edges"},
        {"a,b\r\n\r\nb\r\n", "line 3: an edge needs two"},
        {"1,2\n2,NA\n3,NA\n", "line 2: 'NA' marks a missing value"},
        {"1,2\n#N/A,3\n", "line 2: #N/A is a spreadsheet"},
        {"a,#REF!\na,b\n", "line 1: #REF! is a spreadsheet"},
        {"nan,2\n2,3\n", "line 1: 'nan' marks a missing value"},
        {"1,2.0\n2,3.0\n", "line 1: '2.0' and '2' both occur"},
        {"a,b\nb,\n", "line 2: an edge needs two"},
        {"a,b\nb,c\nc;d\n", "line 3: an edge needs two"},
        {"Friends\na,b\nb,c\n", "line 1: an edge needs two"},
        {"a b\nNew York b\n", "line 2: this row has 3 cells"},
        {"1 2 3 4\n2 5\n", "line 2: this row has 2 cells"},
        {"a,b\nb,\"c\n", "line 2: column 2: a quote is never closed"},
        {"a,b\nb,c\"\n", "line 2: column 2: a stray quote"},
        {"My friends\nfrom to\na b\n", "line 1: this row comes before the header"},
        {"from,to\na,b\nfrom,to\n", "line 3: this repeats the header"},
        {"<?xml version=\"1.0\"?>\n<gexf>\n", "line 1: this is not an edge list"},
        {"{\"nodes\": [1, 2], \"links\": []}\n", "line 1: this is not an edge list"},
        {"from\tto\tweight\na\t\t3\n", "line 2: an edge needs two"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) assert_loads_as(cases[i][0], false, cases[i][1]);
    assert_non_null(strstr(load_network_text("a\0,\0b\0", 6, false, nullptr), "not plain text"));
}

static void endpoints_are_chosen_by_the_header(void **state) {
    static const char *const tables[] = {"time,id1,id2\n50,7,8\n60,8,9\n",
                                         "index,node1,node2\n0,7,8\n1,8,9\n",
                                         "t\ti\tj\tCi\tCj\n20\t7\t8\t1A\t1A\n40\t8\t9\t1A\t2B\n",
                                         "# t i j\n20 7 8\n40 8 9\n",
                                         "# Calls\n# when source target\n20 7 8\n40 8 9\n",
                                         "date,Person A,Person B\n2024-01-02,7,8\n2024-01-03,8,9\n",
                                         "Unnamed: 0,doctor,patient\n0,7,8\n1,8,9\n",
                                         "weight,doctor,patient\n3,7,8\n4,8,9\n",
                                         "\"from\" \"to\"\n\"1\" 7 8\n\"2\" 8 9\n",
                                         "\"V1\"\t\"V2\"\n\"1\"\t7\t8\n\"2\"\t8\t9\n",
                                         ",0,1\n0,7,8\n1,8,9\n",
                                         "# edges from users to items\n7 8 1 1 1\n8 9 1 1 1\n"};
    for (size_t i = 0; i < AG_COUNT(tables); i++) assert_loads_as(tables[i], false, "7>8 8>9 (3)");
    assert_loads_as("0,1\nAnn,Bob\nBob,Cat\n", false, "Ann>Bob Bob>Cat (3)");
    assert_loads_as("0,1,2\nAnn,Bob,3\nBob,Cat,4\n", true, "Ann>Bob:3 Bob>Cat:4 (3)");
    assert_loads_as("0,1\n1,2\n", false, "0>1 1>2 (3)");
    assert_loads_as("type,person1,person2\nkin,Ann,Bob\n", false, "Ann>Bob (2)");
}

static void implausible_positions_need_edge_columns(void **state) {
    static const char *const cases[][3] = {
        {"50 7 8\n50 8 9\n70 9 7\n", "which share names", "7>8 8>9 9>7 (3)"},
        {"0 7 8\n1 8 9\n2 9 7\n", "--edge-columns 2,3", "7>8 8>9 9>7 (3)"},
        {"2024-01-02,Ann,Bob\n2024-01-03,Cat,Dan\n", "which both hold text", "Ann>Bob Cat>Dan (4)"},
        {"when,who,whom\n50,7,8\n", "line 1: the header does not show", "7>8 (2)"},
        {"ward,doctor,nurse\nEast,Ann,Bob\n", "--edge-columns", nullptr},
        {"id1,id2,id3\n6,7,8\n", "the header does not show", "7>8 (2)"},
        {"source,weight\n1,0.5\n", "the header does not show", nullptr},
        {"id1,id2,from,to\n1,2,1990,1995\n", "the header does not show", "2>1990 (2)"},
        {"1 0 1\n0 1 1\n1 1 0\n0 0 1\n1 0 0\n", "an edge list or a matrix", "0>1 1>0 (2)"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) {
        assert_loads_as(cases[i][0], false, cases[i][1]);
        if (cases[i][2]) assert_columns_load_as(cases[i][0], "2,3", false, cases[i][2]);
    }
    /* Weights may coincide with names. */
    assert_loads_as("1 2 2\n2 3 1\n3 4 2\n4 1 3\n", true, "1>2:2 2>3:1 3>4:2 4>1:3 (4)");
}

static void edge_columns_are_names_or_indexes(void **state) {
    const char *table = "ward,Doctor,nurse,hours\nEast,Ann,Bob,2\n";
    assert_columns_load_as(table, "doctor, nurse,hours", true, "Ann>Bob:2 (2)");
    assert_columns_load_as(table, "3,2", true, "Bob>Ann:1 (2)");
    assert_columns_load_as(table, "doctor,nurse,4", true, "Ann>Bob:2 (2)");
    assert_columns_load_as(table, "doctor,nurce", true, "did you mean 'nurse'?");
    assert_columns_load_as(table, "2,5", true, "there is no column 5");
    assert_columns_load_as(table, "0,1", true, "there is no column 0");
    assert_columns_load_as(table, "2,doctor", true, "column 2 is given twice");
    assert_columns_load_as(table, "2", true, "expected SOURCE,TARGET");
    assert_columns_load_as("1,2\n", "from,to", true, "has no header");
}

static void a_node_has_one_spelling(void **state) {
    assert_loads_as("from,to\nAnn,Bob\u00a0\n\u200bBob,\"Cat \"\nCat,Ann\n", false,
                    "Ann>Bob Bob>Cat Cat>Ann (3)");
    assert_loads_as("from,to\nA,Zoe\u0308\nZo\u00eb,A\n", false, "A>Zo\u00eb Zo\u00eb>A (2)");
    assert_loads_as("from,to\nA,Flat #1\nB,Flat # 2\nC,Flat #D\n", false,
                    "A>Flat #1 B>Flat # 2 C>Flat #D (6)");
    assert_loads_as("1.1,1.10\n1.10,1.2\n", false, "1.1>1.10 1.10>1.2 (3)");
    const char *square = "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {'weight': 2}\n";
    assert_string_equal(load_network_text(square, strlen(square), true, nullptr),
                        "(0, 0)>(0, 1):1 (0, 1)>(1, 1):2 (3)");
    static const char *const cases[][2] = {
        {"from,to\n1,2e+05\n200000,1\n", "line 2: '2e+05' and '200000' both occur"},
        {"from,to\n\"1\",\"2e+05\"\n\"2E5\",\"1\"\n", "another spelling of 200000"},
        {"from;to\n1.000;2\n1000;3\n", "'1.000' and '1000' both occur"},
        {"from,to\n1.23457E+11,2\n", "a spreadsheet has rounded"},
        {"from,to\nAnn,Bob\nCat,null\n", "line 3: 'null' marks a missing value"},
        {"from,to\n1,2\n3,?\n", "line 3: '?' marks a missing value"},
        {"from,to\nAnn,Bob #old\nBob,Cat\n", "line 2: 'Bob #old' may be a name"},
        {"from,to\nAnn,Zo\xeb\n", "line 2: byte 0xEB is not valid UTF-8"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) assert_loads_as(cases[i][0], false, cases[i][1]);
}

static void a_weight_of_zero_is_no_link_on_any_network(void **state) {
    assert_loads_as("from,to,weight\na,b,1\nb,c,0.0\n", false, "a>b (3)");
    assert_loads_as("a b 0\nb c 4\nc d 2\n", false, "b>c c>d (4)");
    assert_loads_as("a b {'weight': 0}\nb c {}\n", false, "b>c (3)");
    assert_loads_as("from,to,layer\na,b,0\nb,c,1\n", false, "a>b b>c (3)");
    assert_loads_as("a b 0\nb c 20\nc d 20\n", false, "a>b b>c c>d (4)");
    assert_loads_as("from,to,calls\na,b,3\nb,c,0\n", false, "line 3: the 0 in column 'calls'");
}

static void a_weighted_network_uses_or_rejects_numeric_columns(void **state) {
    assert_loads_as("from,to,Weight (kg),note\na,b,7,x\n", true, "a>b:7 (2)");
    assert_loads_as("year,from,to,edge_weight\n1999,a,b,7\n", true, "a>b:7 (2)");
    assert_loads_as("a b {'weight': np.float64(2.5)}\nb c {\"weight\": 4, \"x\": \"y\"}\n", true,
                    "a>b:2.5 b>c:4 (3)");
    assert_loads_as("a,b,{'kind': 'x', 'weight': 3}\n", true, "a>b:3 (2)");
    assert_loads_as("from,to,calls,minutes\na,b,2,30\n", true, "--edge-columns 1,2,3 to use them");
    assert_loads_as("from,to,start_year\na,b,1999\n", true, "--edge-columns 1,2 for weights of 1");
    assert_loads_as("a b 1700000000\n", true, "may or may not be weights");
    assert_loads_as("a b {'strength': 2}\n", true, "a number but no 'weight'");
    assert_loads_as("a;b;1.500\nb;c;2,5\n", true, "line 1: the point in '1.500'");
}

static void the_summary_names_used_and_unused_columns(void **state) {
    assert_summary(
        "layer,to,from,weight\nhome,a,b,1\nwork,b,c,2\nwork,d,d,1\n",
        "4 nodes and 2 links (edge list); columns used: from, to, weight; not used: layer");
    assert_summary("1 2 kin\n", "2 nodes and 1 link (edge list); columns used: 1, 2; not used: 3");
    assert_summary("u,v\nAnn,Bob\n", "2 nodes and 1 link (edge list); columns used: u, v");
}

/* The reader's blocks end in the middle of every part of a line. */
static void line_numbers_are_correct_across_blocks(void **state) {
    enum { LINES = 180000 };
    static char text[6 * LINES + 16];
    for (size_t shift = 0; shift < 6; shift++) {
        char *end = text + sprintf(text, "%*s", (int)shift, "");
        for (int i = 0; i < LINES; i++) end = stpcpy(end, "1,22\r\n");
        if (shift == 0) assert_loads_as(text, false, "1>22 (2)");
        stpcpy(end, "3");
        assert_loads_as(text, false, "line 180001: an edge needs two");
    }
    memset(text, 'x', sizeof text - 1);
    assert_loads_as(text, false, "line 1: an edge needs two");
}

static void random_input_loads_or_is_rejected(void **state) {
    static const char *const tokens[] = {"a",    "b",  "1",  ",",  ";",        "\t", " ",
                                         "\n",   "\n", "\r", "\"", "#",        "{",  "}",
                                         "from", "to", "->", "|",  "'weight':"};
    uint64_t random = 1;
    for (int i = 0; i < 300; i++) {
        char text[256], *end = text;
        for (int j = 0; j < 20; j++)
            end = stpcpy(end, tokens[ag_stream_below(&random, AG_COUNT(tokens))]);
        const char *actual = load_network_text(text, strlen(text), i % 2, nullptr);
        assert_true(strstr(actual, ", line ") || strstr(actual, "no edges") ||
                    strstr(actual, "weight") || strchr(actual, '('));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dialect_gives_the_same_graph),
        cmocka_unit_test(node_names_are_preserved),
        cmocka_unit_test(an_ambiguous_first_row_is_classified_by_the_other_rows),
        cmocka_unit_test(weights_are_read_for_weighted_graphs),
        cmocka_unit_test(ambiguous_input_is_rejected_with_its_line_number),
        cmocka_unit_test(endpoints_are_chosen_by_the_header),
        cmocka_unit_test(implausible_positions_need_edge_columns),
        cmocka_unit_test(edge_columns_are_names_or_indexes),
        cmocka_unit_test(a_node_has_one_spelling),
        cmocka_unit_test(a_weight_of_zero_is_no_link_on_any_network),
        cmocka_unit_test(a_weighted_network_uses_or_rejects_numeric_columns),
        cmocka_unit_test(the_summary_names_used_and_unused_columns),
        cmocka_unit_test(line_numbers_are_correct_across_blocks),
        cmocka_unit_test(random_input_loads_or_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
