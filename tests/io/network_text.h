/* Loads a network from text in memory, and compares it with a description. */
#pragma once

#include "support/testing.h"

#include <stdio.h>
#include <string.h>

/* The directed graph that a file holds, as "from>to:weight ... (node count)", or else the error.
 * `columns` is the value of --edge-columns, or null. The result is valid until the next call. */
const char *load_network_text(const char *bytes, size_t size, bool weighted, const char *columns);

/* `expected` is such a graph, or part of the error. */
void assert_columns_load_as(const char *text, const char *columns, bool weighted,
                            const char *expected);
void assert_loads_as(const char *text, bool weighted, const char *expected);

void assert_summary(const char *text, const char *expected);
