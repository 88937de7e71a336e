/* Stacks are mapped in blocks, and recycled through per-worker free lists and a shared one. */
#include "fiber/stack_pool.h"

#include "base/array.h"
#include "fiber/stack_overflow.h"
#include "sync/lock.h"

#include <agency/facilitator.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Since Linux 6.13: a guard that does not split the mapping. */
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

enum : size_t { STACKS_PER_BLOCK = 256, MAX_CACHED_STACKS = 64, CACHE_COLOUR_COUNT = 16 };

/* A free-list node, stored at the top of an unused stack. */
typedef struct free_stack {
    struct free_stack *next;
    char *bottom;
} free_stack;

typedef struct {
    alignas(AG_CACHE_LINE) free_stack *first;
    size_t count;
} worker_cache;

struct ag_stack_pool {
    ag_mutex lock; /* Guards all but `caches`. */
    size_t stride, stack_count;
    AG_ARRAY(char *) blocks;
    free_stack *shared;
    worker_cache *caches[AG_MAX_THREADS];
};

ag_stack_pool *ag_stack_pool_create(ag_error *error) {
    ag_stack_pool *pool = calloc(1, sizeof *pool);
    if (!pool) {
        ag_error_set(error, AG_NO_MEMORY, "out of memory for fibers");
        return nullptr;
    }
    /* An odd number of pages spreads the stack tops over the TLB's sets. */
    pool->stride = AG_STACK_GUARD + AG_STACK_SIZE + (size_t)sysconf(_SC_PAGESIZE);
    return pool;
}

void ag_stack_pool_destroy(ag_stack_pool *pool) {
    if (!pool) return;
    AG_FOR_EACH(block, pool->blocks) munmap(*block, pool->stride * STACKS_PER_BLOCK);
    ag_array_free(&pool->blocks);
    for (size_t i = 0; i < AG_COUNT(pool->caches); i++) free(pool->caches[i]);
    free(pool);
}

static bool add_block(ag_stack_pool *pool) {
    size_t size = pool->stride * STACKS_PER_BLOCK;
    if (!ag_array_reserve(&pool->blocks, pool->blocks.count + 1)) return false;
    char *block = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (block == MAP_FAILED) return false;
    madvise(block, size, MADV_NOHUGEPAGE);
    return ag_array_append(&pool->blocks, block);
}

/* The address range of a new stack and its guard, or null if mapping fails. */
static char *reserve_range(ag_stack_pool *pool, size_t *index) {
    AG_LOCK_GUARD(&pool->lock);
    *index = pool->stack_count;
    if (*index == 0) ag_install_overflow_handler();
    if (*index % STACKS_PER_BLOCK == 0 && !add_block(pool)) return nullptr;
    pool->stack_count++;
    return pool->blocks.items[*index / STACKS_PER_BLOCK] + *index % STACKS_PER_BLOCK * pool->stride;
}

static ag_stack create_stack(ag_stack_pool *pool, ag_error *error) {
    size_t index;
    char *guard = reserve_range(pool, &index);
    if (!guard) {
        ag_error_set(error, AG_NO_MEMORY, "out of memory for a fiber's stack, after %zu", index);
        return (ag_stack){};
    }
    if (madvise(guard, AG_STACK_GUARD, MADV_GUARD_INSTALL) != 0 &&
        mprotect(guard, AG_STACK_GUARD, PROT_NONE) != 0) {
        ag_error_set(error, AG_NO_MEMORY,
                     "cannot guard more than %zu fiber stacks (%s): before Linux 6.13 each takes "
                     "two memory mappings, so raise vm.max_map_count",
                     index, strerror(errno));
        return (ag_stack){};
    }
    /* Cache colouring: tops at the same page offset would compete for the same cache sets. */
    size_t offset = index % CACHE_COLOUR_COUNT * AG_CACHE_LINE;
    return (ag_stack){guard + AG_STACK_GUARD, guard + pool->stride - offset};
}

static free_stack *pop_stack(free_stack **list) {
    free_stack *first = *list;
    if (first) *list = first->next;
    return first;
}

static void push_stack(free_stack **list, ag_stack stack) {
    free_stack *node = (free_stack *)stack.top - 1;
    *node = (free_stack){*list, stack.bottom};
    *list = node;
}

ag_stack ag_stack_allocate(ag_stack_pool *pool, int worker, ag_error *error) {
    worker_cache *cache = pool->caches[worker];
    free_stack *node = cache ? pop_stack(&cache->first) : nullptr;
    if (node) {
        cache->count--;
    } else {
        AG_LOCK_GUARD(&pool->lock);
        node = pop_stack(&pool->shared);
    }
    return node ? (ag_stack){node->bottom, (char *)(node + 1)} : create_stack(pool, error);
}

void ag_stack_release(ag_stack_pool *pool, int worker, ag_stack stack) {
    worker_cache **cache = &pool->caches[worker];
    if (!*cache) {
        *cache = aligned_alloc(AG_CACHE_LINE, sizeof **cache);
        if (*cache) **cache = (worker_cache){};
    }
    if (*cache && (*cache)->count < MAX_CACHED_STACKS) {
        push_stack(&(*cache)->first, stack);
        (*cache)->count++;
    } else {
        AG_LOCK_GUARD(&pool->lock);
        push_stack(&pool->shared, stack);
    }
}
