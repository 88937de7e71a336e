/* Networks as matrices, in standard graph formats, and compressed. */
#include "io/network_text.h"

#include <agency/random.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

static void adjacency_matrices_load_with_any_labels(void **state) {
    static const char *const numbered[] = {
        "0 2 0\n0 0 3\n4 0 0\n",
        "0.0e+00,2.0e+00,0\n0,0,3\n4,0,0\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,2,0\n\"2\",0,0,3\n\"3\",4,0,0\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 0 2 0\n\"2\" 0 0 3\n\"3\" 4 0 0\n",
        "1,2,3\n0,2,0\n0,0,3\n4,0,0\n",
        "id;1;2;3\n1;;2;\n2;;;3\n3;4;;\n",
        "0,1,2,3\n1,0,2,0\n2,0,0,3\n3,4,0,0\n"};
    for (size_t i = 0; i < AG_COUNT(numbered); i++)
        assert_loads_as(numbered[i], true, "1>2:2 2>3:3 3>1:4 (3)");
    assert_loads_as(",b,a,c\na,1,0,0\nb,0,0,0\nc,0,0,0\n", false, "a>b (3)");
    assert_loads_as("a 0 1 0\nb 0 0 0\nc 0 0 0\n", false, "a>b (3)");
    assert_loads_as(",a,b\na,0,1\nb,1,0\n", false, "a>b b>a (2)");
    assert_summary(",a,b\na,0,1\nb,1,0\n", "2 nodes and 1 link (adjacency matrix)");
    assert_loads_as(",x,y,z\na,0,1,0\nb,1,0,0\nc,0,1,0\n", false, "a column 'x' but no row");
    assert_loads_as(",x,y,z\na,0,1,0\nb,1,0,0\n", false, "the header does not show");
    assert_loads_as(",A,B,C\na,0,1,0\nb,0,0,0\nc,0,0,0\n", false, "a>b (3)");
    assert_loads_as(",a,b,c\na,0,1,0\nb,1,0,yes\nc,0,1,0\n", false,
                    "line 3: column 4: 'yes' is not");
    assert_loads_as(",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\nTotal,1,2,1\n", false,
                    "line 5: an adjacency matrix with 3 columns");
    assert_loads_as("1 2 3\n2 3 4\n3 4 5\n", true, "1>2:3 2>3:4 3>4:5 (4)");
}

/* Only the first part of this matrix is seen before it is read. */
static void a_large_matrix_loads_and_must_be_square(void **state) {
    enum { SIZE = 800, ROW_BYTES = 2 * SIZE };
    static char text[SIZE * ROW_BYTES + 1];
    for (size_t i = 0; i + 1 < sizeof text; i++)
        text[i] = (char)(i % 2 == 0 ? '0' : (i + 1) % ROW_BYTES ? ',' : '\n');
    text[(size_t)(SIZE - 1) * ROW_BYTES] = '5';
    assert_loads_as(text, true, "800>1:5 (800)");
    text[(size_t)(SIZE - 1) * ROW_BYTES] = '\0';
    assert_loads_as(text, true, "800 columns needs as many rows");
}

#define BANNER "%%MatrixMarket matrix "

static void matrix_market_follows_its_banner_and_size_line(void **state) {
    assert_loads_as(BANNER "coordinate real symmetric\n% Note\n5 5 2\n2 1 0.5\n3 3 9\n", true,
                    "1>2:0.5 2>1:0.5 (5)");
    assert_loads_as(BANNER "coordinate pattern general\n3 3 1\n3 1\n", true, "3>1:1 (3)");
    assert_loads_as(BANNER "coordinate integer skew-symmetric\n2 2 1\n2 1 4\n", true,
                    "1>2:-4 2>1:4 (2)");
    assert_loads_as(BANNER "array real general\n2 2\n0\n7\n0\n0\n", true, "2>1:7 (2)");
    assert_loads_as(BANNER "array real symmetric\n2 2\n0\n7\n0\n", true, "1>2:7 2>1:7 (2)");
    assert_loads_as(BANNER "coordinate pattern general\n2 3 1\n1 1\n", false, "left 1>right 1 (5)");
    static const char *const cases[][2] = {
        {BANNER "coordinate complex general\n2 2 0\n", "line 1: expected the banner"},
        {BANNER "coordinate pattern general\n2 2 2\n1 2\n", "the file ends before"},
        {BANNER "coordinate pattern general\n2 2 1\n1 2\n2 1\n", "line 4: there are more entries"},
        {BANNER "coordinate pattern general\n2 2 1\n0 1\n", "line 3: 0 is outside 1 to 2"},
        {BANNER "coordinate pattern general\n99999999 99999999 0\n", "rows without entries"}};
    for (size_t i = 0; i < AG_COUNT(cases); i++) assert_loads_as(cases[i][0], false, cases[i][1]);
}

