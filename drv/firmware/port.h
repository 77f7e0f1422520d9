/* SPDX-License-Identifier: MIT */
/*
 * The line between the firmware core and a platform. The core makes no OS call and owns no
 * thread: a port calls the fw_*() functions and supplies the port_*() ones, and the C library's
 * memcpy, memmove, memset and memcmp.
 *
 * A function that takes `message` writes up to ACCEL_MESSAGE_SIZE bytes there when it fails.
 */
#ifndef FIRMWARE_PORT_H
#define FIRMWARE_PORT_H

#include <accel/control.h>
#include <accel/kernel.h>

struct fw;
struct fw_queue;

struct port;
struct port_arena;
struct port_copies;
struct port_module;
struct port_queue;
struct port_stream;
struct port_work;

/* The core, for the port */

struct fw *fw_create(struct port *port);

/* Destroys every object that is left. No queue may be stepping, or have a deferred call. */
void fw_destroy(struct fw *fw);

/* Serves one request. One thread at a time may do so, while others step queues. */
void fw_control(struct fw *fw, const struct accel_request *request, struct accel_reply *reply);

enum fw_step {
	FW_RAN,	   /* a command has ended: step again */
	FW_EMPTY,  /* nothing yet: step again for a while, or call fw_queue_sleep() */
	FW_PARKED, /* nothing for so long that polling is not worth it */
};

/* Runs at most one command, and blocks only if its kernel does. One thread at a time. */
enum fw_step fw_queue_step(struct fw_queue *queue);

/*
 * Arranges for a doorbell or a port_queue_wake() when there is more to do. False if there is
 * already, and the queue has to be stepped again.
 */
bool fw_queue_sleep(struct fw_queue *queue);

/* Tells the host that it need not ring. cpu is the host CPU that polls, or ACCEL_NO_CPU. */
void fw_queue_awake(struct fw_queue *queue, uint32_t cpu);

/*
 * A poll has found nothing, at this time. For the queue's busy time, which reads no clock itself.
 */
void fw_queue_idle(struct fw_queue *queue, uint64_t now);

/* Whether the latest command had ACCEL_COMMAND_STREAM. */
bool fw_queue_streaming(const struct fw_queue *queue);

/* Where the host last waited for this queue. Only a hint. */
uint32_t fw_queue_host_cpu(const struct fw_queue *queue);

/*
 * For ACCEL_HELLO_GUARDS, which a port need not offer. It calls fw_use_guard() from port_start().
 */
struct port_guard {
	/* Points the call's operands at copies. */
	accel_status (*enter)(struct port *port, const accel_call *call, accel_tensor *operands,
			      struct port_copies **copies, char *message);
	/* Once it has ended: copies its results back, and returns its status or a worse one. */
	accel_status (*leave)(struct port_copies *copies, accel_status status, char *message);
};

void fw_use_guard(struct fw *fw, const struct port_guard *guard);

enum port_room {
	PORT_ROOM_MAPPED,
	PORT_ROOM_TAKEN, /* by other queues; the port wakes this one when they let go of any */
	PORT_ROOM_NONE,
};

/*
 * For a port with fewer addresses than memory, which calls fw_use_window() from port_start(). A
 * command names its ranges and has them mapped, and only then resolves them.
 */
struct port_window {
	uint64_t size; /* a multiple of 32 */
	/* A range that lies outside its arena is passed over. */
	void (*want)(struct port_queue *queue, struct port_arena *arena, uint64_t offset,
		     uint64_t size);
	/*
	 * Maps all that has been wanted since the last call, which takes *size bytes, or none of
	 * it. Ranges that overlap do so at their addresses too. It lasts until the next call or
	 * FW_RAN.
	 */
	enum port_room (*map)(struct port_queue *queue, uint64_t *size);
};

void fw_use_window(struct fw *fw, const struct port_window *window);

struct port_times {
	uint64_t begin_ns; /* as port_clock_ns() counts */
	uint64_t end_ns;
};

/*
 * For a port whose work is done by another processor, in the order in which it was sent there.
 * Each queue then has a stream, which one thread uses at a time. Kernels, copies and fills only add
 * to it, and the core goes on to the next command. It never follows an address of a buffer.
 *
 * The port calls fw_use_engine() from port_start(), and says that it has one thread.
 */
struct port_engine {
	accel_status (*open)(struct port *port, struct port_stream **stream, char *message);
	void (*close)(struct port_stream *stream);

