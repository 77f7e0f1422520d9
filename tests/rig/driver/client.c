/* SPDX-License-Identifier: MIT */
#include "rig/driver/client.h"

#include <accel/wire_attrs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#define DEPTH 64
#define REQUEST_DATA (16 * PAGE)

/* Not drmIoctl(), which would hide EINTR and EAGAIN. */
int call(int fd, unsigned long request, void *args)
{
	return ioctl(fd, request, args) ? errno : 0;
}

struct io_uring *uring_new(unsigned flags)
{
	struct io_uring *uring = malloc(sizeof(*uring));

	CHECK_EQ(io_uring_queue_init(8, uring, flags), 0);
	return uring;
}

struct io_uring_sqe *uring_start(struct io_uring *uring, int fd, unsigned long request, void *args)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(uring);

	*sqe = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD, .fd = fd };
	sqe->cmd_op = (uint32_t)request;
	sqe->addr3 = (uintptr_t)args;
	return sqe;
}

int uring_result(struct io_uring *uring)
{
	struct io_uring_cqe *cqe;
	int result;

	CHECK(io_uring_submit(uring) >= 0);
	CHECK_EQ(io_uring_wait_cqe(uring, &cqe), 0);
	result = cqe->res;
	io_uring_cqe_seen(uring, cqe);
	return -result;
}

int command(struct client *client, unsigned long request, void *args)
{
	if (!client->uring)
		return call(client->fd, request, args);
	uring_start(client->uring, client->fd, request, args);
	return uring_result(client->uring);
}

int queue_command(struct client *client, uint32_t flags, uint64_t deadline_ns)
{
	return command(client, DRM_IOCTL_ACCEL_QUEUE,
		       &(struct drm_accel_queue){ QUEUE_INDEX, flags, deadline_ns });
}

int node_open(void)
{
	int fd = open(NODE_PATH, O_RDWR | O_CLOEXEC);

	CHECK(fd >= 0);
	return fd;
}

uint64_t *map_shared(int fd, uint64_t offset, uint64_t size)
{
	void *words = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	CHECK(words != MAP_FAILED);
	return words;
}

struct drm_accel_gem_info bo_info(int fd, uint32_t handle)
{
	struct drm_accel_gem_info info = { .handle = handle };

	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_GEM_INFO, &info), 0);
	return info;
}

struct bo bo_new(int fd, uint64_t size)
{
	struct drm_accel_gem_create create = { .size = size, .node = -1 };

	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_GEM_CREATE, &create), 0);
	return (struct bo){ create.handle, create.size,
			    map_shared(fd, bo_info(fd, create.handle).offset, create.size) };
}

struct drm_accel_send message(struct accel_request request, uint32_t handle, uint64_t size)
{
	struct drm_accel_send send = { .size = size, .handle = handle };

	memcpy(send.request, &request, sizeof(request));
	send.waiter_fd = -1;
	send.poll_fd = -1;
	return send;
}

struct drm_accel_send map_message(uint32_t id, uint32_t kind, uint32_t handle, uint64_t size)
{
	return message(
		(struct accel_request){ ACCEL_REQUEST_ARENA_MAP, id, .arena = { size, kind } },
		handle, size);
}

accel_status ask(struct client *client, struct drm_accel_send send)
{
	struct accel_reply reply;
	struct drm_accel_receive receive = { (uintptr_t)&reply };

	CHECK_EQ(command(client, DRM_IOCTL_ACCEL_SEND, &send), 0);
	CHECK_EQ(command(client, DRM_IOCTL_ACCEL_RECEIVE, &receive), 0);
	CHECK(!memcmp(&reply, send.request, offsetof(struct accel_reply, status)));
	return reply.status;
}

void client_unmap(struct client *client, uint32_t id)
{
	CHECK_EQ(
		ask(client, message((struct accel_request){ ACCEL_REQUEST_ARENA_UNMAP, id }, 0, 0)),
		ACCEL_OK);
}

void client_start(struct client *client)
{
	struct accel_request hello = { ACCEL_REQUEST_HELLO, .hello = { ACCEL_PROTOCOL } };
	struct accel_request create = { ACCEL_REQUEST_QUEUE_CREATE,
					ID(QUEUE_INDEX),
					{ CONTROL_ARENA, .size = accel_ring_size(DEPTH) },
					.queue = { 1, DEPTH } };
	struct drm_accel_send queue = message(create, 0, 0);
	struct drm_accel_start start = { client->service_line };

	memset(client->control.words, 0, client->control.size);
	client->seq = 0;
	queue.waiter_fd = client->waiter_line;
	queue.poll_fd = client->poll_line;

	CHECK_EQ(call(client->fd, DRM_IOCTL_ACCEL_START, &start), 0);
	CHECK_EQ(ask(client, message(hello, client->page.handle, client->page.size)), ACCEL_OK);
	CHECK_EQ(ask(client, map_message(CONTROL_ARENA, ACCEL_ARENA_SHARED, client->control.handle,
					 client->control.size)),
		 ACCEL_OK);
	CHECK_EQ(ask(client,
		     map_message(DATA_ARENA, ACCEL_ARENA_SHARED, client->data.handle, DATA_SIZE)),
		 ACCEL_OK);
	CHECK_EQ(ask(client, queue), ACCEL_OK);
}

