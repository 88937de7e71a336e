/* Decides whether compiling a file again would read anything different. */
#pragma once

#include "loader/compile.h"

typedef struct {
    uint64_t hash;        /* Of every input, and of which files would be found before them. */
    uint64_t source_hash; /* Of the user's own inputs only, and not of their paths. */
    int64_t last_change;  /* The latest status change time of an input, in nanoseconds. */
} ag_build_state;

/* Hashes what is known before compiling: the command, the tools, the environment and the CPU. */
uint64_t ag_hash_build_command(const ag_compile_job *job);

/* Adds the inputs that the compiler does not list: files named in the flags, and the operands of
 * __has_include, __has_embed and .incbin, which need not exist. */
ag_status ag_add_unlisted_inputs(const ag_compile_job *job, ag_file_set *inputs, ag_error *error);

ag_status ag_get_build_state(const ag_compile_job *job, const ag_file_set *inputs,
                             ag_build_state *state, ag_error *error);
