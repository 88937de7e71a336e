/* Creating and destroying fibers. */
#include "fiber/fiber.h"

#include "sync/platform.h"

static void run_fiber(ag_fcontext_transfer from) {
    ag_fiber *fiber = from.data;
    AG_IF_ASAN(
        __sanitizer_finish_switch_fiber(nullptr, &fiber->resumer_bottom, &fiber->resumer_size);)
    fiber->context = from.context;
    fiber->entry(fiber->argument);
    ag_fiber_switch_out(fiber, AG_FIBER_FINISHED);
}

ag_fiber *ag_fiber_create(ag_stack_pool *pool, int worker, void (*entry)(void *), void *argument,
                          ag_error *error) {
    ag_stack stack = ag_stack_allocate(pool, worker, error);
    if (!stack.top) return nullptr;
    ag_fiber *fiber = (ag_fiber *)stack.top - 1;
    *fiber = (ag_fiber){.stack = stack, .entry = entry, .argument = argument};
    fiber->context = make_fcontext(fiber, ag_fiber_get_stack_size(fiber), run_fiber);
    AG_IF_TSAN(fiber->tsan_fiber = __tsan_create_fiber(0);)
    return fiber;
}

void ag_fiber_destroy(ag_stack_pool *pool, int worker, ag_fiber *fiber) {
    if (!fiber) return;
    AG_IF_TSAN(__tsan_destroy_fiber(fiber->tsan_fiber);)

    /* Frames that never returned are still poisoned. */
    AG_IF_ASAN(char *lowest =
                   fiber->outcome == AG_FIBER_OVERFLOWED ? fiber->stack.bottom : fiber->context;
               __asan_unpoison_memory_region(lowest, (size_t)((char *)fiber - lowest));)
    ag_stack_release(pool, worker, fiber->stack);
}

void ag_fiber_prefetch(const ag_fiber *fiber) {
    constexpr size_t LINE_COUNT = 40; /* Enough for the frames of a vector rule. */
    for (size_t line = 0; line < LINE_COUNT; line++)
        __builtin_prefetch((const char *)fiber - line * AG_CACHE_LINE, 1);
}
