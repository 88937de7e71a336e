/* The starter models and strategies that `agency new` writes. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name, *text;
} cli_template;

extern const cli_template cli_templates[];
extern const size_t cli_template_count;
