/* SPDX-License-Identifier: MIT */
/* GEM objects and dma-bufs: where their pages are, who reaches them, and for how long. */
#include "rig/driver/client.h"

#include <linux/udmabuf.h>
#include <numaif.h>
#include <signal.h>
#include <sys/stat.h>

#define CGROUP "/sys/fs/cgroup/rig-driver"

static void check_on_node(int fd, int asked, int node)
{
	struct drm_accel_gem_create create = { .size = (4 << 20) + 3 * PAGE - 1, .node = asked };
	struct drm_accel_gem_info info;
	uint64_t *words;

	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_GEM_CREATE, &create), 0);
	CHECK_EQ(create.size, (4 << 20) + 3 * PAGE);
	info = bo_info(fd, create.handle);
	CHECK_EQ(info.node, node);
	CHECK_EQ(info.size, create.size);
	words = map_shared(fd, info.offset, info.size);
	for (uint64_t i = 0; i < info.size / 8; i += PAGE / 8) {
		int found = -1;

		CHECK_EQ(move_pages(0, 1, &(void *){ &words[i] }, NULL, &found, 0), 0);
		CHECK_EQ(found, node);
		CHECK_EQ(words[i], 0);
	}
}

DRIVER_TEST(memory, pages_are_on_the_devices_node_whatever_the_callers_policy)
{
	int fd = node_open();

	CHECK_EQ(set_mempolicy(MPOL_BIND, &(unsigned long){ 1 }, 3), 0);
	check_on_node(fd, -1, DEVICE_NODE);
	check_on_node(fd, 0, 0);
}

DRIVER_TEST(memory, a_mapping_outlasts_its_handle_and_its_file)
{
	int fd = node_open();
	struct bo bo = bo_new(fd, 2 * PAGE);

	bo.words[PAGE / 8] = 42;
	CHECK_EQ(drmCloseBufferHandle(fd, bo.handle), 0);
	close(fd);
	CHECK_EQ(madvise(bo.words, bo.size, MADV_DONTNEED), 0);
	CHECK_EQ(munmap(bo.words, PAGE), 0);
	CHECK_EQ(bo.words[PAGE / 8], 42);
}

DRIVER_TEST(memory, an_arena_is_pinned_until_it_is_unmapped_or_stopped)
{
	struct client client = client_open(NULL);
	uint64_t *words = map_foreign_arena(&client);

	PUSH(&client, ACCEL_OP_FILL, 0, SPARE_ARENA, 0, PAGE, 7);
	CHECK_EQ(finish(&client), ACCEL_OK);
	CHECK_EQ(words[0], 7);
	CHECK(holds_a_dmabuf());
	client_unmap(&client, SPARE_ARENA);
	CHECK(!holds_a_dmabuf());

	words = map_foreign_arena(&client);
	start_counting(&client, SPARE_ARENA, words);
	CHECK(holds_a_dmabuf());
	CHECK_EQ(client_stop(&client).end, DRM_ACCEL_END_STOPPED);
	check_still(words);
	CHECK(!holds_a_dmabuf());
}

static uint64_t occurrences(struct client *client, uint64_t word)
{
	uint32_t thunk = client_thunk(client, "roaming", "search", 1);

	client->data.words[0] = ~word;
	PUSH(client, ACCEL_OP_CALL, thunk, DATA_ARENA, 0, DATA_ARENA, 128);
	CHECK_EQ(finish(client), ACCEL_OK);
	return client->data.words[16];
}

