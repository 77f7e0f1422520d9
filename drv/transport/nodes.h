/* SPDX-License-Identifier: MIT */
/* The kernel's DRM and accel devices, of any vendor. */
#ifndef TRANSPORT_NODES_H
#define TRANSPORT_NODES_H

#include <accel/status.h>
#include <stdbool.h>
#include <stddef.h>

#define NODE_PATH_SIZE 64

/* What is not known is "". */
struct node {
	char path[NODE_PATH_SIZE];
	char driver[32];
	char version[32];
	char pci_address[32];
	int numa_node; /* or NO_NODE */
	bool driveable;
};

/*
 * The index-th, or ACCEL_NOT_FOUND. Accel nodes come first, and a GPU has only one of its nodes.
 * root is "" except in tests, and stands before /sys and /dev.
 */
accel_status node_describe(const char *root, size_t index, struct node *node);

/* The same among the driveable. It leaves GPUs alone, as opening one wakes it. */
accel_status node_find_driveable(const char *root, size_t index, struct node *node);

/* Fills in what the driver of an open node says. False if it is no DRM node. */
bool node_ask(int fd, struct node *node);

#endif
