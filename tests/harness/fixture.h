/* SPDX-License-Identifier: MIT */
/* An open device for a test, and shorthands that fail the test instead of returning an error. */
#ifndef HARNESS_FIXTURE_H
#define HARNESS_FIXTURE_H

#include "harness/test.h"

/* The conformance suite is installed, so it knows no BUILD_DIR and looks beside itself. */
#ifdef BUILD_DIR
#define MODULE_PATH(name) BUILD_DIR "/tests/" name ".so"
#else
#define MODULE_PATH(name) path_beside_program(name ".so")
#endif

/* The latest 16 stay valid. */
const char *path_beside_program(const char *name);

#define FIXTURE_OBJECTS 256

struct fixture {
	accel_device *device;
	accel_queue *queue;
	accel_module *module; /* where fixture_thunk() looks; NULL for the built-in kernels */
	accel_buffer *buffers[FIXTURE_OBJECTS];
	accel_thunk *thunks[FIXTURE_OBJECTS];
	size_t buffer_count;
	size_t thunk_count;
};

/* Opens the default device with one queue, and loads module unless it is NULL. */
void fixture_open(struct fixture *f, const char *module);

/* Releases all that the fixture made. */
void fixture_close(struct fixture *f);

/* Releases only its buffers and thunks, to make room for another round. */
void fixture_empty(struct fixture *f);

/* As fixture_open(), for a named device. */
void fixture_open_named(struct fixture *f, const char *name, const char *module);

/* The same for the default device, with "KEY=VALUE,..." added to its name. */
void fixture_open_with(struct fixture *f, const char *keys, const char *module);

/* Loads the fixture's module. Like the next three, it skips the test if the device cannot do it. */
void fixture_load(struct fixture *f, const char *module);

/* capability is a name that `accelctl validate --require` takes. */
void fixture_need(struct fixture *f, const char *capability);
void fixture_need_memory(struct fixture *f, uint64_t size);
void fixture_need_threads(struct fixture *f, uint32_t count);

/* Holds a copy of data, or zeros if data is NULL. */
accel_buffer *fixture_buffer(struct fixture *f, const void *data, size_t size);

/* In any scope, and with unspecified contents. */
accel_buffer *fixture_create(struct fixture *f, size_t size, accel_scope scope, uint32_t flags);

/* Waits for all of the queue's work, which must succeed. */
void fixture_finish(struct fixture *f);

/* Checks a slice of any scope, in the queue's order. */
bool fixture_holds(struct fixture *f, accel_slice slice, const void *want);

/* Random bytes, from malloc(). */
unsigned char *random_bytes(size_t size);

/* shapes is like "f32[2] f32[2] -> f32[2]". A result of "_" is left to the target's rule. */
accel_thunk *fixture_thunk(struct fixture *f, const char *target, const char *shapes,
			   const char *config);
accel_status fixture_try_thunk(struct fixture *f, const char *target, const char *shapes,
			       const char *config, accel_thunk **thunk);

#define WHOLE(buffer) ((accel_slice){ buffer, 0, accel_buffer_size(buffer) })

/* A zeroed buffer of s64 values, for the kernels of probe.c. */
accel_buffer *fixture_values(struct fixture *f, size_t count);
#define VALUES(buffer) ((int64_t *)accel_buffer_data(buffer))

/* Submits a kernel like probe.c's gate to a queue, and returns when it is running. */
struct gate {
	accel_buffer *buffer;
	accel_fence fence;
};
struct gate gate_close(struct fixture *f, accel_queue *queue, const char *target);
void gate_open(struct gate gate);

accel_device_info device_info(accel_device *device);
accel_health health_of(accel_device *device);
accel_memory_info memory_info(accel_device *device);
accel_queue_info queue_info(accel_queue *queue);

/* Fails if the device has no process: kill() would take the 0 for the test's own group. */
void device_signal(accel_device *device, int signal);

/* Fails the test unless the condition comes to hold. */
#define EVENTUALLY(condition)                                \
	do {                                                 \
		uint64_t give_up = test_now() + PATIENCE;    \
		while (!(condition) && test_now() < give_up) \
			test_sleep(200000);                  \
		CHECK(condition);                            \
	} while (0)

/* Expands to the buffers and count of accel_submit() or fixture_run(). */
#define BUFFERS(...)                       \
	(accel_buffer *[]){ __VA_ARGS__ }, \
		sizeof((accel_buffer *[]){ __VA_ARGS__ }) / sizeof(accel_buffer *)

/* Submits and waits, and clears the queue for the next call. */
accel_status fixture_run(struct fixture *f, accel_thunk *thunk, accel_buffer *const *buffers,
			 size_t count);

#endif
