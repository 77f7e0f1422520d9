/* SPDX-License-Identifier: MIT */
#include "harness/machine.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

void put_file(const char *name, const char *text)
{
	char *path = (char *)test_path(name);
	FILE *file;

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "we");
	CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

static void put_about(int id, const char *file, const char *text)
{
	char name[64];
	char line[512];

	snprintf(name, sizeof(name), NODE_FOLDER "/node%d/%s", id, file);
	snprintf(line, sizeof(line), "%s\n", text);
	put_file(name, line);
}

void put_node(int id, const char *cpus, unsigned mebibytes, const char *distances)
{
	char memory[256];

	snprintf(memory, sizeof(memory),
		 "Node %1$d MemTotal: %2$14u kB\nNode %1$d MemFree: %3$15u kB\n"
		 "Node %1$d Active(file): %4$10u kB\nNode %1$d Inactive(file): %4$8u kB",
		 id, mebibytes << 10, mebibytes << 9, mebibytes << 7);
	put_about(id, "cpulist", cpus);
	put_about(id, "meminfo", memory);
	put_about(id, "distance", distances);
}
