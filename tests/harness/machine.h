/* SPDX-License-Identifier: MIT */
/* Made-up /proc and /sys trees, in the test's folder. */
#ifndef HARNESS_MACHINE_H
#define HARNESS_MACHINE_H

#include "harness/test.h"

#define NODE_FOLDER "sys/devices/system/node"

/* Makes the folders too. */
void put_file(const char *name, const char *text);

/* Half of its memory is free, and a quarter is page cache. NODE_FOLDER/online is the caller's. */
void put_node(int id, const char *cpus, unsigned mebibytes, const char *distances);

#endif
