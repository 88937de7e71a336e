/* Parameters by name, for hosts. Names match in any letter case. */
#pragma once

#include <agency/facilitator.h>

/* If there is none, returns NULL and sets an error that suggests the nearest name. */
AG_API const ag_parameter *ag_parameter_find(const ag_model *model, const char *name,
                                             ag_error *error);

/* The current value. NaN for a text parameter or an unknown name. */
AG_API double ag_parameter_get_number(const ag_facilitator *facilitator, const char *name);

/* Copies all values between two facilitators of one model. */
AG_API ag_status ag_parameters_copy(ag_facilitator *target, const ag_facilitator *source,
                                    ag_error *error);
