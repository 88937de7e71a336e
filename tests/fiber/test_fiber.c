/* Fibers: switching, nesting, migration between threads, recycling and overflow. */
#include "fiber/fiber.h"
#include "support/testing.h"
#include "sync/platform.h"

#include <signal.h>
#include <sys/mman.h>

typedef struct {
    ag_fiber *fiber, *inner;
    int count;
    const void *frame;
} counter;

static int create_pool(void **state) { return !(*state = ag_stack_pool_create(nullptr)); }

static int destroy_pool(void **state) {
    ag_stack_pool_destroy(*state);
    return 0;
}

static void count_to_three(void *argument) {
    counter *self = argument;
    self->frame = __builtin_frame_address(0);
    for (int local = 1; local <= 3; local++) {
        self->count = local;
        if (self->inner) ag_fiber_resume(self->inner);
        ag_fiber_yield(self->fiber);
    }
}

static void create_fiber(ag_stack_pool *pool, counter *self, void (*entry)(void *)) {
    self->fiber = ag_fiber_create(pool, 0, entry, self, nullptr);
    assert_non_null(self->fiber);
}

static void nested_fibers_keep_their_locals(void **state) {
    counter inner = {};
    create_fiber(*state, &inner, count_to_three);
    counter outer = {.inner = inner.fiber};
    create_fiber(*state, &outer, count_to_three);
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(ag_fiber_resume(outer.fiber), AG_FIBER_YIELDED);
        assert_int_equal(outer.count, i);
        assert_int_equal(inner.count, i);
    }
    assert_int_equal(ag_fiber_resume(outer.fiber), AG_FIBER_FINISHED);
    ag_fiber_destroy(*state, 0, outer.fiber);
    ag_fiber_destroy(*state, 0, inner.fiber);
}

static void stack_of_unfinished_fiber_is_reused(void **state) {
    counter first = {}, second = {};
    create_fiber(*state, &first, count_to_three);
    ag_fiber_resume(first.fiber);
    ag_fiber_destroy(*state, 0, first.fiber);
    create_fiber(*state, &second, count_to_three);
    ag_fiber_resume(second.fiber);
    assert_ptr_equal(first.frame, second.frame);
    ag_fiber_destroy(*state, 0, second.fiber);
}

static void *resume_and_record(void *argument) {
    counter *self = argument;
    if (ag_fiber_resume(self->fiber) == AG_FIBER_OVERFLOWED) self->count = -1;
    return nullptr;
}

static void resume_on_new_thread(counter *self) {
    ag_thread thread;
    assert_int_equal(ag_thread_start(&thread, resume_and_record, self, nullptr), AG_OK);
    ag_thread_join(thread);
}

static void fiber_migrates_between_threads(void **state) {
    counter self = {};
    create_fiber(*state, &self, count_to_three);
    for (int i = 1; i <= 3; i++) {
        resume_on_new_thread(&self);
        assert_int_equal(self.count, i);
    }
    ag_fiber_destroy(*state, 0, self.fiber);
}

[[gnu::noinline]] static int recurse(int kilobytes) {
    volatile char frame[900];
    frame[0] = 1;
    return kilobytes ? recurse(kilobytes - 1) + frame[0] : 0;
}

static void use_stack(void *argument) {
    counter *self = argument;
    self->count = recurse(self->count);
}

static void stack_overflow_is_reported_as_an_outcome(void **state) {
    for (int i = 0; i < 4; i++) {
        counter self = {.count = 1000000};
        create_fiber(*state, &self, use_stack);
        if (i % 2)
            resume_on_new_thread(&self);
        else
            resume_and_record(&self);
        assert_int_equal(self.count, -1);
        ag_fiber_destroy(*state, 0, self.fiber);
    }
    counter within_limit = {.count = 150};
    create_fiber(*state, &within_limit, use_stack);
    assert_int_equal(ag_fiber_resume(within_limit.fiber), AG_FIBER_FINISHED);
    assert_int_equal(within_limit.count, 150);
    ag_fiber_destroy(*state, 0, within_limit.fiber);
}

static void unprotect_page(int signal_number, siginfo_t *fault, void *context) {
    mprotect(fault->si_addr, 1, PROT_READ | PROT_WRITE);
}

static void touch_protected_page(void *argument) {
    volatile char *page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 7;
    ((counter *)argument)->count = *page == 7;
    munmap((void *)page, 1);
}

static void other_faults_reach_the_hosts_handler(void **state) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect_page, .sa_flags = SA_SIGINFO},
              nullptr);
    counter self = {};
    create_fiber(*state, &self, touch_protected_page);
    assert_int_equal(ag_fiber_resume(self.fiber), AG_FIBER_FINISHED);
    assert_int_equal(self.count, 1);
    ag_fiber_destroy(*state, 0, self.fiber);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create_pool, destroy_pool)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(nested_fibers_keep_their_locals),      TEST(stack_of_unfinished_fiber_is_reused),
        TEST(fiber_migrates_between_threads),       TEST(stack_overflow_is_reported_as_an_outcome),
        TEST(other_faults_reach_the_hosts_handler),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
