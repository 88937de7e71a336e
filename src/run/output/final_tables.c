/* The final agents, network and layers. */
#include "run/output/writer.h"

#include "base/array.h"

#include <agency/network.h>
#include <agency/space.h>

static ag_status write_agents(ag_output_writer *writer, ag_error *error) {
    return ag_agents_write(ag_output_stream(writer->file), writer->facilitator, error);
}

static ag_status require_network(ag_output_writer *writer, ag_error *error) {
    const ag_model *model = ag_facilitator_model(writer->facilitator);
    AG_FOR_EACH(kind, model->kinds)
        if (kind->space == AG_NETWORK) return AG_OK;
    if (ag_facilitator_network(writer->facilitator).nodes > 0) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "--edges-out: %s has no network", model->name);
}

static ag_status write_edges(ag_output_writer *writer, ag_error *) {
    ag_edges_write(ag_output_stream(writer->file), writer->facilitator);
    return AG_OK;
}

static ag_status require_layers(ag_output_writer *writer, ag_error *error) {
    if (ag_facilitator_layer(writer->facilitator, 0)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "--layers-out: %s has no layers",
                        ag_facilitator_model(writer->facilitator)->name);
}

static ag_status write_layers(ag_output_writer *writer, ag_error *) {
    ag_layers_write(ag_output_stream(writer->file), writer->facilitator);
    return AG_OK;
}

const ag_output_type ag_agents_output = {.name = "agents-out", .finish = write_agents};
const ag_output_type ag_edges_output = {
    .name = "edges-out", .start = require_network, .finish = write_edges};
const ag_output_type ag_layers_output = {
    .name = "layers-out", .start = require_layers, .finish = write_layers};
