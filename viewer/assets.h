/* The page's static files, which are embedded in the library. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name, *content_type;
    const unsigned char *bytes;
    size_t size;
} ag_asset;

/* Null if no asset has this file name. */
const ag_asset *ag_asset_find(const char *name);
