/* SPDX-License-Identifier: MIT */
/* Finds the name that a misspelt word was meant to be. */
#ifndef ACCELCTL_NEAREST_H
#define ACCELCTL_NEAREST_H

#include <stddef.h>

struct nearest {
	const char *word;
	size_t length;
	const char *best; /* NULL until a name that is close enough has been offered */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);

#endif
