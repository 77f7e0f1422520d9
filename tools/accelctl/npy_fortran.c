/* SPDX-License-Identifier: MIT */
/*
 * Fortran order to C order. The array is halved until a part fits the staging buffer, and that is
 * halved again until a tile fits the cache, where either side's strides cost little.
 */
#include "npy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define TILE_ELEMENTS 1024

/* The part of the array that is being worked on. */
struct box {
	size_t width; /* of an element */
	uint32_t rank;
	struct axis {
		size_t extent;
		size_t from; /* strides, in bytes */
		size_t to;
	} axes[ACCEL_MAX_RANK];
};

static inline __attribute__((always_inline)) void copy_line_of(size_t width, struct axis line,
							       char *to, const char *from)
{
	for (size_t i = 0; i < line.extent; i++)
		memcpy(to + i * line.to, from + i * line.from, width);
}

/* With a constant width, each memcpy() is one move. */
static void copy_line(size_t width, struct axis line, char *to, const char *from)
{
	if (width == 1)
		copy_line_of(1, line, to, from);
	else if (width == 2)
		copy_line_of(2, line, to, from);
	else if (width == 4)
		copy_line_of(4, line, to, from);
	else if (width == 8)
		copy_line_of(8, line, to, from);
	else
		copy_line_of(16, line, to, from);
}

/* Loops over the axes from this one on, but leaves line for the innermost loop. */
static void copy_tile(const struct box *box, const struct axis *axis, const struct axis *line,
		      char *to, const char *from)
{
	const struct axis *end = box->axes + box->rank;

	while (axis < end && (axis == line || axis->extent == 1))
		axis++;
	if (axis == end) {
		copy_line(box->width, *line, to, from);
		return;
	}
	for (size_t i = 0; i < axis->extent; i++)
		copy_tile(box, axis + 1, line, to + i * axis->to, from + i * axis->from);
}

static void copy_box(struct box *box, size_t count, char *to, const char *from)
{
	struct axis *longest = box->axes;
	size_t extent;
	size_t half;

	for (uint32_t i = 1; i < box->rank; i++) {
		if (box->axes[i].extent >= longest->extent)
			longest = &box->axes[i];
	}
	if (count <= TILE_ELEMENTS) {
		copy_tile(box, box->axes, longest, to, from);
		return;
	}
	extent = longest->extent;
	half = extent / 2;
	longest->extent = half;
	copy_box(box, count / extent * half, to, from);
	longest->extent = extent - half;
	copy_box(box, count / extent * (extent - half), to + half * longest->to,
		 from + half * longest->from);
	longest->extent = extent;
}

/* Splitting only the file's slowest axis makes each part the next run of its bytes. */
static bool read_box(struct npy_reader *reader, struct box *box, size_t count, char *to,
		     char *staging)
{
	struct axis *slowest = &box->axes[box->rank - 1];
	size_t extent;
	size_t half;
	bool ok;

	if (count * box->width <= NPY_STAGING_SIZE) {
		if (!npy_read_elements(reader, staging, count * box->width))
			return false;
		copy_box(box, count, to, staging);
		return true;
	}
	while (slowest->extent < 2)
		slowest--;
	extent = slowest->extent;
	half = extent / 2;
	slowest->extent = half;
	ok = read_box(reader, box, count / extent * half, to, staging);
	slowest->extent = extent - half;
	ok = ok && read_box(reader, box, count / extent * (extent - half), to + half * slowest->to,
			    staging);
	slowest->extent = extent;
	return ok;
}

bool npy_read_fortran(struct npy_reader *reader, void *data)
{
	struct box box = { accel_dtype_size(reader->shape.dtype), reader->shape.rank };
	char *staging = malloc(MIN(reader->size, NPY_STAGING_SIZE));
	size_t to = reader->size;
	size_t from = box.width;
	size_t count = 1;
	bool ok;

	if (!staging)
		return npy_fail(reader, "out of memory");
	for (uint32_t i = 0; i < box.rank; i++) {
		size_t extent = (size_t)reader->shape.dims[i];

		to /= extent;
		box.axes[i] = (struct axis){ extent, from, to };
		from *= extent;
		count *= extent;
	}
	ok = read_box(reader, &box, count, data, staging);
	free(staging);
	return ok;
}
