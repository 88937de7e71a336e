/* The endpoints that need a scene. */
#pragma once

#include "request.h"

/* Responds with a line of JSON, and then the scene's arrays. */
void ag_handle_frame(ag_http_request *request);

/* Responds with a PNG image of the scene. */
void ag_handle_picture(ag_http_request *request);

/* Responds with the id of the agent nearest to a point. `context` is the ag_http_request. */
void ag_read_nearest_agent(ag_run_data *run, void *context);
