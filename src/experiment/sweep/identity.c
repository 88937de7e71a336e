/* Builds a design's identity. Its keys and values are stored data, part of the file format. */
#include "experiment/sweep/design.h"

#include <inttypes.h>

/* Replaces each factor's entry as a fixed parameter with its values. False if allocation fails. */
static bool add_factors(json_t *identity, const ag_design *design) {
    bool succeeded = true;
    for (size_t i = 0; i < design->factor_count; i++) {
        char key[32], values[AG_FACTOR_DESCRIPTION_SIZE];
        const char *name = design->factors[i].field->name;
        ag_factor_describe(&design->factors[i], values);
        snprintf(key, sizeof key, "%s %zu", i < design->varied_count ? "varied" : "sampled", i + 1);
        succeeded &= json_object_set_new(identity, key, json_sprintf("%s=%s", name, values)) == 0;
        json_auto_t *fixed_key = json_sprintf("parameter %s", name);
        succeeded &= fixed_key != nullptr;
        json_object_del(identity, json_string_value(fixed_key));
    }
    return succeeded;
}

static json_t *format_integer(int64_t value) { return json_sprintf("%" PRId64, value); }

json_t *ag_design_build_identity(const ag_design *design) {
    static const char *const method_names[] = {"grid", "lhs", "sobol", "file"};
    const ag_sweep *sweep = design->sweep;
    json_auto_t *identity = ag_run_spec_make_fingerprint(sweep->spec);
    // clang-format off
    json_auto_t *plan = json_pack("{so ss so so ss so so* ss*}",
        "hash of the model", ag_json_of_hash(sweep->spec->code_hash + sweep->host_code_hash),
        "design", method_names[design->method],
        "samples", format_integer(sweep->samples),
        "replicates", format_integer(design->replicate_count),
        "paired", sweep->paired ? "true" : "false",
        "every", format_integer(sweep->every),
        "period", sweep->period ? format_integer(sweep->period) : nullptr,
        "seed sharing", design->has_block_seeds ? "block" : nullptr);
    // clang-format on
    if (json_object_update(identity, plan) != 0 || !add_factors(identity, design)) return nullptr;
    return json_incref(identity);
}
