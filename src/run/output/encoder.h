/* Encodes a movie by streaming images to ffmpeg. */
#pragma once

#include <agency/base.h>
#include <sys/types.h>

/* Zero-initialised means that no encoder is running. */
typedef struct {
    pid_t pid;
    int frame_socket;   /* Connected to the encoder's standard input. */
    int message_socket; /* Connected to its standard error. */
    char messages[4096];
    size_t message_length;
} ag_encoder;

/* Starts the encoder, which reads images in ffmpeg's `input_format` and writes to `descriptor`. The
 * extension of `path` selects the movie's format. */
ag_status ag_encoder_start(ag_encoder *encoder, const char *path, const char *input_format,
                           int descriptor, ag_error *error);
ag_status ag_encoder_send(ag_encoder *encoder, const void *bytes, size_t size, ag_error *error);

/* Closes the encoder's input and waits for it to exit. Fails unless the movie is complete. */
ag_status ag_encoder_finish(ag_encoder *encoder, ag_error *error);

/* Does nothing if no encoder is running. */
void ag_encoder_kill(ag_encoder *encoder);
