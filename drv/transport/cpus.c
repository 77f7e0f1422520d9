/* SPDX-License-Identifier: MIT */
#include "transport/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CPUS 8192

/* Where this process is in the hierarchy that has the cpu controller. */
struct cgroup {
	bool v1;
	char path[PATH_MAX];
};

static FILE *open_under(const char *folder, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", folder, name) >= (int)sizeof(path))
		return NULL;
	return fopen(path, "re");
}

static bool lists_cpu(char *list)
{
	while (list) {
		if (!strcmp(strsep(&list, ",\n"), "cpu"))
			return true;
	}
	return false;
}

/* Lines are "ID:CONTROLLERS:PATH". A version 1 controller wins over the unified hierarchy. */
static bool find_cgroup(const char *root, struct cgroup *cgroup)
{
	FILE *file = open_under(root, "proc/self/cgroup");
	char line[PATH_MAX];
	bool found = false;

	if (!file)
		return false;
	while (!cgroup->v1 && fgets(line, sizeof(line), file)) {
		char *rest = line;
		char *controllers = strsep(&rest, ":") ? strsep(&rest, ":") : NULL;

		if (!controllers || !rest)
			continue;
		cgroup->v1 = controllers[0];
		if (cgroup->v1 && !lists_cpu(controllers)) {
			cgroup->v1 = false;
			continue;
		}
		snprintf(cgroup->path, sizeof(cgroup->path), "%s", strsep(&rest, "\n"));
		found = true;
	}
	fclose(file);
	return found;
}

/* mountinfo writes a space or a backslash as a backslash and three octal digits. */
static char *unescape(char *field)
{
	char *out = field;

	for (const char *in = field; *in; in++) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return field;
}

/*
 * A line of mountinfo is "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". If it mounts our
 * hierarchy, gives our folder, and returns the length of the part that is the mount point.
 */
static size_t match_mount(char *line, const char *root, const struct cgroup *cgroup, char *folder)
{
	char *tail = strstr(line, " - ");
	char *fields[5];
	const char *inside = cgroup->path;
	size_t skip;

	if (!tail)
		return 0;
	tail += 3;
	if (strcmp(strsep(&tail, " "), cgroup->v1 ? "cgroup" : "cgroup2") || !strsep(&tail, " ") ||
	    (cgroup->v1 && !lists_cpu(tail)))
		return 0;
	for (int i = 0; i < 5; i++) {
		fields[i] = strsep(&line, " ");
		if (!line)
			return 0;
	}

	/* A container's mount is often of its own cgroup only. */
	skip = strcmp(fields[3], "/") ? strlen(unescape(fields[3])) : 0;
	if (strncmp(inside, fields[3], skip) || (inside[skip] && inside[skip] != '/'))
		return 0;
	if (snprintf(folder, PATH_MAX, "%s%s%s", root, unescape(fields[4]), inside + skip) >=
	    PATH_MAX)
		return 0;
	return strlen(root) + strlen(fields[4]);
}

static size_t find_folder(const char *root, const struct cgroup *cgroup, char *folder)
{
	FILE *file = open_under(root, "proc/self/mountinfo");
	char *line = NULL;
	size_t size = 0;
	size_t top = 0;

	if (!file)
		return 0;
	while (!top && getline(&line, &size, file) > 0)
		top = match_mount(line, root, cgroup, folder);
	free(line);
	fclose(file);
	return top;
}

/* The first two numbers of a file. "max" reads as 0. */
static void read_numbers(const char *folder, const char *name, long *first, long *second)
{
	FILE *file = open_under(folder, name);
	char text[64] = "";
	char *end;

	if (file) {
		if (!fgets(text, sizeof(text), file))
			text[0] = '\0';
		fclose(file);
	}
	*first = strtol(text, &end, 10);
	*second = strtol(end, NULL, 10);
}

static double quota_of(const char *folder, bool v1)
{
	long quota;
	long period;
	long unused;

	read_numbers(folder, v1 ? "cpu.cfs_quota_us" : "cpu.max", &quota, &period);
	if (v1 && quota > 0)
		read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
	return quota > 0 && period > 0 ? (double)quota / (double)period : 0;
}

double cpus_quota(const char *root)
{
	struct cgroup cgroup = { 0 };
	char folder[PATH_MAX];
	size_t top = find_cgroup(root, &cgroup) ? find_folder(root, &cgroup, folder) : 0;
	double tightest = 0;

	while (top) {
		double quota = quota_of(folder, cgroup.v1);
		char *slash = strrchr(folder + top, '/');

		if (quota && (!tightest || quota < tightest))
			tightest = quota;
		if (!slash)
			break;
		*slash = '\0';
	}
	return tightest;
}

uint32_t cpus_usable(void)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	double quota = cpus_quota("");
	uint32_t cpus = 1;

	if (!sched_getaffinity(0, sizeof(mask), mask))
		cpus = (uint32_t)CPU_COUNT_S(sizeof(mask), mask);
	/* Rounded down: a thread too many uses the quota up early, and then all are throttled. */
	if (quota && quota < cpus)
		cpus = (uint32_t)quota;
	return cpus ?: 1;
}
