/* SPDX-License-Identifier: MIT */
/* The device's files are found from where this code is, so that a prefix can be moved. */
#include "transport/child.h"
#include "transport/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool join(char *path, const char *folder, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

/* The file of the shared object that holds this code. False if it is part of the program. */
static bool own_library(char *path)
{
	struct link_map *map;
	char origin[PATH_MAX];
	Dl_info info;

	if (!dladdr1((void *)locate, &info, (void **)&map, RTLD_DL_LINKMAP) || !map->l_name[0])
		return false;
	/* The name may be relative to a working directory that has changed. The origin is not. */
	return !dlinfo(map, RTLD_DI_ORIGIN, origin) && join(path, origin, basename(map->l_name));
}

static bool nearby_folder(char *folder)
{
	char link[PATH_MAX];
	char file[PATH_MAX];
	bool shared = own_library(link);

	/* Whoever can hard-link a set-uid program can choose what lies beside it. */
	if (!shared && getauxval(AT_SECURE))
		return false;
	if (!realpath(shared ? link : "/proc/self/exe", file))
		return false;
	*strrchr(file, '/') = '\0';
	if (shared)
		return join(folder, file, "accel");
	/* Only from a bin folder: for a program in /tmp/x, anyone could supply /tmp/lib. */
	return !strcmp(basename(file), "bin") && join(folder, file, "../lib/accel");
}

accel_status locate(const char *name, char *path)
{
	char nearby[PATH_MAX];
	bool has_nearby = nearby_folder(nearby);

	if (has_nearby && join(path, nearby, name) && !access(path, F_OK))
		return ACCEL_OK;
	if (join(path, DEVICE_DIR, name) && !access(path, F_OK))
		return ACCEL_OK;
	return fail(ACCEL_NOT_FOUND, "libaccel's installation lacks %s: it is not in %s%s%s", name,
		    has_nearby ? nearby : "", has_nearby ? " or " : "", DEVICE_DIR);
}
