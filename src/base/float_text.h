/* Exact, locale-independent conversion between floating-point numbers and decimal text. */
#pragma once

#include <stddef.h>

/* The nearest double, or float if `is_single_precision`. Overflow gives an infinity, and anything
 * but one number with optional surrounding white space gives NaN. */
double ag_parse_float(const char *text, bool is_single_precision);

/* Writes the shortest text that parses back to `number`. A `size` of 32 is always enough. */
void ag_format_float(double number, bool is_single_precision, char *buffer, size_t size);
