/* SPDX-License-Identifier: MIT */
/* The device's report. Most of it is the device's word, so it is copied, bounded and escaped. */
#include "core/command.h"
#include "core/text.h"
#include "debug/backtrace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct ring_state {
	uint32_t number;
	uint32_t depth;
	uint64_t submitted;
	uint64_t done;
	uint64_t completions;
	uint64_t oldest; /* the header of the command after `done`, or 0 */
	bool asleep;
};

/* The device at one moment. */
struct incident {
	size_t size;
	uint64_t time_ns;
	char cause[ERROR_SIZE];
	size_t frame_count;
	struct accel_stack_frame frames[ACCEL_MAX_FRAMES];
	size_t ring_count;
	struct ring_state rings[];
};

static struct ring_state read_ring(const accel_queue *queue)
{
	const struct accel_ring *ring = &queue->ring;
	uint64_t done = accel_read_once(&ring->header->done);
	const struct accel_slot *slot = &ring->slots[(done + 1) & ring->mask];

	return (struct ring_state){
		.number = queue->number,
		.depth = ring->mask + 1,
		.submitted = queue_submitted(queue),
		.done = done,
		.completions = accel_read_once(&ring->header->completions),
		.oldest = accel_acquire(&slot->seq) == done + 1
				  ? accel_read_once(&slot->head.header)
				  : 0,
		.asleep = accel_read_once(&ring->header->nap),
	};
}

/* Under the device's lock. NULL if there is no memory. */
static struct incident *look(const accel_device *device)
{
	uint32_t issued = device->ids[OBJECT_QUEUE].issued;
	size_t size = sizeof(struct incident) + issued * sizeof(struct ring_state);
	struct incident *incident = calloc(1, size);

	if (!incident)
		return NULL;
	incident->size = size;
	incident->time_ns = now_ns();
	for (uint32_t i = 0; i < issued; i++) {
		if (device->queues[i])
			incident->rings[incident->ring_count++] = read_ring(device->queues[i]);
	}
	return incident;
}

void report_note_fault(accel_device *device, const char *cause)
{
	struct accel_diagnostics *diagnostics = device_diagnostics(device);
	size_t count = earlier(accel_read_once(&diagnostics->frame_count), ACCEL_MAX_FRAMES);
	struct incident *incident = look(device);

	accel_write_once(&diagnostics->frame_count, 0);
	accel_write_once(&diagnostics->crash_note[0], '\0');
	inject_repair(device);
	free(device->debug.incident);
	device->debug.incident = incident;
	if (!incident)
		return;
	snprintf(incident->cause, sizeof(incident->cause), "%s", cause);
	memcpy(incident->frames, diagnostics->frames, count * sizeof(*incident->frames));
	for (size_t i = 0; i < count; i++)
		incident->frames[i].path[sizeof(incident->frames[i].path) - 1] = '\0';
	incident->frame_count = count;
}

static void print_rings(FILE *out, const char *when, const struct incident *incident)
{
	fprintf(out, "queues %s:%s\n", when, incident->ring_count ? "" : " none");
	for (size_t i = 0; i < incident->ring_count; i++) {
		const struct ring_state *ring = &incident->rings[i];

		fprintf(out,
			"  queue %u: depth %u, submitted %" PRIu64 ", done %" PRIu64
			", completions %" PRIu64 ", %s",
			ring->number, ring->depth, ring->submitted, ring->done, ring->completions,
			ring->asleep ? "asleep" : "awake");
		if (ring->oldest)
			fprintf(out, ", at %s", command_noun(ACCEL_HEADER_OP(ring->oldest)));
		fputc('\n', out);
	}
}

static double age(uint64_t time_ns, uint64_t now)
{
	return (double)(now - earlier(time_ns, now)) / ACCEL_SECOND;
}

static void print_fault(FILE *out, accel_device *device, const struct incident *fault)
{
	if (!fault) {
		fputs("latest fault: none\n", out);
		return;
	}
	fprintf(out, "latest fault, %.3f s ago: ", age(fault->time_ns, now_ns()));
	text_print(out, fault->cause);
	fputs(fault->frame_count ? "\nbacktrace:\n" : "\n", out);
	backtrace_print(out, device, fault->frames, fault->frame_count);
	print_rings(out, "at the fault", fault);
}

static void print_injections(FILE *out, accel_device *device, const struct debug *debug)
{
	for (uint32_t kind = 1; kind < ACCEL_INJECT_KINDS; kind++) {
		const struct accel_injection *set = &debug->injections[kind];
		const struct accel_injection *counted =
			kind == ACCEL_INJECT_ALLOC ? set
						   : &device_diagnostics(device)->injections[kind];

		if (set->left || set->fired)
			fprintf(out, "inject %s: fired %" PRIu64 ", %" PRIu64 " to go\n",
				inject_names[kind], accel_read_once(&counted->fired),
				accel_read_once(&counted->left));
	}
}

/* False if the device is writing it, or has written over it. */
static bool read_line(const struct accel_text_line *line, uint64_t index,
		      struct accel_text_line *copy)
{
	/* Pairs with fw_log(). */
	if (accel_acquire(&line->count) != index + 1)
		return false;
	copy->time_ns = accel_acquire(&line->time_ns);
	for (size_t i = 0; i < sizeof(copy->text); i++)
		copy->text[i] = accel_acquire(&line->text[i]);
	copy->text[sizeof(copy->text) - 1] = '\0';
	return accel_read_once(&line->count) == index + 1;
}

static void print_log(FILE *out, const struct accel_diagnostics *diagnostics)
{
	uint64_t count = accel_read_once(&diagnostics->line_count);
	uint64_t now = now_ns();
	struct accel_text_line line;

	fputs("device log:\n", out);
	for (uint64_t i = count - earlier(count, ACCEL_TEXT_LINES); i < count; i++) {
		if (!read_line(&diagnostics->lines[i % ACCEL_TEXT_LINES], i, &line))
			continue;
		fprintf(out, "  %.3f s ago: ", age(line.time_ns, now));
		text_print(out, line.text);
		fputc('\n', out);
	}
}

/* It works on copies, since naming the frames takes too long to hold the lock for. */
static bool print_report(FILE *out, accel_device *device)
{
	struct incident *fault = NULL;
	struct incident *now;
	struct debug debug;
	bool whole;

	device_lock(device);
	debug = device->debug;
	now = look(device);
	if (debug.incident && (fault = malloc(debug.incident->size)))
		memcpy(fault, debug.incident, debug.incident->size);
	whole = now && (fault || !debug.incident);
	device_unlock(device);

	if (whole) {
		fputs("device '", out);
		text_print(out, device->name.text);
		fputs("', firmware ", out);
		text_print(out, device->greeting.hello.firmware);
		fputc('\n', out);
		print_fault(out, device, fault);
		print_rings(out, "now", now);
		print_injections(out, device, &debug);
		print_log(out, device_diagnostics(device));
	}
	free(fault);
	free(now);
	return whole && !ferror(out);
}

accel_status accel_device_print_report(accel_device *device, char **text, size_t *size)
{
	NO_CANCELLING;
	size_t length;
	FILE *out;
	bool whole;

	if (size)
		*size = 0;
	if (!text)
		return fail_null("text");
	*text = NULL;
	if (!device || device_inherited(device))
		return device_refuse(device);
	out = open_memstream(text, &length);
	if (!out)
		return fail_no_memory();
	whole = print_report(out, device);
	if (!fclose(out) && whole && *text) {
		if (size)
			*size = length;
		return ACCEL_OK;
	}
	free(*text);
	*text = NULL;
	return fail_no_memory();
}