DRIVER_TEST(memory, two_clients_cannot_reach_each_others_buffers)
{
	struct client owner = client_open(NULL);
	struct client other = client_open(NULL);
	struct bo bo = bo_new(owner.fd, PAGE);
	struct drm_accel_send map = map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, bo.handle, PAGE);
	uint64_t secret = bo.words[0] = test_random();

	CHECK_EQ(ask(&owner, map), ACCEL_OK);
	CHECK_EQ(call(other.fd, DRM_IOCTL_ACCEL_SEND, &map), ENOENT);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, other.fd,
		   (off_t)bo_info(owner.fd, bo.handle).offset) == MAP_FAILED);
	CHECK_EQ(errno, EACCES);
	PUSH(&other, ACCEL_OP_FILL, 0, SPARE_ARENA, 0, PAGE, 0);
	CHECK_EQ(finish(&other), ACCEL_INVALID_ARGUMENT);

	CHECK_EQ(occurrences(&owner, secret), 1);
	CHECK_EQ(occurrences(&other, secret), 0);
	client_unmap(&owner, SPARE_ARENA);
	CHECK_EQ(occurrences(&owner, secret), 0);
	CHECK_EQ(bo.words[0], secret);
}

DRIVER_TEST(memory, the_device_cannot_write_what_is_read_only)
{
	struct client client = client_open(NULL);
	int dmabuf = heap_buffer(PAGE, O_RDONLY);
	uint32_t handle = import(client.fd, dmabuf);
	struct drm_accel_send map = map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, handle, PAGE);
	uint32_t thunk = client_thunk(&client, "hostile", "write_argument", 1);
	const char *bytes = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, dmabuf, 0);

	CHECK_EQ(bo_info(client.fd, handle).flags,
		 DRM_ACCEL_GEM_IMPORTED | DRM_ACCEL_GEM_READ_ONLY);
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_SEND, &map), EACCES);
	CHECK_EQ(ask(&client, map_message(SPARE_ARENA, ACCEL_ARENA_READ_ONLY, handle, PAGE)),
		 ACCEL_OK);
	PUSH(&client, ACCEL_OP_CALL, thunk, SPARE_ARENA, 0, DATA_ARENA, 0);
	CHECK_EQ(queue_command(&client, DRM_ACCEL_QUEUE_RING, 0), 0);
	EVENTUALLY(readable(client.fd));
	CHECK_EQ(client_stop(&client).code, SIGSEGV);
	CHECK_EQ(bytes[0], 0);
}

DRIVER_TEST(memory, a_read_only_export_gives_another_client_no_way_to_write)
{
	struct client client = client_open(NULL);
	int owner = node_open();
	struct bo bo = bo_new(owner, PAGE);
	struct drm_accel_send map;
	uint32_t handle;
	int dmabuf;

	bo.words[0] = 42;
	CHECK_EQ(drmPrimeHandleToFD(owner, bo.handle, 0, &dmabuf), 0);
	handle = import(client.fd, dmabuf);
	map = map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, handle, PAGE);
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_SEND, &map), EACCES);
	CHECK(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, client.fd,
		   (off_t)bo_info(owner, bo.handle).offset) == MAP_FAILED);
	CHECK_EQ(drmPrimeHandleToFD(client.fd, handle, DRM_RDWR, &dmabuf), 0);
	CHECK(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, dmabuf, 0) == MAP_FAILED);

	CHECK_EQ(ask(&client, map_message(SPARE_ARENA, ACCEL_ARENA_READ_ONLY, handle, PAGE)),
		 ACCEL_OK);
	PUSH(&client, ACCEL_OP_COPY, 0, SPARE_ARENA, 0, DATA_ARENA, 0, PAGE);
	CHECK_EQ(finish(&client), ACCEL_OK);
	CHECK_EQ(client.data.words[0], 42);
}

static void allocate_in_cgroup(void)
{
	struct drm_accel_gem_create create = { .size = 32 << 20, .node = -1 };
	int fd = node_open();

	write_text("0", CGROUP "/cgroup.procs");
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_GEM_CREATE, &create), ENOMEM);
	bo_new(fd, 4 << 20);
}

DRIVER_TEST(memory, pages_count_against_the_cgroup_and_its_limit_kills_nobody)
{
	write_text("+memory", "/sys/fs/cgroup/cgroup.subtree_control");
	CHECK_EQ(mkdir(CGROUP, 0755), 0);
	write_text("16M", CGROUP "/memory.max");
	test_in_child(allocate_in_cgroup);
	CHECK_EQ(rmdir(CGROUP), 0);
}

