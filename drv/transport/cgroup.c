/* SPDX-License-Identifier: MIT */
#include "transport/cgroup.h"

#include "transport/sysfile.h"

#include <stdlib.h>
#include <string.h>

/* Where this process is in the hierarchy that has a controller. */
struct membership {
	const char *controller;
	bool v1;
	char path[PATH_MAX];
};

static bool lists(char *list, const char *controller)
{
	while (list) {
		if (!strcmp(strsep(&list, ",\n"), controller))
			return true;
	}
	return false;
}

/* Lines are "ID:CONTROLLERS:PATH". A version 1 controller wins over the unified hierarchy. */
static bool find_membership(const char *root, struct membership *member)
{
	FILE *file = sysfile_open(root, "proc/self/cgroup");
	char line[PATH_MAX];
	bool found = false;

	if (!file)
		return false;
	while (!member->v1 && fgets(line, sizeof(line), file)) {
		char *rest = line;
		char *controllers = strsep(&rest, ":") ? strsep(&rest, ":") : NULL;

		if (!controllers || !rest)
			continue;
		member->v1 = controllers[0];
		if (member->v1 && !lists(controllers, member->controller)) {
			member->v1 = false;
			continue;
		}
		snprintf(member->path, sizeof(member->path), "%s", strsep(&rest, "\n"));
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
static size_t match_mount(char *line, const char *root, const struct membership *member,
			  char *folder)
{
	char *tail = strstr(line, " - ");
	char *fields[5];
	const char *inside = member->path;
	size_t skip;

	if (!tail)
		return 0;
	tail += 3;
	if (strcmp(strsep(&tail, " "), member->v1 ? "cgroup" : "cgroup2") || !strsep(&tail, " ") ||
	    (member->v1 && !lists(tail, member->controller)))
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

static size_t find_folder(const char *root, const struct membership *member, char *folder)
{
	FILE *file = sysfile_open(root, "proc/self/mountinfo");
	char *line = NULL;
	size_t size = 0;
	size_t top = 0;

	if (!file)
		return 0;
	while (!top && getline(&line, &size, file) > 0)
		top = match_mount(line, root, member, folder);
	free(line);
	fclose(file);
	return top;
}

bool cgroup_find(const char *root, const char *controller, struct cgroup *cgroup)
{
	struct membership member = { controller };

	if (!find_membership(root, &member))
		return false;
	cgroup->v1 = member.v1;
	cgroup->top = find_folder(root, &member, cgroup->folder);
	return cgroup->top;
}

bool cgroup_ascend(struct cgroup *cgroup)
{
	char *slash = strrchr(cgroup->folder + cgroup->top, '/');

	if (slash)
		*slash = '\0';
	return slash;
}
