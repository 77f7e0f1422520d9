/* SPDX-License-Identifier: MIT */
/* Crashes, kills, hangs and removals, with work in flight. Each ends with a device that works. */
#include "rig/driver/client.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define DEVICES "/sys/bus/pci/devices/"
#define PARAMETERS "/sys/module/accel_pci/parameters/"

/* A client whose device is writing to a pinned dma-buf, and which waits in both ways. */
struct victim {
	struct client client;
	uint64_t *count;
	struct io_uring *receiver;
	struct io_uring *waiter;
};

static struct victim victim_open(void)
{
	static struct drm_accel_queue wait = { QUEUE_INDEX, DRM_ACCEL_QUEUE_WAIT,
					       DRM_ACCEL_FOREVER };
	static struct accel_reply reply;
	struct drm_accel_receive receive = { (uintptr_t)&reply };
	struct victim victim = { client_open(NULL), NULL, uring_new(0), uring_new(0) };

	victim.count = map_foreign_arena(&victim.client);
	start_counting(&victim.client, SPARE_ARENA, victim.count);
	uring_start(victim.receiver, victim.client.fd, DRM_IOCTL_ACCEL_RECEIVE, &receive);
	uring_start(victim.waiter, victim.client.fd, DRM_IOCTL_ACCEL_QUEUE, &wait);
	CHECK_EQ(io_uring_submit(victim.receiver) + io_uring_submit(victim.waiter), 2);
	CHECK(holds_a_dmabuf());
	return victim;
}

static struct drm_accel_info info_of(int fd)
{
	struct drm_accel_info info = { 0 };

	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_INFO, &info), 0);
	return info;
}

static struct drm_accel_stop end_by(struct client *client, const char *target)
{
	uint32_t thunk = client_thunk(client, "hostile", target, 0);

	PUSH(client, ACCEL_OP_CALL, thunk, DATA_ARENA, 0);
	CHECK_EQ(queue_command(client, DRM_ACCEL_QUEUE_RING, 0), 0);
	CHECK_EQ(command(client, DRM_IOCTL_ACCEL_RECEIVE, &(struct drm_accel_receive){ 0 }), EPIPE);
	return client_stop(client);
}

DRIVER_TEST(ending, a_crash_costs_one_context)
{
	struct client client = client_open(uring_new(0));
	struct client bystander = client_open(NULL);
	struct accel_crash *crash = (struct accel_crash *)client.page.words;
	struct drm_accel_stop stop;

	start_counting(&bystander, DATA_ARENA, bystander.data.words);
	stop = end_by(&client, "segfault");
	CHECK_EQ(stop.end, DRM_ACCEL_END_CRASHED);
	CHECK_EQ(stop.code, SIGSEGV);
	CHECK_CONTAINS(crash->target, "segfault");

	client_start(&client);
	check_works(&client);
	CHECK_EQ(end_by(&client, "exit").end, DRM_ACCEL_END_EXITED);
	check_moving(bystander.data.words);
	CHECK(!readable(bystander.fd));
}

DRIVER_TEST(ending, contexts_run_out_and_come_back)
{
	struct drm_accel_start start = { eventfd(0, 0) };
	struct client last = { 0 };
	int fd = node_open();

	for (uint32_t i = info_of(fd).contexts; i; i--) {
		last.fd = node_open();
		/* A ring's files are closed a little after its process has gone. */
		EVENTUALLY(call(last.fd, DRM_IOCTL_ACCEL_START, &start) == 0);
	}
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), EUSERS);
	close(last.fd);
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), 0);
}

