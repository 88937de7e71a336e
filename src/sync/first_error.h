/* Keeps the first of the errors that several threads report. Zero-initialised is empty. */
#pragma once

#include "sync/platform.h"

typedef struct {
    _Atomic bool is_set;
    ag_error error;
} ag_first_error;

AG_INLINE void ag_first_error_set(ag_first_error *first, const ag_error *error) {
    if (!ag_atomic_exchange(&first->is_set, true, relaxed)) first->error = *error;
}

AG_INLINE bool ag_first_error_is_set(ag_first_error *first) {
    return ag_atomic_load(&first->is_set, relaxed);
}

/* Moves the error out. The caller must have synchronised with every thread that can set it. */
AG_INLINE ag_status ag_first_error_take(ag_first_error *first, ag_error *error) {
    if (!ag_first_error_is_set(first)) return AG_OK;
    ag_atomic_store(&first->is_set, false, relaxed);
    if (error) *error = first->error;
    return first->error.status;
}
