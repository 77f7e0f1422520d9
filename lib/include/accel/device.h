/* SPDX-License-Identifier: MIT */
/* A device: one fault domain, with its own memory, queues and modules. */
#ifndef ACCEL_DEVICE_H
#define ACCEL_DEVICE_H

#include <accel/numa.h>

enum {
	/* After a fault the device stays down until accel_device_restart(). */
	ACCEL_DEVICE_MANUAL_RESTART = 1 << 0,
	/* A fault loses every buffer that is not read-only, since a kernel could reach it. */
	ACCEL_DEVICE_LOSE_WRITABLE = 1 << 1,
};

/* A key of the device's name wins over its field here. */
typedef struct accel_device_desc {
	size_t struct_size;
	/* The longest that opening, or creating an object, waits for the device. Default: 30 s. */
	uint64_t control_timeout_ns;
	/* The longest that closing waits for work in flight. Default: 2 s. */
	uint64_t close_timeout_ns;
	/* In bytes. Default: what the machine and the cgroup can still give. */
	uint64_t memory_limit;
	/* Where memory and threads go: see <accel/numa.h>. */
	uint32_t numa_policy; /* ACCEL_NUMA_*. Default: ACCEL_NUMA_DEVICE */
	uint32_t numa_node;   /* for ACCEL_NUMA_NODE */
	uint64_t numa_flags;  /* ACCEL_NUMA_STRICT */
	/* A kernel or a copy that takes longer is a fault. Default: 60 s. May be ACCEL_FOREVER. */
	uint64_t watchdog_ns;
	/* The longest pause before a device that keeps dying is restarted. Default: 2 s. */
	uint64_t max_backoff_ns;
	/* A thunk that causes this many faults in a short time is refused. Default: 3. */
	uint32_t crash_limit;
	uint32_t flags; /* ACCEL_DEVICE_* */
} accel_device_desc;

/* The strings last as long as the device. */
typedef struct accel_device_info {
	size_t struct_size;
	const char *name; /* as opened, with its options */
	const char *description;
	const char *firmware;  /* its version */
	const char *io;	       /* how threads sleep: "io_uring" or "syscalls" */
	const char *io_reason; /* why not io_uring, else "" */
	uint64_t capabilities; /* ACCEL_CAP_* */
	uint64_t spin_ns;      /* the longest that either side spins before it sleeps */
	uint32_t protocol;     /* the version that the two sides agreed on */
	uint32_t threads;      /* that one kernel can use */
	int32_t pid;	       /* of the device's process, or 0 */
	uint32_t reserved;
} accel_device_info;

/* In bytes, but for the counts. A destroyed buffer counts until its work has ended. */
typedef struct accel_memory_info {
	size_t struct_size;
	uint64_t limit; /* on the buffers of the shared and the device scope */
	uint64_t used;	/* by those */
	uint64_t peak;	/* the most that they have used */
	uint64_t host_used;
	uint64_t scratch_size;
	uint64_t scratch_used;
	uint64_t reserved; /* in arenas, used or not, apart from the scratch */
	uint64_t buffer_count;
	uint64_t arena_count;
	uint64_t staging_size;	      /* of the pool, so far */
	uint64_t bytes_to_device;     /* of the writes, loads and syncs submitted so far */
	uint64_t bytes_to_host;	      /* of the reads and syncs */
	uint64_t bytes_loaded_direct; /* with O_DIRECT */
	uint64_t loads_unregistered;  /* that could not register memory, as under RLIMIT_MEMLOCK */
	uint64_t max_device_buffer;   /* the largest of the device scope; at most `limit` */
} accel_memory_info;

typedef struct accel_device_entry {
	size_t struct_size;
	char name[128];
	char description[128];
} accel_device_entry;

/* A DRM or accel device of any vendor. A string is "" if it is not known. */
typedef struct accel_drm_node {
	size_t struct_size;
	char path[64];
	char driver[32];
	char version[32]; /* of the driver */
	char pci_address[32];
	int32_t numa_node;  /* or ACCEL_NODE_UNKNOWN */
	uint32_t driveable; /* 1 if "drm:" and the path name a device for this library */
} accel_drm_node;

/* Describes the index-th that the kernel has. ACCEL_NOT_FOUND ends the list. */
ACCEL_API accel_status accel_drm_list(size_t index, accel_drm_node *node);

/* Describes the index-th device without opening it. ACCEL_NOT_FOUND ends the list. */
ACCEL_API accel_status accel_device_list(size_t index, accel_device_entry *entry);

/*
 * Starts a device. name is "KIND[:[PATH,]KEY=VALUE,...]"; NULL or "" means $ACCEL_DEVICE, or
 * else "soft". desc may be NULL. The keys are in accel_device_open(3).
 */
ACCEL_API accel_status accel_device_open(const char *name, const accel_device_desc *desc,
					 accel_device **device);

/*
 * Gives work and callbacks close_timeout_ns to end, cancels the rest, stops the device and gives
 * the last callbacks a second more. Its other handles must still be released. Until then buffers
 * stay readable and fences keep their results.
 */
ACCEL_API void accel_device_close(accel_device *device);

ACCEL_API accel_status accel_device_get_info(accel_device *device, accel_device_info *info);

ACCEL_API accel_status accel_device_get_memory(accel_device *device, accel_memory_info *info);

/* Gives empty arenas back to the system, those of the workspace pool too. Never blocks. */
ACCEL_API void accel_device_trim(accel_device *device);

#endif
