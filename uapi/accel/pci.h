/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the kernel driver and the reference PCI device share: the layout of BAR 2. The rules are in
 * docs/porting.md. All is little-endian, and each field is the host's or the device's to write.
 */
#ifndef ACCEL_PCI_H
#define ACCEL_PCI_H

#include <linux/types.h>

#define ACCEL_PCI_MAGIC 0x6c6563636162696cull /* "libaccel" */
#define ACCEL_PCI_VERSION 1

#define ACCEL_PCI_CONTEXTS 64
#define ACCEL_PCI_QUEUES 1024
#define ACCEL_PCI_EVENTS 4096

/* The host writes one of these to this offset of BAR 0. */
#define ACCEL_PCI_DOORBELL 12
#define ACCEL_PCI_RING_WORK 0
#define ACCEL_PCI_RING_RESET 1

/* What the driver has to know of <accel/control.h>, which is not written for a kernel. */
#define ACCEL_PCI_HELLO 1
#define ACCEL_PCI_ARENA_MAP 2
#define ACCEL_PCI_ARENA_UNMAP 3
#define ACCEL_PCI_QUEUE_CREATE 4
#define ACCEL_PCI_QUEUE_DESTROY 5
#define ACCEL_PCI_MODULE_LOAD 6
#define ACCEL_PCI_ARENA_READ_ONLY 1
#define ACCEL_PCI_ARENA_PRIVATE 2 /* from this kind on, the memory is the device's */
#define ACCEL_PCI_INDEX_MASK 0xfffffu

struct accel_pci_request {
	__le32 op;
	__le32 id;
	__u8 opaque0[32];
	__le32 arena_kind;
	__u8 opaque1[20];
};

struct accel_pci_reply {
	__u8 opaque0[8];
	__le32 status; /* 0 is success */
	__u8 opaque1[500];
};

/* Pages that lie side by side. Both fields are multiples of 4096. */
struct accel_pci_run {
	__le64 address;
	__le64 size;
};

/* The memory that comes with a request. */
struct accel_pci_memory {
	__le64 runs; /* the DMA address of an array, which lasts until the reply */
	__le64 size; /* in bytes, which the runs cover; 0 if there is no memory */
	__le32 run_count;
	__le32 writable;
};

struct accel_pci_context {
	/* The host's. */
	__le32 starts;	 /* counts them; written last */
	__le32 stops;	 /* equal to starts to stop it */
	__le32 requests; /* counts them from each start; written last */
	__le32 reserved;
	struct accel_pci_request request;
	struct accel_pci_memory memory;

	/* The device's. */
	__le32 end; /* DRM_ACCEL_END_*, with code, before ACCEL_PCI_EVENT_ENDED */
	__le32 code;
	__le64 busy_ns; /* since the start, as of the last ping or the end */
	struct accel_pci_reply reply;

	/* The host sets a queue's byte and then `rung`. The device clears each before it acts. */
	__le64 rung;
	__u8 doorbells[ACCEL_PCI_QUEUES];
};

enum {
	ACCEL_PCI_EVENT_WAITER, /* these three are the ACCEL_LINE_* */
	ACCEL_PCI_EVENT_POLL,
	ACCEL_PCI_EVENT_SERVICE,
	ACCEL_PCI_EVENT_REPLY,
	ACCEL_PCI_EVENT_ENDED, /* the context's last: it can touch no memory any more */
};

#define ACCEL_PCI_EVENT(kind, context, queue) ((kind) << 24 | (context) << 16 | (queue))
#define ACCEL_PCI_EVENT_KIND(event) ((event) >> 24)
#define ACCEL_PCI_EVENT_CONTEXT(event) ((event) >> 16 & 0xff)
#define ACCEL_PCI_EVENT_QUEUE(event) ((event)&0xffff)

struct accel_pci_bar {
	/* These outlast a reset. */
	__le64 magic;
	__le32 version;
	__le32 node;	    /* the host's: the device's NUMA node, or -1 */
	__le32 resets;	    /* the host's: counts those that it has asked for */
	__le32 resets_done; /* the device's */

	/* A reset zeroes the rest. */
	__le64 clock_ns; /* the host's CLOCK_MONOTONIC, as it last wrote it */
	__le32 ping;	 /* the host's */
	__le32 pong;	 /* the device's: the last ping that it saw */
	__le32 hang;	 /* the host's, for tests: hang until this many resets were asked for */
	__le32 reserved;
	__le32 event_head; /* the device's: how many it has written */
	__le32 event_tail; /* the host's: how many it has read */
	__le32 events[ACCEL_PCI_EVENTS];
	struct accel_pci_context contexts[ACCEL_PCI_CONTEXTS];
};

#endif
