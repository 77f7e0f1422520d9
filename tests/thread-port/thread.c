/* SPDX-License-Identifier: MIT */
/*
 * Runs the Linux port on a thread instead of in a process, by standing in for child.c, main.c and
 * crash.c. Both sides then use the same addresses, so TSan checks the protocol between them.
 */
#include "common/map.h"
#include "ports/linux/linux.h"
#include "transport/child.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DEVICES 16
#define MAX_MAPPINGS 256

static struct device {
	struct child *_Atomic owner;
	pthread_t thread;
	struct port port;
	int socket;
} devices[MAX_DEVICES];

static void *device_main(void *arg)
{
	struct device *device = arg;

	serve_cleanup(&device->port, serve(&device->port, device->socket));
	shutdown(device->socket, SHUT_RDWR);
	return NULL;
}

static struct device *swap_owner(struct child *from, struct child *to)
{
	for (int i = 0; i < MAX_DEVICES; i++) {
		struct child *expected = from;

		if (atomic_compare_exchange_strong(&devices[i].owner, &expected, to))
			return &devices[i];
	}
	abort();
}

accel_status child_start(struct child *child, const struct image *image, int socket)
{
	struct device *device = swap_owner(NULL, child);

	setenv("OPENBLAS_NUM_THREADS", "1", 0);
	*child = (struct child){ .pid = 0, .pidfd = -1 };
	/* TSan follows dup(), but not F_DUPFD. */
	device->socket = dup(socket);
	if (pthread_create(&device->thread, NULL, device_main, device))
		abort();
	return ACCEL_OK;
}

/* A thread cannot be killed, so this waits for any kernel that is running. */
void child_stop(struct child *child, struct ending *ending)
{
	struct device *device = swap_owner(child, child);

	shutdown(device->socket, SHUT_RDWR);
	pthread_join(device->thread, NULL);
	close(device->socket);
	swap_owner(child, NULL);
	*ending = (struct ending){ 0 };
}

/* The host's mapping of the same file, unless an import has made several. */
static void *find_mapping(int fd)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *found = NULL;
	struct stat info;
	char line[512];
	int count = 0;

	if (!maps || fstat(fd, &info))
		abort();
	while (fgets(line, sizeof(line), maps)) {
		char inode[32];
		void *start;

		if (strstr(line, "memfd:accel-") &&
		    sscanf(line, "%p-%*s %*s %*s %*s %31s", &start, inode) == 2 &&
		    strtoull(inode, NULL, 10) == info.st_ino) {
			found = start;
			count++;
		}
	}
	fclose(maps);
	return count == 1 ? found : NULL;
}

/* Those that are not the host's. */
static void *_Atomic own_mappings[MAX_MAPPINGS];

static bool swap_mapping(void *from, void *to)
{
	for (int i = 0; i < MAX_MAPPINGS; i++) {
		void *expected = from;

		if (atomic_compare_exchange_strong(&own_mappings[i], &expected, to))
			return true;
	}
	return false;
}

void *memory_map(int fd, size_t size, bool writable)
{
	void *memory = fd < 0 ? NULL : find_mapping(fd);

	if (memory)
		return memory;
	memory = map_aligned(fd, size, writable);
	if (!swap_mapping(NULL, memory))
		abort();
	return memory;
}

void memory_unmap(void *memory, size_t size)
{
	if (swap_mapping(memory, NULL))
		munmap(memory, size);
}

void crash_record_attach(struct accel_device_page *page)
{
}

const char *program_path(void)
{
	return BUILD_DIR "/lib/accel/accel-soft";
}

void port_set_running(const char *target, uint32_t queue, uint32_t thunk)
{
}