static void konect_lists_follow_their_first_line(void **state) {
    assert_loads_as("% bip unweighted\n% 2 2 1\n1 1\n2 1\n", false,
                    "left 1>right 1 left 2>right 1 (3)");
    assert_loads_as("% asym positive\n1\t2 3 1000\n", true, "1>2:3 (2)");
    assert_loads_as("% sym unweighted\n1 2 \n", false, "1>2 2>1 (2)");
    assert_loads_as("% bipolar cells\n1 1\n2 1\n", false, "2>1 (2)");
}

#define GRAPHML(direction, body)                                                                   \
    "<?xml version='1.0'?>\n<graphml xmlns='http://graphml.graphdrawing.org/xmlns'>\n"             \
    "<key id='w' for='edge' attr.name='weight' attr.type='double'/>\n"                             \
    "<key id='n' for='node' attr.name='name' attr.type='string'/>\n"                               \
    "<graph edgedefault='" direction "'>" body "</graph></graphml>\n"

static void graph_formats_keep_names_weights_and_isolated_nodes(void **state) {
    static const char *const files[] = {
        GRAPHML("directed", "<node id='a'/><node id='b'/><node id='c'/><edge source='a' target='b'>"
                            "<data key='w'>2.5</data></edge><edge source='b' target='a'/>"),
        GRAPHML("directed",
                "<node id='n0'><data key='n'>a</data></node><node id='n1'><data key='n'>b</data>"
                "</node><node id='n2'><data key='n'>c</data></node><edge source='n1' target='n0'/>"
                "<edge source='n0' target='n1'><data key='w'>2.5</data></edge>"),
        "Creator \"me\"\ngraph\n[ directed 1 node [ id 5 label \"a\" ] node [ id 6 label \"b\" ]\n"
        "node [ id 7 label \"c\" ] edge [ source 5 target 6 value 2.5 ] edge [ source 6 target 5 ] "
        "]",
        "% Note\r\n*Vertices 3\r\n1 \"a\"\r\n2 \"b\"\r\n3 \"c\"\r\n*Arcs\r\n1 2 2.5\r\n2 1\r\n",
        "*Vertices 3\n1 \"a\"\n2 \"b\"\n3 \"c\"\n*Arcs\n1 2 2.5\n2 1 1\n*Edges\n"};
    for (size_t i = 0; i < AG_COUNT(files); i++)
        assert_loads_as(files[i], true, "a>b:2.5 b>a:1 (3)");
    assert_loads_as("*Vertices 3\n*Edges\n1 3\n", false, "1>3 3>1 (3)");
    assert_loads_as("*Vertices 3\n*Arcs\n1 2\n*Edges\n1 3\n", false,
                    "mixes directed and undirected");

    const char *repeated_label = "graph [ node [ id 4 label \"a\" ] node [ id 9 label \"a\" ]\n"
                                 "edge [ source 4 target 9 km 3 ] ]\n";
    assert_loads_as(repeated_label, false, "4>9 9>4 (2)");
    assert_loads_as(repeated_label, true, "may or may not be weights");
    assert_columns_load_as(repeated_label, "source,target,km", true, "4>9:3 9>4:3 (2)");
    assert_summary(repeated_label,
                   "2 nodes and 1 link (GML); columns used: source, target; not used: km");
}

