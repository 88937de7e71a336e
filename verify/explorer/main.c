/* The `explore` program. */
#include "explorer.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BAD_USAGE = 2, MAX_BUDGET = 99 };

static int print_usage(int status) {
    FILE *out = status ? stderr : stdout;
    (void)fprintf(out,
                  "usage: explore SCENARIO [--preemptions N] [--spurious N] [--no-pruning]\n"
                  "       explore SCENARIO --replay SCHEDULE\n"
                  "Runs every schedule with up to N (0 to %d) preemptions and spurious wake-ups;\n"
                  "by default 2 and 1. The scenarios are:\n",
                  MAX_BUDGET);
    for (const scenario_table *const *table = scenario_tables; *table; table++)
        for (size_t i = 0; i < (*table)->count; i++)
            (void)fprintf(out, "  %s\n", (*table)->items[i].name);
    return status;
}

static const scenario *find_scenario(const char *name) {
    for (const scenario_table *const *table = scenario_tables; *table; table++)
        for (size_t i = 0; i < (*table)->count; i++)
            if (strcmp((*table)->items[i].name, name) == 0) return &(*table)->items[i];
    return nullptr;
}

static bool parse_count(const char *text, int *count) {
    char *end = nullptr;
    long value = strtol(text, &end, 10);
    *count = (int)value;
    return end != text && !*end && value >= 0 && value <= MAX_BUDGET;
}

static void handle_crash(int signal_number) {
    explorer_fail("crash", "%s", strsignal(signal_number));
}

static void install_crash_handler(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    static char stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, nullptr);
    struct sigaction action = {.sa_handler = handle_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < AG_COUNT(signals); i++) sigaction(signals[i], &action, nullptr);
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"preemptions", required_argument, nullptr, 'p'},
        {"spurious", required_argument, nullptr, 's'},
        {"no-pruning", no_argument, nullptr, 'n'},
        {"replay", required_argument, nullptr, 'r'},
        {"help", no_argument, nullptr, 'h'},
        {},
    };
    search_budget limit = {.preemptions = 2, .spurious = 1};
    bool prune = true, is_valid = true;
    const char *schedule = nullptr;
    for (int code; (code = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        switch (code) {
        case 'p': is_valid &= parse_count(optarg, &limit.preemptions); break;
        case 's': is_valid &= parse_count(optarg, &limit.spurious); break;
        case 'n': prune = false; break;
        case 'r': schedule = optarg; break;
        case 'h': return print_usage(EXIT_SUCCESS);
        default: is_valid = false;
        }
    }
    const scenario *target = optind == argc - 1 ? find_scenario(argv[optind]) : nullptr;
    if (!target || !is_valid) return print_usage(BAD_USAGE);

    install_crash_handler();
    if (schedule) {
        replay_schedule(target, schedule);
        puts("no failure");
        return EXIT_SUCCESS;
    }
    search_statistics statistics = search_schedules(target, limit, prune);
    printf("threads: %" PRIu64 "\nstates: %" PRIu64 "\nschedules: %" PRIu64 "\noutcomes: %" PRIu64
           "\n",
           statistics.threads, statistics.states, statistics.schedules, statistics.outcomes);
    return EXIT_SUCCESS;
}
