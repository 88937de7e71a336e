/* Continuous space. */
#pragma once

#include "sim/spaces/shared_state.h"

/* The private state of a kind in continuous space, which pair_rules.c shares. */
typedef struct {
    ag_space_binding binding;
    ag_spatial_index index;
    AG_ARRAY(ag_id) id_back_buffer;
} ag_continuous_space;

AG_INLINE ag_continuous_space *ag_as_continuous(const ag_space_binding *binding) {
    return (ag_continuous_space *)binding;
}

AG_INLINE const ag_cell_layout *ag_get_cell_layout(const ag_space_binding *binding) {
    return &ag_as_continuous(binding)->index.table.layout;
}

/* Binds a kind, given the fields of `binding` that describe its state. False if allocation fails.
 */
bool ag_bind_to_continuous_space(ag_environment *environment, ag_population *population,
                                 ag_space_binding binding);

/* Whether a lockstep phase can run the kind's update. Such a kind is stored in cell order. */
bool ag_has_lockstep_phase(const ag_population *population);
