/* SPDX-License-Identifier: MIT */
/* Made-up /proc and /sys trees, in the test's folder. */
#ifndef HARNESS_MACHINE_H
#define HARNESS_MACHINE_H

#include "harness/test.h"

#define NODE_FOLDER "sys/devices/system/node"

/* Makes the folders too. */
void put_file(const char *name, const char *text);

/* A NUMA node with half of its memory free. NODE_FOLDER/online is left to the caller. */
void put_node(int id, const char *cpus, unsigned mebibytes, const char *distances);

#endif
