/* SPDX-License-Identifier: MIT */
#ifndef ACCELCTL_TOPO_H
#define ACCELCTL_TOPO_H

#include <jansson.h>

/* Prints, as text, the object that topo --json would print. */
void topo_print(const json_t *report);

#endif
