/* SPDX-License-Identifier: MIT */
/*
 * The threads that help a queue's worker: with the pieces of a parallel-for, and with tasks.
 *
 * The caller of a parallel-for always works on it and helpers join in as they come, so jobs may
 * nest or come from several queues at once, and none waits for a helper to be free. A task gets a
 * helper of its own, a new one if need be, so one queue's long tasks do not hold up another's.
 */
#include "ports/linux/linux.h"

#include <sched.h>
#include <stdatomic.h>

/* More pieces than threads evens out a helper that starts late or a CPU that is shared. */
#define PIECES_PER_THREAD 4

#define MAX_HELPERS 4096

struct job {
	struct job *next;
	accel_range_fn *fn;
	void *context;
	size_t count;
	size_t piece;
	size_t pieces;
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
	struct port_task *tasks;
	atomic_uint
		generation; /* counts what is posted, so that helpers can poll without the lock */
	bool stopping;
	uint32_t count;
	uint32_t task_count; /* posted or running */
	uint32_t in_jobs;
	pthread_t threads[MAX_HELPERS];
};

static size_t divide_up(size_t a, size_t b)
{
	return a / b + (a % b != 0);
}

static void work(struct job *job)
{
	size_t index;

	while ((index = atomic_fetch_add(&job->next_piece, 1)) < job->pieces) {
		size_t begin = index * job->piece;

		job->fn(job->context, begin,
			index + 1 < job->pieces ? begin + job->piece : job->count);
	}
}

/* Polls for a bounded time while *value is, or else is not, `watched`. */
static void poll_while(const struct port *port, atomic_uint *value, unsigned watched, bool equal)
{
	uint64_t start = port_clock_ns();

	while ((atomic_load(value) == watched) == equal && port_clock_ns() - start < port->spin_ns)
		accel_relax();
}

/* All jobs together get threads - 1 helpers, however many threads the tasks have left behind. */
static struct job *find_job(const struct helpers *helpers)
{
	struct job *job = helpers->in_jobs < helpers->port->threads - 1 ? helpers->jobs : NULL;

	while (job && atomic_load(&job->next_piece) >= job->pieces)
		job = job->next;
	return job;
}

/* This and the next are called and return with the lock held. */
static void help(struct helpers *helpers, struct job *job)
{
	unsigned generation = atomic_load(&helpers->generation);

	helpers->in_jobs++;
	atomic_fetch_add(&job->helpers, 1);
	pthread_mutex_unlock(&helpers->lock);
	/* The scheduler likes to wake a thread beside its waker, where it is no help. */
	leave_cpu(job->cpu);
	work(job);
	port_set_running(NULL, 0, 0);

	pthread_mutex_lock(&helpers->lock);
	helpers->in_jobs--;
	if (atomic_fetch_sub(&job->helpers, 1) == 1)
		pthread_cond_broadcast(&helpers->left);
	if (find_job(helpers))
		return;
	pthread_mutex_unlock(&helpers->lock);
	poll_while(helpers->port, &helpers->generation, generation, true);
	pthread_mutex_lock(&helpers->lock);
}

static void run_task(struct helpers *helpers)
{
	struct port_task *task = helpers->tasks;

	helpers->tasks = task->next;
	pthread_mutex_unlock(&helpers->lock);
	leave_cpu(task->cpu);
	task->fn(task);
	pthread_mutex_lock(&helpers->lock);
	helpers->task_count--;
}

static void *helper_main(void *arg)
{
	struct helpers *helpers = arg;

	pthread_mutex_lock(&helpers->lock);
	while (!helpers->stopping) {
		struct job *job = find_job(helpers);

		if (helpers->tasks)
			run_task(helpers);
		else if (job)
			help(helpers, job);
		else
			pthread_cond_wait(&helpers->posted, &helpers->lock);
	}
	pthread_mutex_unlock(&helpers->lock);
	return NULL;
}

/* Under the lock. Helpers start when first wanted. */
static bool staff(struct helpers *helpers, size_t wanted)
{
	while (helpers->count < wanted && helpers->count < MAX_HELPERS &&
	       !thread_start(&helpers->threads[helpers->count], "accel-helper", helper_main,
			     helpers))
		helpers->count++;
	return helpers->count >= wanted;
}

static void rouse(struct helpers *helpers, size_t count)
{
	atomic_fetch_add(&helpers->generation, 1);
	while (count--)
		pthread_cond_signal(&helpers->posted);
}

bool port_spawn(struct port *port, struct port_task *task)
{
	struct helpers *helpers = port->helpers;
	bool staffed;

	pthread_mutex_lock(&helpers->lock);
	staffed = staff(helpers, helpers->task_count + helpers->in_jobs + 1);
	if (staffed) {
		task->next = helpers->tasks;
		helpers->tasks = task;
		helpers->task_count++;
	}
	pthread_mutex_unlock(&helpers->lock);
	rouse(helpers, staffed);
	return staffed;
}

/* If a helper cannot be started, the job is only slower. */
static void post(struct helpers *helpers, struct job *job)
{
	size_t threads = helpers->port->threads;
	size_t wanted = (job->pieces < threads ? job->pieces : threads) - 1;

	pthread_mutex_lock(&helpers->lock);
	staff(helpers, helpers->task_count + wanted);
	job->next = helpers->jobs;
	helpers->jobs = job;
	pthread_mutex_unlock(&helpers->lock);
	rouse(helpers, wanted);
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
	size_t most = (size_t)port->threads * PIECES_PER_THREAD;
	size_t piece = divide_up(divide_up(count, grain), most) * grain;
	struct job job = {
		.fn = fn,
		.context = context,
		.count = count,
		.piece = piece,
		.pieces = divide_up(count, piece),
		.cpu = (uint32_t)sched_getcpu(),
	};

	post(port->helpers, &job);
	work(&job);
	withdraw(port->helpers, &job);
}

accel_status helpers_create(struct port *port, char *message)
{
	struct helpers *helpers = port_alloc(sizeof(*helpers));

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
