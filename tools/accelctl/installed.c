/* SPDX-License-Identifier: MIT */
#include "installed.h"

#include <accel/base.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library is the file in which the version string lies. */
const char *installed_path(const char *name, char path[static PATH_MAX])
{
	char library[PATH_MAX];
	Dl_info info;

	if (!dladdr(accel_version(), &info) || !realpath(info.dli_fname, library))
		return NULL;
	*strrchr(library, '/') = '\0';
	return snprintf(path, PATH_MAX, "%s/accel/%s", library, name) < PATH_MAX ? path : NULL;
}
