/* The test function of Ishigami and Homma (1990), whose Sobol indices are known exactly. */
#include <agency/agency.h>

typedef struct {
    double x1, x2, x3, a, b, noise;
} Inputs;

typedef struct {
    double y;
} Output;

static void evaluate_function(ag_agent *self) {
    const Inputs *in = ag_parameters(self);
    Output *out = ag_state(self);
    double wave = ag_math_sin(in->x2), square = in->x3 * in->x3;
    out->y = ag_math_sin(in->x1) * (1 + in->b * square * square) + in->a * wave * wave;
    out->y += ag_random_normal(self, 0, in->noise);
    ag_end(self);
}

static void measure_output(ag_facilitator *facilitator, double *metrics) {
    const Output *out = ag_facilitator_find(facilitator, AG_FACILITATOR, nullptr);
    metrics[0] = out->y;
}

static const ag_parameter inputs[] = {
    AG_PARAMETER(Inputs, x1, "0"), AG_PARAMETER(Inputs, x2, "0"),  AG_PARAMETER(Inputs, x3, "0"),
    AG_PARAMETER(Inputs, a, "7"),  AG_PARAMETER(Inputs, b, "0.1"), AG_PARAMETER(Inputs, noise, "0"),
};

static const ag_kind no_agents[] = {{.name = "nobody"}};
static const ag_metric outputs[] = {{"y"}};

AG_MODEL(ishigami) = {
    .name = "ishigami",
    .steps = 1,
    .parameters = AG_TABLE(inputs),
    .kinds = AG_TABLE(no_agents),
    .metrics = AG_TABLE(outputs),
    .facilitator = {.name = "function", .state = AG_FIELDS(Output, y), .update = evaluate_function},
    .measure = measure_output,
};
