/* SPDX-License-Identifier: MIT */
#ifndef ACCELCTL_INSTALLED_H
#define ACCELCTL_INSTALLED_H

#include <limits.h>

/* Where a file of the folder accel/ beside the library would be, or NULL if that is unknown. */
const char *installed_path(const char *name, char path[static PATH_MAX]);

#endif
