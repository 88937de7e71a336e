/* Feeds bytes to each reader, and then uses whatever it accepted. */
#include "fuzz/readers.h"

#include "experiment/sweep/design.h"
#include "io/checkpoint_blocks.h"
#include "io/checkpoint_models.h"
#include "spatial/edges.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

extern const ag_model ag_model_walkers;

static void require(bool condition, const char *message, const ag_error *error) {
    if (condition) return;
    fprintf(stderr, "%s: %s\n", message, error->message);
    abort();
}

static bool check_status(ag_status status, const ag_error *error) {
    require(status == AG_OK || error->message[0], "an error has no message", error);
    return status == AG_OK;
}

/* The path of a file in memory that holds the bytes, until the next call. */
static const char *write_memory_file(const void *bytes, size_t size) {
    static char path[32];
    static int file;
    if (!file) snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size) abort();
    return path;
}

static void write_checkpoint(FILE *stream) {
    ag_facilitator *facilitator = run_messaging_model(4, 3, "1.5", "shuffled");
    ag_checkpoint_write(stream, facilitator, nullptr, nullptr);
    ag_facilitator_destroy(facilitator);
}

static void write_spatial_checkpoint(FILE *stream) {
    ag_facilitator *facilitator = ag_facilitator_create(&spatial_state_model, nullptr);
    ag_facilitator_set_up(facilitator, 1, nullptr);
    ag_facilitator_step(facilitator, 3, nullptr);
    ag_checkpoint_write(stream, facilitator, nullptr, nullptr);
    ag_facilitator_destroy(facilitator);
}

static bool try_restore(const ag_model *model, const void *bytes, size_t size) {
    ag_error error = {};
    ag_facilitator *run = ag_facilitator_create(model, &error);
    ag_facilitator_set_execution(run, (ag_execution){AG_ENGINE_SEQUENTIAL}, &error);
    bool accepted = check_status(checkpoint_restore(run, bytes, size, &error), &error);
    if (accepted) {
        uint64_t hash = ag_facilitator_hash(run);
        char *copy = checkpoint_bytes(run, &size);
        require(!checkpoint_restore(run, copy, size, &error) && ag_facilitator_hash(run) == hash,
                "a restored run changed when it was saved again", &error);
        free(copy);
        check_status(ag_facilitator_step(run, 3, &error), &error);
        ag_facilitator_hash(run);
    }
    ag_facilitator_destroy(run);
    return accepted;
}

static bool accepts_checkpoint(const uint8_t *bytes, size_t size) {
    return try_restore(&messaging_state_model, bytes, size);
}

/* Checksums reject nearly every mutation, so two targets fuzz the blocks' payload instead. */
static void write_payload(FILE *stream, void write_container(FILE *stream)) {
    char *bytes, byte;
    size_t size;
    FILE *container = open_memstream(&bytes, &size);
    write_container(container);
    fclose(container);
    container = fmemopen(bytes, size, "r");
    ag_error error = {};
    ag_block_stream blocks = ag_block_stream_begin_read(container, &error);
    while (ag_block_stream_read(&blocks, &byte, 1)) putc(byte, stream);
    ag_block_stream_end_read(&blocks);
    fclose(container);
    free(bytes);
}

static bool try_restore_payload(const ag_model *model, const uint8_t *bytes, size_t size) {
    char *container;
    size_t container_size;
    FILE *stream = open_memstream(&container, &container_size);
    ag_error error = {};
    ag_block_stream blocks = ag_block_stream_begin_write(stream, &error);
    ag_block_stream_write(&blocks, bytes, size);
    ag_block_stream_end_write(&blocks);
    fclose(stream);
    bool accepted = try_restore(model, container, container_size);
    free(container);
    return accepted;
}

static void write_state(FILE *stream) { write_payload(stream, write_checkpoint); }
static void write_spaces(FILE *stream) { write_payload(stream, write_spatial_checkpoint); }

static bool accepts_state(const uint8_t *bytes, size_t size) {
    return try_restore_payload(&messaging_state_model, bytes, size);
}

static bool accepts_spaces(const uint8_t *bytes, size_t size) {
    return try_restore_payload(&spatial_state_model, bytes, size);
}

static void write_agents(FILE *stream) {
    ag_facilitator *facilitator = run_messaging_model(3, 3, "0", "lockstep");
    ag_agents_write(stream, facilitator, nullptr);
    ag_facilitator_destroy(facilitator);
}

static ag_status set_up_from_table(ag_facilitator *run, const void *bytes, size_t size,
                                   ag_error *error) {
    ag_facilitator_reset(run);
    ag_status status = ag_agents_read(run, write_memory_file(bytes, size), error);
    return status == AG_OK ? ag_facilitator_set_up(run, 1, error) : status;
}

