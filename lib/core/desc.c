/* SPDX-License-Identifier: MIT */
#include "core/desc.h"

#include "transport/error.h"

#include <string.h>

/* A size that passes ours by more is an uninitialised field, not a newer struct. */
#define MAX_GROWTH 4096

static accel_status size_of(const void *theirs, size_t ours, const char *type, size_t *size)
{
	if (!theirs)
		return fail(ACCEL_INVALID_ARGUMENT, "the %s is NULL", type);
	memcpy(size, theirs, sizeof(*size));
	if (*size < sizeof(size_t) || *size > ours + MAX_GROWTH || *size % sizeof(size_t))
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s.struct_size is %zu; set it to sizeof(%s), or use ACCEL_DESC()",
			    type, *size, type);
	return ACCEL_OK;
}

accel_status desc_read(void *ours, size_t size, const void *theirs, const char *type)
{
	size_t their_size = 0;
	accel_status status = theirs ? size_of(theirs, size, type, &their_size) : ACCEL_OK;

	memset(ours, 0, size);
	if (status || !theirs)
		return status;
	for (size_t i = size; i < their_size; i++) {
		if (((const char *)theirs)[i])
			return fail(ACCEL_UNIMPLEMENTED,
				    "the %s sets a field at byte %zu, which libaccel %s lacks",
				    type, i, ACCEL_VERSION);
	}
	memcpy(ours, theirs, their_size < size ? their_size : size);
	return ACCEL_OK;
}

accel_status desc_write(void *theirs, const void *ours, size_t size, const char *type)
{
	size_t their_size;
	accel_status status = size_of(theirs, size, type, &their_size);

	if (status)
		return status;
	memset(theirs, 0, their_size);
	memcpy(theirs, ours, their_size < size ? their_size : size);
	memcpy(theirs, &their_size, sizeof(their_size));
	return ACCEL_OK;
}
