/* SPDX-License-Identifier: MIT */
/*
 * Parallel-for. The caller always works on its own job and helpers join in as they come, so jobs
 * may nest or come from several queues at once, and none waits for a helper to be free.
 */
#include "ports/linux/linux.h"

#include <sched.h>
#include <stdatomic.h>

/* More pieces than threads evens out a helper that starts late or a CPU that is shared. */
#define PIECES_PER_THREAD 4

struct job {
	struct job *next;
	accel_range_fn *fn;
	void *context;
	size_t count;
	size_t piece;
	uint32_t cpu;		  /* the caller's */
	atomic_size_t next_piece; /* to hand out */
	atomic_uint helpers;	  /* that are inside it; changed under the lock */
};

struct helpers {
	struct port *port;
	pthread_mutex_t lock;
	pthread_cond_t posted;
	pthread_cond_t left;
	struct job *jobs;
	atomic_uint generation; /* counts jobs, so that helpers can poll without the lock */
	bool stopping;
	uint32_t count;
	pthread_t threads[];
};

static size_t divide_up(size_t a, size_t b)
{
	return a / b + (a % b != 0);
}

static void work(struct job *job)
{
	size_t pieces = divide_up(job->count, job->piece);
	size_t index;

	while ((index = atomic_fetch_add(&job->next_piece, 1)) < pieces) {
		size_t begin = index * job->piece;

		job->fn(job->context, begin, index + 1 < pieces ? begin + job->piece : job->count);
	}
}

/* Polls for a bounded time while *value is, or else is not, `watched`. */
static void poll_while(const struct port *port, atomic_uint *value, unsigned watched, bool equal)
{
	uint64_t start = clock_ns();

	while ((atomic_load(value) == watched) == equal && clock_ns() - start < port->spin_ns)
		accel_relax();
}

static struct job *find_job(const struct helpers *helpers)
{
	struct job *job = helpers->jobs;

	while (job && atomic_load(&job->next_piece) >= divide_up(job->count, job->piece))
		job = job->next;
	return job;
}

/* Called and returns with the lock held. */
static void help(struct helpers *helpers, struct job *job)
{
	unsigned generation = atomic_load(&helpers->generation);

	atomic_fetch_add(&job->helpers, 1);
	pthread_mutex_unlock(&helpers->lock);
	/* The scheduler likes to wake a thread beside its waker, where it is no help. */
	leave_cpu(job->cpu);
	work(job);
	port_set_running(NULL);

	pthread_mutex_lock(&helpers->lock);
	if (atomic_fetch_sub(&job->helpers, 1) == 1)
		pthread_cond_broadcast(&helpers->left);
	if (find_job(helpers))
		return;
	pthread_mutex_unlock(&helpers->lock);
	poll_while(helpers->port, &helpers->generation, generation, true);
	pthread_mutex_lock(&helpers->lock);
}

static void *helper_main(void *arg)
{
	struct helpers *helpers = arg;

	pthread_mutex_lock(&helpers->lock);
	while (!helpers->stopping) {
		struct job *job = find_job(helpers);

		if (job)
			help(helpers, job);
		else
			pthread_cond_wait(&helpers->posted, &helpers->lock);
	}
	pthread_mutex_unlock(&helpers->lock);
	return NULL;
}

/* Helpers start when first wanted. If one cannot, the job is only slower. */
static void post(struct helpers *helpers, struct job *job)
{
	size_t wanted = divide_up(job->count, job->piece) - 1;

	if (wanted > helpers->port->threads - 1)
		wanted = helpers->port->threads - 1;
	pthread_mutex_lock(&helpers->lock);
	while (helpers->count < wanted && !thread_start(&helpers->threads[helpers->count],
							"accel-helper", helper_main, helpers))
		helpers->count++;
	job->next = helpers->jobs;
	helpers->jobs = job;
	pthread_mutex_unlock(&helpers->lock);

	atomic_fetch_add(&helpers->generation, 1);
	while (wanted--)
		pthread_cond_signal(&helpers->posted);
}

static void withdraw(struct helpers *helpers, struct job *job)
{
	struct job **link = &helpers->jobs;

	poll_while(helpers->port, &job->helpers, 0, false);
	pthread_mutex_lock(&helpers->lock);
	while (*link != job)
		link = &(*link)->next;
	*link = job->next;
	while (atomic_load(&job->helpers))
		pthread_cond_wait(&helpers->left, &helpers->lock);
	pthread_mutex_unlock(&helpers->lock);
}

void port_parallel_for(struct port *port, size_t count, size_t grain, accel_range_fn *fn,
		       void *context)
{
	size_t pieces = (size_t)port->threads * PIECES_PER_THREAD;
	struct job job = {
		.fn = fn,
		.context = context,
		.count = count,
		.piece = divide_up(divide_up(count, grain), pieces) * grain,
		.cpu = (uint32_t)sched_getcpu(),
	};

	post(port->helpers, &job);
	work(&job);
	withdraw(port->helpers, &job);
}

accel_status helpers_create(struct port *port, char *message)
{
	struct helpers *helpers = port_alloc(sizeof(*helpers) + port->threads * sizeof(pthread_t));

	if (!helpers)
		return fw_no_memory(message);
	helpers->port = port;
	pthread_mutex_init(&helpers->lock, NULL);
	pthread_cond_init(&helpers->posted, NULL);
	pthread_cond_init(&helpers->left, NULL);
	port->helpers = helpers;
	return ACCEL_OK;
}

void helpers_destroy(struct helpers *helpers)
{
	pthread_mutex_lock(&helpers->lock);
	helpers->stopping = true;
	pthread_cond_broadcast(&helpers->posted);
	pthread_mutex_unlock(&helpers->lock);
	while (helpers->count)
		pthread_join(helpers->threads[--helpers->count], NULL);
	port_free(helpers);
}
