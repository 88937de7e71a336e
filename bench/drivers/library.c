/* Times a bundled model on one thread through the C library: MODEL STEPS [NAME VALUE]... */
#include <agency/agency.h>
#include <agency/bundled.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double get_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static ag_status run_model(ag_facilitator *facilitator, int64_t steps, char **arguments,
                           ag_error *error) {
    ag_status status = ag_facilitator_set_execution(
        facilitator, (ag_execution){.engine = AG_ENGINE_SEQUENTIAL}, error);
    for (; status == AG_OK && arguments[0] && arguments[1]; arguments += 2)
        status = ag_facilitator_set(facilitator, arguments[0], arguments[1], error);
    if (status == AG_OK) status = ag_facilitator_set_up(facilitator, 1, error);
    return status == AG_OK ? ag_facilitator_step(facilitator, steps, error) : status;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    const ag_model *const *model = ag_bundled_models;
    while (*model && strcmp((*model)->name, argv[1]) != 0) model++;
    if (!*model) return 2;

    ag_error error;
    double start = get_time();
    ag_facilitator *facilitator = ag_facilitator_create(*model, &error);
    if (!facilitator ||
        run_model(facilitator, strtoll(argv[2], nullptr, 10), argv + 3, &error) != AG_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("{\"seconds\": %.9f}\n", get_time() - start);
    ag_facilitator_destroy(facilitator);
    return 0;
}