struct client client_open(struct io_uring *uring)
{
	struct client client = {
		.fd = node_open(),
		.uring = uring,
		.service_line = eventfd(0, EFD_NONBLOCK),
		.waiter_line = eventfd(0, EFD_NONBLOCK),
		.poll_line = eventfd(0, EFD_NONBLOCK),
	};

	client.page = bo_new(client.fd, sizeof(struct accel_device_page));
	client.control = bo_new(client.fd, REQUEST_DATA + PAGE);
	client.data = bo_new(client.fd, DATA_SIZE);
	client.ring = accel_ring_at(client.control.words, DEPTH);
	client_start(&client);
	return client;
}

struct drm_accel_stop client_stop(struct client *client)
{
	struct drm_accel_stop stop = { 0 };

	CHECK_EQ(call(client->fd, DRM_IOCTL_ACCEL_STOP, &stop), 0);
	return stop;
}

static void load_module(struct client *client, uint32_t id, const char *name)
{
	char *path = (char *)client->control.words + REQUEST_DATA;
	struct accel_request load = { ACCEL_REQUEST_MODULE_LOAD,
				      id,
				      { CONTROL_ARENA, .offset = REQUEST_DATA } };
	struct stat info;
	struct bo code;
	int fd;

	load.data.size = (uint64_t)snprintf(path, PAGE, BUILD_DIR "/tests/%s.so", name) + 1;
	fd = open(path, O_RDONLY);
	CHECK_EQ(fstat(fd, &info), 0);
	code = bo_new(client->fd, (uint64_t)info.st_size);
	CHECK_EQ(read(fd, code.words, code.size), info.st_size);
	close(fd);
	CHECK_EQ(ask(client, message(load, code.handle, (uint64_t)info.st_size)), ACCEL_OK);
	munmap(code.words, code.size);
	CHECK_EQ(drmCloseBufferHandle(client->fd, code.handle), 0);
}

uint32_t client_thunk(struct client *client, const char *module, const char *target,
		      uint32_t arg_count)
{
	static const struct accel_wire_attr no_attrs[2] = {
		{ ACCEL_ATTR_DICT, .name = sizeof(no_attrs[0]) },
	};
	char *data = (char *)client->control.words + REQUEST_DATA;
	uint32_t id = ID(client->thunks++);
	struct accel_request create = {
		ACCEL_REQUEST_THUNK_CREATE,
		id,
		{ CONTROL_ARENA, .offset = REQUEST_DATA },
		.thunk = { id, .arg_count = arg_count, .result_count = 1,
			   .config_size = sizeof(no_attrs) },
	};
	char *end = data;

	load_module(client, id, module);
	for (uint32_t i = 0; i <= arg_count; i++)
		end = mempcpy(end, &(accel_shape){ ACCEL_U64 }, sizeof(accel_shape));
	end = stpcpy(mempcpy(end, no_attrs, sizeof(no_attrs)), target) + 1;
	create.data.size = (uint64_t)(end - data);
	CHECK_EQ(ask(client, message(create, 0, 0)), ACCEL_OK);
	return id;
}

void push(struct client *client, uint8_t op, uint32_t object, const uint64_t *words, size_t count)
{
	struct accel_slot *slot = &client->ring.slots[++client->seq % DEPTH];

	slot->head.header = accel_header(op, ACCEL_COMMAND_CLEAR, (uint16_t)count, object);
	memcpy(slot->head.words, words, count * sizeof(*words));
	accel_announce(&slot->seq, client->seq);
}

accel_status finish(struct client *client)
{
	struct accel_ring_header *header = client->ring.header;

	accel_announce(&header->wake_at[ACCEL_LINE_WAITER], client->seq);
	while (accel_check(&header->done) < client->seq)
		CHECK_EQ(queue_command(client, DRM_ACCEL_QUEUE_RING | DRM_ACCEL_QUEUE_WAIT,
				       test_now() + PATIENCE),
			 0);
	if (!header->completions)
		return ACCEL_OK;
	return client->ring.completions[(header->completions - 1) % DEPTH].status;
}

void check_works(struct client *client)
{
	uint64_t pattern = test_now();

	PUSH(client, ACCEL_OP_FILL, 0, DATA_ARENA, 0, DATA_SIZE, pattern);
	CHECK_EQ(finish(client), ACCEL_OK);
	for (size_t i = 0; i < DATA_SIZE / 8; i += PAGE / 8 - 1)
		CHECK_EQ(client->data.words[i], pattern);
}

void check_moving(const volatile uint64_t *word)
{
	uint64_t before = *word;

	EVENTUALLY(*word != before);
}

void check_still(const volatile uint64_t *word)
{
	uint64_t before = *word;

	test_sleep(50 * MS);
	CHECK_EQ(*word, before);
}

void start_counting(struct client *client, uint32_t arena, volatile uint64_t *word)
{
	uint32_t thunk = client_thunk(client, "roaming", "count_forever", 0);

	*word = 0;
	PUSH(client, ACCEL_OP_CALL, thunk, arena, 0);
	CHECK_EQ(queue_command(client, DRM_ACCEL_QUEUE_RING, 0), 0);
	check_moving(word);
}

void check_a_new_client_works(void)
{
	struct client client = client_open(NULL);

	check_works(&client);
}
