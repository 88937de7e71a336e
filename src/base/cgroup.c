/* Finds each hierarchy's mount point, and reads the limits from the process's group up to it. */
#include "base/cgroup.h"

#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

static bool has_item(const char *list, const char *item) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0) return true;
    }
    return false;
}

/* Returns the number at `index` in a file. "max", -1 and a missing file all give NaN. */
static double read_limit(const char *directory, const char *name, int index) {
    char path[PATH_MAX], text[64] = "", *cursor = text;
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file) return NAN;
    bool is_read = fgets(text, sizeof text, file);
    fclose(file);
    long long value = 0;
    for (int i = 0; is_read && i <= index; i++) value = strtoll(cursor, &cursor, 10);
    return value > 0 ? (double)value : NAN;
}

/* `controllers` is empty for version 2. fmin ignores a NaN. */
static void read_group(const char *directory, const char *controllers, ag_cgroup_limits *limits) {
    double cpu_count = NAN, memory_bytes = NAN;
    if (!*controllers) {
        cpu_count = read_limit(directory, "cpu.max", 0);
        if (!isnan(cpu_count)) cpu_count /= read_limit(directory, "cpu.max", 1);
        memory_bytes = read_limit(directory, "memory.max", 0);
    }
    if (has_item(controllers, "cpu"))
        cpu_count = read_limit(directory, "cpu.cfs_quota_us", 0) /
                    read_limit(directory, "cpu.cfs_period_us", 0);
    if (has_item(controllers, "memory"))
        memory_bytes = read_limit(directory, "memory.limit_in_bytes", 0);
    limits->cpu_count = fmin(limits->cpu_count, cpu_count);
    limits->memory_bytes = fmin(limits->memory_bytes, memory_bytes);
}

/* `mount` is "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE CONTROLLERS". Returns
 * whether it is the hierarchy of `controllers`. */
static bool read_mount(char *mount, const char *controllers, const char *group,
                       ag_cgroup_limits *limits) {
    char *cursor = strstr(mount, *controllers ? " - cgroup " : " - cgroup2 ");
    if (!cursor) return false;
    cursor[strcspn(cursor, "\n")] = '\0';
    const char *controller = has_item(controllers, "cpu") ? "cpu" : "memory";
    if (*controllers && !has_item(strrchr(cursor, ' ') + 1, controller)) return false;
    const char *fields[5];
    for (size_t i = 0; i < AG_COUNT(fields); i++) fields[i] = strsep(&mount, " ") ?: "";

    /* A container may have only its own subtree mounted. */
    size_t root_length = strcmp(fields[3], "/") == 0 ? 0 : strlen(fields[3]);
    const char *subgroup = strncmp(group, fields[3], root_length) == 0 ? group + root_length : "";
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%s", fields[4], strcmp(subgroup, "/") ? subgroup : "");
    for (;;) {
        read_group(directory, controllers, limits);
        char *slash = strrchr(directory, '/');
        if (!slash || slash < directory + strlen(fields[4])) return true;
        *slash = '\0';
    }
}

ag_cgroup_limits ag_read_cgroup_limits(const char *cgroup_path, const char *mountinfo_path) {
    ag_cgroup_limits limits = {INFINITY, INFINITY};
    FILE *groups = fopen(cgroup_path, "re"), *mounts = fopen(mountinfo_path, "re");
    AG_AUTO_FREE char *line = nullptr;
    AG_AUTO_FREE char *mount = nullptr;
    size_t line_capacity = 0, mount_capacity = 0;
    while (groups && mounts && getline(&line, &line_capacity, groups) > 0) {
        char *group = line; /* "ID:CONTROLLERS:GROUP" */
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group ||
            (*controllers && !has_item(controllers, "cpu") && !has_item(controllers, "memory")))
            continue;
        bool is_done = fseek(mounts, 0, SEEK_SET) != 0;
        while (!is_done && getline(&mount, &mount_capacity, mounts) > 0)
            is_done = read_mount(mount, controllers, group, &limits);
    }
    if (groups) fclose(groups);
    if (mounts) fclose(mounts);
    return limits;
}

ag_cgroup_limits ag_get_cgroup_limits(void) {
    /* Threads that race here store the same values. */
    static _Atomic double cpu_count, memory_bytes;
    if (cpu_count == 0) {
        ag_cgroup_limits limits =
            ag_read_cgroup_limits("/proc/self/cgroup", "/proc/self/mountinfo");
        memory_bytes = limits.memory_bytes;
        cpu_count = limits.cpu_count;
    }
    return (ag_cgroup_limits){cpu_count, memory_bytes};
}
