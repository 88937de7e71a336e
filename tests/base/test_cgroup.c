/* Control group limits, read from a mock of /proc and /sys/fs/cgroup. */
#include "support/testing.h"

#include "base/cgroup.h"
#include "support/temporary_directory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_limits(double cpu_count, double memory_bytes) {
    ag_cgroup_limits limits = ag_read_cgroup_limits("cgroup", "mountinfo");
    assert_true(limits.cpu_count == cpu_count);
    assert_true(limits.memory_bytes == memory_bytes);
}

static void version_2_takes_the_lowest_limit_of_the_ancestors(void **state) {
    write_file("cgroup", "0::/job/step\n");
    write_file("mountinfo", "1 0 8:1 / / rw - ext4 /dev/root rw\n"
                            "2 1 0:2 / v2 rw shared:4 - cgroup2 cgroup2 rw\n");
    write_file("v2/job/step/cpu.max", "max 100000\n");
    write_file("v2/job/step/memory.max", "max\n");
    assert_limits(INFINITY, INFINITY);
    write_file("v2/job/cpu.max", "150000 100000\n");
    write_file("v2/memory.max", "8000\n");
    assert_limits(1.5, 8000);
    write_file("v2/job/step/cpu.max", "400000 100000\n");
    write_file("v2/job/step/memory.max", "4000\n");
    assert_limits(1.5, 4000);
}

static void version_1_has_a_hierarchy_for_each_controller(void **state) {
    write_file("cgroup", "5:cpuset:/\n4:cpu,cpuacct:/pod/one\n3:memory:/pod/one\n0::/\n");
    write_file("mountinfo", "2 1 0:2 / sets rw - cgroup cgroup rw,cpuset\n"
                            "3 1 0:3 /pod cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                            "4 1 0:4 /pod/one memory rw - cgroup cgroup rw,memory\n");
    write_file("cpu/one/cpu.cfs_quota_us", "-1\n");
    write_file("cpu/one/cpu.cfs_period_us", "50000\n");
    write_file("memory/memory.limit_in_bytes", "3000000000\n");
    assert_limits(INFINITY, 3e9);
    write_file("cpu/one/cpu.cfs_quota_us", "25000\n");
    assert_limits(0.5, 3e9);
}

static void missing_or_malformed_files_give_no_limit(void **state) {
    write_file("cgroup", "\nnonsense\n0::/\n");
    write_file("mountinfo", " - cgroup2 \n");
    assert_limits(INFINITY, INFINITY);
    assert_int_equal(unlink("cgroup"), 0);
    assert_limits(INFINITY, INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_lowest_limit_of_the_ancestors),
        cmocka_unit_test(version_1_has_a_hierarchy_for_each_controller),
        cmocka_unit_test(missing_or_malformed_files_give_no_limit),
    };
    return cmocka_run_group_tests(tests, enter_temporary_directory, remove_temporary_directory);
}
