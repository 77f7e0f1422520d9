/* SPDX-License-Identifier: MIT */
/* The Linux port: the firmware core as a process on the host's own CPUs. */
#ifndef PORTS_LINUX_H
#define PORTS_LINUX_H

#include "common/cpu.h"
#include "firmware/port.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

/* As much as a recent Hexagon has VTCM. */
#define SCRATCH_SIZE (UINT64_C(8) << 20)

struct port {
	struct fw *fw;
	int handles[ACCEL_MAX_HANDLES]; /* of the current request; -1 if absent or taken */
	bool handles_lost;
	int service_line;
	struct accel_device_page *page;
	uint32_t cpus;
	uint32_t threads;
	uint32_t spin_ns;
	uint32_t flags; /* the hello's */
	struct workers *workers;
	struct helpers *helpers;
};

/* All of a device's main(). owner is its first argument, or NULL if those make no sense. */
int process_main(const char *kind, const char *owner);

/* The part of port_start() that every process shares. Of the reply it fills in the threads. */
accel_status serve_hello(struct port *port, const struct accel_request *hello,
			 struct accel_reply *reply);

/* Serves the control socket until the host ends it. Returns with the device still running. */
struct fw *serve(struct port *port, int socket);

/* Stops the threads and frees everything, for a device that is not a process of its own. */
void serve_cleanup(struct port *port, struct fw *fw);

/* Fails unless the current request has that many handles, and lost none on the way. */
accel_status need_handles(const struct port *port, int count, char *message);

/* Takes one of them over, or returns -1. */
int take_handle(struct port *port, int index);

#define fail_errno(message, what) \
	fw_fail(message, ACCEL_RESOURCE_EXHAUSTED, "the device cannot %s: %m", what)

/* In place of serve(), for a device that could not do `what`: tells the host why, until it goes. */
void serve_refusals(int socket, const char *what, int error);

/* Returns an errno. The thread can report a stack overflow. */
int thread_start(pthread_t *thread, const char *name, void *(*fn)(void *), void *arg);

/* The outermost function of such a thread. */
void *thread_entry(void *arg);

/* Whether the process is known to have only its main thread and those of thread_start(). */
bool all_threads_are_ours(void);

/* For the hello's reply. */
void describe_device(const struct port *port, char *text, size_t size);

/* The threads that step queues. */
accel_status workers_create(struct port *port, char *message);
void workers_destroy(struct workers *workers);

/* The threads of parallel-for and of port_spawn(). */
accel_status helpers_create(struct port *port, char *message);
void helpers_destroy(struct helpers *helpers);

extern const struct port_guard guard_pages;

/* Says which operand a faulting address is in or beside. Otherwise it leaves text alone. */
void guard_explain(const void *address, char *text, size_t size);

/* Record this thread's frames: from the one that returns to `first`, or that was interrupted. */
void unwind_from(struct accel_diagnostics *diagnostics, const void *first);
void unwind_signal(struct accel_diagnostics *diagnostics, const siginfo_t *fault,
		   ucontext_t *context);

/* For a crash, so they take no lock. The path of the module that was loaded as this, or NULL. */
struct link_map;
const char *modules_origin(const struct link_map *map);

/* Gives the loader's records those paths, as the copies will be gone when a core is read. */
void modules_name_for_core(void);

/* For an arena that has just been mapped. */
static inline void keep_to_process(void *memory, size_t size)
{
	/* Dumping would fault in every page, and keep the host from hearing of the crash. */
	madvise(memory, size, MADV_DONTDUMP);
	/* A child that a kernel forks could outlive this process, and write beneath the next. */
	madvise(memory, size, MADV_DONTFORK);
}

/* What belongs to a whole process. The tests replace these to run the device on a thread. */
void *memory_map(int fd, size_t size, bool writable); /* as map_aligned() */
void memory_unmap(void *memory, size_t size);
void crash_record_attach(struct accel_device_page *page);
const char *program_path(void);

#endif
