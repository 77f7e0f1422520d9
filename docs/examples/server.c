/* SPDX-License-Identifier: MIT */
/*
 * One thread serves many clients on a Unix socket, and never waits for the device or a client.
 *
 * A request is a struct request and a matrix of floats. The reply is a struct reply, and then the
 * matrix times the weights, or the text of an error. A client may send several requests without
 * waiting, and gets the replies in order.
 */
#include <accel/accel.h>
#include <err.h>
#include <errno.h>
#include <liburing.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <sys/un.h>
#include <unistd.h>

#define CLIENTS 64 /* more wait to be accepted */
#define DEPTH 64   /* each call takes two slots, so the ring can fill */
#define WIDTH 16
#define MAX_BYTES (1 << 20)
#define GRACE_SECONDS 5

struct request {
	uint32_t rows;
	uint32_t columns;
};

struct reply {
	accel_status status;
	uint32_t size;
};

/* It waits for one thing at a time, so a peer that vanishes leaves nothing dangling. */
struct client {
	int fd;
	bool owed; /* a reply */
	struct request request;
	struct reply reply;
	accel_buffer *input;
	accel_buffer *output;
	accel_fence fence;
	STAILQ_ENTRY(client) link;

	/* The transfer in progress: a send if a reply is owed, or else a receive. */
	char *at;
	size_t left;
	void (*then)(struct client *client);
};

static struct client clients[CLIENTS];
static STAILQ_HEAD(, client) backlog = STAILQ_HEAD_INITIALIZER(backlog);
static STAILQ_HEAD(, client) running = STAILQ_HEAD_INITIALIZER(running);
static struct io_uring ring;
static int listener, signals, completions;
static accel_queue *queue;
static accel_thunk *matmul;
static accel_buffer *weights;
static bool stopping;
static unsigned owed, in_flight, most_in_flight;

static void check(accel_status status)
{
	if (status)
		errx(1, "%s", accel_error_message());
}

static void watch(int *fd)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	io_uring_prep_poll_add(sqe, *fd, POLLIN);
	io_uring_sqe_set_data(sqe, fd);
}

/* Hangs up on any peer that this client has, and waits for the next. */
static void recycle(struct client *client)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	if (client->fd >= 0)
		close(client->fd);
	client->fd = -1;
	owed -= client->owed;
	client->owed = false;
	io_uring_prep_accept(sqe, listener, NULL, NULL, SOCK_CLOEXEC);
	io_uring_sqe_set_data(sqe, client);
}

static void transfer(struct client *client, void *at, size_t size, void (*then)(struct client *))
{
	struct io_uring_sqe *sqe;

	if (!size) {
		then(client);
		return;
	}
	client->at = at;
	client->left = size;
	client->then = then;
	sqe = io_uring_get_sqe(&ring);
	if (client->owed)
		io_uring_prep_send(sqe, client->fd, at, size, MSG_NOSIGNAL);
	else
		io_uring_prep_recv(sqe, client->fd, at, size, 0);
	io_uring_sqe_set_data(sqe, client);
}

/* From now on only the replies that are owed get sent. A client that stalls cannot prolong it. */
static void stop(void)
{
	if (!stopping)
		alarm(GRACE_SECONDS);
	stopping = true;
}

static bool too_large(struct request request)
{
	return (uint64_t)request.rows * request.columns > MAX_BYTES / sizeof(float);
}

static void receive_header(struct client *client);

/* The matrix of a request that was too large is unread, so no other request can follow it. */
static void send_body(struct client *client)
{
	transfer(client, accel_buffer_data(client->output), client->reply.size,
		 too_large(client->request) ? recycle : receive_header);
}

static void answer(struct client *client, accel_status status, const char *message)
{
	client->reply.status = status;
	client->reply.size = status ? strlen(message) : sizeof(float[WIDTH]) * client->request.rows;
	if (status)
		memcpy(accel_buffer_data(client->output), message, client->reply.size);
	transfer(client, &client->reply, sizeof(client->reply), send_body);
}

static void take_request(struct client *client)
{
	client->owed = true;
	owed++;
	if (too_large(client->request))
		answer(client, ACCEL_RESOURCE_EXHAUSTED, "a matrix has at most 1 MiB");
	else
		STAILQ_INSERT_TAIL(&backlog, client, link);
}

/* Straight into memory that the device sees. */
static void receive_body(struct client *client)
{
	size_t size = sizeof(float) * client->request.rows * client->request.columns;

	transfer(client, accel_buffer_data(client->input), too_large(client->request) ? 0 : size,
		 take_request);
}

static void receive_header(struct client *client)
{
	owed -= client->owed;
	client->owed = false;
	if (stopping)
		recycle(client);
	else
		transfer(client, &client->request, sizeof(client->request), receive_body);
}

static void advance(struct client *client, int result)
{
	if (client->fd < 0 && result >= 0) {
		client->fd = result;
		receive_header(client);
	} else if (client->fd < 0) {
		errx(1, "accept: %s", strerror(-result));
	} else if (result > 0) {
		transfer(client, client->at + result, client->left - (size_t)result, client->then);
	} else {
		recycle(client);
	}
}

