/* Deduces from a loaded model's imports whether it can read other agents' states. */
#include "loader/imports.h"

#include "loader/registry.h"

#include <agency/loader.h>
#include <string.h>

/* Prefixes of the API that never expose a lockstep snapshot. Any other call is assumed to. */
static const char *const write_only_prefixes[] = {
    "ag_alive_count",  "ag_append",        "ag_assign",        "ag_attribute_",
    "ag_behaviour_",   "ag_broadcast",     "ag_cell",          "ag_die",
    "ag_end",          "ag_facilitator_",  "ag_fail",          "ag_is_",
    "ag_kill",         "ag_layer_",        "ag_link",          "ag_list_",
    "ag_log",          "ag_map_",          "ag_math_",         "ag_move_",
    "ag_multicast",    "ag_nearby_marked", "ag_nearby_random", "ag_network_create",
    "ag_node_",        "ag_now",           "ag_number_",       "ag_of_",
    "ag_pair_request", "ag_phase_",        "ag_post",          "ag_put",
    "ag_random_",      "ag_receive",       "ag_record_",       "ag_reply",
    "ag_send",         "ag_shuffle",       "ag_spawn",         "ag_step",
    "ag_text_",        "ag_timer_",        "ag_topology_",     "ag_turn_settle",
    "ag_warn",         "ag_world_create"};

static void check_import(void *may_read, const ag_symbol *symbol) {
    const char *name = symbol->name;
    if (symbol->is_defined || (strncmp(name, "ag_", 3) != 0 && strncmp(name, "dl", 2) != 0)) return;
    for (size_t i = 0; i < AG_COUNT(write_only_prefixes); i++)
        if (strncmp(name, write_only_prefixes[i], strlen(write_only_prefixes[i])) == 0) return;
    *(bool *)may_read = true;
}

bool ag_model_may_read_states(const ag_model *model) {
    const ag_library *library = ag_library_find(model);
    bool may_read = !library || library->dependencies.count;
    return may_read ||
           ag_library_visit_symbols(library->link_map->l_name, false, check_import, &may_read,
                                    nullptr) != AG_OK ||
           may_read;
}
