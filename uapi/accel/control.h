/* SPDX-License-Identifier: MIT */
/*
 * The control channel, which creates and destroys objects. The device answers each request, in
 * order. Requests have one size; anything longer lies in an arena.
 *
 * The host destroys an object only when no unfinished command uses it. The device refuses to
 * destroy one that another object uses: a queue's arena, a thunk's module or a graph's thunk.
 */
#ifndef ACCEL_CONTROL_H
#define ACCEL_CONTROL_H

#include <accel/diagnostics.h>
#include <accel/trace.h>

#define ACCEL_PROTOCOL 1

#define ACCEL_MAX_QUEUES 1024u
#define ACCEL_MAX_GRAPH_SIZE (512u << 20)

/* Handles are what the transport passes beside a request: fds, on a socket. */
#define ACCEL_MAX_HANDLES 3

enum {
	/* Comes first. Handles: the device page, the service line. */
	ACCEL_REQUEST_HELLO = 1,
	/* Handle: the memory, unless the device is to supply it. */
	ACCEL_REQUEST_ARENA_MAP,
	ACCEL_REQUEST_ARENA_UNMAP,
	/* data: its rings, fresh. Handles: the doorbell, the waiter's line, any poll line. */
	ACCEL_REQUEST_QUEUE_CREATE,
	ACCEL_REQUEST_QUEUE_DESTROY,
	/* data: the path that it came from, with a NUL. Handle: the code. Reply: listing_size. */
	ACCEL_REQUEST_MODULE_LOAD,
	/*
	 * Fills data with five NUL-terminated strings for each target: name, signature, attributes,
	 * summary and kind ("kernel" or "function").
	 */
	ACCEL_REQUEST_MODULE_LIST,
	ACCEL_REQUEST_MODULE_UNLOAD,
	/*
	 * data: a shape for each argument and result, the attributes (<accel/wire_attrs.h>), then
	 * the target's name with a NUL. The device writes the results' shapes back.
	 */
	ACCEL_REQUEST_THUNK_CREATE,
	ACCEL_REQUEST_THUNK_DESTROY,
	/*
	 * data, in 64-bit words:
	 *   for each memory: an arena, an offset and a size. Parameters come first, with arena 0.
	 *   for each node: a command's header and words, with a memory's index in place of an
	 *     arena. It is a CALL, COPY, FILL, HOST or NOTHING.
	 *   for each edge, sorted by the first: a node's index, and above it a later node's.
	 *   label_words of text: what a failure calls each node but the NOTHINGs, each with a NUL.
	 */
	ACCEL_REQUEST_GRAPH_CREATE,
	ACCEL_REQUEST_GRAPH_DESTROY,
};

enum {
	/* Asks a device that has the choice for ACCEL_CAP_DISCRETE_MEMORY. */
	ACCEL_HELLO_DISCRETE = 1 << 0,
	/* A debugger or a profiler may watch: let it attach, and load modules from their files. */
	ACCEL_HELLO_DEBUG = 1 << 1,
	/* Run kernels so that an access just after, or just before, an operand faults. */
	ACCEL_HELLO_GUARD_AFTER = 1 << 2,
	ACCEL_HELLO_GUARD_BEFORE = 1 << 3,
	ACCEL_HELLO_GUARDS = ACCEL_HELLO_GUARD_AFTER | ACCEL_HELLO_GUARD_BEFORE,
};

/* Whose memory an arena is. */
enum {
	ACCEL_ARENA_SHARED,
	ACCEL_ARENA_READ_ONLY, /* shared, and mapped so that the device cannot write it */
	ACCEL_ARENA_PRIVATE,   /* the device's own */
	ACCEL_ARENA_SCRATCH,   /* its own, on the chip; at most the hello's scratch_size */
};

enum {
	/* Earlier work has failed, so commands are aborted until one has ACCEL_COMMAND_CLEAR. */
	ACCEL_QUEUE_FAILING = 1 << 0,
};

