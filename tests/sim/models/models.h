/* Test models that are linked into the C tests, and that tests/golden loads from source. */
#pragma once

#include <agency/agency.h>

extern const ag_model ag_model_all_features;
extern const ag_model ag_model_random;
