/* The inline single-precision functions: accuracy, special values, and identical bits at every
 * vector width. With the argument `exhaustive`, the unary functions are tested on every float. */
#include "support/testing.h"

#include <agency/isa.h>
#include <agency/maths.h>
#include <agency/random.h>
#include <float.h>
#include <sleef.h>
#include <string.h>

enum { BATCH_SIZE = 4096, BATCH_COUNT = 48 };
typedef enum { SIN, COS, EXP, LOG, POW, ATAN2, FUNCTION_COUNT } Function;

typedef struct {
    float x[BATCH_SIZE], y[BATCH_SIZE];
} Arguments;

#define EVALUATE_ALL(function, expression)                                                         \
    case function:                                                                                 \
        for (int i = 0; i < BATCH_SIZE; i++) results[i] = (expression);                            \
        break;
#define DEFINE_EVALUATOR(isa, attributes, lane_count, prefix)                                      \
    attributes static void prefix##isa(Function function, const Arguments *restrict arguments,     \
                                       float *restrict results) {                                  \
        const float *x = arguments->x, *y = arguments->y;                                          \
        switch (function) {                                                                        \
            EVALUATE_ALL(SIN, ag_math_sinf(x[i]))                                                  \
            EVALUATE_ALL(COS, ag_math_cosf(x[i]))                                                  \
            EVALUATE_ALL(EXP, ag_math_expf(x[i]))                                                  \
            EVALUATE_ALL(LOG, ag_math_logf(x[i]))                                                  \
            EVALUATE_ALL(POW, ag_math_powf(x[i], y[i]))                                            \
        default: EVALUATE_ALL(ATAN2, ag_math_atan2f(x[i], y[i]))                                   \
        }                                                                                          \
    }
#define LIST_EVALUATOR(isa, attributes, lane_count, prefix) [isa] = prefix##isa,
AG_EACH_ISA(DEFINE_EVALUATOR, evaluate_)
static void (*const evaluators[])(Function, const Arguments *,
                                  float *) = {AG_EACH_ISA(LIST_EVALUATOR, evaluate_)};

typedef struct {
    float scalar; /* Ours, outside any vector loop. */
    float sleef;
    double exact; /* To within the rounding of a double. */
} Results;

[[gnu::noinline]] static Results compute_results(Function function, float x, float y) {
    const double a = x, b = y;
    switch (function) {
    case SIN: return (Results){ag_math_sinf(x), Sleef_cinz_sinf1_u10purec(x), sin(a)};
    case COS: return (Results){ag_math_cosf(x), Sleef_cinz_cosf1_u10purec(x), cos(a)};
    case EXP: return (Results){ag_math_expf(x), Sleef_cinz_expf1_u10purec(x), exp(a)};
    case LOG: return (Results){ag_math_logf(x), Sleef_cinz_logf1_u10purec(x), log(a)};
    case POW: return (Results){ag_math_powf(x, y), Sleef_cinz_powf1_u10purec(x, y), pow(a, b)};
    default: return (Results){ag_math_atan2f(x, y), Sleef_cinz_atan2f1_u10purec(x, y), atan2(a, b)};
    }
}

