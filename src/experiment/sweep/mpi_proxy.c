/* Forwards messages between MPI and a socket, on which each packet is an ag_rank_message. */
#include "experiment/sweep/mpi_proxy.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t HEADER_SIZE = offsetof(ag_rank_message, words);

/* The proxy's first packet. */
typedef struct {
    int rank, rank_count;
    ag_error error;
} JoinResult;

/* Returns when the host shuts the socket down. It never blocks on the socket, since the host may be
 * blocked on it too. */
static void forward_messages(const ag_transport *transport, void *state, int socket_fd) {
    constexpr int POLL_MS = 1;
    ag_rank_message incoming, outgoing;
    for (bool has_incoming = false;;) {
        has_incoming = has_incoming || transport->receive(state, &incoming);
        bool was_forwarded = has_incoming && send(socket_fd, &incoming, HEADER_SIZE + incoming.size,
                                                  MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
        has_incoming &= !was_forwarded;
        struct pollfd host = {socket_fd, POLLIN | (has_incoming ? POLLOUT : 0)};
        poll(&host, 1, was_forwarded ? 0 : POLL_MS);
        if (!(host.revents & ~POLLOUT)) continue;
        if (recv(socket_fd, &outgoing, sizeof outgoing, 0) <= 0) return;
        transport->send(state, outgoing.peer, outgoing.tag, outgoing.words, outgoing.size);
    }
}

[[noreturn]] static void run_proxy(pid_t parent, int socket_fd, const char *module_path) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    /* An interrupted rank still needs to send its finished runs. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    JoinResult result = {};
    void *module =
        dlopen(module_path, RTLD_NOW | RTLD_GLOBAL); /* Open MPI's plugins need GLOBAL. */
    const ag_transport *transport = module ? dlsym(module, "ag_mpi_transport") : nullptr;
    void *state = transport ? transport->join(&result.rank, &result.rank_count) : nullptr;
    if (!transport)
        ag_error_set(&result.error, AG_FAILED, "cannot load MPI: %s", dlerror());
    else if (!state)
        ag_error_set(&result.error, AG_FAILED,
                     "cannot initialise MPI. The host must not call MPI_Init itself");
    else if (result.rank_count < 2)
        ag_error_set(&result.error, AG_FAILED,
                     "cannot reach the other ranks. Start them with the mpirun of the MPI that "
                     "Agency was built with");
    send(socket_fd, &result, sizeof result, MSG_NOSIGNAL);
    if (!state) _exit(EXIT_FAILURE);
    forward_messages(transport, state, socket_fd);
    transport->leave(state);
    _exit(EXIT_SUCCESS);
}

ag_status ag_mpi_proxy_start(ag_mpi_proxy *proxy, const char *module_path, ag_error *error) {
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) != 0)
        return ag_error_set(error, AG_FAILED, "cannot create a socket: %s", strerror(errno));
    fflush(nullptr);
    pid_t parent = getpid();
    *proxy = (ag_mpi_proxy){fork(), fds[0]};
    if (proxy->pid == 0) run_proxy(parent, fds[1], module_path);
    JoinResult result = {};
    ag_error_set(&result.error, AG_FAILED, "cannot start the MPI process: %s",
                 proxy->pid < 0 ? strerror(errno) : "it exited");
    close(fds[1]);
    while (recv(fds[0], &result, sizeof result, 0) < 0 && errno == EINTR) continue;
    proxy->rank = result.rank;
    proxy->rank_count = result.rank_count;
    if (result.error.status == AG_OK) return AG_OK;
    ag_mpi_proxy_stop(proxy);
    return ag_error_set(error, result.error.status, "%s", result.error.message);
}

void ag_mpi_proxy_stop(ag_mpi_proxy *proxy) {
    shutdown(proxy->socket_fd, SHUT_WR);
    while (proxy->pid > 0 && waitpid(proxy->pid, nullptr, 0) < 0 && errno == EINTR) continue;
    close(proxy->socket_fd);
}

void ag_mpi_proxy_send(ag_mpi_proxy *proxy, int receiver, int tag, const void *bytes, size_t size) {
    ag_rank_message header;
    header.peer = receiver;
    header.tag = tag;
    header.size = size;
    struct iovec parts[] = {{&header, HEADER_SIZE}, {(void *)bytes, size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = AG_COUNT(parts)};
    while (!proxy->is_disconnected && sendmsg(proxy->socket_fd, &packet, MSG_NOSIGNAL) < 0)
        proxy->is_disconnected = errno != EINTR;
}

bool ag_mpi_proxy_receive(ag_mpi_proxy *proxy, ag_rank_message *message) {
    ssize_t size = recv(proxy->socket_fd, message, sizeof *message, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) proxy->is_disconnected = true;
    return size > 0;
}
