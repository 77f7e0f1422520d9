/* SPDX-License-Identifier: MIT */
/* What the libFuzzer targets share. A new one is a file here, and a line in fuzz.mk. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <accel/accel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer saves the input that aborts. */
#define REQUIRE(condition)                                                              \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                        \
		}                                                                       \
	} while (0)

/* Whether the call failed, which it may only do with a message. */
static inline bool refused(accel_status status)
{
	REQUIRE(!status || *accel_error_message());
	return status;
}

/* A copy that ends at a NUL, with no room after it for a parser to stray into. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	REQUIRE(text);
	return text;
}

#endif
