/* SPDX-License-Identifier: MIT */
/* What may be asked of a buffer. */
#include "core/desc.h"
#include "memory/buffer.h"

#include <accel/shape.h>
#include <inttypes.h>
#include <string.h>

#define KNOWN_FLAGS                                                                \
	(ACCEL_BUFFER_READ_ONLY | ACCEL_BUFFER_MIRRORED | ACCEL_BUFFER_WORKSPACE | \
	 ACCEL_BUFFER_EXPORTABLE)

accel_status accel_scope_parse(const char *name, accel_scope *scope)
{
	static const struct {
		const char *name;
		accel_scope scope;
	} names[] = {
		{ "shared", ACCEL_SCOPE_SHARED },     { "device", ACCEL_SCOPE_DEVICE },
		{ "scratch", ACCEL_SCOPE_SCRATCH },   { "host", ACCEL_SCOPE_HOST },
		{ "", ACCEL_SCOPE_SHARED },	      { "global", ACCEL_SCOPE_SHARED },
		{ "global.ddr", ACCEL_SCOPE_DEVICE }, { "global.vtcm", ACCEL_SCOPE_SCRATCH },
	};

	if (!scope)
		return fail_null("scope");
	*scope = ACCEL_SCOPE_SHARED;
	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		if (!strcmp(name ?: "", names[i].name)) {
			*scope = names[i].scope;
			return ACCEL_OK;
		}
	}
	return fail(ACCEL_INVALID_ARGUMENT,
		    "unknown scope '%.64s'; there are shared (global), device (global.ddr), "
		    "scratch (global.vtcm) and host",
		    name);
}

/* Why the flags do not suit each other or the scope, or NULL. */
static const char *clash(accel_scope scope, uint32_t flags)
{
	if (flags & ACCEL_BUFFER_MIRRORED && scope != ACCEL_SCOPE_DEVICE)
		return "only the device scope has mirrors";
	if (flags & ACCEL_BUFFER_EXPORTABLE && scope != ACCEL_SCOPE_SHARED &&
	    scope != ACCEL_SCOPE_HOST)
		return "only the shared and the host scope can be exported";
	if (flags & ACCEL_BUFFER_READ_ONLY && scope == ACCEL_SCOPE_SCRATCH)
		return "the scratch cannot be read-only";
	if (flags & ACCEL_BUFFER_READ_ONLY && flags & ACCEL_BUFFER_MIRRORED)
		return "a read-only buffer needs no mirror; use the shared scope";
	if (flags & ACCEL_BUFFER_WORKSPACE &&
	    flags & (ACCEL_BUFFER_READ_ONLY | ACCEL_BUFFER_EXPORTABLE))
		return "a workspace buffer can be neither read-only nor exportable";
	return NULL;
}

accel_status buffer_read_desc(accel_device *device, const accel_buffer_desc *desc,
			      accel_buffer_desc *known)
{
	accel_status status = device_check(device) ?: DESC_READ(accel_buffer_desc, known, desc);

	if (status)
		return status;
	if (known->scope >= SCOPE_COUNT)
		return fail(ACCEL_INVALID_ARGUMENT, "unknown scope %u", known->scope);
	if (known->flags & ~(uint32_t)KNOWN_FLAGS)
		return fail(ACCEL_INVALID_ARGUMENT, "unknown buffer flags %#x", known->flags);
	if (known->flags && clash(known->scope, known->flags))
		return fail(ACCEL_INVALID_ARGUMENT, "%s", clash(known->scope, known->flags));
	if (known->alignment & (known->alignment - 1) || known->alignment > ACCEL_MAX_ALIGNMENT)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "an alignment is a power of two up to %u, not %" PRIu64,
			    ACCEL_MAX_ALIGNMENT, known->alignment);
	if (known->alignment < ACCEL_BUFFER_ALIGNMENT)
		known->alignment = ACCEL_BUFFER_ALIGNMENT;
	if (known->shape && known->size)
		return fail(ACCEL_INVALID_ARGUMENT, "a buffer takes a size or a shape, not both");
	return known->shape ? accel_shape_size(known->shape, &known->size) : ACCEL_OK;
}
