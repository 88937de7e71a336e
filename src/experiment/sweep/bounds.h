/* Checks a design against the `at_most` bounds between a model's parameters. */
#pragma once

#include "experiment/sweep/design.h"

ag_status ag_design_validate_bounds(const ag_design *design, ag_error *error);
