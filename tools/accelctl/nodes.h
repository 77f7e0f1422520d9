/* SPDX-License-Identifier: MIT */
/* The kernel's DRM and accel nodes, as list, info and topo show them. */
#ifndef ACCELCTL_NODES_H
#define ACCELCTL_NODES_H

#include <jansson.h>

/* *nodes is an array, or NULL after a failure. */
int nodes_gather(json_t **nodes);

/* As a section of its own, if there are any. */
void nodes_print(const json_t *nodes);

#endif
