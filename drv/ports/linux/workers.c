/* SPDX-License-Identifier: MIT */
/*
 * The threads that step queues. Idle ones sleep in one epoll set of doorbells. There are as many
 * as there have been queues at once, so a long kernel holds up only its own queue.
 */
#include "ports/linux/linux.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#define MAX_SEATS 128u
#define STREAM_LAG_NS 2000u

enum {
	CLOSED,
	IDLE,
	BUSY,
	BUSY_AND_RUNG,
};

/* Never freed before the workers, so a late doorbell finds at worst the next tenant. */
struct port_queue {
	_Alignas(128) atomic_int state;
	struct workers *workers;
	struct fw_queue *queue;
	int doorbell;
	int lines[ACCEL_LINE_COUNT];
	uint32_t spin_ns;    /* how long to poll next time */
	uint64_t idle_since; /* when the polling began that ended in sleep */
};

/* The right to poll. There is one for every two CPUs, as each poller has a host thread to serve. */
struct seat {
	_Alignas(128) _Atomic(struct port_queue *) holder;
	atomic_uint polls; /* stands still while the holder is in a kernel */
	atomic_uint polls_seen;
	_Atomic uint64_t seen_at;
};

struct workers {
	struct port *port;
	int epoll;
	int stop;
	uint32_t seat_count;
	struct seat seats[MAX_SEATS];
	uint32_t queue_count;
	uint32_t thread_count;
	pthread_t threads[ACCEL_MAX_QUEUES];
	struct port_queue queues[ACCEL_MAX_QUEUES];
};

static void fall_behind(void)
{
	uint64_t start = port_clock_ns();

	while (port_clock_ns() - start < STREAM_LAG_NS)
		accel_relax();
}

/* Polls for at most queue->spin_ns. Short gaps between commands cost no clock read. */
static enum fw_step poll_ring(struct port_queue *queue)
{
	uint64_t start = 0;

	if (fw_queue_streaming(queue->queue))
		fall_behind();
	for (;;) {
		for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
			enum fw_step step = fw_queue_step(queue->queue);

			if (step != FW_EMPTY)
				return step;
			accel_relax();
		}

		uint64_t now = port_clock_ns();

		fw_queue_idle(queue->queue, now);
		if (!start) {
			uint32_t host_cpu = fw_queue_host_cpu(queue->queue);

			/* Here it would only keep the host from submitting. */
			if (port_cpu() == host_cpu && !leave_cpu(host_cpu))
				return FW_EMPTY;
			fw_queue_awake(queue->queue, port_cpu());
			start = now;
		} else if (now - start > queue->spin_ns) {
			queue->idle_since = start;
			return FW_EMPTY;
		}
	}
}

static void adapt_spin(struct port_queue *queue)
{
	if (queue->idle_since)
		queue->spin_ns = next_spin_ns(queue->spin_ns, queue->workers->port->spin_ns,
					      port_clock_ns() - queue->idle_since);
	queue->idle_since = 0;
}

/* Whether its holder has not begun to poll for longer than a poll lasts. */
static bool is_abandoned(struct seat *seat, uint32_t spin_ns)
{
	unsigned polls = atomic_load_explicit(&seat->polls, memory_order_relaxed);
	uint64_t now = port_clock_ns();

	if (atomic_exchange(&seat->polls_seen, polls) != polls)
		seat->seen_at = now;
	return now > seat->seen_at + 2 * (uint64_t)spin_ns;
}

/* Giving a seat up around every kernel would cost short ones, so long ones have theirs taken. */
static struct seat *take_seat(struct port_queue *queue)
{
	struct workers *workers = queue->workers;

	for (uint32_t i = 0; i < 2 * workers->seat_count; i++) {
		struct seat *seat = &workers->seats[i % workers->seat_count];
		struct port_queue *holder = atomic_load(&seat->holder);

		if ((!holder ||
		     (i >= workers->seat_count && is_abandoned(seat, workers->port->spin_ns))) &&
		    atomic_compare_exchange_strong(&seat->holder, &holder, queue))
			return seat;
	}
	return NULL;
}

/* Steps the queue until it is asleep or parked. */
static void drain(struct port_queue *queue)
{
	struct seat *seat = NULL;
	enum fw_step step;

	fw_queue_awake(queue->queue, port_cpu());
	adapt_spin(queue);
	do {
		step = fw_queue_step(queue->queue);
		if (step != FW_EMPTY)
			continue;
		if (!seat || atomic_load_explicit(&seat->holder, memory_order_relaxed) != queue)
			seat = take_seat(queue);
		if (!seat)
			continue;
		atomic_fetch_add_explicit(&seat->polls, 1, memory_order_relaxed);
		step = poll_ring(queue);
	} while (step == FW_RAN || !fw_queue_sleep(queue->queue));
	if (seat)
		atomic_compare_exchange_strong(&seat->holder, &queue, NULL);
}

