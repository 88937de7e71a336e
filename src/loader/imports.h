/* What a loaded model's imports reveal about it. */
#pragma once

#include <agency/model.h>

/* False only if `model` was loaded from a file that imports no function that can read another
 * agent's state. */
bool ag_model_may_read_states(const ag_model *model);
