/* Collects an edge list, and interns its node names. */
#include "spatial/edges.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* A string is identified by 96 bits of its hash, so a lookup reads no stored text. The probability
 * of any collision among 10^9 strings is below 10^-11. */
typedef struct ag_string_bucket {
    uint64_t hash_low;
    uint32_t hash_high, index_plus_one;
} Bucket;

static Bucket hash_string(const char *name) {
    XXH128_hash_t hash = XXH3_128bits(name, strlen(name));
    return (Bucket){hash.low64, (uint32_t)hash.high64};
}

const char *ag_string_table_get(const ag_string_table *table, int32_t index) {
    return (uint32_t)index < table->starts.count ? table->text + table->starts.items[index]
                                                 : nullptr;
}

/* The bucket that matches `key`, or else the empty bucket where it belongs. */
static Bucket *find_bucket(const ag_string_table *table, Bucket key) {
    for (size_t i = key.hash_low;; i++) {
        Bucket *bucket = &table->buckets[i & (table->bucket_count - 1)];
        if (!bucket->index_plus_one) return bucket;
        if (bucket->hash_low == key.hash_low && bucket->hash_high == key.hash_high) return bucket;
    }
}

void ag_string_table_prefetch(const ag_string_table *table, const char *name) {
    if (table->buckets)
        __builtin_prefetch(&table->buckets[hash_string(name).hash_low & (table->bucket_count - 1)]);
}

int32_t ag_string_table_find(const ag_string_table *table, const char *name) {
    return table->buckets ? (int32_t)find_bucket(table, hash_string(name))->index_plus_one - 1 : -1;
}

static bool grow_buckets(ag_string_table *table) {
    ag_string_table grown = *table;
    grown.bucket_count = table->bucket_count ? 2 * table->bucket_count : 64;
    grown.buckets = ag_reallocate_array(nullptr, grown.bucket_count, sizeof(Bucket));
    if (!grown.buckets) return false;
    memset(grown.buckets, 0, grown.bucket_count * sizeof(Bucket));
    for (size_t i = 0; i < table->bucket_count; i++)
        if (table->buckets[i].index_plus_one)
            *find_bucket(&grown, table->buckets[i]) = table->buckets[i];
    free(table->buckets);
    *table = grown;
    return true;
}

static bool append_text(ag_string_table *table, const char *name) {
    size_t size = strlen(name) + 1;
    if (table->size + size > table->capacity) {
        char *text = realloc(table->text, 2 * (table->size + size));
        if (!text) return false;
        table->text = text;
        table->capacity = 2 * (table->size + size);
    }
    if (!ag_array_append(&table->starts, table->size)) return false;
    memcpy(table->text + table->size, name, size);
    table->size += size;
    return true;
}

int32_t ag_string_table_intern(ag_string_table *table, const char *name) {
    if (2 * (size_t)table->starts.count >= table->bucket_count && !grow_buckets(table)) return -1;
    Bucket key = hash_string(name), *bucket = find_bucket(table, key);
    if (!bucket->index_plus_one && append_text(table, name))
        *bucket = (Bucket){key.hash_low, key.hash_high, table->starts.count};
    return (int32_t)bucket->index_plus_one - 1;
}

void ag_string_table_free(ag_string_table *table) {
    free(table->text);
    free(table->buckets);
    ag_array_free(&table->starts);
    *table = (ag_string_table){};
}

ag_edges *ag_edges_create(void) { return calloc(1, sizeof(ag_edges)); }

void ag_edges_destroy(ag_edges *edges) {
    if (!edges) return;
    ag_string_table_free(&edges->names);
    ag_array_free(&edges->links);
    ag_array_free(&edges->weights);
    free(edges);
}

/* Sets the weight of the next link, discarding one left by a failed ag_edges_add. */
static bool append_weight(ag_edges *edges, double weight) {
    if (weight == 1 && edges->weights.count == 0) return true;
    if (edges->weights.count > edges->links.count) edges->weights.count = edges->links.count;
    while (edges->weights.count < edges->links.count)
        if (!ag_array_append(&edges->weights, 1)) return false;
    return ag_array_append(&edges->weights, weight);
}

