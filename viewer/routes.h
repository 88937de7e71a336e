/* The server's dynamic endpoints. page/protocol.d.ts describes their responses. */
#pragma once

#include "request.h"

/* A route has either `handle` or `read`. */
typedef struct {
    const char *method, *name;
    const char *content_type;
    void (*handle)(ag_http_request *request); /* Runs on the connection's thread. */
    ag_read_callback *read;                   /* Runs on the driver thread, given the request. */
    bool is_download;
} ag_route;

/* Null if no route matches. */
const ag_route *ag_route_find(const char *method, const char *name);
