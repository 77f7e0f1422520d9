/* SPDX-License-Identifier: MIT */
/*
 * Carries a placement out. It keeps to libnuma's <numaif.h>, whose calls return their errors:
 * those of <numa.h> print them, and exit if the host has asked libnuma to.
 */
#include "memory/placement.h"

#include "core/device.h"

#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

/* The kernel reads one bit fewer than it is told. */
#define MASK_BITS (MAX_NUMA_NODES + 1)

struct call {
	const struct site *site;
	accel_status (*fn)(void *arg);
	void *arg;
	accel_status status;
	char message[ERROR_SIZE];
};

static int mode_of(const struct site *site)
{
	if (site->interleave)
		return MPOL_INTERLEAVE;
	return site->strict ? MPOL_BIND : MPOL_PREFERRED;
}

/* These three return an errno, and do nothing for an empty set. */
static int bind_range(const struct site *site, void *base, uint64_t size)
{
	if (!idset_count(&site->nodes))
		return 0;
	return mbind(base, size, mode_of(site), site->nodes.words, MASK_BITS, 0) ? errno : 0;
}

static int bind_thread(const struct site *site)
{
	if (!idset_count(&site->nodes))
		return 0;
	return set_mempolicy(mode_of(site), site->nodes.words, MASK_BITS) ? errno : 0;
}

static int pin_thread(const struct site *site)
{
	if (!idset_count(&site->cpus))
		return 0;
	return sched_setaffinity(0, sizeof(site->cpus), (const cpu_set_t *)&site->cpus) ? errno : 0;
}

static const char *explain(int error)
{
	switch (error) {
	case EPERM:
	case EACCES:
		return "memory-policy calls are denied, as in a container without CAP_SYS_NICE";
	case ENOSYS:
		return "the kernel lacks memory-policy calls, or a seccomp filter hides them";
	case EINVAL:
		return "the kernel refuses the chosen nodes; the cpuset may have changed";
	default:
		return "the kernel could not set a memory policy";
	}
}

/* Only a strict site insists. */
static accel_status occupy(const struct site *site)
{
	int memory_error = bind_thread(site);
	int cpu_error = pin_thread(site);

	if (site->strict && memory_error)
		return fail_strict(explain(memory_error));
	if (site->strict && cpu_error)
		return fail_strict("the system does not let threads be pinned to the chosen CPUs");
	return ACCEL_OK;
}

static void *call_main(void *arg)
{
	struct call *call = arg;

	call->status = occupy(call->site) ?: call->fn(call->arg);
	snprintf(call->message, sizeof(call->message), "%s", error_message());
	return NULL;
}

static accel_status call_on_thread(const struct site *site, accel_status (*fn)(void *arg),
				   void *arg)
{
	NO_CANCELLING;
	struct call call = { site, fn, arg };
	pthread_t thread;
	accel_status status = thread_spawn(&thread, "accel-place", call_main, &call);

	if (status)
		return status;
	pthread_join(thread, NULL);
	return call.status ? fail(call.status, "%s", call.message) : ACCEL_OK;
}

accel_status site_call(const struct site *site, accel_status (*fn)(void *arg), void *arg)
{
	if (!idset_count(&site->nodes) && !idset_count(&site->cpus))
		return fn(arg);
	return call_on_thread(site, fn, arg);
}

static void drop_what_fails(struct site *site)
{
	if (bind_thread(site))
		site->nodes = (struct idset){ 0 };
	if (pin_thread(site))
		site->cpus = (struct idset){ 0 };
}

/* Tries each call once, so that an open fails or reads as unbound before there is any arena. */
static accel_status rehearse(void *arg)
{
	struct placement *placement = arg;
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int error;

	if (page == MAP_FAILED)
		return fail_no_memory();
	error = bind_range(&placement->host, page, 1) ?: bind_thread(&placement->host);
	munmap(page, 1);
	if (error && placement->request.strict)
		return fail_strict(explain(error));
	if (placement->request.strict)
		return occupy(&placement->host) ?: occupy(&placement->device);
	if (error) {
		placement->unbound = explain(error);
		placement->host.nodes = (struct idset){ 0 };
	}
	drop_what_fails(&placement->host);
	drop_what_fails(&placement->device);
	return ACCEL_OK;
}

accel_status placement_init(struct placement *placement, struct placement_request request)
{
	struct topology topology = { 0 };
	accel_status status;

	if (placement_is_moot(&request))
		return placement_choose(&topology, &request, placement);
	request.caller_cpu = sched_getcpu();
	status = topology_read("", &topology) ?: placement_choose(&topology, &request, placement);
	topology_free(&topology);
	return status ?: call_on_thread(&(struct site){ 0 }, rehearse, placement);
}

accel_status placement_bind(struct placement *placement, void *base, uint64_t size)
{
	int error = bind_range(&placement->host, base, size);

	if (error && placement->request.strict)
		return fail_strict(explain(error));
	if (error)
		placement->unbound = explain(error);
	return ACCEL_OK;
}

/* No memory policy: users' callbacks run on these threads, and their memory is their own affair. */
void placement_enter(const struct placement *placement)
{
	pin_thread(&placement->host);
}