static void invalid_graph_files_are_rejected_without_printing(void **state) {
    static const char *const cases[][2] = {
        {"<graphml xmlns='http://graphml.graphdrawing.org/xmlns'><graph><node id=", "as GraphML: "},
        {"graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "as GML: "},
        {"graph [ node [", "as GML: "},
        {"*Vertices 2\n*Edges\n1 3\n", "as Pajek: "}};
    char messages[AG_COUNT(cases)][512];
    FILE *capture = tmpfile();
    int original = dup(STDERR_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    for (size_t i = 0; i < AG_COUNT(cases); i++)
        snprintf(messages[i], sizeof *messages, "%s",
                 load_network_text(cases[i][0], strlen(cases[i][0]), false, nullptr));
    dup2(original, STDERR_FILENO);
    close(original);
    assert_int_equal(lseek(fileno(capture), 0, SEEK_END), 0);
    fclose(capture);
    for (size_t i = 0; i < AG_COUNT(cases); i++)
        if (!strstr(messages[i], cases[i][1])) fail_msg("case %zu: %s", i, messages[i]);
}

static size_t compress_text(const char *text, char *bytes, size_t capacity) {
    FILE *file = tmpfile();
    gzFile stream = gzdopen(dup(fileno(file)), "wb");
    gzputs(stream, text);
    assert_int_equal(gzclose(stream), Z_OK);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    size_t size = fread(bytes, 1, capacity, file);
    fclose(file);
    return size;
}

static void gzip_is_transparent_and_truncation_is_rejected(void **state) {
    static const char *const texts[] = {"from,to\n1,2\n", "*Vertices 2\n*Arcs\n1 2\n"};
    for (size_t i = 0; i < AG_COUNT(texts); i++) {
        char bytes[256];
        size_t size = compress_text(texts[i], bytes, sizeof bytes);
        assert_string_equal(load_network_text(bytes, size, false, nullptr), "1>2 (2)");
        assert_non_null(strstr(load_network_text(bytes, size - 5, false, nullptr), "truncated"));
        bytes[size - 6] ^= 1;
        assert_non_null(strstr(load_network_text(bytes, size, false, nullptr), "corrupt"));
    }
}

enum { MAX_NODES = 6 };

typedef struct {
    char expected[512], matrix[512], coordinates[512], pajek[512];
} Encodings;

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static Encodings encode_random_graph(uint64_t *random) {
    Encodings result = {};
    int size = 3 + (int)ag_stream_below(random, MAX_NODES - 2), link_count = 0;
    char entries[400] = "";
    for (int from = 1; from <= size; from++)
        for (int to = 1; to <= size; to++) {
            bool is_linked = from != to && (to == from + 1 || ag_stream_below(random, 3) == 0);
            int weight = is_linked ? 1 + (int)ag_stream_below(random, 9) : 0;
            APPEND(result.matrix, "%d%c", weight, to == size ? '\n' : ' ');
            if (!is_linked) continue;
            APPEND(result.expected, "%d>%d:%d ", from, to, weight);
            APPEND(entries, "%d %d %d\n", from, to, weight);
            link_count++;
        }
    APPEND(result.expected, "(%d)", size);
    APPEND(result.coordinates, "%scoordinate integer general\n%d %d %d\n%s", BANNER, size, size,
           link_count, entries);
    APPEND(result.pajek, "*Vertices %d\n*Arcs\n%s", size, entries);
    return result;
}

static void a_random_graph_is_the_same_in_every_format(void **state) {
    uint64_t random = 1;
    for (int i = 0; i < 100; i++) {
        Encodings graph = encode_random_graph(&random);
        assert_loads_as(graph.matrix, true, graph.expected);
        assert_loads_as(graph.coordinates, true, graph.expected);
        assert_loads_as(graph.pajek, true, graph.expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adjacency_matrices_load_with_any_labels),
        cmocka_unit_test(a_large_matrix_loads_and_must_be_square),
        cmocka_unit_test(matrix_market_follows_its_banner_and_size_line),
        cmocka_unit_test(konect_lists_follow_their_first_line),
        cmocka_unit_test(graph_formats_keep_names_weights_and_isolated_nodes),
        cmocka_unit_test(invalid_graph_files_are_rejected_without_printing),
        cmocka_unit_test(gzip_is_transparent_and_truncation_is_rejected),
        cmocka_unit_test(a_random_graph_is_the_same_in_every_format),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