DRIVER_TEST(ending, a_killed_client_is_stopped_and_its_memory_freed)
{
	int dmabuf = heap_buffer(PAGE, O_RDWR);
	uint64_t *count = map_shared(dmabuf, 0, PAGE);
	pid_t pid = fork();

	if (!pid) {
		struct client client = client_open(uring_new(0));
		uint32_t handle = import(client.fd, dmabuf);

		ask(&client, map_message(SPARE_ARENA, ACCEL_ARENA_SHARED, handle, PAGE));
		start_counting(&client, SPARE_ARENA, count);
		uring_start(client.uring, client.fd, DRM_IOCTL_ACCEL_RECEIVE,
			    &(struct drm_accel_receive){ 0 });
		_exit(queue_command(&client, DRM_ACCEL_QUEUE_WAIT, DRM_ACCEL_FOREVER));
	}
	check_moving(count);
	EVENTUALLY(strstr(read_text("/proc/%d/wchan", pid), "io_"));
	CHECK(holds_a_dmabuf());
	kill(pid, SIGKILL);
	CHECK_EQ(waitpid(pid, NULL, 0), pid);
	EVENTUALLY(!holds_a_dmabuf());
	check_still(count);
	check_a_new_client_works();
}

static void hang(const char *resets)
{
	write_text(resets, "/sys/kernel/debug/accel/%s/hang", pci_address());
}

static void hang_for_good(void)
{
	hang("1000");
	write_text("50", PARAMETERS "reset_timeout_ms");
	write_text("50", PARAMETERS "timeout_ms");
}

static void be_patient(void)
{
	write_text("10000", PARAMETERS "timeout_ms");
	write_text("10000", PARAMETERS "reset_timeout_ms");
}

DRIVER_TEST(ending, a_hung_device_is_noticed_and_reset)
{
	struct client idle = client_open(NULL);
	struct victim victim = victim_open();
	uint32_t resets = info_of(idle.fd).resets;

	hang("1");
	write_text("100", PARAMETERS "timeout_ms");
	CHECK_EQ(uring_result(victim.receiver), EPIPE);
	be_patient();
	CHECK_EQ(client_stop(&victim.client).end, DRM_ACCEL_END_RESET);
	check_still(victim.count);
	CHECK(!holds_a_dmabuf());
	CHECK_EQ(client_stop(&idle).end, DRM_ACCEL_END_RESET);
	CHECK_EQ(info_of(idle.fd).resets, resets + 1);
	client_start(&victim.client);
	client_start(&idle);
	check_works(&idle);
}

DRIVER_TEST(ending, memory_stays_pinned_while_resets_fail)
{
	struct drm_accel_start start = { eventfd(0, 0) };
	struct client client = client_open(NULL);
	uint64_t *count = map_foreign_arena(&client);
	int fd = node_open();

	start_counting(&client, SPARE_ARENA, count);
	hang_for_good();
	CHECK_EQ(call(client.fd, DRM_IOCTL_ACCEL_STOP, &(struct drm_accel_stop){ 0 }), EIO);
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), EIO);
	munmap(client.page.words, client.page.size);
	munmap(client.control.words, client.control.size);
	munmap(client.data.words, client.data.size);
	close(client.fd);
	check_moving(count);
	CHECK(holds_a_dmabuf());

	be_patient();
	hang("1");
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), 0);
	check_still(count);
	CHECK(!holds_a_dmabuf());
	check_a_new_client_works();
}

static void check_removed(struct victim *victim)
{
	struct client *client = &victim->client;

	check_still(victim->count);
	CHECK(!holds_a_dmabuf());
	CHECK_EQ(uring_result(victim->receiver), ENODEV);
	CHECK_EQ(uring_result(victim->waiter), ENODEV);
	CHECK(readable(client->fd));
	CHECK_EQ(call(client->fd, DRM_IOCTL_ACCEL_STOP, &(struct drm_accel_stop){ 0 }), ENODEV);
	client->uring = victim->waiter;
	CHECK_EQ(queue_command(client, DRM_ACCEL_QUEUE_RING, 0), ENODEV);
	CHECK_EQ(client->ring.slots[1].seq, 1);
	CHECK(access(NODE_PATH, F_OK));
}

static void unplug(void)
{
	struct victim victim = victim_open();

	/*
	 * An IOMMU forgets a device that has gone, so not even an idle handle may keep a mapping.
	 */
	import(victim.client.fd, heap_buffer(PAGE, O_RDWR));
	write_text("1", DEVICES "%s/remove", pci_address());
	check_removed(&victim);
}

