/* The HTTP server: access control, request limits, dispatch and responses. */
#include "assets.h"
#include "driver.h"
#include "routes.h"

#include <agency/status.h>

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

constexpr size_t TOKEN_DIGIT_COUNT = 32;
constexpr size_t MAX_BODY_BYTES = 4096;
constexpr size_t MAX_HEADER_BYTES = 64 << 10; /* Other servers on localhost set large cookies. */
constexpr unsigned MAX_CONNECTIONS = 128;
constexpr unsigned IDLE_TIMEOUT_SECONDS = 60;
constexpr ag_time DEFAULT_TICKET_LIFETIME = 30 * AG_SECOND;

typedef struct {
    char prefix[TOKEN_DIGIT_COUNT + 3]; /* "/TOKEN/" */
    char url[80];
} AccessUrl;

struct ag_viewer {
    ag_session session;
    ag_driver *driver;
    struct MHD_Daemon *daemon;
    AccessUrl page;   /* Every authorised path starts with its prefix. */
    AccessUrl ticket; /* Redirects to the page, once. */
    atomic_bool is_ticket_used;
    ag_time ticket_deadline; /* On get_elapsed_time's clock. */
};

typedef struct {
    size_t size;
    char bytes[MAX_BODY_BYTES + 1];
} RequestBody;

/* The buffers of a route's response, which live until it has been sent. */
typedef struct {
    char *written;
    size_t written_size;
    void *suffix;
} ResponseBody;

