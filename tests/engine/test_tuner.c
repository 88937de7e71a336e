/* The tuner, on simulated machines with a fake clock. */
#include "engine/tuner.h"
#include "support/testing.h"

#include <agency/random.h>

constexpr int INTERVAL_COUNT = 40'000;
constexpr int64_t WORK_COUNT = 2000;

/* A machine and a workload. The costs are nanoseconds per unit of work. */
typedef struct {
    int cpu_count;
    double compute_cost;       /* Divided among the workers. */
    double communication_cost; /* Added whenever there is more than one worker. */
    double cost_per_worker;    /* Added for each worker after the first. */
    double noise;              /* The maximum relative error of an interval's duration. */
    ag_time preemption;        /* Added to one interval in every 200. */
} simulated_machine;

static double get_cost(simulated_machine machine, int worker_count) {
    return machine.compute_cost / worker_count + (worker_count > 1) * machine.communication_cost +
           (worker_count - 1) * machine.cost_per_worker;
}

/* Returns the mean cost under `tuner`, over that of the best fixed worker count. */
static double measure_slowdown(ag_tuner *tuner, simulated_machine machine) {
    double min_cost = get_cost(machine, 1);
    for (int count = 2; count <= machine.cpu_count; count++)
        if (get_cost(machine, count) < min_cost) min_cost = get_cost(machine, count);

    uint64_t random_stream = 1;
    double total_cost = 0;
    for (int i = 0; i < INTERVAL_COUNT; i++) {
        int worker_count = ag_tuner_apply_limit(tuner, machine.cpu_count);
        assert_in_range(worker_count, 1, machine.cpu_count);
        double cost = get_cost(machine, worker_count);
        total_cost += cost;
        double error = machine.noise * ((double)ag_stream_below(&random_stream, 2001) / 1000 - 1);
        ag_time delay = i % 200 == 30 ? machine.preemption : 0;
        ag_tuner_record(tuner, (ag_time)(cost * (1 + error) * WORK_COUNT) + delay, WORK_COUNT);
    }
    return total_cost / INTERVAL_COUNT / min_cost;
}

static double measure_new_tuner(simulated_machine machine) {
    ag_tuner tuner = ag_tuner_create(machine.cpu_count, machine.cpu_count);
    return measure_slowdown(&tuner, machine);
}

static const simulated_machine scalable = {.cpu_count = 2, .compute_cost = 100};
static const simulated_machine communication_bound = {
    .cpu_count = 2, .compute_cost = 50, .communication_cost = 75};

static void worker_count_grows_with_duration(void **) {
    ag_tuner tuner = ag_tuner_create(48, 48);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 0), 1);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 11'000), 1);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 12'000), 2);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 70'000), 8);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 250'000), 32);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 300'000), 48);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 1e18), 48);
}

static void only_long_jobs_exceed_the_cpu_count(void **) {
    ag_tuner tuner = ag_tuner_create(8, 2);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, 10 * AG_MILLISECOND), 2);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, AG_SECOND), 8);
    assert_int_equal(ag_tuner_apply_limit(&tuner, 8), 8);
    tuner = ag_tuner_create(3, 64);
    assert_int_equal(ag_tuner_choose_worker_count(&tuner, AG_SECOND), 3);
}

static void scalable_work_gets_every_cpu(void **) {
    static const int cpu_counts[] = {1, 2, 3, 12, 16, 64};
    for (size_t i = 0; i < AG_COUNT(cpu_counts); i++)
        assert_true(measure_new_tuner((simulated_machine){cpu_counts[i], 320}) < 1.01);
}

static void communication_bound_work_gets_one_worker(void **) {
    simulated_machine machine = communication_bound;
    for (; machine.cpu_count <= 64; machine.cpu_count *= 2) {
        double slowdown = measure_new_tuner(machine);
        assert_true(slowdown > 1); /* It still probes. */
        assert_true(slowdown < 1.03);
    }
}

static void an_intermediate_worker_count_is_found(void **) {
    for (int expected = 4; expected <= 32; expected *= 2) {
        simulated_machine machine = {
            .cpu_count = 64, .compute_cost = 320, .cost_per_worker = 320.0 / expected / expected};
        ag_tuner tuner = ag_tuner_create(64, 64);
        assert_true(measure_slowdown(&tuner, machine) < 1.03);
        assert_int_equal(tuner.best_limit, expected);
    }
}

static void the_limit_follows_a_change_of_workload(void **) {
    ag_tuner tuner = ag_tuner_create(2, 2);
    measure_slowdown(&tuner, communication_bound);
    assert_true(measure_slowdown(&tuner, scalable) < 1.05);
    assert_true(measure_slowdown(&tuner, communication_bound) < 1.05);
}

/* Two workers are slower than one here, and sixteen are faster. */
static void a_local_optimum_at_one_worker_is_left(void **) {
    simulated_machine machine = {.cpu_count = 16, .compute_cost = 100, .communication_cost = 200};
    ag_tuner tuner = ag_tuner_create(16, 16);
    measure_slowdown(&tuner, machine);
    assert_int_equal(tuner.best_limit, 1);
    machine.communication_cost = 60;
    assert_true(measure_slowdown(&tuner, machine) < 1.03);
}

static void noise_and_preemption_do_not_change_the_choice(void **) {
    simulated_machine machines[] = {scalable, communication_bound};
    for (size_t i = 0; i < AG_COUNT(machines); i++) {
        machines[i].noise = 0.2;
        assert_true(measure_new_tuner(machines[i]) < 1.02);
        machines[i].preemption = 5 * AG_MILLISECOND;
        assert_true(measure_new_tuner(machines[i]) < 1.02);
    }
}

static void expensive_work_is_never_tried_on_one_worker(void **) {
    assert_true(measure_new_tuner((simulated_machine){2, 2000}) == 1);
}

static void a_long_interval_removes_the_limit(void **) {
    ag_tuner tuner = ag_tuner_create(2, 2);
    measure_slowdown(&tuner, communication_bound);
    assert_int_equal(tuner.best_limit, 1);
    ag_tuner_record(&tuner, AG_SECOND, AG_SECOND);
    assert_int_equal(tuner.worker_limit, 2);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worker_count_grows_with_duration),
        cmocka_unit_test(only_long_jobs_exceed_the_cpu_count),
        cmocka_unit_test(scalable_work_gets_every_cpu),
        cmocka_unit_test(communication_bound_work_gets_one_worker),
        cmocka_unit_test(an_intermediate_worker_count_is_found),
        cmocka_unit_test(the_limit_follows_a_change_of_workload),
        cmocka_unit_test(a_local_optimum_at_one_worker_is_left),
        cmocka_unit_test(noise_and_preemption_do_not_change_the_choice),
        cmocka_unit_test(expensive_work_is_never_tried_on_one_worker),
        cmocka_unit_test(a_long_interval_removes_the_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