static accel_status submit(struct client *client)
{
	const int64_t dims[] = { client->request.rows, client->request.columns };
	const accel_slice slices[] = { { client->input, 0, MAX_BYTES },
				       { weights, 0, accel_buffer_size(weights) },
				       { client->output, 0, MAX_BYTES } };

	/* Requests are independent: this one runs even if the one before it fails or crashes. */
	accel_queue_clear(queue);
	return accel_submit_slices(queue, matmul, ACCEL_DESC(accel_bindings, slices, 3, dims, 2),
				   &client->fence);
}

/* Answers the calls that have ended, and submits until the ring is full. */
static void pump(void)
{
	struct client *client;
	accel_status status;

	for (;;) {
		if ((client = STAILQ_FIRST(&running)) &&
		    (status = accel_poll(client->fence)) != ACCEL_DEADLINE_EXCEEDED) {
			STAILQ_REMOVE_HEAD(&running, link);
			in_flight--;
		} else if ((client = STAILQ_FIRST(&backlog)) &&
			   (status = submit(client)) != ACCEL_UNAVAILABLE) {
			STAILQ_REMOVE_HEAD(&backlog, link);
			if (!status) {
				STAILQ_INSERT_TAIL(&running, client, link);
				if (++in_flight > most_in_flight)
					most_in_flight = in_flight;
				continue;
			}
		} else {
			return; /* the poll has armed the queue's fd for the oldest call */
		}
		answer(client, status, accel_error_message());
	}
}

static void serve(void)
{
	struct signalfd_siginfo signal = { 0 };
	struct io_uring_cqe *cqe;

	for (int i = 0; i < CLIENTS; i++)
		recycle(&clients[i]);
	watch(&completions);
	watch(&signals);
	while (!stopping || (owed && signal.ssi_signo != SIGALRM)) {
		/* Each client and watch has one entry at most, so neither ring overflows. */
		io_uring_submit_and_wait(&ring, 1);
		for (; !io_uring_peek_cqe(&ring, &cqe); io_uring_cqe_seen(&ring, cqe)) {
			void *source = io_uring_cqe_get_data(cqe);

			if (source == &completions) {
				eventfd_read(completions, &(eventfd_t){ 0 });
				watch(&completions);
			} else if (source == &signals) {
				if (read(signals, &signal, sizeof(signal)) > 0)
					stop();
				watch(&signals);
			} else {
				advance(source, cqe->res);
			}
		}
		pump();
	}
}

/* All that can block on the device is done here, before the first client. */
static void prepare(accel_device *device)
{
	const accel_shape args[] = { { ACCEL_F32, 2, { ACCEL_DIM(0), ACCEL_DIM(1) } },
				     { ACCEL_F32, 2, { WIDTH, WIDTH } } };
	const accel_buffer_desc *matrix = ACCEL_DESC(accel_buffer_desc, .size = MAX_BYTES);

	check(accel_queue_create(device,
				 ACCEL_DESC(accel_queue_desc, .depth = DEPTH,
					    .flags = ACCEL_QUEUE_POLLABLE | ACCEL_QUEUE_NONBLOCK),
				 &queue));
	completions = accel_queue_fd(queue);
	check(accel_thunk_create(device,
				 ACCEL_DESC(accel_thunk_desc, .target = "matmul", .args = args,
					    .arg_count = 2, .result_count = 1),
				 &matmul));
	for (int i = 0; i < CLIENTS; i++) {
		clients[i].fd = -1;
		check(accel_buffer_create(device, matrix, &clients[i].input));
		check(accel_buffer_create(device, matrix, &clients[i].output));
	}
	/*
	 * These weights turn each row into its running sums. No fault of the device can harm them.
	 */
	check(accel_buffer_create(
		device,
		ACCEL_DESC(accel_buffer_desc, .size = MAX_BYTES, .flags = ACCEL_BUFFER_READ_ONLY),
		&weights));
	for (int i = 0; i < WIDTH * WIDTH; i++)
		((float *)accel_buffer_data(weights))[i] = i / WIDTH <= i % WIDTH ? 1 : 0;
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { AF_UNIX };
	accel_device_info info = { sizeof(info) };
	accel_device *device;
	sigset_t mask;

	if (argc != 2 || strlen(argv[1]) >= sizeof(address.sun_path))
		errx(2, "usage: server SOCKET, a path of under %zu bytes",
		     sizeof(address.sun_path));
	memcpy(address.sun_path, argv[1], strlen(argv[1]));
	sigemptyset(&mask);
	sigaddset(&mask, SIGINT);
	sigaddset(&mask, SIGTERM);
	sigaddset(&mask, SIGALRM);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	signals = signalfd(-1, &mask, SFD_CLOEXEC);
	errno = signals < 0 ? errno : -io_uring_queue_init(CLIENTS + 2, &ring, 0);
	if (errno)
		err(1, "cannot set up io_uring");

	check(accel_device_open(NULL, NULL, &device));
	check(accel_device_get_info(device, &info));
	prepare(device);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, SOMAXCONN))
		err(1, "cannot listen on %s", argv[1]);
	printf("listening; the device is process %d\n", info.pid);
	fflush(stdout);

	serve();
	printf("at most %u requests were in flight\n", most_in_flight);
	unlink(argv[1]);
	accel_device_close(device);
	return 0;
}
