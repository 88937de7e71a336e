/* Records the ABI of the headers in compiled code. Inline functions depend on the layout of these
 * structs, so the loader rejects a shared library whose stamp differs from its own.
 */
#pragma once

#include <agency/lanes.h>
#include <agency/network.h>

typedef struct {
    char version[16];
    uint32_t layout[32];
} ag_stamp_;

// NOLINTNEXTLINE(misc-definitions-in-headers): it is weak, so every file may define it.
AG_API __attribute__((weak)) const ag_stamp_ ag_headers_stamp_ = {
    AG_VERSION,
    {sizeof(ag_model),
     sizeof(ag_kind),
     sizeof(ag_phase),
     sizeof(ag_parameter),
     sizeof(ag_message_type),
     sizeof(ag_metric),
     sizeof(ag_behaviour),
     sizeof(ag_field),
     sizeof(ag_record),
     sizeof(ag_list),
     sizeof(ag_map),
     sizeof(ag_message),
     sizeof(ag_agent),
     sizeof(ag_range),
     sizeof(ag_columns),
     sizeof(ag_rule),
     sizeof(ag_world),
     sizeof(ag_layer),
     sizeof(ag_neighbour),
     sizeof(ag_lane_group),
     sizeof(ag_network),
     sizeof(ag_links),
     offsetof(ag_agent, state),
     offsetof(ag_agent, random),
     offsetof(ag_agent, slot),
     offsetof(ag_message, type),
     offsetof(ag_kind, update),
     offsetof(ag_model, kinds),
     offsetof(ag_model, facilitator),
     AG_MAP},
};