ag_status ag_edges_add(ag_edges *edges, const char *from, const char *to, double weight,
                       ag_error *error) {
    if (!isfinite(weight))
        return ag_error_set(error, AG_BAD_INPUT, "a weight must be a finite number");
    if (edges->links.count >= AG_MAX_LINKS || edges->names.starts.count + 2 > AG_MAX_NODES)
        return ag_error_set(error, AG_BAD_INPUT, "a network has at most %d nodes and %d links",
                            AG_MAX_NODES, AG_MAX_LINKS);
    ag_edge edge = {.from = ag_string_table_intern(&edges->names, from)};
    edge.to = ag_string_table_intern(&edges->names, to);
    if (edge.from < 0 || edge.to < 0 || !append_weight(edges, weight) ||
        !ag_array_append(&edges->links, edge))
        return ag_error_set(error, AG_NO_MEMORY, "out of memory for the network");
    return AG_OK;
}

typedef struct {
    uint64_t prefix; /* The length and then the first bytes, which decide most comparisons. */
    const char *name;
    int32_t node;
} NameKey;

static int compare_names(const void *left, const void *right) {
    const NameKey *a = left, *b = right;
    if (a->prefix != b->prefix) return a->prefix < b->prefix ? -1 : 1;
    return strcmp(a->name, b->name);
}

static NameKey make_name_key(const char *name, int32_t node) {
    size_t length = strlen(name);
    uint64_t prefix = length < UINT8_MAX ? length : UINT8_MAX;
    for (size_t i = 0; i < 7; i++) prefix = prefix << 8 | (i < length ? (unsigned char)name[i] : 0);
    return (NameKey){prefix, name, node};
}

bool ag_edges_sort(ag_edges *edges) {
    ag_string_table *names = &edges->names;
    int32_t count = (int32_t)names->starts.count;
    NameKey *keys = calloc((size_t)count + 1, sizeof *keys);
    int32_t *ranks = calloc((size_t)count + 1, sizeof *ranks);
    bool succeeded = keys && ranks;
    if (succeeded) {
        for (int32_t node = 0; node < count; node++)
            keys[node] = make_name_key(ag_string_table_get(names, node), node);
        qsort(keys, (size_t)count, sizeof *keys, compare_names);
        for (int32_t rank = 0; rank < count; rank++) {
            ranks[keys[rank].node] = rank;
            names->starts.items[rank] = (size_t)(keys[rank].name - names->text);
        }
        for (size_t i = 0; i < names->bucket_count; i++) {
            uint32_t *index_plus_one = &names->buckets[i].index_plus_one;
            if (*index_plus_one) *index_plus_one = (uint32_t)ranks[*index_plus_one - 1] + 1;
        }
        AG_FOR_EACH(edge, edges->links) *edge = (ag_edge){ranks[edge->from], ranks[edge->to]};
    }
    free(keys);
    free(ranks);
    return succeeded;
}

static int64_t count_links(const ag_edges *edges) {
    int64_t count = 0;
    AG_FOR_EACH(link, edges->links)
        count += link->from != link->to &&
                 (!edges->weights.count || edges->weights.items[link - edges->links.items] != 0);
    return count;
}

static bool append_reversed_links(ag_edges *edges) {
    for (uint32_t i = 0, count = edges->links.count; i < count; i++) {
        ag_edge link = edges->links.items[i];
        if (!append_weight(edges, edges->weights.count ? edges->weights.items[i] : 1) ||
            !ag_array_append(&edges->links, (ag_edge){link.to, link.from}))
            return false;
    }
    return true;
}

ag_status ag_edges_build_graph(ag_edges *edges, ag_graph *graph, ag_error *error) {
    if (graph->is_weighted && edges->weight_error.status != AG_OK)
        return ag_error_set(error, AG_BAD_INPUT, "%s", edges->weight_error.message);
    if (graph->is_directed && edges->direction_error.status != AG_OK)
        return ag_error_set(error, AG_BAD_INPUT, "%s", edges->direction_error.message);
    if (graph->is_directed && edges->is_undirected && !append_reversed_links(edges))
        return ag_error_set(error, AG_NO_MEMORY, "out of memory for the network");
    ag_edge conflict;
    const double *weights = edges->weights.count ? edges->weights.items : nullptr;
    ag_status status = ag_graph_build(graph, (int32_t)edges->names.starts.count, &edges->links,
                                      weights, &conflict);
    if (status == AG_BAD_INPUT)
        return ag_error_set(error, status,
                            "the edge from '%s' to '%s' is repeated with another weight",
                            ag_string_table_get(&edges->names, conflict.from),
                            ag_string_table_get(&edges->names, conflict.to));
    if (status != AG_OK) return ag_error_set(error, status, "out of memory for the network");
    edges->merged_count = (count_links(edges) - graph->link_count) /
                          (graph->is_directed && edges->is_undirected ? 2 : 1);
    return AG_OK;
}
