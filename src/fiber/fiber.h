/* Fibers: coroutines with guarded pool, which any thread can resume.
 *
 * The switch is Boost.Context's fcontext, annotated for the sanitizers. It is inline because the
 * processor mispredicts every return from a function that contains a switch. */
#pragma once

#include "fiber/stack_overflow.h"
#include "fiber/stack_pool.h"

typedef struct ag_fiber ag_fiber;

/* A fiber that calls `entry` when first resumed. Null on failure. */
ag_fiber *ag_fiber_create(ag_stack_pool *pool, int worker, void (*entry)(void *), void *argument,
                          ag_error *error);

/* Recycles a fiber that is not running, whether or not it has finished. */
void ag_fiber_destroy(ag_stack_pool *pool, int worker, ag_fiber *fiber);

/* Prefetches the top of the fiber's stack, before it is resumed. */
void ag_fiber_prefetch(const ag_fiber *fiber);

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define AG_IF_ASAN(...) __VA_ARGS__
#else
#define AG_IF_ASAN(...)
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define AG_IF_TSAN(...) __VA_ARGS__
#else
#define AG_IF_TSAN(...)
#endif

typedef enum { AG_FIBER_YIELDED, AG_FIBER_FINISHED, AG_FIBER_OVERFLOWED } ag_fiber_outcome;

/* Boost's header is C++, but these two have C linkage. */
typedef struct {
    void *context, *data;
} ag_fcontext_transfer;
ag_fcontext_transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *top, size_t size, void (*entry)(ag_fcontext_transfer));

/* Switches to `to`, and returns the context that later switches resumer. On x86-64, jump_fcontext
 * exits by a jump, so it is entered by one too: a call would unbalance the return predictor. */
AG_INLINE void *ag_fiber_jump(void *to, void *data) {
#if defined(__x86_64__) && !defined(__CET__) && !defined(__AVX512F__)
    void *resumer;
    __asm__ volatile("lea -128(%%rsp), %%rsp\n" /* Skips the red zone. */
                     "lea 1f(%%rip), %%rax\n"
                     "push %%rax\n"
                     "jmp jump_fcontext@PLT\n"
                     "1: lea 128(%%rsp), %%rsp"
                     : "=a"(resumer), "+D"(to), "+S"(data)
                     :
                     : "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3",
                       "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                       "xmm13", "xmm14", "xmm15", "cc", "memory");
    return resumer;
#else
    return jump_fcontext(to, data).context;
#endif
}

/* Stored at the top of the fiber's own stack. */
struct ag_fiber {
    alignas(16) void *context; /* The side that is not running: the fiber or its resumer. */
    ag_stack stack;
    void (*entry)(void *);
    void *argument;
    ag_fiber_outcome outcome;
    AG_IF_ASAN(const void *resumer_bottom; size_t resumer_size;)
    AG_IF_TSAN(void *tsan_fiber, *tsan_resumer;)
};

AG_INLINE size_t ag_fiber_get_stack_size(const ag_fiber *fiber) {
    return (size_t)((const char *)fiber - fiber->stack.bottom);
}

AG_INLINE void ag_fiber_switch_out(ag_fiber *fiber, ag_fiber_outcome outcome) {
    void *resumer = fiber->context;
    fiber->outcome = outcome;
    AG_IF_ASAN(void *fake_stack = nullptr;)
    AG_IF_ASAN(__sanitizer_start_switch_fiber(outcome == AG_FIBER_YIELDED ? &fake_stack : nullptr,
                                              fiber->resumer_bottom, fiber->resumer_size);)
    AG_IF_TSAN(__tsan_switch_to_fiber(fiber->tsan_resumer, 0);)
    fiber->context = ag_fiber_jump(resumer, nullptr);
    AG_IF_ASAN(
        __sanitizer_finish_switch_fiber(fake_stack, &fiber->resumer_bottom, &fiber->resumer_size);)
}

/* Runs the fiber until it yields, returns or overflows its stack. Calls may nest. */
AG_INLINE ag_fiber_outcome ag_fiber_resume(ag_fiber *fiber) {
    if (!ag_fiber_thread_state.has_signal_stack) ag_install_signal_stack();
    ag_fiber *outer = ag_fiber_thread_state.running;
    void *context = fiber->context;
    AG_IF_ASAN(void *fake_stack = nullptr;)
    AG_IF_ASAN(__sanitizer_start_switch_fiber(&fake_stack, fiber->stack.bottom,
                                              ag_fiber_get_stack_size(fiber));)
    AG_IF_TSAN(fiber->tsan_resumer = __tsan_get_current_fiber();)
    ag_fiber_thread_state.running = fiber;
    AG_IF_TSAN(__tsan_switch_to_fiber(fiber->tsan_fiber, 0);)
    fiber->context = ag_fiber_jump(context, fiber);
    AG_IF_ASAN(__sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);)
    ag_fiber_thread_state.running = outer;
    return fiber->outcome;
}

/* Called on the fiber: switches resumer to its resumer. */
AG_INLINE void ag_fiber_yield(ag_fiber *fiber) { ag_fiber_switch_out(fiber, AG_FIBER_YIELDED); }