/* If another worker has the queue, it is told to look once more before it lets go. */
static void answer_doorbell(struct port_queue *queue)
{
	int state = atomic_load(&queue->state);

	do {
		if (state == CLOSED)
			return;
	} while (!atomic_compare_exchange_weak(&queue->state, &state,
					       state == IDLE ? BUSY : BUSY_AND_RUNG));
	if (state != IDLE)
		return;
	/* One step down: from BUSY_AND_RUNG to BUSY, or from BUSY to IDLE. */
	do
		drain(queue);
	while (atomic_fetch_sub(&queue->state, 1) == BUSY_AND_RUNG);
}

static void *worker_main(void *arg)
{
	struct workers *workers = arg;
	struct epoll_event event;

	for (;;) {
		if (epoll_wait(workers->epoll, &event, 1, -1) != 1)
			continue;
		if (!event.data.ptr)
			return NULL;
		answer_doorbell(event.data.ptr);
	}
}

static accel_status add_worker(struct workers *workers, char *message)
{
	if (workers->thread_count > workers->queue_count)
		return ACCEL_OK;
	errno = thread_start(&workers->threads[workers->thread_count], "accel-worker", worker_main,
			     workers);
	if (errno)
		return fail_errno(message, "start a thread");
	workers->thread_count++;
	return ACCEL_OK;
}

accel_status port_queue_open(struct port *port, struct fw_queue *queue, uint32_t index,
			     struct port_queue **opened, char *message)
{
	struct workers *workers = port->workers;
	struct port_queue *slot = &workers->queues[index];
	/* Edge-triggered, so that each write wakes one worker and nobody has to read. */
	struct epoll_event event = { EPOLLIN | EPOLLET, { .ptr = slot } };
	accel_status status = need_handles(port, 2, message) ?: add_worker(workers, message);

	if (status)
		return status;
	if (epoll_ctl(workers->epoll, EPOLL_CTL_ADD, port->handles[0], &event))
		return fail_errno(message, "watch a doorbell");
	slot->queue = queue;
	slot->doorbell = take_handle(port, 0);
	slot->lines[ACCEL_LINE_WAITER] = take_handle(port, 1);
	slot->lines[ACCEL_LINE_POLL] = take_handle(port, 2);
	slot->lines[ACCEL_LINE_SERVICE] = port->service_line;
	slot->spin_ns = port->spin_ns;
	slot->idle_since = 0;
	*opened = slot;
	workers->queue_count++;
	atomic_store(&slot->state, IDLE);
	return ACCEL_OK;
}

void port_queue_close(struct port_queue *queue)
{
	/* Its work has ended, so a worker that still has it is polling, and not for long. */
	while (!atomic_compare_exchange_weak(&queue->state, &(int){ IDLE }, CLOSED))
		nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	epoll_ctl(queue->workers->epoll, EPOLL_CTL_DEL, queue->doorbell, NULL);
	close(queue->doorbell);
	close(queue->lines[ACCEL_LINE_WAITER]);
	if (queue->lines[ACCEL_LINE_POLL] >= 0)
		close(queue->lines[ACCEL_LINE_POLL]);
	queue->workers->queue_count--;
}

void port_queue_wake(struct port_queue *queue)
{
	eventfd_write(queue->doorbell, 1);
}

void port_queue_signal(struct port_queue *queue, uint32_t line)
{
	eventfd_write(queue->lines[line], 1);
}

accel_status workers_create(struct port *port, char *message)
{
	struct workers *workers = port_alloc(sizeof(*workers));

	if (!workers)
		return fw_no_memory(message);
	port->workers = workers;
	workers->port = port;
	workers->seat_count = port->spin_ns ? (port->cpus + 1) / 2 : 0;
	if (workers->seat_count > MAX_SEATS)
		workers->seat_count = MAX_SEATS;
	for (uint32_t i = 0; i < ACCEL_MAX_QUEUES; i++)
		workers->queues[i].workers = workers;

	workers->epoll = epoll_create1(EPOLL_CLOEXEC);
	workers->stop = eventfd(0, EFD_CLOEXEC);
	if (workers->epoll < 0 || workers->stop < 0 ||
	    epoll_ctl(workers->epoll, EPOLL_CTL_ADD, workers->stop,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return fail_errno(message, "create an epoll set");
	return ACCEL_OK;
}

void workers_destroy(struct workers *workers)
{
	eventfd_write(workers->stop, 1);
	while (workers->thread_count)
		pthread_join(workers->threads[--workers->thread_count], NULL);
	close(workers->stop);
	close(workers->epoll);
	port_free(workers);
}