/* Takes ownership of `response`. Null closes the connection. */
static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status_code,
                                     const char *content_type, struct MHD_Response *response) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
    };
    if (!response) return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    for (size_t i = 0; i < AG_COUNT(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result result = MHD_queue_response(connection, status_code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_error(struct MHD_Connection *connection, unsigned status_code,
                                  const char *message) {
    return send_response(
        connection, status_code, "text/plain; charset=utf-8",
        MHD_create_response_from_buffer(strlen(message), (void *)message, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_asset(struct MHD_Connection *connection, const ag_asset *asset) {
    return send_response(
        connection, MHD_HTTP_OK, asset->content_type,
        MHD_create_response_from_buffer(asset->size, (void *)asset->bytes, MHD_RESPMEM_PERSISTENT));
}

static void free_response_body(void *context) {
    ResponseBody *body = context;
    free(body->written);
    free(body->suffix);
    free(body);
}

static void set_download_name(struct MHD_Response *response, const char *model_name,
                              const char *route_name) {
    char stem[64];
    snprintf(stem, sizeof stem, "%s", model_name);
    for (char *character = stem; *character; character++)
        if (!isalnum((unsigned char)*character)) *character = '_';
    char disposition[128];
    snprintf(disposition, sizeof disposition, "attachment; filename=\"%s-%s\"", stem, route_name);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_DISPOSITION, disposition);
}

static enum MHD_Result serve_route(const ag_route *route, ag_http_request *request) {
    ResponseBody *body = calloc(1, sizeof *body);
    request->response = body ? open_memstream(&body->written, &body->written_size) : nullptr;
    if (!request->response) {
        free(body);
        return MHD_NO;
    }
    if (route->handle)
        route->handle(request);
    else
        ag_session_read(request->session, route->read, request);
    body->suffix = request->suffix;

    ag_error *error = &request->error;
    bool has_write_error = ferror(request->response);
    if (fclose(request->response) != 0 || has_write_error) ag_set_out_of_memory(error);
    if (route->is_download && body->written_size == 0 && !error->status)
        ag_error_set(error, AG_BAD_INPUT, "the model is not set up");
    if (error->status) {
        free_response_body(body);
        unsigned status_code =
            error->status == AG_BAD_INPUT ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR;
        return send_error(request->connection, status_code, error->message);
    }

    struct MHD_IoVec buffers[] = {{body->written, body->written_size},
                                  {body->suffix, request->suffix_size}};
    struct MHD_Response *response =
        MHD_create_response_from_iovec(buffers, AG_COUNT(buffers), free_response_body, body);
    if (!response)
        free_response_body(body);
    else if (route->is_download)
        set_download_name(response, request->session->model->name, route->name);
    return send_response(request->connection, MHD_HTTP_OK, route->content_type, response);
}

static const char *get_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Prevents DNS rebinding. Any port is accepted, because a tunnel may use a different one. */
static bool is_loopback_host(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < AG_COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0) continue;
        const char *port = host + length;
        return !port[0] || (port[0] == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_same_origin(const char *origin, const char *host) {
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

/* Compares in constant time. */
static bool has_token(const AccessUrl *access, const char *path) {
    size_t length = sizeof access->prefix - 1;
    if (strlen(path) < length) return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < length; i++) difference |= path[i] ^ access->prefix[i];
    return difference == 0;
}

/* This clock also advances while the machine is suspended. */
static ag_time get_elapsed_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * AG_SECOND + now.tv_nsec;
}

/* Redirects the first use of an unexpired ticket to the page, and rejects anything else. */
static enum MHD_Result handle_unauthenticated(ag_viewer *viewer, struct MHD_Connection *connection,
                                              const char *path) {
    if (!has_token(&viewer->ticket, path) || get_elapsed_time() > viewer->ticket_deadline ||
        atomic_exchange(&viewer->is_ticket_used, true))
        return send_error(
            connection, MHD_HTTP_FORBIDDEN,
            "Use the full URL that the viewer printed, including its token and trailing slash.");
    struct MHD_Response *response = MHD_create_response_from_buffer(0, "", MHD_RESPMEM_PERSISTENT);
    if (response) MHD_add_response_header(response, MHD_HTTP_HEADER_LOCATION, viewer->page.prefix);
    return send_response(connection, MHD_HTTP_SEE_OTHER, "text/plain", response);
}

/* Checks the headers. If they are acceptable, allocates a RequestBody in `*request_state`. */
static enum MHD_Result begin_request(ag_viewer *viewer, struct MHD_Connection *connection,
                                     const char *path, void **request_state) {
    const char *host = get_header(connection, MHD_HTTP_HEADER_HOST);
    const char *origin = get_header(connection, "Origin");
    const char *content_length = get_header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!is_loopback_host(host))
        return send_error(connection, MHD_HTTP_FORBIDDEN, "The Host header must name localhost.");
    if (origin && !is_same_origin(origin, host))
        return send_error(connection, MHD_HTTP_FORBIDDEN, "Cross-origin requests are forbidden.");
    if (!has_token(&viewer->page, path)) return handle_unauthenticated(viewer, connection, path);
    if (content_length && strtoull(content_length, nullptr, 10) > MAX_BODY_BYTES)
        return send_error(connection, MHD_HTTP_CONTENT_TOO_LARGE, "the value exceeds 4,096 bytes");
    *request_state = calloc(1, sizeof(RequestBody));
    return *request_state ? MHD_YES : MHD_NO;
}

/* libmicrohttpd calls this once for the headers, once for each chunk of the body, and finally with
 * no data. */
static enum MHD_Result handle_request(void *context, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *chunk, size_t *chunk_size, void **request_state) {
    ag_viewer *viewer = context;
    RequestBody *body = *request_state;
    if (!body) return begin_request(viewer, connection, path, request_state);
    if (*chunk_size > 0) {
        if (*chunk_size > MAX_BODY_BYTES - body->size) return MHD_NO;
        memcpy(body->bytes + body->size, chunk, *chunk_size);
        body->size += *chunk_size;
        *chunk_size = 0;
        return MHD_YES;
    }

    const char *name = path + strlen(viewer->page.prefix);
    const ag_route *route = ag_route_find(method, name);
    ag_http_request request = {
        .session = &viewer->session, .connection = connection, .body = body->bytes};
    if (route) return serve_route(route, &request);
    const ag_asset *asset = ag_asset_find(name[0] ? name : "index.html");
    if (asset && strcmp(method, "GET") == 0) return send_asset(connection, asset);
    return send_error(connection, MHD_HTTP_NOT_FOUND, "Not found.");
}

static void end_request(void *context, struct MHD_Connection *connection, void **request_state,
                        enum MHD_RequestTerminationCode code) {
    free(*request_state);
}

static void format_access_url(AccessUrl *access, int port, const uint64_t token[2]) {
    snprintf(access->prefix, sizeof access->prefix, "/%016" PRIx64 "%016" PRIx64 "/", token[0],
             token[1]);
    snprintf(access->url, sizeof access->url, "http://127.0.0.1:%d%s", port, access->prefix);
}

/* Returns a listening loopback socket and sets the viewer's URLs, or returns -1. */
static int open_listener(ag_viewer *viewer, int port, ag_error *error) {
    if (port < 0 || port > UINT16_MAX) {
        ag_error_set(error, AG_BAD_INPUT, "port %d is outside 0 to 65535", port);
        return -1;
    }
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    socklen_t address_size = sizeof address;
    uint64_t tokens[2][2];
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || getentropy(tokens, sizeof tokens) != 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, address_size) != 0 ||
        listen(listener, MAX_CONNECTIONS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &address_size) != 0) {
        ag_error_set(error, AG_BAD_INPUT,
                     "cannot listen on port %d: %s; choose another, or 0 for any unused port", port,
                     errno == EADDRINUSE ? "it is in use" : strerror(errno));
        if (listener >= 0) close(listener);
        return -1;
    }
    format_access_url(&viewer->page, ntohs(address.sin_port), tokens[0]);
    format_access_url(&viewer->ticket, ntohs(address.sin_port), tokens[1]);
    return listener;
}

/* On success the daemon owns `listener`. A thread per connection lets one request wait for the
 * driver without blocking the others. */
static ag_status start_daemon(ag_viewer *viewer, int listener, ag_error *error) {
    // clang-format off
    viewer->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
        0, nullptr, nullptr, handle_request, viewer,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, nullptr,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEADER_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS,
        MHD_OPTION_END);
    // clang-format on
    return viewer->daemon ? AG_OK : ag_error_set(error, AG_FAILED, "cannot start the HTTP server");
}

static ag_status start_viewer(ag_viewer *viewer, ag_runner *runner, ag_viewer_options options,
                              ag_error *error) {
    AG_TRY(ag_session_init(&viewer->session, runner, error));
    int listener = open_listener(viewer, options.port, error);
    if (listener < 0) return AG_BAD_INPUT;
    viewer->driver = ag_driver_start(&viewer->session, runner, error);
    ag_time lifetime = options.ticket_lifetime ?: DEFAULT_TICKET_LIFETIME;
    if (ckd_add(&viewer->ticket_deadline, get_elapsed_time(), lifetime))
        viewer->ticket_deadline = AG_FOREVER;
    ag_status status = viewer->driver ? start_daemon(viewer, listener, error) : AG_FAILED;
    if (status != AG_OK) close(listener);
    return status;
}

ag_viewer *ag_viewer_open(ag_runner *runner, ag_viewer_options options, ag_error *error) {
    ag_viewer *viewer = calloc(1, sizeof *viewer);
    if (!viewer) {
        ag_set_out_of_memory(error);
        return nullptr;
    }
    if (start_viewer(viewer, runner, options, error) == AG_OK) return viewer;
    ag_viewer_close(viewer);
    return nullptr;
}

const char *ag_viewer_url(const ag_viewer *viewer) { return viewer->page.url; }
const char *ag_viewer_ticket(const ag_viewer *viewer) { return viewer->ticket.url; }

/* The driver stops first, which releases every request that is waiting for a read. */
bool ag_viewer_close(ag_viewer *viewer) {
    if (!viewer) return false;
    bool is_set_up = viewer->driver && ag_driver_stop(viewer->driver);
    if (viewer->daemon) MHD_stop_daemon(viewer->daemon);
    ag_session_free(&viewer->session);
    free(viewer);
    return is_set_up;
}
