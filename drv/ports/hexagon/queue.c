/* SPDX-License-Identifier: MIT */
/* Each queue has a thread, which polls its ring briefly and then sleeps on its doorbell. */
#include "ports/hexagon/window.h"

#define POLLS_PER_CLOCK_READ 64

struct port_queue {
	struct port_task task; /* first */
	struct port *port;
	struct fw_queue *queue;
	struct view rings;
	struct claim claim;
	int doorbell;
	int lines[ACCEL_LINE_COUNT];
	bool closing;

	struct port_lock lock;
	bool stopped;
	uint32_t changed; /* a condition */
};

static bool take_seat(struct port *port)
{
	uint32_t seats = accel_read_once(&port->seats);

	return seats && __atomic_compare_exchange_n(&port->seats, &seats, seats - 1, false,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static enum fw_step poll_ring(struct port_queue *queue)
{
	uint64_t start = port_clock_ns();

	fw_queue_idle(queue->queue, start);
	do {
		for (int i = 0; i < POLLS_PER_CLOCK_READ; i++) {
			enum fw_step step = fw_queue_step(queue->queue);

			if (step != FW_EMPTY)
				return step;
		}
	} while (port_clock_ns() - start < queue->port->spin_ns);
	return FW_EMPTY;
}

/* Steps the queue until it is asleep or parked. */
static void drain(struct port_queue *queue)
{
	enum fw_step step;

	fw_queue_awake(queue->queue, ACCEL_NO_CPU);
	do {
		step = fw_queue_step(queue->queue);
		if (step == FW_EMPTY && take_seat(queue->port)) {
			step = poll_ring(queue);
			__atomic_fetch_add(&queue->port->seats, 1, __ATOMIC_RELAXED);
		}
		if (step == FW_RAN)
			window_release(&queue->claim);
	} while (step == FW_RAN || !fw_queue_sleep(queue->queue));
}

static void worker_main(struct port_task *task)
{
	struct port_queue *queue = (struct port_queue *)task;

	this_thread()->claim = &queue->claim;
	for (;;) {
		sys_line_wait(queue->doorbell);
		if (accel_read_once(&queue->closing))
			break;
		drain(queue);
	}
	window_release(&queue->claim);
	this_thread()->claim = NULL;

	port_lock(&queue->lock);
	queue->stopped = true;
	condition_signal(&queue->changed, 1);
	port_unlock(&queue->lock);
}

static void queue_free(struct port_queue *queue)
{
	sys_close(queue->doorbell);
	sys_close(queue->lines[ACCEL_LINE_WAITER]);
	sys_close(queue->lines[ACCEL_LINE_POLL]);
	view_close(&queue->rings);
	port_free(queue->claim.ranges);
	port_free(queue);
}

accel_status port_queue_open(struct port *port, struct fw_queue *queue, uint32_t index,
			     struct port_queue **opened, char *message)
{
	accel_status status = need_handles(port, 2, message);
	struct port_queue *made = status ? NULL : port_alloc(sizeof(*made));

	if (!made)
		return status ?: fw_no_memory(message);
	made->task.fn = worker_main;
	made->port = port;
	made->queue = queue;
	made->rings = port->request_data;
	port->request_data.base = NULL;
	made->doorbell = take_handle(port, 0);
	made->lines[ACCEL_LINE_WAITER] = take_handle(port, 1);
	made->lines[ACCEL_LINE_POLL] = take_handle(port, 2);
	made->lines[ACCEL_LINE_SERVICE] = port->service_line;
	made->claim.doorbell = made->doorbell;
	*opened = made;
	if (port_spawn(port, &made->task))
		return ACCEL_OK;
	queue_free(made);
	return fw_fail(message, ACCEL_RESOURCE_EXHAUSTED, "the device cannot start a thread");
}

void port_queue_close(struct port_queue *queue)
{
	accel_write_once(&queue->closing, true);
	port_queue_wake(queue);
	port_lock(&queue->lock);
	while (!queue->stopped)
		condition_wait(&queue->changed, &queue->lock);
	port_unlock(&queue->lock);
	queue_free(queue);
}

void port_queue_wake(struct port_queue *queue)
{
	sys_line_raise(queue->doorbell);
}

void port_queue_signal(struct port_queue *queue, uint32_t line)
{
	sys_line_raise(queue->lines[line]);
}

static void want(struct port_queue *queue, struct port_arena *arena, uint64_t offset, uint64_t size)
{
	if (size && !arena->vtcm && offset <= arena->size && size <= arena->size - offset)
		window_want(&queue->claim, arena, offset, size);
}

static enum port_room map(struct port_queue *queue, uint64_t *size)
{
	return window_map(&queue->claim, size);
}

const struct port_window port_window = { WINDOW_SIZE, want, map };
