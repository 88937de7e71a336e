/* The project's only C++. C has no shortest round-trip conversion, and printf and strtod are
 * several times slower than <charconv>, which matters in a table of ten million agents. */
extern "C" {
#include "base/float_text.h"
}

#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <typename Float> static double parse_number(const char *text) {
    while (is_space(*text)) text++;
    if (text[0] == '+' && text[1] != '-') text++;
    const char *end = text + std::strlen(text);
    while (end > text && is_space(end[-1])) end--;

    Float number = 0;
    auto [parsed_end, error] = std::from_chars(text, end, number);
    if (parsed_end != end || error == std::errc::invalid_argument) return NAN;
    if (error != std::errc::result_out_of_range) return number;
    /* from_chars does not distinguish overflow from underflow. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    double estimate = strtod_l(text, nullptr, c_locale);
    freelocale(c_locale);
    return std::copysign(std::fabs(estimate) < 1 ? 0 : HUGE_VAL, estimate);
}

double ag_parse_float(const char *text, bool is_single_precision) {
    return is_single_precision ? parse_number<float>(text) : parse_number<double>(text);
}

void ag_format_float(double number, bool is_single_precision, char *buffer, size_t size) {
    /* The default format would write a million as 1e+06. */
    bool is_fixed = number == 0 || (std::fabs(number) >= 1e-4 && std::fabs(number) < 1e16);
    auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
    auto write = [&](auto x) { return std::to_chars(buffer, buffer + size - 1, x, format).ptr; };
    *(is_single_precision ? write(static_cast<float>(number)) : write(number)) = '\0';
}
