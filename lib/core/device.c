/* SPDX-License-Identifier: MIT */
/* Opening and closing a device. */
#include "core/device.h"

#include "core/desc.h"
#include "core/log.h"
#include "memory/buffer.h"
#include "monitor/monitor.h"
#include "profiler/collect.h"
#include "thunk/module.h"
#include "trace/file.h"
#include "transport/cpus.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_CONTROL_TIMEOUT (30 * ACCEL_SECOND)
#define DEFAULT_CLOSE_TIMEOUT (2 * ACCEL_SECOND)
#define DEFAULT_WATCHDOG (60 * ACCEL_SECOND)
#define DEFAULT_MAX_BACKOFF (2 * ACCEL_SECOND)
#define DEFAULT_CRASH_LIMIT 3

/* For those of the work that closing cancelled. One may want a lock that the closer holds. */
#define LAST_CALLBACKS_TIMEOUT ACCEL_SECOND

/* A few times what a sleep and a wake-up cost, so that spinning at worst doubles a wait's CPU. */
#define DEFAULT_SPIN_NS 50000

static void device_free(accel_device *device)
{
	NO_CANCELLING;

	if (device->transport)
		device->transport->ops->close(device->transport);
	for (int kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
		free(device->ids[kind].objects);
		free(device->ids[kind].free);
	}
	watchdog_close(&device->watchdog);
	ranges_free(&device->lost);
	free(device->rewrites.at);
	free(device->debug.incident);
	handles_bequeath(&device->pools);
	pthread_cond_destroy(&device->staging.returned);
	pthread_cond_destroy(&device->executor.posted);
	pthread_cond_destroy(&device->workers.posted);
	pthread_mutex_destroy(&device->tally.lock);
	pthread_mutex_destroy(&device->cause_lock);
	pthread_mutex_destroy(&device->lock);
	free(device);
}

void device_hold(accel_device *device)
{
	atomic_fetch_add(&device->holds, 1);
}

void device_drop(accel_device *device, size_t holds)
{
	if (holds && atomic_fetch_sub(&device->holds, holds) == holds)
		device_free(device);
}

void device_unlock(accel_device *device)
{
	struct object *garbage = device->garbage;
	size_t count = 0;

	device->garbage = NULL;
	pthread_mutex_unlock(&device->lock);
	for (; garbage; count++) {
		NO_CANCELLING;
		struct object *object = garbage;

		garbage = object->next_garbage;
		free(object->description);
		free(object->refusal);
		object->type->free(object);
	}
	device_drop(device, count);
}

accel_status device_refuse(const accel_device *device)
{
	pthread_mutex_t *cause_lock = device ? (pthread_mutex_t *)&device->cause_lock : NULL;

	if (!device)
		return fail(ACCEL_INVALID_ARGUMENT, "the device is NULL");
	if (device_inherited(device))
		return fail(ACCEL_FAILED_PRECONDITION,
			    "device '%s' was opened before fork(); open another in the child",
			    device->name.text);
	if (atomic_load(&device->state) == ACCEL_FAILED_PRECONDITION)
		return fail(ACCEL_FAILED_PRECONDITION, "device '%s' has been closed",
			    device->name.text);
	pthread_mutex_lock(cause_lock);
	error_set("%s", device->cause);
	pthread_mutex_unlock(cause_lock);
	return ACCEL_DEVICE_LOST;
}

struct sleeper {
	struct list link;
	struct sleep sleep;
};

accel_status device_await(accel_device *device, uint64_t deadline,
			  bool (*done)(const accel_device *device, const void *context),
			  const void *context)
{
	struct sleeper sleeper = { .sleep.deadline = deadline };
	accel_status status = ACCEL_OK;

	list_append(&device->sleepers, &sleeper.link);
	while (!status && !done(device, context)) {
		device_unlock(device);
		status = sleep_until_woken(&sleeper.sleep);
		device_lock(device);
	}
	list_remove(&sleeper.link);
	device_unlock(device);
	sleep_end(&sleeper.sleep);
	device_lock(device);
	return status;
}

void device_wake_sleepers(const accel_device *device)
{
	for (struct list *link = device->sleepers.next; link != &device->sleepers;
	     link = link->next)
		sleep_wake(&container_of(link, struct sleeper, link)->sleep);
}

void device_fault(accel_device *device, const char *what)
{
	const char *none = NULL;

	if (atomic_compare_exchange_strong(&device->fault, &none, what))
		device_wake_service(device);
}