static uint32_t get_bits(float x) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static float make_float(uint32_t bits) {
    float x = 0;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static bool is_accurate(Results results) {
    uint32_t bits = get_bits(results.scalar);
    if (isnan(results.exact)) return bits == 0x7fc00000;
    if (results.exact == 0 || isinf(results.exact)) return bits == get_bits((float)results.exact);
    return llabs((int64_t)bits - get_bits((float)results.exact)) <= 1 &&
           llabs((int64_t)bits - get_bits(results.sleef)) <= 2;
}

/* Returns a hash of the results. */
static uint64_t check_batch(Function function, const Arguments *arguments) {
    float expected[BATCH_SIZE], actual[BATCH_SIZE];
    uint64_t hash = 0;
    for (int i = 0; i < BATCH_SIZE; i++) {
        Results results = compute_results(function, arguments->x[i], arguments->y[i]);
        if (!is_accurate(results))
            fail_msg("function %d of %a and %a is %a; SLEEF gives %a, and the exact result is %a",
                     function, arguments->x[i], arguments->y[i], results.scalar, results.sleef,
                     results.exact);
        expected[i] = results.scalar;
        hash = ag_mix(hash ^ get_bits(results.scalar));
    }
    for (ag_isa isa = 0; isa < AG_COUNT(evaluators); isa++) {
        if (!evaluators[isa] || !ag_isa_is_supported(isa)) continue;
        evaluators[isa](function, arguments, actual);
        assert_memory_equal(actual, expected, sizeof actual);
    }
    return hash;
}

/* Alternates between any bit patterns and arguments whose result is neither 0, 1 nor infinite. */
static void generate_arguments(Function function, uint64_t *stream, Arguments *arguments) {
    for (int i = 0; i < BATCH_SIZE; i++) {
        float x = make_float((uint32_t)ag_stream_next(stream));
        float y = make_float((uint32_t)ag_stream_next(stream));
        double uniform = 2 * ag_stream_uniform(stream) - 1;
        if (i % 2) x = (float)((2 * ag_stream_uniform(stream) - 1) * (i % 4 == 1 ? 2 : 110));
        if (i % 3 && function == POW) y = (float)(uniform * 110 / ag_math_log(fabsf(x)));
        if (i % 3 == 1 && function == POW) y = floorf(y);
        if (i % 3 && function == ATAN2) y = (float)(uniform * 3 * x);
        arguments->x[i] = x;
        arguments->y[i] = y;
    }
}

static void random_arguments_give_accurate_results_and_the_golden_hash(void **state) {
    uint64_t stream = 1, hash = 0;
    for (Function function = 0; function < FUNCTION_COUNT; function++) {
        for (int batch = 0; batch < BATCH_COUNT; batch++) {
            Arguments arguments;
            generate_arguments(function, &stream, &arguments);
            hash = ag_mix(hash ^ check_batch(function, &arguments));
        }
    }
    assert_int_equal(hash, 0x2bd700a034e33030);
}

static void every_pair_of_boundary_values_is_accurate(void **state) {
    /* The last row has the floats that are closest to a multiple of pi / 2. */
    // clang-format off
    const float magnitudes[] = {
        0, FLT_TRUE_MIN, 0x1.fffffcp-127F, FLT_MIN, FLT_MAX, INFINITY, NAN,
        0.5F, 0x1.fffffep-1F, 1, 0x1.000002p0F, 1.5F, 2, 3, 10, 127, 128, 149, 150,
        0x1p23F - 0.5F, 0x1p23F + 1, 0x1p24F - 1, 0x1p24F, 0x1.fffffep75F, 0x1p76F,
        0x1.62e42ep6F, 0x1.62e43p6F, 0x1.9fe368p6F,
        0x1.921fb6p0F, 0x1.f9cbe2p7F, 0x1.47d0fep34F, 0x1.f37c8ap95F};
    // clang-format on
    constexpr int count = 2 * AG_COUNT(magnitudes);
    static_assert(count * count == BATCH_SIZE);
    Arguments arguments;
    for (int i = 0; i < BATCH_SIZE; i++) {
        arguments.x[i] = copysignf(magnitudes[i / count / 2], i / count % 2 ? -1 : 1);
        arguments.y[i] = copysignf(magnitudes[i % count / 2], i % 2 ? -1 : 1);
    }
    for (Function function = 0; function < FUNCTION_COUNT; function++)
        check_batch(function, &arguments);
}

/* The reference reduces its argument exactly, to at most a quarter turn. */
static void sinpif_is_within_2_ulp(void **state) {
    for (uint32_t bits = 0; bits < 0x7f800000; bits += 4099) {
        float x = make_float(bits), result = ag_math_sinpif(x);
        double exact = sin(AG_PI * remainder(x, 1)) * (fabs(remainder(x, 2)) > 0.5 ? -1 : 1) + 0.0;
        assert_true(fabs(result - exact) <= 2 * ldexp(1, ilogb(fmax(fabs(exact), FLT_MIN)) - 23));
        assert_int_equal(!signbit(result), !signbit(exact));
        assert_int_equal(get_bits(ag_math_sinpif(-x)), get_bits(-result));
    }
    assert_true(ag_math_sinpif(0.5F) == 1 && ag_math_sinpif(1.5F) == -1);
    assert_true(isnan(ag_math_sinpif(INFINITY)) && isnan(ag_math_sinpif(NAN)));
}

static void representable_results_are_exact(void **state) {
    assert_true(ag_math_cosf(0) == 1 && ag_math_sinf((float)AG_PI / 2) == 1);
    assert_true(ag_math_expf(0) == 1 && ag_math_logf(1) == 0);
    assert_true(ag_math_atan2f(0, -1) == (float)AG_PI && ag_math_atan2f(1, 1) == (float)AG_PI / 4);
    for (int base = -50; base <= 50; base++) {
        assert_true(ag_math_powf((float)base, 3) == (float)(base * base * base));
        assert_true(ag_math_powf((float)(base * base), 0.5F) == (float)abs(base));
    }
}

static void every_float_gives_accurate_results(void **state) {
    Arguments arguments = {};
    for (uint64_t first = 0; first <= UINT32_MAX; first += BATCH_SIZE) {
        for (uint32_t i = 0; i < BATCH_SIZE; i++) arguments.x[i] = make_float(first + i);
        for (Function function = SIN; function <= LOG; function++)
            check_batch(function, &arguments);
    }
}

int main(int argument_count, char **arguments) {
    const struct CMUnitTest exhaustive[] = {cmocka_unit_test(every_float_gives_accurate_results)};
    if (argument_count > 1 && !strcmp(arguments[1], "exhaustive"))
        return cmocka_run_group_tests(exhaustive, nullptr, nullptr);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_arguments_give_accurate_results_and_the_golden_hash),
        cmocka_unit_test(every_pair_of_boundary_values_is_accurate),
        cmocka_unit_test(sinpif_is_within_2_ulp),
        cmocka_unit_test(representable_results_are_exact),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
