/* SPDX-License-Identifier: MIT */
/* Each argument of each call, wrong. */
#include "rig/driver/client.h"

#define NO_HANDLE 9999
#define NO_FD 9999

#define IOCTL(fd, name, type, ...) \
	call(fd, DRM_IOCTL_ACCEL_##name, &(struct drm_accel_##type){ __VA_ARGS__ })
#define COMMAND(client, name, type, ...) \
	command(client, DRM_IOCTL_ACCEL_##name, &(struct drm_accel_##type){ __VA_ARGS__ })

/* A good message with one field changed. */
#define SEND_WITH(client, good, field, value)                    \
	({                                                       \
		struct drm_accel_send changed = good;            \
		changed.field = value;                           \
		command(client, DRM_IOCTL_ACCEL_SEND, &changed); \
	})

DRIVER_TEST(arguments, the_driver_names_itself)
{
	struct drm_accel_info info = { 0 };
	int fd = node_open();
	drmVersion *version = drmGetVersion(fd);

	CHECK(!strcmp(version->name, DRM_ACCEL_NAME));
	CHECK_EQ(version->version_major, DRM_ACCEL_MAJOR);
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_INFO, &info), 0);
	CHECK_EQ(info.node, DEVICE_NODE);
	CHECK_EQ(IOCTL(fd, INFO, info, .pad = 1), EINVAL);
	drmFreeVersion(version);
}

DRIVER_TEST(arguments, of_no_address)
{
	static const unsigned long requests[] = {
		DRM_IOCTL_ACCEL_SEND,	  DRM_IOCTL_ACCEL_RECEIVE,    DRM_IOCTL_ACCEL_QUEUE,
		DRM_IOCTL_ACCEL_INFO,	  DRM_IOCTL_ACCEL_GEM_CREATE, DRM_IOCTL_ACCEL_START,
		DRM_IOCTL_ACCEL_GEM_INFO, DRM_IOCTL_ACCEL_STOP,
	};
	struct client client = { node_open(), uring_new(0) };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		CHECK_EQ(call(client.fd, requests[i], NULL), EFAULT);
		CHECK_EQ(command(&client, requests[i], NULL), i < 3 ? EFAULT : ENOTTY);
	}
	CHECK_EQ(call(client.fd, DRM_IO(DRM_COMMAND_BASE + DRM_ACCEL_QUEUE + 1), NULL), EINVAL);
}

DRIVER_TEST(arguments, of_an_entry)
{
	struct drm_accel_queue wake = { .flags = DRM_ACCEL_QUEUE_WAKE };
	struct io_uring *uring = uring_new(0);
	int fd = node_open();

	uring_start(uring, fd, DRM_IOCTL_ACCEL_QUEUE, &wake)->__pad2[0] = 1;
	CHECK_EQ(uring_result(uring), EINVAL);
	CHECK_EQ(io_uring_register_buffers(uring, &(struct iovec){ &wake, sizeof(wake) }, 1), 0);
	uring_start(uring, fd, DRM_IOCTL_ACCEL_QUEUE, &wake)->uring_cmd_flags =
		IORING_URING_CMD_FIXED;
	CHECK_EQ(uring_result(uring), EINVAL);
	uring_start(uring, fd, DRM_IOCTL_ACCEL_QUEUE, &wake);
	CHECK_EQ(uring_result(uring), 0);
}

DRIVER_TEST(arguments, of_gem_create)
{
	int fd = node_open();

	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 0, -1), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, UINT64_C(1) << 32, -1), ENOMEM);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, UINT64_MAX, -1), ENOMEM);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, -2), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, 2), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, INT32_MAX), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, -1, .flags = 1), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, -1, .pad = 1), EINVAL);
	CHECK_EQ(IOCTL(fd, GEM_CREATE, gem_create, 1, -1), 0);
}

static int mmap_error(int fd, uint64_t offset, uint64_t size, int flags)
{
	return mmap(NULL, size, PROT_READ, flags, fd, (off_t)offset) == MAP_FAILED ? errno : 0;
}

