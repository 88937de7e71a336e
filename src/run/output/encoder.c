/* Runs ffmpeg. It exits with status 0 after some write errors, so its messages are checked too. */
#include "run/output/encoder.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Video players require even dimensions, 4:2:0 chroma subsampling and a declared colour space. */
#define VIDEO_FILTER                                                                               \
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,"                                                               \
    "scale=out_color_matrix=bt709,format=yuv420p,setparams=colorspace=bt709"

/* One palette per frame, since a global palette would buffer the entire movie in memory. */
#define GIF_FILTER "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"

constexpr int MAX_ENCODER_OPTIONS = 4;

/* With their default presets, the encoders take far longer than the run. */
static const struct {
    const char *extension, *format, *filter, *options[MAX_ENCODER_OPTIONS];
} formats[] = {
    {".mp4", "mp4", VIDEO_FILTER, {"-preset", "veryfast"}},
    {".mov", "mov", VIDEO_FILTER, {"-preset", "veryfast"}},
    {".mkv", "matroska", VIDEO_FILTER, {"-preset", "veryfast"}},
    {".webm", "webm", VIDEO_FILTER, {"-deadline", "realtime", "-cpu-used", "8"}},
    {".gif", "gif", GIF_FILTER, {0}},
};

/* The encoder has its own process group and blocks interrupts, so that it completes the file even
 * if a service manager signals every process. It writes to /dev/stdout, so that it never parses a
 * user's file name as a URL or option. Returns an errno value. */
static int spawn_encoder(pid_t *pid, size_t format, const char *input_format,
                         const int descriptors[3]) {
    // clang-format off
    const char *argv[32] = {"ffmpeg", "-nostdin", "-loglevel", "level+error", "-xerror", "-y",
                            "-f", input_format, "-framerate", "30", "-i", "pipe:0",
                            "-vf", formats[format].filter, "-f", formats[format].format,
                            "-fflags", "+bitexact"};
    // clang-format on
    const char **next = argv;
    while (*next) next++;
    for (size_t i = 0; i < MAX_ENCODER_OPTIONS && formats[format].options[i]; i++)
        *next++ = formats[format].options[i];
    *next = "/dev/stdout";

    sigset_t blocked_signals;
    sigemptyset(&blocked_signals);
    static const int signal_numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    for (size_t i = 0; i < AG_COUNT(signal_numbers); i++)
        sigaddset(&blocked_signals, signal_numbers[i]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
    int error_number = posix_spawnp(pid, argv[0], &actions, &attributes, (char **)argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error_number;
}

static void close_if_open(int descriptor) {
    if (descriptor >= 0) close(descriptor);
}

ag_status ag_encoder_start(ag_encoder *encoder, const char *path, const char *input_format,
                           int descriptor, ag_error *error) {
    int format =
        ag_name_find(AG_NAMES(formats, AG_COUNT(formats)), strrchr(path, '.') ?: "", "", nullptr);
    if (format < 0)
        return ag_error_set(error, AG_BAD_INPUT, "%s must end in .mp4, .mov, .mkv, .webm or .gif",
                            path);
    /* Unlike a pipe, a socket can report a closed peer without raising SIGPIPE. */
    int frames[2] = {-1, -1}, messages[2] = {-1, -1};
    pid_t pid = 0;
    int error_number = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, frames) ||
                               socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, messages)
                           ? errno
                           : spawn_encoder(&pid, (size_t)format, input_format,
                                           (const int[]){frames[0], descriptor, messages[0]});
    close_if_open(frames[0]);
    close_if_open(messages[0]);
    if (!error_number) {
        *encoder = (ag_encoder){pid, frames[1], messages[1]};
        return AG_OK;
    }
    close_if_open(frames[1]);
    close_if_open(messages[1]);
    return ag_error_set(error, AG_BAD_INPUT, "cannot start the program ffmpeg: %s",
                        error_number == ENOENT ? "it is not installed" : strerror(error_number));
}

/* Keeps the messages that fit, and discards the rest. False at end of file. */
static bool read_messages(ag_encoder *encoder) {
    char discarded[1024];
    size_t capacity = sizeof encoder->messages - 1 - encoder->message_length;
    ssize_t size = read(encoder->message_socket,
                        capacity ? encoder->messages + encoder->message_length : discarded,
                        capacity ?: sizeof discarded);
    if (size > 0 && capacity) encoder->message_length += (size_t)size;
    return size > 0 || (size < 0 && errno == EINTR);
}

/* Returns the wait status, or -1. */
static int wait_for_exit(ag_encoder *encoder) {
    int status = -1;
    close(encoder->frame_socket);
    close(encoder->message_socket);
    while (waitpid(encoder->pid, &status, 0) < 0 && errno == EINTR) continue;
    encoder->pid = 0;
    return status;
}

ag_status ag_encoder_finish(ag_encoder *encoder, ag_error *error) {
    shutdown(encoder->frame_socket, SHUT_WR);
    while (read_messages(encoder)) continue;
    int status = wait_for_exit(encoder);
    /* Lines without a level come from the dynamic loader or a library, and are not errors. */
    const char *cause =
        strstr(encoder->messages, "[error] ") ?: strstr(encoder->messages, "[fatal] ");
    if (status == 0 && !cause) return AG_OK;
    cause = cause ? cause + strlen("[error] ") : encoder->messages;
    return ag_error_set(error, AG_FAILED, "ffmpeg could not write the movie%s%.*s",
                        *cause ? ": " : "", (int)strcspn(cause, "\n"), cause);
}

/* Polls both sockets, so that an encoder that blocks on its messages cannot cause a deadlock. */
ag_status ag_encoder_send(ag_encoder *encoder, const void *bytes, size_t size, ag_error *error) {
    struct pollfd sockets[] = {{encoder->frame_socket, POLLOUT}, {encoder->message_socket, POLLIN}};
    for (size_t offset = 0; offset < size;) {
        if (poll(sockets, AG_COUNT(sockets), -1) < 0) continue;
        if (sockets[1].revents && !read_messages(encoder)) sockets[1].fd = -1;
        ssize_t sent_size = send(encoder->frame_socket, (const char *)bytes + offset, size - offset,
                                 MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent_size >= 0)
            offset += (size_t)sent_size;
        else if (errno != EAGAIN)
            return ag_encoder_finish(encoder, error)
                       ?: ag_error_set(error, AG_FAILED,
                                       "ffmpeg could not write the movie: it exited early");
    }
    return AG_OK;
}

void ag_encoder_kill(ag_encoder *encoder) {
    if (!encoder->pid) return;
    kill(-encoder->pid, SIGKILL);
    wait_for_exit(encoder);
}
