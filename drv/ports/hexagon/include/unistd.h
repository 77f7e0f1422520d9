/* SPDX-License-Identifier: MIT */
/* As much of <unistd.h> as the firmware has. */
#ifndef HEXAGON_UNISTD_H
#define HEXAGON_UNISTD_H

typedef unsigned int useconds_t;

int usleep(useconds_t microseconds);

#endif
