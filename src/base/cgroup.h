/* The resource limits that a container or a batch scheduler imposes through control groups. */
#pragma once

/* Each is the lowest limit of the group and its ancestors, or infinity. */
typedef struct {
    double cpu_count; /* The quota divided by its period, so it may be fractional. */
    double memory_bytes;
} ag_cgroup_limits;

/* Reads versions 1 and 2, from files in the formats of /proc/self/cgroup and /proc/self/mountinfo.
 */
ag_cgroup_limits ag_read_cgroup_limits(const char *cgroup_path, const char *mountinfo_path);

/* The limits of this process, which are read once. */
ag_cgroup_limits ag_get_cgroup_limits(void);