	/* As ACCEL_OP_COPY and ACCEL_OP_FILL. A copy may also name the core's own memory. */
	accel_status (*copy)(struct port_stream *stream, void *to, const void *from, size_t size,
			     char *message);
	accel_status (*fill)(struct port_stream *stream, void *to, size_t size, uint64_t pattern,
			     char *message);

	/* Starts all that was added since the previous call. NULL if that is nothing. */
	struct port_work *(*send)(struct port_stream *stream);
	bool (*has_ended)(struct port_work *work);
	/*
	 * Waits for the oldest work and frees it. times is NULL unless it is traced. Work that
	 * fails is a fault of the device, since what was sent after it cannot be called back.
	 */
	void (*collect)(struct port_stream *stream, struct port_work *work,
			struct port_times *times);
};

/* The most work that a stream has sent and not collected. */
#define FW_MAX_SENT 64u

void fw_use_engine(struct fw *fw, const struct port_engine *engine);

/* For a kernel's execute hook. */
struct port_stream *fw_call_stream(const accel_call *call);

/* Where any hook leaves the message of its failure. */
char *fw_call_message(const accel_call *call);

/* Adds a line to the log that the host's report shows. Any thread may. */
__attribute__((cold, format(printf, 2, 3))) void fw_log(struct fw *fw, const char *format, ...);

__attribute__((cold, format(printf, 2, 3))) void fw_say(char *message, const char *format, ...);
#define fw_fail(message, status, ...) (fw_say(message, __VA_ARGS__), (accel_status)(status))
#define fw_no_memory(message) fw_fail(message, ACCEL_RESOURCE_EXHAUSTED, "out of device memory")

/* The port, for the core. Those that take handles find them beside the current request. */

/* Zeroed, and aligned to 128 bytes. */
void *port_alloc(size_t size);
void port_free(void *memory);

/* All zeros is unlocked, and it needs no destroying. A port with one thread need do nothing. */
struct port_lock {
	uint64_t opaque[8];
};

void port_lock(struct port_lock *lock);
void port_unlock(struct port_lock *lock);

/* The host CPU that this thread is on, or ACCEL_NO_CPU. */
uint32_t port_cpu(void);

/* The host's CLOCK_MONOTONIC, or as near as the port can come. */
uint64_t port_clock_ns(void);

/* The host's NUMA node that this thread runs on, or -1. */
int port_node(void);

/* After port_start(). */
struct accel_device_page *port_page(struct port *port);

/* As vsnprintf. */
void port_format(char *text, size_t size, const char *format, va_list args);
void port_log(const char *target, const char *line);

/* For the crash record: the kernel whose code this thread is about to run, or NULL; and any ids. */
void port_set_running(const char *target, uint32_t queue, uint32_t thunk);

/* Fills in the reply's threads, capabilities, description and scratch_size. */
accel_status port_start(struct port *port, const struct accel_request *hello,
			struct accel_reply *reply);

/* kind is one of the ACCEL_ARENA_*. */
accel_status port_arena_open(struct port *port, uint32_t kind, uint64_t size,
			     struct port_arena **arena, char *message);
void port_arena_close(struct port_arena *arena);

/* The address of a range, or NULL unless it lies within the arena and that allows the use. */
void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size, bool writes);

/* *table is NULL if the code has no ACCEL_MODULE(). */
accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message);
void port_module_close(struct port_module *module);

/* The names of the functions that the code offers besides its table, and then NULL. */
const char *port_module_function(const struct port_module *module, size_t index);

/*
 * Dresses such a function as a kernel. It has instantiate, which finds *state as it is left here,
 * and destroy, which must be called whether or not instantiate was.
 */
accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message);

/* From now on the port steps the queue when its doorbell rings. It starts asleep. */
accel_status port_queue_open(struct port *port, struct fw_queue *queue, uint32_t index,
			     struct port_queue **opened, char *message);

/* Returns when no thread steps it. */
void port_queue_close(struct port_queue *queue);

/* From any thread: as if the doorbell had rung. */
void port_queue_wake(struct port_queue *queue);

/* Raises one of the ACCEL_LINE_*. */
void port_queue_signal(struct port_queue *queue, uint32_t line);

/* As accel_call_parallel_for(), for more than one grain of work. */
void port_parallel_for(struct port *port, size_t count, size_t grain, accel_range_fn *fn,
		       void *context);

/* Has another thread call fn, without waiting for a busy one. False if it cannot. */
struct port_task {
	void (*fn)(struct port_task *task);
	uint32_t cpu;		/* a host CPU that is busy, and so had better be avoided */
	struct port_task *next; /* the port's own */
};

bool port_spawn(struct port *port, struct port_task *task);

#endif
