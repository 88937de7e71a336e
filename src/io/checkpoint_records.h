/* Deserialises described structs from a checkpoint. */
#pragma once

#include "io/checkpoint_blocks.h"
#include <agency/model.h>

/* The inverse of ag_record_pack. `items` must be zeroed, and can be released even after failure. */
bool ag_record_unpack(ag_block_stream *blocks, const ag_record *record, void *items, size_t count);

/* A hash of every part of a model's table that determines the meaning of the saved bytes. */
uint64_t ag_compute_schema_hash(const ag_model *model);
