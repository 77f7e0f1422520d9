/* SPDX-License-Identifier: MIT */
/* Saying why a device stopped, and refusing what keeps stopping it. */
#include "core/command.h"
#include "core/text.h"
#include "thunk/thunk.h"
#include "transport/child.h"

#include <stdio.h>

/* An object that causes no fault for this long is forgiven. */
#define MEMORY (600 * ACCEL_SECOND)

struct call {
	const accel_queue *queue; /* NULL if there is none */
	accel_thunk *thunk;
};

/* The record is the device's word, so nothing in it is taken to be well formed. */
static struct accel_crash read_record(const accel_device *device)
{
	const struct accel_device_page *page = device->transport->page.base;
	struct accel_crash crash = { 0 };

	/* Pairs with the device's publishing of the record. */
	if (accel_acquire(&page->crash.valid))
		crash = page->crash;
	crash.target[sizeof(crash.target) - 1] = '\0';
	return crash;
}

static bool fits(const struct accel_crash *crash, struct call call)
{
	if (crash->queue)
		return crash->queue == call.queue->object.id &&
		       crash->thunk == call.thunk->object.id;
	/* A kernel's name may be followed by the rest of its bundle, or cut short in the record. */
	return !strncmp(call.thunk->target, crash->target, strlen(crash->target));
}

/* Only a thunk or a module brings code of its own. */
static bool request_runs_hooks(const accel_device *device)
{
	const struct request *request = request_oldest(device);
	uint32_t op = request ? request->message.request.op : 0;

	return op == ACCEL_REQUEST_THUNK_CREATE || op == ACCEL_REQUEST_THUNK_DESTROY ||
	       op == ACCEL_REQUEST_MODULE_LOAD || op == ACCEL_REQUEST_MODULE_UNLOAD;
}

/* Counts the running calls that the record could be about, and gives the first. */
static size_t find_calls(accel_device *device, const struct accel_crash *crash, struct call *first)
{
	size_t count = 0;

	*first = (struct call){ 0 };
	/* A crash in a hook names no queue, and at most a kernel that other thunks may have too. */
	if (crash->valid && !crash->queue && request_runs_hooks(device))
		return 0;
	for (uint32_t i = 0; i < device->ids[OBJECT_QUEUE].issued; i++) {
		accel_queue *queue = device->queues[i];
		struct call call = { queue, queue ? command_running_thunk(queue) : NULL };

		/* The header names only one of a graph's nodes. */
		if (queue && queue->object.id == crash->queue)
			call.thunk = thunk_find(device, crash->thunk);
		if (call.thunk && fits(crash, call) && !count++)
			*first = call;
	}
	return count;
}

static bool may_be_later(struct call call)
{
	return call.thunk && call.thunk == command_running_thunk(call.queue) &&
	       accel_read_once(&call.queue->ring.header->running) & ACCEL_RUNNING_OR_LATER;
}

static void describe_end(const accel_device *device, const struct accel_crash *crash,
			 const struct ending *ending, struct call call, size_t count)
{
	const char *target = crash->target[0] || !call.thunk ? crash->target : call.thunk->target;
	const struct accel_diagnostics *diagnostics = device_diagnostics(device);
	char note[sizeof(diagnostics->crash_note)];
	char signal[32];

	error_set("%s", crash->signal ? "it crashed" : ending->how[0] ? ending->how : "it ended");
	if (target[0])
		error_set("%s in%s kernel '%.100s'", error_message(),
			  may_be_later(call) ? " or after" : "", target);
	describe_signal((int)crash->signal, signal, sizeof(signal));
	if (crash->signal)
		error_set("%s with %s", error_message(), signal);
	if (crash->signal && crash->has_address)
		error_set("%s at address 0x%llx", error_message(),
			  (unsigned long long)crash->address);
	text_from_device(note, diagnostics->crash_note, sizeof(note));
	if (crash->has_address && note[0])
		error_set("%s (%s)", error_message(), note);
	if (count)
		error_set("%s, on queue %u", error_message(), call.queue->number);
	if (count > 1)
		error_set("%s, one of %zu that were busy", error_message(), count);
}

static void strike(struct object *object, const char *cause)
{
	uint32_t limit = object->device->options.crash_limit;
	uint64_t now = now_ns();
	char why[ERROR_SIZE];

	if (now - object->struck_at > MEMORY)
		object->strikes = 0;
	object->struck_at = now;
	if (++object->strikes < limit)
		return;
	snprintf(why, sizeof(why), "%s is refused, as it has caused %u fault%s; the last: %s",
		 object->type->kind == OBJECT_THUNK ? "the thunk" : "the module", object->strikes,
		 object->strikes == 1 ? "" : "s", cause);
	object_refuse(object, why);
}

static struct object *suspect_in_restart(const accel_device *device)
{
	return request_runs_hooks(device) ? recovery_object_in_hand(device) : NULL;
}

/* Nothing is to blame for a signal from outside, and so neither for one that leaves no record. */
void fault_examine(accel_device *device, const struct ending *ending, char *cause)
{
	struct accel_crash crash = read_record(device);
	const char *fault = crash.valid ? NULL : atomic_load(&device->fault);
	struct object *culprit = NULL;
	struct call call;
	size_t count = find_calls(device, &crash, &call);

	if (!fault)
		describe_end(device, &crash, ending, call, count);
	else if (ending->halted)
		error_set("%s, and %s", ending->how, fault);
	else
		error_set("%s", fault);
	snprintf(cause, ACCEL_MESSAGE_SIZE, "device '%.100s' was lost: %s", device->name.text,
		 error_message());

	if (crash.valid && !may_be_later(call))
		culprit = count == 1 ? &call.thunk->object : suspect_in_restart(device);
	else if (fault == device->watchdog.verdict && !ending->halted)
		culprit = object_find(device, OBJECT_THUNK, device->watchdog.culprit)
				  ?: suspect_in_restart(device);
	if (culprit)
		strike(culprit, cause);
}
