/* SPDX-License-Identifier: MIT */
/* A buffer: memory that both the host and the device map. */
#ifndef ACCEL_BUFFER_H
#define ACCEL_BUFFER_H

#include <accel/base.h>

#define ACCEL_BUFFER_ALIGNMENT 128

typedef struct accel_buffer_desc {
	size_t struct_size;
	uint64_t size; /* may be 0 */
} accel_buffer_desc;

/* Part of a buffer. */
typedef struct accel_slice {
	accel_buffer *buffer;
	uint64_t offset;
	uint64_t size;
} accel_slice;

/* The contents are unspecified. This asks the device for something only when it needs an arena. */
ACCEL_API accel_status accel_buffer_create(accel_device *device, const accel_buffer_desc *desc,
					   accel_buffer **buffer);

/* Never blocks. The memory is reused only after the work that was submitted with it. */
ACCEL_API void accel_buffer_destroy(accel_buffer *buffer);

/* A submit publishes the host's writes to the device, and a wait the device's to the host. */
ACCEL_API void *accel_buffer_data(const accel_buffer *buffer);

ACCEL_API uint64_t accel_buffer_size(const accel_buffer *buffer);

/* All of it. */
ACCEL_API accel_slice accel_buffer_slice(accel_buffer *buffer);

/* The largest page that the buffer's arena has obtained so far. For diagnosis: it reads /proc. */
ACCEL_API uint64_t accel_buffer_page_size(const accel_buffer *buffer);

#endif