/* After a reply, by when the service thread has tried to set its ring up. */
static accel_status choose_io(accel_device *device)
{
	device->use_ring = device->name.io != IO_SYSCALLS && !device->ring_error;
	device->io_reason = device->use_ring ? "" : "the device's name asks for it";
	if (device->ring_error)
		device->io_reason = io_explain(device->ring_error);
	if (device->ring_error && device->name.io == IO_URING)
		return fail(ACCEL_UNAVAILABLE, "%s", device->io_reason);
	return ACCEL_OK;
}

static void greeted(struct request *request, struct accel_reply *reply)
{
	container_of(request, accel_device, hello)->recovery.possible = reply && !reply->status;
}

static accel_status greet(accel_device *device)
{
	struct accel_reply *reply = &device->greeting;
	uint32_t usable = cpus_usable();
	uint32_t cpus =
		(uint32_t)earlier(usable, idset_count(&device->placement.device.cpus) ?: usable);
	accel_status status;

	if (device->name.spin_us != SPIN_UNSET)
		device->spin_ns = device->name.spin_us * 1000;
	else if (usable > 1)
		device->spin_ns = DEFAULT_SPIN_NS;
	device->hello.message = (struct message){
		.request.op = ACCEL_REQUEST_HELLO,
		.request.hello = { ACCEL_PROTOCOL, cpus, device->name.threads ?: cpus,
				   device->spin_ns,
				   device->name.aids |
					   (device->name.discrete ? ACCEL_HELLO_DISCRETE : 0) },
		.handle_count = 2,
		.handles = { device->transport->page.handle, device->transport->service_line },
	};
	device->hello.ended = greeted;
	status = request_call(device, &device->hello, reply);
	if (status)
		return status;
	reply->hello.firmware[sizeof(reply->hello.firmware) - 1] = '\0';
	reply->hello.description[sizeof(reply->hello.description) - 1] = '\0';
	if (reply->hello.protocol != ACCEL_PROTOCOL)
		return fail(ACCEL_FAILED_PRECONDITION,
			    "firmware %s speaks protocol %u, but libaccel %s needs %u",
			    reply->hello.firmware, reply->hello.protocol, ACCEL_VERSION,
			    ACCEL_PROTOCOL);
	if (device->name.aids & ACCEL_HELLO_GUARDS & ~reply->hello.guards)
		return fail(ACCEL_UNIMPLEMENTED, "it has no guard pages");
	return ACCEL_OK;
}

static void set_options(accel_device_desc *to, const accel_device_desc *from)
{
	*to = *from;
	to->control_timeout_ns = from->control_timeout_ns ?: DEFAULT_CONTROL_TIMEOUT;
	to->close_timeout_ns = from->close_timeout_ns ?: DEFAULT_CLOSE_TIMEOUT;
	to->watchdog_ns = from->watchdog_ns ?: DEFAULT_WATCHDOG;
	to->max_backoff_ns = from->max_backoff_ns ?: DEFAULT_MAX_BACKOFF;
	to->crash_limit = from->crash_limit ?: DEFAULT_CRASH_LIMIT;
}

static accel_device *device_new(const struct device_name *name, const struct placement *placement)
{
	static atomic_uint opened;
	accel_device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	device->number = ++opened;
	device->name = *name;
	device->placement = *placement;
	set_options(&device->options, &name->options);
	device->watchdog.timer = -1;
	device->generation = fork_watch();
	device->holds = 1;
	pthread_mutex_init(&device->lock, NULL);
	pthread_mutex_init(&device->cause_lock, NULL);
	tally_init(&device->tally);
	list_init(&device->requests);
	list_init(&device->objects);
	list_init(&device->sleepers);
	list_init(&device->executor.ready);
	pthread_cond_init(&device->executor.posted, NULL);
	list_init(&device->workers.tasks);
	pthread_cond_init(&device->workers.posted, NULL);
	pools_init(&device->pools, name->options.memory_limit, placement->capacity);
	pthread_cond_init(&device->staging.returned, NULL);
	return device;
}

static accel_status open_transport(void *arg)
{
	accel_device *device = arg;

	return device->name.ops->open(device->name.ops, device->name.path, &device->transport);
}

