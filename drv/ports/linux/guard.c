/* SPDX-License-Identifier: MIT */
/*
 * Guard pages. A kernel runs on copies of its operands, each between two stretches that fault.
 * Guarding the buffers themselves would miss an overrun of a slice, of an array in a program's
 * workspace, or into the padding that a buffer's alignment leaves.
 *
 * A copy touches one of its guards. The rest of the page at its other end holds PADDING.
 */
#include "ports/linux/linux.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* More than a page, so that an index that is a row out lands in it too. */
#define GUARD_SIZE ((size_t)1 << 20)

/* A NaN in every float, so that reading it shows too. */
#define PADDING 0xff

/* Operands that overlap share one, and so still overlap. */
struct region {
	char *original;
	size_t size;
	size_t alignment;
	bool writable;
	char *pages; /* between the guards; NULL unless this region is in use */
	size_t pages_size;
	char *copy;
};

struct operand {
	char *original;
	size_t size;
	struct region *region;
	struct region own;
};

struct port_copies {
	struct port_copies *next;
	accel_tensor *tensors;
	uint32_t arg_count;
	uint32_t count;
	struct operand operands[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct port_copies *in_use;

static char *end_of(const struct region *region)
{
	return region->original + region->size;
}

static void absorb(struct port_copies *copies, struct region *region, const struct region *other)
{
	char *end = end_of(other) > end_of(region) ? end_of(other) : end_of(region);

	if (other->original < region->original)
		region->original = other->original;
	region->size = (size_t)(end - region->original);
	if (other->alignment > region->alignment)
		region->alignment = other->alignment;
	region->writable |= other->writable;
	for (uint32_t i = 0; i < copies->count; i++) {
		if (copies->operands[i].region == other)
			copies->operands[i].region = region;
	}
}

static void add_operand(struct port_copies *copies, uint32_t index)
{
	const accel_tensor *tensor = &copies->tensors[index];
	struct operand *operand = &copies->operands[index];
	size_t element = accel_dtype_size(tensor->dtype);
	struct region *own = &operand->own;

	operand->original = tensor->data;
	operand->size = tensor->count * element;
	operand->region = own;
	*own = (struct region){ tensor->data, operand->size, element ?: 1,
				index >= copies->arg_count };
	for (uint32_t i = 0; i < index; i++) {
		const struct region *other = copies->operands[i].region;

		if (other != own && other->original < end_of(own) && own->original < end_of(other))
			absorb(copies, own, other);
	}
}

static bool map_region(struct region *region, bool before)
{
	size_t lead = (uintptr_t)region->original % region->alignment;
	size_t used = lead + region->size + -(uintptr_t)end_of(region) % region->alignment;
	size_t size = used + -used % (size_t)sysconf(_SC_PAGESIZE);
	char *area =
		mmap(NULL, size + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return false;
	region->pages = area + GUARD_SIZE;
	region->pages_size = size;
	region->copy = region->pages + (before ? 0 : size - used) + lead;
	madvise(region->pages, size, MADV_DONTDUMP);
	if (mprotect(region->pages, size, PROT_READ | PROT_WRITE))
		return false;
	memset(region->pages, PADDING, size);
	memcpy(region->copy, region->original, region->size);
	return region->writable || !mprotect(region->pages, size, PROT_READ);
}

static char *copy_of(const struct operand *operand)
{
	return operand->region->copy + (operand->original - operand->region->original);
}

static void release(struct port_copies *copies)
{
	for (uint32_t i = 0; i < copies->count; i++) {
		const struct region *own = &copies->operands[i].own;

		copies->tensors[i].data = copies->operands[i].original;
		if (own->pages)
			munmap(own->pages - GUARD_SIZE, own->pages_size + 2 * GUARD_SIZE);
	}
	port_free(copies);
}

static accel_status enter(struct port *port, const accel_call *call, accel_tensor *tensors,
			  struct port_copies **made, char *message)
{
	uint32_t count = call->arg_count + call->result_count;
	struct port_copies *copies = port_alloc(sizeof(*copies) + count * sizeof(struct operand));

	if (!copies)
		return fw_no_memory(message);
	*copies = (struct port_copies){ NULL, tensors, call->arg_count, count };
	for (uint32_t i = 0; i < count; i++)
		add_operand(copies, i);
	for (uint32_t i = 0; i < count; i++) {
		struct region *region = copies->operands[i].region;

		if (!region->pages && !map_region(region, port->flags & ACCEL_HELLO_GUARD_BEFORE)) {
			accel_status status = fail_errno(message, "copy an operand between guards");

			release(copies);
			return status;
		}
		tensors[i].data = copy_of(&copies->operands[i]);
	}
	pthread_mutex_lock(&lock);
	copies->next = in_use;
	in_use = copies;
	pthread_mutex_unlock(&lock);
	*made = copies;
	return ACCEL_OK;
}

/* Names the operand that an address is nearest to, if it is within that one's guards. */
static bool locate(const struct port_copies *copies, uintptr_t address, char *text, size_t size)
{
	uintptr_t least = UINTPTR_MAX;

	for (uint32_t i = 0; i < copies->count; i++) {
		const struct operand *operand = &copies->operands[i];
		const struct region *region = operand->region;
		uintptr_t start = (uintptr_t)copy_of(operand);
		uintptr_t end = start + operand->size;
		uintptr_t distance = address < start ? start - address
				     : address < end ? 0
						     : address - end;
		bool is_result = i >= copies->arg_count;

		if (address - ((uintptr_t)region->pages - GUARD_SIZE) >=
			    region->pages_size + 2 * GUARD_SIZE ||
		    distance > least)
			continue;
		least = distance;
		snprintf(text, size, "byte %lld of %s %u, which %s %zu bytes",
			 (long long)(address - start), is_result ? "result" : "argument",
			 is_result ? i - copies->arg_count : i,
			 address >= start && address < end ? "is read-only and has" : "has",
			 operand->size);
	}
	return least != UINTPTR_MAX;
}

/* A thread that faults is in a kernel, so it does not hold the lock. */
void guard_explain(const void *address, char *text, size_t size)
{
	pthread_mutex_lock(&lock);
	for (const struct port_copies *copies = in_use; copies; copies = copies->next) {
		if (locate(copies, (uintptr_t)address, text, size))
			break;
	}
	pthread_mutex_unlock(&lock);
}

static const char *first_changed(const char *from, const char *to)
{
	while (from < to && (unsigned char)*from == PADDING)
		from++;
	return from < to ? from : NULL;
}

static accel_status check_padding(const struct port_copies *copies, char *message)
{
	char where[ACCEL_MESSAGE_SIZE];

	for (uint32_t i = copies->arg_count; i < copies->count; i++) {
		const struct region *region = copies->operands[i].region;
		const char *changed = first_changed(region->pages, region->copy)
					      ?: first_changed(region->copy + region->size,
							       region->pages + region->pages_size);

		if (changed && locate(copies, (uintptr_t)changed, where, sizeof(where)))
			return fw_fail(message, ACCEL_OUT_OF_RANGE, "it wrote %s", where);
	}
	return ACCEL_OK;
}

static accel_status leave(struct port_copies *copies, accel_status status, char *message)
{
	struct port_copies **link = &in_use;

	status = check_padding(copies, message) ?: status;
	for (uint32_t i = copies->arg_count; i < copies->count; i++) {
		const struct operand *operand = &copies->operands[i];

		memcpy(operand->original, copy_of(operand), operand->size);
	}
	pthread_mutex_lock(&lock);
	while (*link != copies)
		link = &(*link)->next;
	*link = copies->next;
	pthread_mutex_unlock(&lock);
	release(copies);
	return status;
}

const struct port_guard guard_pages = { enter, leave };
