/* SPDX-License-Identifier: MIT */
/* Where an encoder's bytes go. The first error sticks, so an encoder need not look at each step. */
#ifndef TRACE_SINK_H
#define TRACE_SINK_H

#include "core/array.h"

#include <stdint.h>
#include <string.h>

struct sink {
	int fd; /* a regular file, or -1 to keep all in `bytes` */
	int error;
	uint64_t written;
	ARRAY_OF(char) bytes;
};

/* The next `size` bytes, for the caller to fill. NULL after an error. */
void *sink_take(struct sink *sink, size_t size);

/* Writes what is left to the file. Returns the first errno. */
int sink_flush(struct sink *sink);

void sink_put(struct sink *sink, const void *data, size_t size);

static inline void sink_put_text(struct sink *sink, const char *text)
{
	sink_put(sink, text, strlen(text));
}

/* In decimal, with zeros in front up to `digits`. */
void sink_put_number(struct sink *sink, uint64_t number, int digits);

/* With U+FFFD for each byte that is not UTF-8. */
void sink_put_utf8(struct sink *sink, const char *text, size_t size);

#endif
