/* SPDX-License-Identifier: MIT */
/* The few string operations that the core needs, as it has no C library. */
#ifndef FIRMWARE_TEXT_H
#define FIRMWARE_TEXT_H

#include "firmware/port.h"

size_t text_length(const char *text);

/* As strcmp. */
int text_compare(const char *a, const char *b);

/* Whether word is among the first `size` bytes of a list such as "a, b" or "a|b". */
bool text_lists(const char *list, size_t size, const char *word);

/* Adds to the string in text[size], as far as it fits. */
__attribute__((format(printf, 3, 4))) void text_append(char *text, size_t size, const char *format,
						       ...);

/* Writes "f32[4,3]" and returns text. */
const char *text_of_shape(char *text, size_t size, accel_dtype dtype, uint32_t rank,
			  const int64_t *dims);

#define FW_SHAPE_TEXT_SIZE 128

#endif
