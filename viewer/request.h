/* An HTTP request, as the route handlers see it. */
#pragma once

#include "session.h"

struct MHD_Connection;

/* The response body is what the handler writes to `response`, followed by `suffix`. An empty body
 * means that the model is not set up, or that nothing has changed. */
typedef struct {
    ag_session *session;
    struct MHD_Connection *connection;
    const char *body;

    FILE *response;
    void *suffix; /* A large buffer to send without copying. The server frees it. */
    size_t suffix_size;
    ag_error error; /* If set, its message replaces the response. */
} ag_http_request;

/* The value of a query parameter, or "" if it is absent. */
const char *ag_query_get_string(const ag_http_request *request, const char *name);

/* The value of a query parameter, or `fallback` if it is absent or invalid. */
int64_t ag_query_get_integer(const ag_http_request *request, const char *name, int64_t fallback);
double ag_query_get_double(const ag_http_request *request, const char *name, double fallback);

/* Writes `json` to the response and releases it. Null reports an allocation failure. */
void ag_respond_with_json(ag_http_request *request, json_t *json);
