/* The final picture and the movie.
 *
 * An encoded movie cannot be appended to. A run with checkpoints therefore also logs its frames as
 * PNG images, and a resumed run encodes that log again before its own frames. */
#include "run/output/encoder.h"
#include "run/output/writer.h"

#include "io/file.h"
#include "run/interrupt.h"
#include "sync/platform.h"

#include <limits.h>

/* How long one picture may take after an interrupt. */
constexpr ag_time INTERRUPT_TIMEOUT = 2 * AG_SECOND;

/* An index into the writer's `position`: the step or, in a free run, the safepoint of the last
 * frame. */
enum { LAST_FRAME };

typedef struct {
    ag_picture picture;
    ag_time draw_start_time;
    bool is_cancelled;
    ag_encoder encoder;
    int64_t safepoint_count;
} Renderer;

static bool should_cancel_drawing(void *context) {
    Renderer *renderer = context;
    ag_time interrupt_time = ag_interrupt_get_time();
    renderer->is_cancelled =
        interrupt_time && ag_get_monotonic_time() >=
                              AG_MAX(interrupt_time, renderer->draw_start_time) + INTERRUPT_TIMEOUT;
    return renderer->is_cancelled;
}

static ag_status draw_picture(ag_output_writer *writer, ag_error *error) {
    Renderer *renderer = writer->state;
    ag_picture_style style = writer->options->style;
    style.should_cancel = should_cancel_drawing;
    style.context = renderer;
    renderer->draw_start_time = ag_get_monotonic_time();
    return ag_picture_draw(&renderer->picture, writer->facilitator, style, error);
}

static ag_status write_picture(ag_output_writer *writer, ag_error *error) {
    AG_TRY(draw_picture(writer, error));
    return ag_picture_write_png(ag_output_stream(writer->file),
                                &((Renderer *)writer->state)->picture, error);
}

static ag_status open_movie(ag_output_writer *writer, ag_error *error) {
    Renderer *renderer = writer->state;
    if (writer->options->every_time)
        return ag_error_set(error, AG_BAD_INPUT, "--every: --movie needs a step count, not a time");
    writer->position[LAST_FRAME] = -1;
    writer->format = "frames";
    if (writer->has_checkpoints && *ag_output_partial_path(writer->file)) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s.frames", writer->path);
        writer->log =
            ag_open_requested_file(writer->options, (ag_output_request){"movie", path}, error);
        if (!writer->log) return AG_BAD_INPUT;
    }
    ag_status status =
        ag_encoder_start(&renderer->encoder, writer->path, writer->log ? "png_pipe" : "ppm_pipe",
                         ag_output_descriptor(writer->file), error);
    return AG_WITH_CONTEXT(status, error, "--movie");
}

static ag_status encode_logged_frames(ag_output_writer *writer, ag_error *error) {
    Renderer *renderer = writer->state;
    fflush(ag_output_stream(writer->log));
    AG_TRY(ag_output_check(writer->log, error));
    const char *path = ag_output_partial_path(writer->log);
    AG_AUTO_CLOSE FILE *log = ag_input_open(path, error);
    if (!log) return AG_FAILED;
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, log)) > 0;)
        AG_TRY(ag_encoder_send(&renderer->encoder, buffer, size, error));
    return ferror(log) ? ag_file_set_error(error, AG_FAILED, "read", path) : AG_OK;
}

static ag_status send_ppm_frame(Renderer *renderer, ag_error *error) {
    const ag_picture *picture = &renderer->picture;
    char header[48];
    snprintf(header, sizeof header, "P6 %d %d 255\n", picture->width, picture->height);
    AG_TRY(ag_encoder_send(&renderer->encoder, header, strlen(header), error));
    return ag_encoder_send(&renderer->encoder, picture->pixels,
                           (size_t)3 * picture->width * picture->height, error);
}

static ag_status send_png_frame(Renderer *renderer, ag_output *log, ag_error *error) {
    AG_AUTO_FREE char *bytes = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    ag_status status = stream ? ag_picture_write_png(stream, &renderer->picture, error) : AG_OK;
    if (!ag_memory_stream_close(stream, &bytes)) return ag_set_out_of_memory(error);
    AG_TRY(status);
    fwrite(bytes, 1, size, ag_output_stream(log));
    return ag_encoder_send(&renderer->encoder, bytes, size, error);
}

/* After a cancelled frame, the movie ends with the frames that it has. */
static ag_status add_frame(ag_output_writer *writer, int64_t index, ag_error *error) {
    Renderer *renderer = writer->state;
    if (renderer->is_cancelled || writer->position[LAST_FRAME] == index) return AG_OK;
    ag_status status = draw_picture(writer, error);
    if (status != AG_OK)
        return renderer->is_cancelled && writer->position[LAST_FRAME] >= 0 ? AG_OK : status;
    writer->position[LAST_FRAME] = index;
    return writer->log ? send_png_frame(renderer, writer->log, error)
                       : send_ppm_frame(renderer, error);
}

static int64_t get_frame_index(const ag_output_writer *writer) {
    return ag_runner_get_spec(writer->runner)->is_free
               ? ((const Renderer *)writer->state)->safepoint_count - 1
               : ag_facilitator_progress(writer->facilitator).steps;
}

static ag_status add_due_frame(ag_output_writer *writer, ag_error *error) {
    Renderer *renderer = writer->state;
    if (renderer->safepoint_count++ == 0 && writer->is_resumed)
        AG_TRY(encode_logged_frames(writer, error));
    int64_t index = get_frame_index(writer);
    bool is_due =
        writer->position[LAST_FRAME] < 0 || index % (writer->options->every_steps ?: 1) == 0;
    return is_due ? add_frame(writer, index, error) : AG_OK;
}

static ag_status finish_movie(ag_output_writer *writer, ag_error *error) {
    AG_TRY(add_frame(writer, get_frame_index(writer), error));
    return ag_encoder_finish(&((Renderer *)writer->state)->encoder, error);
}

static void close_renderer(ag_output_writer *writer) {
    Renderer *renderer = writer->state;
    ag_encoder_kill(&renderer->encoder);
    ag_picture_free(&renderer->picture);
}

const ag_output_type ag_picture_output = {.name = "picture",
                                          .state_size = sizeof(Renderer),
                                          .finish = write_picture,
                                          .close = close_renderer};

const ag_output_type ag_movie_output = {.name = "movie",
                                        .state_size = sizeof(Renderer),
                                        .open = open_movie,
                                        .record = add_due_frame,
                                        .finish = finish_movie,
                                        .close = close_renderer};