DRIVER_TEST(ending, the_device_is_unplugged)
{
	test_in_child(unplug);
	await_unused();
	write_text("1", "/sys/bus/pci/rescan");
	check_a_new_client_works();
}

/* BAR 2 of a device that has no driver. */
static void *map_registers(const char *address, uint64_t size)
{
	char path[256];

	write_text("1", DEVICES "%s/enable", address);
	snprintf(path, sizeof(path), DEVICES "%s/resource2", address);
	return map_shared(open(path, O_RDWR), 0, size);
}

DRIVER_TEST(ending, a_device_whose_resets_fail_can_be_removed)
{
	struct drm_accel_start start = { eventfd(0, 0) };
	struct accel_pci_bar *bar;
	int fd = node_open();

	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), 0);
	hang_for_good();
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_STOP, &(struct drm_accel_stop){ 0 }), EIO);
	write_text(pci_address(), DRIVER_PATH "/unbind");
	CHECK_EQ(call(fd, DRM_IOCTL_ACCEL_START, &start), ENODEV);
	close(fd);
	await_unused();

	be_patient();
	bar = map_registers(pci_address(), sizeof(*bar));
	bar->hang = 1;
	munmap(bar, sizeof(*bar));
	write_text("0", DEVICES "%s/enable", pci_address());
	write_text(pci_address(), DRIVER_PATH "/bind");
	check_a_new_client_works();
}

static int unload(void)
{
	return syscall(SYS_delete_module, "accel_pci", O_NONBLOCK) ? errno : 0;
}

static void unbind(void)
{
	struct victim victim = victim_open();

	CHECK_EQ(unload(), EWOULDBLOCK);
	check_moving(victim.count);
	write_text(pci_address(), DRIVER_PATH "/unbind");
	check_removed(&victim);
	CHECK_EQ(unload(), EWOULDBLOCK);
}

DRIVER_TEST(ending, the_module_is_unloaded_only_after_its_last_user)
{
	int module = open(getenv("RIG_MODULE") ?: "", O_RDONLY);
	int fd = node_open();
	struct bo bo = bo_new(fd, PAGE);
	int dmabuf;

	CHECK(module >= 0);
	CHECK_EQ(drmPrimeHandleToFD(fd, bo.handle, DRM_RDWR, &dmabuf), 0);
	bo.words[0] = 42;
	munmap(bo.words, PAGE);
	close(fd);
	test_in_child(unbind);

	bo.words = map_shared(dmabuf, 0, PAGE);
	close(dmabuf);
	CHECK_EQ(unload(), EWOULDBLOCK);
	CHECK_EQ(bo.words[0], 42);
	munmap(bo.words, PAGE);
	await_unused();
	CHECK_EQ(unload(), 0);
	CHECK_EQ(syscall(SYS_finit_module, module, "", 0), 0);
	check_a_new_client_works();
}

static void check_left_alone(const char *folder)
{
	uint64_t *words;

	CHECK(!strstr(read_text("%s/uevent", folder), "DRIVER="));
	CHECK(!strcmp(read_text("%s/enable", folder), "0\n"));
	words = map_registers(basename(folder), 1 << 20);
	CHECK(!words[0] && !memcmp(words, words + 1, (1 << 20) - 8));
	write_text("0", "%s/enable", folder);
}

DRIVER_TEST(probe, an_ordinary_ivshmem_device_is_left_alone)
{
	unsigned ordinary = 0;
	glob_t found;

	CHECK_EQ(glob(DEVICES "*", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *folder = found.gl_pathv[i];

		if (!strstr(read_text("%s/uevent", folder), "PCI_ID=1AF4:1110") ||
		    !strcmp(basename(folder), pci_address()))
			continue;
		check_left_alone(folder);
		ordinary++;
	}
	globfree(&found);
	CHECK_EQ(ordinary, 1);
}