static accel_status start(accel_device *device)
{
	/*
	 * A device process inherits its CPUs and memory policy, and has them from its first page.
	 */
	accel_status status = site_call(&device->placement.device, open_transport, device);

	if (status)
		return status;
	status = placement_bind(&device->placement, device->transport->page.base,
				device->transport->page.size);
	if (!status)
		status = ranges_init(&device->lost) ?: watchdog_open(device);
	if (!status)
		status = thread_spawn(&device->service, "accel-service", service_main, device);
	if (status)
		device->transport->ops->stop(device->transport, &(struct io){ 0 },
					     &(struct ending){ 0 });
	return status;
}

static void on_drained(struct usage *drain)
{
	drain->device->drained = true;
	device_wake_service(drain->device);
}

static bool is_quiet(const accel_device *device, const void *context)
{
	return device->ended && executor_quiet(device) && !device->workers.busy;
}

static void shut_down(accel_device *device, uint64_t timeout)
{
	NO_CANCELLING;

	device_lock(device);
	device->state = ACCEL_FAILED_PRECONDITION;
	device->drain.queues = UINT64_MAX;
	usage_retire(&device->drain, device, on_drained);
	device_wake_service(device);
	/* A signal ends these waits too. */
	device_await(device, deadline_after(now_ns(), timeout), is_quiet, NULL);
	device->stop_now = true;
	device_wake_service(device);
	device_unlock(device);
	pthread_join(device->service, NULL);
	collector_remove_device(device);
	monitor_remove_device(device);

	device_lock(device);
	device_await(device, now_ns() + LAST_CALLBACKS_TIMEOUT, is_quiet, NULL);
	module_drop(device->builtin);
	device->builtin = NULL;
	lanes_stop(device);
	pools_stop(&device->pools);
	executor_stop(device);
	workers_stop(device);
	device_unlock(device);
	device_drop(device, 1);
}

static void announce(accel_device *device)
{
	monitor_add_device(device);
	log_say(ACCEL_LOG_INFO, "opened device %u, '%s': %s", device->number, device->name.text,
		device->greeting.hello.description);
	if (device->ring_error)
		log_say(ACCEL_LOG_WARNING, "device '%s' uses plain system calls: %s",
			device->name.text, device->io_reason);
	log_say(ACCEL_LOG_DEBUG, "device %u: firmware %s, %u threads, spins %u ns, up to %llu MiB",
		device->number, device->greeting.hello.firmware, device->greeting.hello.threads,
		device->spin_ns, (unsigned long long)device->pools.limit >> 20);
}

accel_status accel_device_open(const char *name, const accel_device_desc *desc,
			       accel_device **device)
{
	NO_CANCELLING;
	accel_device_desc known;
	struct placement placement;
	struct device_name parsed;
	accel_device *opened;
	accel_status status;

	if (!device)
		return fail_null("device");
	*device = NULL;
	status = DESC_READ(accel_device_desc, &known, desc) ?: name_parse(name, &known, &parsed);
	if (status)
		return status;
	status = name_resolve(&parsed) ?: placement_init(&placement, parsed.numa);
	if (status)
		goto failed;
	opened = device_new(&parsed, &placement);
	if (!opened)
		return fail_no_memory();

	status = start(opened);
	if (status) {
		device_free(opened);
		goto failed;
	}
	collector_add_device(opened);
	inject_start(opened);
	status = greet(opened) ?: choose_io(opened) ?: trace_from_environment();
	if (status) {
		shut_down(opened, 0);
		goto failed;
	}
	announce(opened);
	*device = opened;
	return ACCEL_OK;
failed:
	return fail(status, "cannot open device '%s': %s", parsed.text, error_message());
}

void accel_device_close(accel_device *device)
{
	if (!device || device_inherited(device))
		return;
	log_say(ACCEL_LOG_INFO, "closing device %u, '%s'", device->number, device->name.text);
	shut_down(device, device->options.close_timeout_ns);
}

accel_status accel_device_get_info(accel_device *device, accel_device_info *info)
{
	if (!device || device_inherited(device))
		return device_refuse(device);
	return DESC_WRITE(accel_device_info, info, .name = device->name.text,
			  .description = device->greeting.hello.description,
			  .firmware = device->greeting.hello.firmware,
			  .io = device->use_ring ? "io_uring" : "syscalls",
			  .io_reason = device->io_reason,
			  .capabilities = device->greeting.hello.capabilities,
			  .spin_ns = device->spin_ns, .protocol = device->greeting.hello.protocol,
			  .threads = device->greeting.hello.threads, .pid = device->transport->pid);
}
