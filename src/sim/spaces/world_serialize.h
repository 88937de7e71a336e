/* The world's part of a checkpoint. environment.h declares the writers and readers. */
#pragma once

#include "sim/spaces/shared_state.h"

/* Frees `saved_world`. */
void ag_free_saved_world(ag_environment *environment);
