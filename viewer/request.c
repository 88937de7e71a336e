/* Reads a request's query parameters, and writes JSON responses. */
#include "request.h"

#include <agency/status.h>

#include <microhttpd.h>

const char *ag_query_get_string(const ag_http_request *request, const char *name) {
    const char *value =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}

int64_t ag_query_get_integer(const ag_http_request *request, const char *name, int64_t fallback) {
    int64_t value = fallback;
    ag_value_parse(ag_of_int64.fields, ag_query_get_string(request, name), &value, nullptr);
    return value;
}

double ag_query_get_double(const ag_http_request *request, const char *name, double fallback) {
    double value = fallback;
    ag_value_parse(ag_of_double.fields, ag_query_get_string(request, name), &value, nullptr);
    return value;
}

void ag_respond_with_json(ag_http_request *request, json_t *json) {
    if (json)
        ag_json_write(request->response, json);
    else
        ag_set_out_of_memory(&request->error);
    json_decref(json);
}
