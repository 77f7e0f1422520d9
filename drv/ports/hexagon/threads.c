/* SPDX-License-Identifier: MIT */
/*
 * Locks, and one pool of threads for everything: the control channel, each queue, a graph's
 * runners and the helpers of a parallel-for. A task gets a thread of its own, a new one if need be.
 */
#include "ports/hexagon/hexagon.h"

#include "kernels/product.h"

#define STACK_SIZE ((size_t)256 << 10)

/* More pieces than threads evens out a helper that starts late. */
#define PIECES_PER_THREAD 4

enum {
	UNLOCKED,
	LOCKED,
	CONTENDED,
};

struct job {
	struct port_task task; /* first; each helper that takes it posts it for the next */
	accel_range_fn *fn;
	void *context;
	size_t count;
	size_t piece;
	size_t pieces;
	size_t next_piece;

	/* Under the pool's lock. */
	uint32_t vacancies;
	uint32_t helpers; /* posted or at work */
	uint32_t left;	  /* a condition */
};

static struct {
	struct port_lock lock;
	struct port_task *tasks;
	uint32_t spare;	 /* idle threads, less the tasks that wait for them */
	uint32_t posted; /* a condition */
} pool;

void port_lock(struct port_lock *lock)
{
	uint32_t *word = (uint32_t *)lock;

	/* Both acquires pair with port_unlock(). */
	if (__atomic_compare_exchange_n(word, &(uint32_t){ UNLOCKED }, LOCKED, false,
					__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return;
	while (__atomic_exchange_n(word, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
		sys_sleep(word, CONTENDED, 0);
}

void port_unlock(struct port_lock *lock)
{
	uint32_t *word = (uint32_t *)lock;

	if (__atomic_exchange_n(word, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
		sys_wake(word, 1);
}

void condition_wait(uint32_t *condition, struct port_lock *lock)
{
	uint32_t seen = *condition;

	port_unlock(lock);
	sys_sleep(condition, seen, 0);
	port_lock(lock);
}

void condition_signal(uint32_t *condition, int count)
{
	++*condition;
	sys_wake(condition, count);
}

static void thread_main(void)
{
	struct thread thread = { 0 };

	__asm__ volatile("ugp = %0" : : "r"(&thread) : "memory");
	port_lock(&pool.lock);
	for (;;) {
		struct port_task *task = pool.tasks;

		if (!task) {
			condition_wait(&pool.posted, &pool.lock);
			continue;
		}
		pool.tasks = task->next;
		port_unlock(&pool.lock);
		task->fn(task);
		port_set_running(NULL, 0, 0);
		port_lock(&pool.lock);
		pool.spare++;
	}
}

/* A page that faults lies below the stack, and the system's above it. */
static bool add_thread(void)
{
	size_t size = STACK_SIZE + 2 * SYS_PAGE;
	char *stack = sys_allocate(size);

	if (!stack)
		return false;
	if (sys_reserve(stack, SYS_PAGE) && sys_thread_start(thread_main, stack, size))
		return true;
	sys_unmap(stack, size);
	return false;
}

/* This and the next two are called with the lock held. */
static bool post(struct port_task *task)
{
	if (pool.spare)
		pool.spare--;
	else if (!add_thread())
		return false;
	task->next = pool.tasks;
	pool.tasks = task;
	condition_signal(&pool.posted, 1);
	return true;
}

/* False if a thread has taken it. */
static bool withdraw(struct port_task *task)
{
	struct port_task **link = &pool.tasks;

	while (*link && *link != task)
		link = &(*link)->next;
	if (!*link)
		return false;
	*link = task->next;
	pool.spare++;
	return true;
}

/* If a helper cannot be started, the job is only slower. */
static void recruit(struct job *job)
{
	if (!job->vacancies || !post(&job->task))
		return;
	job->vacancies--;
	job->helpers++;
}

bool port_spawn(struct port *port, struct port_task *task)
{
	bool posted;

	port_lock(&pool.lock);
	posted = post(task);
	port_unlock(&pool.lock);
	return posted;
}

/* Returns with the lock held. */
static void work(struct job *job)
{
	size_t index;

	port_lock(&pool.lock);
	recruit(job);
	port_unlock(&pool.lock);
	while ((index = __atomic_fetch_add(&job->next_piece, 1, __ATOMIC_RELAXED)) < job->pieces) {
		size_t begin = index * job->piece;

		job->fn(job->context, begin, begin + smaller(job->piece, job->count - begin));
	}
	port_lock(&pool.lock);
	job->vacancies = 0;
}

static void help(struct port_task *task)
{
	struct job *job = (struct job *)task;

	work(job);
	if (!--job->helpers)
		condition_signal(&job->left, 1);
	port_unlock(&pool.lock);
}

static size_t divide_up(size_t a, size_t b)
{
	return (a - 1) / b + 1;
}

void port_parallel_for(struct port *port, size_t count, size_t grain, accel_range_fn *fn,
		       void *context)
{
	size_t piece =
		divide_up(divide_up(count, grain), port->threads * PIECES_PER_THREAD) * grain;
	struct job job = { { help }, fn, context, count, piece, divide_up(count, piece) };

	job.vacancies = smaller(job.pieces, port->threads) - 1;
	work(&job);
	job.helpers -= withdraw(&job.task);
	while (job.helpers)
		condition_wait(&job.left, &pool.lock);
	port_unlock(&pool.lock);
}
