/* SPDX-License-Identifier: MIT */
/* A client of <accel/drm.h> that does without libaccel. It runs only in tests/rig/boot's guest. */
#ifndef RIG_DRIVER_CLIENT_H
#define RIG_DRIVER_CLIENT_H

#include "harness/test.h"

#include <accel/control.h>
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

/* A struct that the compiler does not pad is the same for 32-bit and 64-bit programs. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include <accel/drm.h>
#include <accel/pci.h>
#pragma GCC diagnostic pop

#define NODE_PATH "/dev/accel/accel0"
#define DRIVER_PATH "/sys/bus/pci/drivers/accel_pci"
#define DEVICE_NODE 1
#define PAGE UINT64_C(4096)
#define MS (ACCEL_SECOND / 1000)

/* A process for each test, so that whatever it leaves open is closed. */
#define DRIVER_TEST(suite, name)                      \
	static void suite##_##name##_body(void);      \
	TEST(suite, name)                             \
	{                                             \
		test_in_child(suite##_##name##_body); \
	}                                             \
	static void suite##_##name##_body(void)

#define EVENTUALLY(condition)                                                            \
	for (uint64_t give_up = test_now() + PATIENCE; !(condition); test_sleep(2 * MS)) \
	CHECK(test_now() < give_up)

#define ID(index) (1u << ACCEL_INDEX_BITS | (index))

/* The objects of a client. Its queue is not the first, so that a lost index shows. */
#define CONTROL_ARENA ID(0)
#define DATA_ARENA ID(1)
#define SPARE_ARENA ID(2)
#define QUEUE_INDEX 5
#define DATA_SIZE (16 * PAGE)

struct bo {
	uint32_t handle;
	uint64_t size;
	uint64_t *words; /* its mapping */
};

struct client {
	int fd;
	struct io_uring *uring; /* NULL for ioctls */
	int service_line;
	int waiter_line;
	int poll_line;
	struct bo page;
	struct bo control; /* the rings, and then requests' data */
	struct bo data;
	struct accel_ring ring;
	uint64_t seq;
	uint32_t thunks;
};

/* These return an errno. */
int call(int fd, unsigned long request, void *args);
int command(struct client *client, unsigned long request, void *args);
int queue_command(struct client *client, uint32_t flags, uint64_t deadline_ns);
int uring_result(struct io_uring *uring);

struct io_uring *uring_new(unsigned flags);
struct io_uring_sqe *uring_start(struct io_uring *uring, int fd, unsigned long request, void *args);

int node_open(void);
struct bo bo_new(int fd, uint64_t size);
struct drm_accel_gem_info bo_info(int fd, uint32_t handle);
uint64_t *map_shared(int fd, uint64_t offset, uint64_t size);

/* A started context with a queue and two arenas. After a stop, client_start() makes them anew. */
struct client client_open(struct io_uring *uring);
void client_start(struct client *client);
struct drm_accel_stop client_stop(struct client *client);

struct drm_accel_send message(struct accel_request request, uint32_t handle, uint64_t size);
struct drm_accel_send map_message(uint32_t id, uint32_t kind, uint32_t handle, uint64_t size);
accel_status ask(struct client *client, struct drm_accel_send send);
void client_unmap(struct client *client, uint32_t id);

/* A kernel of a test module, whose operands are each one 64-bit word. It has one result. */
uint32_t client_thunk(struct client *client, const char *module, const char *target,
		      uint32_t arg_count);

/* Writes a command, and rings no doorbell. */
void push(struct client *client, uint8_t op, uint32_t object, const uint64_t *words, size_t count);
#define PUSH(client, op, object, ...)                         \
	push(client, op, object, (uint64_t[]){ __VA_ARGS__ }, \
	     sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* Rings and waits for the last command. Returns the status of the last completion, if any. */
accel_status finish(struct client *client);

/* Has the device count in that word until it is stopped, and returns once it does. */
void start_counting(struct client *client, uint32_t arena, volatile uint64_t *word);

void check_works(struct client *client);
void check_a_new_client_works(void);
void check_still(const volatile uint64_t *word);
void check_moving(const volatile uint64_t *word);

/* system.c */

bool readable(int fd);

/* The text stays valid until the next call. */
__attribute__((format(printf, 1, 2))) const char *read_text(const char *format, ...);
__attribute__((format(printf, 2, 3))) void write_text(const char *text, const char *format, ...);

/* The accelerator's PCI address. Ask once before removing it. */
const char *pci_address(void);

/* A node's number stays taken until the last of its files has been closed. */
void await_unused(void);

/* Whether the driver holds any other driver's dma-buf. */
bool holds_a_dmabuf(void);

int heap_buffer(uint64_t size, int access);
uint32_t import(int fd, int dmabuf);

/* Gives the client SPARE_ARENA, in a dma-buf that only the returned mapping and the device hold. */
uint64_t *map_foreign_arena(struct client *client);

#endif
