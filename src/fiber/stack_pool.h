/* A pool of fiber stacks, each with a guard region below it. */
#pragma once

#include <agency/base.h>

/* In bytes. Only the pages that are touched use memory. The guard is wide so that a large frame
 * cannot skip it, even in code built without -fstack-clash-protection. */
enum { AG_STACK_SIZE = 256 * 1024, AG_STACK_GUARD = 64 * 1024 };

typedef struct {
    char *bottom, *top; /* The guard is directly below `bottom`. */
} ag_stack;

/* Thread-safe, provided that only one thread at a time uses each `worker` index. */
typedef struct ag_stack_pool ag_stack_pool;

ag_stack_pool *ag_stack_pool_create(ag_error *error);
void ag_stack_pool_destroy(ag_stack_pool *pool);

/* The result's `top` is null on failure. */
ag_stack ag_stack_allocate(ag_stack_pool *pool, int worker, ag_error *error);
void ag_stack_release(ag_stack_pool *pool, int worker, ag_stack stack);
