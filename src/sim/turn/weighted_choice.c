/* Weighted choice: a linear scan for a single choice, and Walker's alias method for many. */
#include <agency/random.h>
#include <math.h>

/* A uniformly chosen entry yields its own index with `probability`, and otherwise `alias`. */
typedef struct {
    double probability;
    uint64_t alias;
} AliasEntry;

static const ag_record entry_record = AG_FIELDS(AliasEntry, probability, alias);
const ag_record ag_of_weight_table = AG_FIELDS(ag_weight_table, (entries, .of = &entry_record));

/* Fails the run and returns zero if the weights are invalid. */
static double sum_weights(ag_agent *self, const char *function, const double *weights,
                          size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(weights[i] >= 0 && isfinite(weights[i]))) {
            ag_fail(self, "%s: weights[%zu] is %g, but must be finite and not negative", function,
                    i, weights[i]);
            return 0;
        }
        sum += weights[i];
    }
    if (sum > 0 && isfinite(sum)) return sum;
    ag_fail(self, "%s: the sum of the %zu weights is %g, but must be positive and finite", function,
            count, sum);
    return 0;
}

size_t ag_random_weighted(ag_agent *self, const double *weights, size_t count) {
    double sum = sum_weights(self, __func__, weights, count);
    if (sum == 0) return 0;
    /* Scaling subnormal weights, which is exact, keeps the precision of `target`. */
    double scale = sum < 0x1p-900 ? 0x1p900 : 1;
    double target = ag_random(self) * (sum * scale);
    /* The partial sums repeat those of `sum`, so the last one exceeds `target`. */
    size_t index = 0;
    double partial_sum = weights[0] * scale;
    while (partial_sum <= target) partial_sum += weights[++index] * scale;
    return index;
}

/* The first entry from `index` that has probability to spare, or `count`. */
static size_t find_donor(const AliasEntry *entries, size_t count, size_t index) {
    while (index < count && entries[index].probability < 1) index++;
    return index;
}

/* Fills each entry whose probability is below 1 from a donor, which may then need filling too. */
static void assign_aliases(AliasEntry *entries, size_t count) {
    size_t donor = find_donor(entries, count, 0);
    for (size_t i = 0; i < count; i++) {
        size_t receiver = i;
        while (receiver <= i && donor < count && entries[receiver].probability < 1) {
            entries[receiver].alias = donor;
            entries[donor].probability -= 1 - entries[receiver].probability;
            if (entries[donor].probability >= 1) break;
            receiver = donor;
            donor = find_donor(entries, count, donor + 1);
        }
    }
}

void ag_weight_table_set(ag_agent *self, ag_weight_table *table, const double *weights,
                         size_t count) {
    table->entries.count = 0;
    double sum = sum_weights(self, __func__, weights, count);
    if (sum == 0) return;
    /* Rounding can leave an entry without a donor. Its alias must not have a weight of zero. */
    size_t default_alias = 0;
    while (weights[default_alias] == 0) default_alias++;
    for (size_t i = 0; i < count && table->entries.count == i; i++)
        *(AliasEntry *)ag_append(self, &table->entries, sizeof(AliasEntry)) =
            (AliasEntry){weights[i] / sum * (double)count, default_alias};
    assign_aliases(table->entries.items, table->entries.count);
}

size_t ag_weight_table_sample(ag_agent *self, const ag_weight_table *table) {
    if (!table->entries.count) {
        ag_fail(self, "ag_weight_table_sample: the table is empty; call ag_weight_table_set first");
        return 0;
    }
    size_t index = ag_stream_below(&self->random, table->entries.count);
    const AliasEntry *entry = (const AliasEntry *)table->entries.items + index;
    return ag_random(self) < entry->probability ? index : entry->alias;
}
