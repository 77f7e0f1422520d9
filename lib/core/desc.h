/* SPDX-License-Identifier: MIT */
/* Structs that start with their size, from callers built against older or newer headers. */
#ifndef CORE_DESC_H
#define CORE_DESC_H

#include <accel/base.h>

/* Fills *ours from theirs, which may be NULL. What they lack is zero; what we lack must be. */
accel_status desc_read(void *ours, size_t size, const void *theirs, const char *type);

/* Fills theirs as far as its size goes, with zeros where we have nothing, and keeps that size. */
accel_status desc_write(void *theirs, const void *ours, size_t size, const char *type);

#define DESC_READ(type, ours, theirs) desc_read(ours, sizeof(type), theirs, #type)
#define DESC_WRITE(type, theirs, ...) \
	desc_write(theirs, ACCEL_DESC(type, __VA_ARGS__), sizeof(type), #type)

#endif