enum {
	/* The nodes run in their order, so there are no edges. */
	ACCEL_GRAPH_CHAIN = 1 << 0,
};

enum {
	/* The results' shapes are a guess, which the kernel's rule may replace. */
	ACCEL_THUNK_INFER_RESULTS = 1 << 0,
};

struct accel_span {
	uint32_t arena;
	uint32_t reserved;
	uint64_t offset; /* a multiple of 128 */
	uint64_t size;
};
ACCEL_ASSERT_SIZE(struct accel_span, 24);

struct accel_request {
	uint32_t op;
	uint32_t id; /* of the object that it is about */
	struct accel_span data;
	union {
		struct {
			uint32_t protocol; /* the newest that the host speaks */
			uint32_t cpus;	   /* that a device on the host's CPUs may keep busy */
			uint32_t threads;  /* for one kernel */
			uint32_t spin_ns;  /* the longest that it may poll an empty ring */
			uint32_t flags;	   /* ACCEL_HELLO_* */
		} hello;
		struct {
			uint64_t size;
			uint32_t kind; /* ACCEL_ARENA_* */
			uint32_t reserved;
		} arena;
		struct {
			uint64_t first_seq;
			uint32_t depth;
			uint32_t label; /* for the trace log */
			uint32_t flags; /* ACCEL_QUEUE_FAILING */
			uint32_t reserved;
		} queue;
		struct {
			uint32_t module;
			uint32_t flags;
			uint32_t arg_count;
			uint32_t result_count;
			uint32_t config_size; /* a multiple of 8 */
			uint32_t api_version; /* ACCEL_API_*; 0 means 4 */
			uint32_t label;	      /* for the trace log */
		} thunk;
		struct {
			uint32_t flags;
			uint32_t parameter_count;
			uint32_t memory_count;
			uint32_t node_count;
			uint32_t edge_count;
			uint32_t label_words;
			uint32_t more_channels; /* that its host steps may use, besides the first */
		} graph;
		uint8_t reserved[32];
	};
};
ACCEL_ASSERT_SIZE(struct accel_request, 64);

struct accel_reply {
	uint32_t op; /* the request's */
	uint32_t id;
	accel_status status;
	uint32_t reserved;
	union {
		char message[ACCEL_MESSAGE_SIZE]; /* of any failure */
		struct {
			uint32_t protocol; /* the newest that both speak */
			uint32_t threads;
			uint64_t capabilities;
			char firmware[64];
			char description[128];
			uint64_t scratch_size;
			uint32_t guards; /* those of ACCEL_HELLO_GUARDS that it obeys */
			/* In bytes. Each is 0 if the device does not mind. */
			uint32_t alignment;   /* at which a buffer had better start */
			uint64_t memory_size; /* for all private arenas, and the scratch */
			uint64_t max_arena;   /* of those */
		} hello;
		uint64_t listing_size;
	};
};
ACCEL_ASSERT_SIZE(struct accel_reply, 512);

/* The device's last words, since its exit status may go to someone else. */
struct accel_crash {
	uint32_t valid;	  /* written last */
	uint32_t signal;  /* 0: the code called exit() */
	uint64_t address; /* of a memory fault */
	uint32_t has_address;
	uint32_t queue; /* the ids of the call that was running, where they are known; or 0 */
	uint32_t thunk;
	char target[100]; /* the kernel that was running, or "" */
};
ACCEL_ASSERT_SIZE(struct accel_crash, 128);

/* What the device tells of itself. The host zeroes it, and writes only where noted. */
struct accel_device_page {
	struct accel_crash crash;
	uint8_t reserved[3968];
	struct accel_log log;
	struct accel_diagnostics diagnostics;
};
ACCEL_ASSERT_SIZE(struct accel_device_page,
		  4096 + sizeof(struct accel_log) + sizeof(struct accel_diagnostics));

#endif