static bool accepts_agents(const uint8_t *bytes, size_t size) {
    ag_error error = {};
    ag_facilitator *run = ag_facilitator_create(&messaging_state_model, &error);
    bool accepted = check_status(set_up_from_table(run, bytes, size, &error), &error);
    if (accepted) {
        uint64_t hash = ag_facilitator_hash(run);
        char *copy;
        FILE *stream = open_memstream(&copy, &size);
        ag_agents_write(stream, run, &error);
        fclose(stream);
        require(!set_up_from_table(run, copy, size, &error) && ag_facilitator_hash(run) == hash,
                "agents changed when they were written and read again", &error);
        free(copy);
    }
    ag_facilitator_destroy(run);
    return accepted;
}

static void write_design(FILE *stream) {
    fputs(
        "A "
        "title\n\npace;Walkers;fault;price;idle;label;drift\r\n0,5;3;none;1.25;no;\"a;\"\"b\";1\r\n"
        "1e3;10;CRASH;-2;true;'=x;-0.25\r\n",
        stream);
}

static bool accepts_design(const uint8_t *bytes, size_t size) {
    ag_error error = {};
    ag_run_spec *spec = ag_run_spec_create((ag_run_host){}, &error);
    require(spec && !ag_run_spec_set_model(spec, &ag_model_walkers, 0, &error) &&
                !ag_run_spec_resolve(spec, &error),
            "the specification is rejected", &error);
    const ag_sweep sweep = {"unused", .spec = spec, .design = write_memory_file(bytes, size)};
    ag_design design;
    bool accepted = check_status(ag_design_init(&design, &sweep, &error), &error);
    if (accepted) {
        ag_facilitator *run = ag_facilitator_create(&ag_model_walkers, &error);
        for (size_t i = 0; i < design.factor_count; i++) {
            char buffer[AG_VALUE_TEXT];
            require(!ag_facilitator_set(
                        run, design.factors[i].field->name,
                        ag_design_get_value(&design, i, design.run_count - 1, buffer), &error),
                    "an accepted design has a value that the model rejects", &error);
        }
        json_t *identity = ag_design_build_identity(&design);
        require(identity, "an accepted design cannot be recorded", &error);
        json_decref(identity);
        ag_facilitator_destroy(run);
    }
    ag_design_free(&design);
    ag_run_spec_destroy(spec);
    return accepted;
}

static void write_edge_list(FILE *stream) {
    fputs("# Calls\r\ntime;id1;id2;Weight (min)\r\n20;Ann;\"Bob; Jr\";2,5\r\n40;Zo\u00eb;Ann;0 # "
          "late\r\n"
          "60;\"Flat #A\";1e+05;3\r\n",
          stream);
}

static void write_networkx_list(FILE *stream) {
    fputs("(0, 0) (0, 1) {'weight': np.float64(2.5)}\n(0, 1) b {}\n\"b c\" b {\"weight\": 1}\n",
          stream);
}

static void write_adjacency_matrix(FILE *stream) {
    fputs(",a,b,c,d\na,0,1,2,0\nb,1,0,0,1.5\nc,2,0,0,1\nd,0,1,1,0\n", stream);
}

static void write_matrix_market(FILE *stream) {
    fputs("%%MatrixMarket matrix coordinate real symmetric\n% Note\n5 5 3\n2 1 0.5\n3 2 1\n4 1 2\n",
          stream);
}

static void write_gml(FILE *stream) {
    fputs("graph [\n directed 1\n node [ id 0 label \"a\" ]\n node [ id 1 label \"b\" ]\n"
          " edge [ source 0 target 1 weight 2.5 ]\n]\n",
          stream);
}

static bool accepts_network(const uint8_t *bytes, size_t size) {
    ag_error error = {};
    ag_input_summary summary = {};
    ag_edges *edges =
        ag_edges_read_with(write_memory_file(bytes, size), (ag_edges_options){}, &summary, &error);
    if (!check_status(edges ? AG_OK : AG_BAD_INPUT, &error)) return false;
    ag_graph graph = {.is_weighted = size % 2};
    if (ag_edges_sort(edges) && check_status(ag_edges_build_graph(edges, &graph, &error), &error))
        require(graph.node_count == summary.node_count && graph.link_count <= summary.link_count,
                "the summary disagrees with the graph", &error);
    ag_graph_free(&graph);
    ag_input_summary_free(&summary);
    ag_edges_destroy(edges);
    return true;
}

const fuzz_reader fuzz_readers[] = {
    {"checkpoint", write_checkpoint, accepts_checkpoint},
    {"state", write_state, accepts_state},
    {"spaces", write_spaces, accepts_spaces},
    {"agents", write_agents, accepts_agents},
    {"design", write_design, accepts_design},
    {"edges", write_edge_list, accepts_network},
    {"networkx", write_networkx_list, accepts_network},
    {"matrix", write_adjacency_matrix, accepts_network},
    {"matrix_market", write_matrix_market, accepts_network},
    {"gml", write_gml, accepts_network},
    {},
};
