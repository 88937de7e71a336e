/* Means and proportions with 95% confidence intervals. */
#include <agency/statistics.h>

#include <math.h>

constexpr double NORMAL_QUANTILE = 1.959963984540054;

/* The 0.975 quantile of Student's t, to 1e-6. Beyond the table it uses Fisher's expansion. */
static double get_student_quantile(int64_t degrees_of_freedom) {
    static const double table[] = {12.7062047, 4.3026527, 3.1824463, 2.7764451, 2.5705818,
                                   2.4469119,  2.3646243, 2.3060041, 2.2621572, 2.2281389,
                                   2.2009852,  2.1788128, 2.1603687, 2.1447867};
    if (degrees_of_freedom <= (int64_t)AG_COUNT(table)) return table[degrees_of_freedom - 1];
    double z = NORMAL_QUANTILE, square = z * z, n = (double)degrees_of_freedom;
    double g1 = (square + 1) / 4;
    double g2 = ((5 * square + 16) * square + 3) / 96;
    double g3 = (((3 * square + 19) * square + 17) * square - 15) / 384;
    double g4 = ((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160;
    return z * (1 + (g1 + (g2 + (g3 + g4 / n) / n) / n) / n);
}

void ag_sample_add(ag_sample *sample, double value) {
    if (isnan(value)) return;
    if (sample->count == 0 || value < sample->least) sample->least = value;
    if (sample->count == 0 || value > sample->most) sample->most = value;
    double deviation = value - sample->mean;
    sample->mean += deviation / (double)++sample->count;
    sample->squares += deviation * (value - sample->mean);
}

double ag_sample_deviation(const ag_sample *sample) {
    return sample->count < 2 ? NAN : sqrt(sample->squares / (double)(sample->count - 1));
}

ag_estimate ag_estimate_mean(const ag_sample *sample) {
    if (sample->count < 2) return (ag_estimate){sample->count ? sample->mean : NAN, NAN, NAN};
    double margin = get_student_quantile(sample->count - 1) * ag_sample_deviation(sample) /
                    sqrt((double)sample->count);
    return (ag_estimate){sample->mean, sample->mean - margin, sample->mean + margin};
}

ag_estimate ag_estimate_share(int64_t successes, int64_t trials) {
    if (trials <= 0) return (ag_estimate){NAN, NAN, NAN};
    double z = NORMAL_QUANTILE, n = (double)trials, proportion = (double)successes / n;
    double centre = ((double)successes + z * z / 2) / (n + z * z);
    double margin = z * sqrt(n * proportion * (1 - proportion) + z * z / 4) / (n + z * z);
    return (ag_estimate){proportion, successes == 0 ? 0 : centre - margin,
                         successes == trials ? 1 : centre + margin};
}