/* The device reads the owner's words in their order, and then the owner sees the device's. */
static void check_shared(struct client *client, int dmabuf, uint64_t *words)
{
	uint32_t handle = import(client->fd, dmabuf);

	CHECK_EQ(bo_info(client->fd, handle).size, DATA_SIZE);
	CHECK_EQ(ask(client, map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, handle, DATA_SIZE)),
		 ACCEL_OK);
	for (size_t i = 0; i < DATA_SIZE / 8; i++)
		words[i] = test_random();
	PUSH(client, ACCEL_OP_COPY, 0, SPARE_ARENA, 0, DATA_ARENA, 0, DATA_SIZE);
	CHECK_EQ(finish(client), ACCEL_OK);
	CHECK(!memcmp(words, client->data.words, DATA_SIZE));

	PUSH(client, ACCEL_OP_FILL, 0, SPARE_ARENA, 0, DATA_SIZE, 7);
	CHECK_EQ(finish(client), ACCEL_OK);
	CHECK_EQ(words[DATA_SIZE / 8 - 1], 7);
}

static uint64_t *map_vgem(int card, uint32_t handle)
{
	struct drm_mode_map_dumb map = { handle };

	CHECK_EQ(call(card, DRM_IOCTL_MODE_MAP_DUMB, &map), 0);
	return map_shared(card, map.offset, DATA_SIZE);
}

DRIVER_TEST(prime, from_vgem)
{
	struct drm_mode_create_dumb create = { .width = PAGE,
					       .height = DATA_SIZE / PAGE,
					       .bpp = 8 };
	struct client client = client_open(NULL);
	int card = open("/dev/dri/card0", O_RDWR);
	int dmabuf;

	CHECK_EQ(call(card, DRM_IOCTL_MODE_CREATE_DUMB, &create), 0);
	CHECK_EQ(drmPrimeHandleToFD(card, create.handle, DRM_RDWR, &dmabuf), 0);
	check_shared(&client, dmabuf, map_vgem(card, create.handle));
}

DRIVER_TEST(prime, from_udmabuf)
{
	struct client client = client_open(NULL);
	int memfd = memfd_create("rig", MFD_ALLOW_SEALING);
	struct udmabuf_create create = { (uint32_t)memfd, .offset = PAGE, .size = DATA_SIZE };

	CHECK_EQ(ftruncate(memfd, PAGE + DATA_SIZE), 0);
	CHECK_EQ(fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	check_shared(&client, drmIoctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &create),
		     map_shared(memfd, PAGE, DATA_SIZE));
}

DRIVER_TEST(prime, to_vgem_and_to_another_client)
{
	struct client client = client_open(NULL);
	int card = open("/dev/dri/card0", O_RDWR);
	int fd = node_open();
	struct bo bo = bo_new(fd, DATA_SIZE);
	int again;
	int dmabuf;

	CHECK_EQ(drmPrimeHandleToFD(fd, bo.handle, DRM_RDWR, &dmabuf), 0);
	CHECK_EQ(import(fd, dmabuf), bo.handle);
	CHECK_EQ(drmPrimeHandleToFD(card, import(card, dmabuf), DRM_RDWR, &again), 0);
	CHECK_CONTAINS(read_text("/sys/kernel/debug/dma_buf/bufinfo"), "\tvgem\n");
	munmap(bo.words, bo.size);
	close(fd);

	check_shared(&client, again, map_shared(dmabuf, 0, DATA_SIZE));
	map_shared(dmabuf, PAGE, PAGE)[0] = 9;
	CHECK_EQ(map_shared(dmabuf, 0, DATA_SIZE)[PAGE / 8], 9);
	CHECK(mmap(NULL, DATA_SIZE, PROT_READ, MAP_SHARED, dmabuf, PAGE) == MAP_FAILED);
}
