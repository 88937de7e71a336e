/* The endpoint for the page's text panels. */
#pragma once

#include "request.h"

/* Responds with the hash, the event log, the agent table and the inspected agent. */
void ag_handle_report(ag_http_request *request);
