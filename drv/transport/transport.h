/* SPDX-License-Identifier: MIT */
/* What the library needs of a kind of device: memory, a control channel, and news of its end. */
#ifndef TRANSPORT_TRANSPORT_H
#define TRANSPORT_TRANSPORT_H

#include "transport/io.h"

#include <accel/control.h>
#include <limits.h>
#include <sys/types.h>

/* Memory that the device can be given. It reads as zeros at first. */
struct dma {
	void *base; /* NULL if it is the device's own, and then there is no handle */
	uint64_t size;
	int handle;
	bool frozen; /* not even the host may write it */
	int dmabuf;  /* its fd as one, which it owns, or 0. An export sets it, atomically */
};

enum dma_use {
	DMA_BUFFERS,   /* worth huge pages */
	DMA_READ_ONLY, /* likewise; only `base` can write it */
	DMA_PRIVATE,
	DMA_SCRATCH,
	DMA_STAGING,
	DMA_CONTROL,
	DMA_RINGS,
};

struct message {
	struct accel_request request;
	int handle_count;
	int handles[ACCEL_MAX_HANDLES];
};

/* One way in which a side of a queue wakes the other. */
struct line {
	uint32_t queue; /* its index */
	int event;
};

enum transport_event {
	TRANSPORT_REPLY,
	TRANSPORT_OTHER, /* an op that is not the transport's has ended */
	TRANSPORT_GONE,
};

/* How a device ended, as far as its transport knows. */
struct ending {
	char how[64]; /* "its process was killed by SIGKILL"; or "" */
	bool halted;  /* something outside it had kept it from running */
};

struct transport {
	const struct transport_ops *ops;
	struct dma page;  /* a struct accel_device_page */
	int service_line; /* an event, which the host raises too */
	bool removed;	  /* stop or restart has found that it will never run again */
	_Atomic pid_t pid;
	char builtin_module[PATH_MAX];
};

/* One device of a kind. It starts with no path, and with the kind's description. */
struct found {
	char path[64];
	char description[128];
};

struct transport_ops {
	const char *name;
	const char *description;
	bool own_doorbells; /* they need no event */
	bool has_paths;	    /* a name may give a device's file, or its number */

	/* NULL if there is always just one. ACCEL_NOT_FOUND ends the list. */
	accel_status (*find)(const struct transport_ops *ops, size_t index, struct found *found);
	/* NULL unless the system knows. Without it, open may be given the path "". */
	int (*numa_node)(const char *path);

	accel_status (*open)(const struct transport_ops *ops, const char *path,
			     struct transport **transport);
	void (*close)(struct transport *transport);

	accel_status (*alloc)(struct transport *transport, enum dma_use use, uint64_t size,
			      struct dma *dma);
	/* Takes in an exported handle, which stays the caller's. */
	accel_status (*import)(struct transport *transport, int handle, struct dma *dma);
	/* A new fd, which import takes. */
	accel_status (*export)(struct transport *transport, const struct dma *dma, bool writable,
			       int *fd);
	void (*free)(struct transport *transport, struct dma *dma);

	/* From any thread. These are system calls, so they are not on the fast path. */
	void (*ring)(struct transport *transport, struct line doorbell);
	/* A short sleep on a waiter's line. A long one polls its event, which is raised as well. */
	void (*wait)(struct transport *transport, struct line line, struct io *io,
		     uint64_t deadline);
	void (*wake)(struct transport *transport, struct line line);

	/* The rest belong to the service thread, and use its io. */

	/* Only when the previous request has had its reply. The handles stay open until then. */
	void (*send)(struct transport *transport, struct io *io, const struct message *message);

	enum transport_event (*next)(struct transport *transport, struct io *io,
				     struct accel_reply *reply);

	/* Asks the device to go. */
	void (*hang_up)(struct transport *transport);

	/* Returns when the device can touch no memory any more. Others' ops may end meanwhile. */
	void (*stop)(struct transport *transport, struct io *io, struct ending *ending);

	/* After stop: a fresh device with no objects. The memory, the page and the lines stay. */
	accel_status (*restart)(struct transport *transport);
};

/* Ends with NULL. The first is the default. */
extern const struct transport_ops *const transports[];

extern const struct transport_ops drm_transport;

#endif