DRIVER_TEST(arguments, of_gem_info_and_mmap)
{
	int fd = node_open();
	struct bo bo = bo_new(fd, PAGE);
	uint64_t offset = bo_info(fd, bo.handle).offset;

	CHECK_EQ(IOCTL(fd, GEM_INFO, gem_info, 0), ENOENT);
	CHECK_EQ(IOCTL(fd, GEM_INFO, gem_info, NO_HANDLE), ENOENT);
	CHECK_EQ(IOCTL(fd, GEM_INFO, gem_info, bo.handle, .pad = 1), EINVAL);
	CHECK_EQ(mmap_error(fd, offset, 2 * PAGE, MAP_SHARED), EINVAL);
	CHECK_EQ(mmap_error(fd, offset, PAGE, MAP_PRIVATE), EINVAL);
	CHECK_EQ(mmap_error(fd, 0, PAGE, MAP_SHARED), EINVAL);
	CHECK(mremap(bo.words, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
}

DRIVER_TEST(arguments, of_start_and_stop)
{
	int event = eventfd(0, 0);
	int fd = node_open();

	CHECK_EQ(IOCTL(fd, START, start, -1), EBADF);
	CHECK_EQ(IOCTL(fd, START, start, fd), EINVAL);
	CHECK_EQ(IOCTL(fd, START, start, event, .pad = 1), EINVAL);
	CHECK_EQ(IOCTL(fd, STOP, stop, 0), 0);
	CHECK_EQ(IOCTL(fd, START, start, event), 0);
	CHECK_EQ(IOCTL(fd, STOP, stop, .pad = UINT64_C(1) << 32), EINVAL);
	CHECK_EQ(IOCTL(fd, START, start, event), EBUSY);
}

static void check_send(struct client *c)
{
	struct drm_accel_send map =
		map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, c->data.handle, PAGE);
	struct drm_accel_send own = map_message(SPARE_ARENA, ACCEL_ARENA_PRIVATE, 0, 0);
	struct drm_accel_send again =
		map_message(DATA_ARENA, ACCEL_ARENA_SHARED, c->data.handle, 1);
	struct drm_accel_send hello = message((struct accel_request){ ACCEL_REQUEST_HELLO }, 0, 1);
	struct drm_accel_send queue = message(
		(struct accel_request){ ACCEL_REQUEST_QUEUE_CREATE, ID(QUEUE_INDEX) }, 0, 0);

	CHECK_EQ(SEND_WITH(c, map, pad, 1), EINVAL);
	CHECK_EQ(SEND_WITH(c, map, handle, 0), ENOENT);
	CHECK_EQ(SEND_WITH(c, map, handle, NO_HANDLE), ENOENT);
	CHECK_EQ(SEND_WITH(c, map, size, 0), EINVAL);
	CHECK_EQ(SEND_WITH(c, map, size, DATA_SIZE + 1), EINVAL);
	CHECK_EQ(SEND_WITH(c, map, size, UINT64_MAX), EINVAL);
	CHECK_EQ(SEND_WITH(c, map, waiter_fd, c->waiter_line), EINVAL);
	CHECK_EQ(SEND_WITH(c, map, poll_fd, c->poll_line), EINVAL);
	CHECK_EQ(SEND_WITH(c, own, handle, c->data.handle), EINVAL);
	CHECK_EQ(SEND_WITH(c, own, size, PAGE), EINVAL);
	CHECK_EQ(SEND_WITH(c, queue, waiter_fd, NO_FD), EBADF);
	CHECK_EQ(SEND_WITH(c, queue, waiter_fd, c->fd), EINVAL);
	CHECK_EQ(SEND_WITH(c, queue, poll_fd, -2), EBADF);
	CHECK_EQ(SEND_WITH(c, queue, poll_fd, c->fd), EINVAL);
	CHECK_EQ(SEND_WITH(c, hello, handle, c->page.handle), EEXIST);
	CHECK_EQ(command(c, DRM_IOCTL_ACCEL_SEND, &again), EEXIST);

	/* These are the device's to refuse, and must cost the context nothing that it has. */
	CHECK_EQ(ask(c, message((struct accel_request){ 999 }, 0, 0)), ACCEL_UNIMPLEMENTED);
	CHECK(ask(c, queue));
	again = map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, c->data.handle, 2 * DATA_SIZE);
	again.size = DATA_SIZE;
	CHECK_EQ(ask(c, again), ACCEL_INVALID_ARGUMENT);
	check_works(c);

	CHECK_EQ(command(c, DRM_IOCTL_ACCEL_SEND, &map), 0);
	CHECK_EQ(command(c, DRM_IOCTL_ACCEL_SEND, &own), EBUSY);
	client_stop(c);
	CHECK_EQ(command(c, DRM_IOCTL_ACCEL_SEND, &map), EPIPE);
}

static void check_receive(struct client *c)
{
	struct drm_accel_send send = message((struct accel_request){ 999 }, 0, 0);
	struct accel_reply reply = { 0 };
	uintptr_t to = (uintptr_t)&reply;

	CHECK_EQ(COMMAND(c, RECEIVE, receive, to, .flags = 2), EINVAL);
	CHECK_EQ(COMMAND(c, RECEIVE, receive, to, .pad = 1), EINVAL);
	CHECK_EQ(COMMAND(c, RECEIVE, receive, to, DRM_ACCEL_RECEIVE_NONBLOCK),
		 c->uring ? EINVAL : EAGAIN);
	CHECK_EQ(command(c, DRM_IOCTL_ACCEL_SEND, &send), 0);
	CHECK_EQ(COMMAND(c, RECEIVE, receive, 0), EFAULT);
	CHECK_EQ(COMMAND(c, RECEIVE, receive, to), 0);
	CHECK_EQ(reply.op, 999);
	client_stop(c);
	CHECK_EQ(COMMAND(c, RECEIVE, receive, to), EPIPE);
}

static void check_queue(struct client *c)
{
	CHECK_EQ(COMMAND(c, QUEUE, queue, DRM_ACCEL_MAX_QUEUES, DRM_ACCEL_QUEUE_RING), EINVAL);
	CHECK_EQ(COMMAND(c, QUEUE, queue, UINT32_MAX, DRM_ACCEL_QUEUE_WAKE), EINVAL);
	CHECK_EQ(COMMAND(c, QUEUE, queue, 0, 0), EINVAL);
	CHECK_EQ(COMMAND(c, QUEUE, queue, 0, DRM_ACCEL_QUEUE_RING | 1u << 3), EINVAL);
	CHECK_EQ(COMMAND(c, QUEUE, queue, 0, DRM_ACCEL_QUEUE_RING, 1), EINVAL);
	CHECK_EQ(COMMAND(c, QUEUE, queue, 0, DRM_ACCEL_QUEUE_WAIT, 0), ETIME);
	CHECK_EQ(COMMAND(c, QUEUE, queue, DRM_ACCEL_MAX_QUEUES - 1, DRM_ACCEL_QUEUE_RING), 0);
	check_works(c);
}

static void both_ways(void (*check)(struct client *client))
{
	struct client with_ioctls = client_open(NULL);
	struct client with_uring = client_open(uring_new(0));

	check(&with_ioctls);
	check(&with_uring);
}

DRIVER_TEST(arguments, of_send)
{
	both_ways(check_send);
}

DRIVER_TEST(arguments, of_receive)
{
	both_ways(check_receive);
}

DRIVER_TEST(arguments, of_queue)
{
	both_ways(check_queue);
}
