/* Maths and random distributions that are bit-identical on every platform, built on SLEEF. */
#include <agency/maths.h>
#include <agency/random.h>
#include <sleef.h>

double ag_math_sin(double angle) { return Sleef_cinz_sind1_u10purec(angle); }
double ag_math_cos(double angle) { return Sleef_cinz_cosd1_u10purec(angle); }
double ag_math_tan(double angle) { return Sleef_cinz_tand1_u10purec(angle); }
double ag_math_asin(double x) { return Sleef_cinz_asind1_u10purec(x); }
double ag_math_acos(double x) { return Sleef_cinz_acosd1_u10purec(x); }
double ag_math_atan2(double y, double x) { return Sleef_cinz_atan2d1_u10purec(y, x); }
double ag_math_tanh(double x) { return Sleef_cinz_tanhd1_u10purec(x); }
double ag_math_exp(double x) { return Sleef_cinz_expd1_u10purec(x); }
double ag_math_log(double x) { return Sleef_cinz_logd1_u10purec(x); }
double ag_math_pow(double x, double y) { return Sleef_cinz_powd1_u10purec(x, y); }

double ag_random_exponential(ag_agent *self, double mean) {
    return mean * (0 - ag_math_log(1 - ag_random(self)));
}

/* The Box-Muller transform. */
double ag_random_normal(ag_agent *self, double mean, double deviation) {
    double radius = sqrt(ag_random_exponential(self, 2));
    return mean + deviation * radius * ag_math_cos(2 * AG_PI * ag_random(self));
}

void ag_shuffle(ag_agent *self, void *items, size_t count, size_t size) {
    for (; count > 1; count--) {
        char *last = (char *)items + (count - 1) * size;
        char *other = (char *)items + ag_stream_below(&self->random, count) * size;
        for (size_t i = 0; i < size; i++) {
            char byte = last[i];
            last[i] = other[i];
            other[i] = byte;
        }
    }
}
