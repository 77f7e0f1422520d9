/* SPDX-License-Identifier: MIT */
/* accel-pci: the server of QEMU's ivshmem-doorbell, and the device's reset line. */
#include "ports/pci/silicon.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define BAR_SIZE (256 << 10)
_Static_assert(sizeof(struct accel_pci_bar) <= BAR_SIZE, "BAR_SIZE");

/* A doorbell's upper half names the peer that it is for, so the device is peer 0. */
#define DEVICE_PEER 0
#define GUEST_PEER 1

static int accept_qemu(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int qemu;

	if (strlen(path) >= sizeof(address.sun_path))
		errx(1, "%s is too long a path for a socket", path);
	memcpy(address.sun_path, path, strlen(path));
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 1))
		err(1, "cannot listen at %s", path);
	qemu = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (qemu < 0)
		err(1, "cannot accept QEMU's connection");
	close(listener);
	return qemu;
}

/* Each message of the ivshmem protocol is a number, perhaps with an fd. */
static void tell(int qemu, int64_t number, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = { 0 };
	struct iovec data = { &number, sizeof(number) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	struct cmsghdr *rights = (struct cmsghdr *)control;

	if (fd >= 0) {
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
		rights->cmsg_len = CMSG_LEN(sizeof(fd));
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	}
	if (sendmsg(qemu, &message, MSG_NOSIGNAL) != sizeof(number))
		err(1, "cannot write to QEMU");
}

static int new_eventfd(void)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		err(1, "cannot create an eventfd");
	return fd;
}

static void plug_in(struct board *board, int qemu)
{
	int memory = memfd_create("accel-bar", MFD_CLOEXEC);

	if (memory < 0 || ftruncate(memory, BAR_SIZE))
		err(1, "cannot make the device's registers");
	board->bar = mmap(NULL, BAR_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (board->bar == MAP_FAILED)
		err(1, "cannot map the device's registers");
	board->bar->magic = ACCEL_PCI_MAGIC;
	board->bar->version = ACCEL_PCI_VERSION;

	/* The protocol's version, the guest's id, BAR 2, and then each peer's vectors. */
	tell(qemu, 0, -1);
	tell(qemu, GUEST_PEER, -1);
	tell(qemu, -1, memory);
	close(memory);
	for (int i = 0; i < 2; i++) {
		board->doorbells[i] = new_eventfd();
		tell(qemu, DEVICE_PEER, board->doorbells[i]);
	}
	board->interrupt = new_eventfd();
	tell(qemu, GUEST_PEER, board->interrupt);
}

/* It leads a process group, which its contexts are in. They go by themselves if it does. */
static pid_t power_on(const struct board *board)
{
	pid_t self = getpid();
	pid_t pid = fork();

	if (pid < 0)
		err(1, "cannot start the supervisor");
	setpgid(pid, pid);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != self)
		_exit(0);
	supervise(board);
}

/* Returns when no process is left that could do DMA. The orphans are the board's to reap. */
static void power_off(pid_t supervisor)
{
	if (!supervisor)
		return;
	kill(-supervisor, SIGKILL);
	while (waitpid(-supervisor, NULL, 0) > 0 || errno == EINTR)
		continue;
}

static void reset(const struct board *board, pid_t *supervisor)
{
	struct accel_pci_bar *bar = board->bar;
	uint32_t resets = accel_acquire(&bar->resets);
	size_t kept = offsetof(struct accel_pci_bar, clock_ns);

	if (resets == bar->resets_done)
		return;
	if (bar->hang > 1) {
		bar->hang--;
		return;
	}
	power_off(*supervisor);
	memset((char *)bar + kept, 0, sizeof(*bar) - kept);
	*supervisor = power_on(board);
	/* Pairs with the driver's polling. */
	accel_publish(&bar->resets_done, resets);
}

static void find_context_program(char *path)
{
	static const char suffix[] = "-context";
	ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof(suffix));

	if (length < 0)
		err(1, "cannot find its own file");
	memcpy(path + length, suffix, sizeof(suffix));
	if (access(path, X_OK))
		err(1, "cannot run %s", path);
}

static void prepare_process(void)
{
	struct rlimit files;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* Each queue takes three fds of the supervisor's. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* A context that dumped core would keep the guest waiting to hear of its crash. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

int main(int argc, char **argv)
{
	static struct board board;
	struct pollfd fds[2] = { { .events = POLLIN }, { .events = POLLIN } };
	pid_t supervisor = 0;

	if (argc < 3 || argv[1][0] == '-') {
		fputs("usage: accel-pci SOCKET RAM_FILE...\n"
		      "It is the device behind an ivshmem-doorbell with vectors=2, until QEMU "
		      "exits.\n",
		      stderr);
		return 2;
	}
	prepare_process();
	find_context_program(board.context_program);
	for (int i = 2; i < argc; i++)
		ram_add(&board.ram, argv[i]);
	fds[0].fd = accept_qemu(argv[1]);
	plug_in(&board, fds[0].fd);
	fds[1].fd = board.doorbells[ACCEL_PCI_RING_RESET];

	/* QEMU sends nothing, so its socket is readable only when it has gone. */
	while (poll(fds, 2, -1) < 0 || !fds[0].revents) {
		if (!eventfd_read(fds[1].fd, &(eventfd_t){ 0 }))
			reset(&board, &supervisor);
	}
	power_off(supervisor);
	return 0;
}
