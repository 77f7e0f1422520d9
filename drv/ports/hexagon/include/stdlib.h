/* SPDX-License-Identifier: MIT */
/* As much of <stdlib.h> as the firmware has. Memory is aligned to 128 bytes. */
#ifndef HEXAGON_STDLIB_H
#define HEXAGON_STDLIB_H

#include <stddef.h>

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void free(void *memory);
_Noreturn void abort(void);

#endif
