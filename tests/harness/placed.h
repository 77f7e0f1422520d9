/* SPDX-License-Identifier: MIT */
/* What the tests of NUMA placement share. */
#ifndef HARNESS_PLACED_H
#define HARNESS_PLACED_H

#include "harness/fixture.h"

/*
 * The last, so that on a larger machine it is not where pages would go anyway. Or skips the test.
 */
int last_node_with_memory(void);

accel_placement device_placement(accel_device *device);
size_t id_count(const accel_id_set *set);

/* Reads from the device's own memory, which takes a callback thread and, if discrete, staging. */
void use_staging(struct fixture *f);

/* Formats one number. The latest 8 stay valid. */
const char *with(const char *format, int number);

#endif
