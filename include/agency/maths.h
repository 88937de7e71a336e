/* Maths functions whose results are bit-identical on every processor, unlike the C library's.
 * Arithmetic, sqrt, floor and fabs are exact everywhere, and need no replacement. */
#pragma once

#include <agency/base.h>
#include <agency/detail/maths.h>
#include <math.h>

#define AG_PI 3.14159265358979323846

AG_API double ag_math_sin(double angle);
AG_API double ag_math_cos(double angle);
AG_API double ag_math_tan(double angle);
AG_API double ag_math_asin(double x);
AG_API double ag_math_acos(double x);
AG_API double ag_math_atan2(double y, double x);
AG_API double ag_math_tanh(double x);
AG_API double ag_math_exp(double x);
AG_API double ag_math_log(double x);
AG_API double ag_math_pow(double x, double y);

/* Single precision, inline and branch-free, so a pair rule that calls them still vectorises. For
 * every argument, each is within 2 ULP of the exact result, and treats zeros, infinities and NaN as
 * C's function does. They need -ffp-contract=off and no -ffast-math, like all model code. */
AG_INLINE float ag_math_sinf(float angle) { return ag_compute_sinf_(angle); }
AG_INLINE float ag_math_cosf(float angle) { return ag_compute_cosf_(angle); }
AG_INLINE float ag_math_atan2f(float y, float x) { return ag_compute_atan2f_(y, x); }
AG_INLINE float ag_math_expf(float x) { return ag_compute_expf_(x); }
AG_INLINE float ag_math_logf(float x) { return ag_compute_logf_(x); }
AG_INLINE float ag_math_powf(float x, float y) { return ag_compute_powf_(x, y); }

/* sin(pi * half_turns), with the same guarantees, in under half the time of ag_math_sinf. */
AG_INLINE float ag_math_sinpif(float half_turns) { return ag_compute_sinpif_(half_turns); }
