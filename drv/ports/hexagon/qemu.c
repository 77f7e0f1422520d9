/* SPDX-License-Identifier: MIT */
/* The Linux system calls that qemu-hexagon passes on. Structures are those of a 32-bit process. */
#include "ports/hexagon/hexagon.h"

#include <accel/process.h>
#include <string.h>

/* clang-format off */
enum {
	OPENAT = 56, CLOSE = 57, READ = 63, WRITE = 64, PPOLL = 73, EXIT_GROUP = 94, FUTEX = 98,
	KILL = 129, SIGALTSTACK = 132, RT_SIGACTION = 134, GETCPU = 168, GETPPID = 173,
	RECVMSG = 212, MUNMAP = 215, MREMAP = 216, MMAP2 = 222, PRLIMIT64 = 261,
	CLOCK_GETTIME64 = 403, PIDFD_OPEN = 434,
};
enum { SIGILL = 4, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV = 11, SIGPIPE = 13, SIGTTOU = 22 };
enum { EINTR = 4, SIG_IGN = 1, SA_SIGINFO = 4, SA_ONSTACK = 0x8000000 };
enum { PROT_NONE, PROT_READ, PROT_READ_WRITE = 3 };
enum { MAP_SHARED = 1, MAP_PRIVATE, MAP_FIXED = 0x10, MAP_ANONYMOUS = 0x20 };
enum { MREMAP_MAYMOVE = 1, MREMAP_FIXED };
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE, CLONE_AS_THREAD = 0x50f00 };
enum { AT_FDCWD = -100, O_RDWR = 2, POLLIN = 1, RLIMIT_NOFILE = 7, CLOCK_MONOTONIC = 1 };

struct pollfd { int fd; short events, revents; };
struct timespec { long seconds, nanoseconds; };
struct siginfo { int signal, error, code; uintptr_t address; };
struct iovec { void *base; size_t size; };
struct rights { size_t size; int level, type, fds[ACCEL_MAX_HANDLES]; };
struct msghdr {
	void *name; size_t name_size; struct iovec *vectors; size_t vector_count;
	struct rights *rights; size_t rights_size; int flags;
};
struct birth { void (*fn)(void); char *signal_stack; };

long linux_call(long, long, long, long, long, long, long number);
long linux_clone(long flags, void *stack, void (*fn)(struct birth *), struct birth *birth);
_Noreturn void linux_main(char **stack);

__asm__(".text; .p2align 4; .globl _start, linux_call, linux_clone\n"
	"_start:	r0 = r29; r29 = and(r29, #-128); call linux_main\n"
	"linux_call:	r6 = memw(r29 + #0); trap0(#1); jumpr r31\n"
	"linux_clone:	r6 = #220; trap0(#1); p0 = cmp.eq(r0, #0); if (!p0) jumpr r31\n"
	"		r0 = r3; r30 = #0; callr r2\n");

#define CALL6(number, a, b, c, d, e, f, ...) \
	linux_call((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f), number)
#define CALL(...) CALL6(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
/* clang-format on */

#define LAST_NEAR ((UINT64_C(1) << 32) - SYS_PAGE)
#define STRIDE ((size_t)64 << 20)

/* Keeps other mappings out of the hole that map_near() makes. */
static struct port_lock address_space;

void sys_exit(int status)
{
	for (;;)
		CALL(EXIT_GROUP, status);
}

uint64_t sys_clock_ns(void)
{
	uint64_t now[2] = { 0 };

	CALL(CLOCK_GETTIME64, CLOCK_MONOTONIC, now);
	return now[0] * 1000000000 + (uint32_t)now[1];
}

int sys_node(void)
{
	int node = -1;

	CALL(GETCPU, NULL, &node);
	return node;
}

void sys_print(const char *text, size_t size)
{
	CALL(WRITE, 2, text, size);
}

bool sys_receive(struct accel_request *request, int handles[ACCEL_MAX_HANDLES])
{
	struct iovec data = { request, sizeof(*request) };
	struct rights rights = { .fds = { -1, -1, -1 } };
	struct msghdr message = { NULL, 0, &data, 1, &rights, sizeof(rights) };
	long size;

	do
		size = CALL(RECVMSG, ACCEL_CONTROL_FD, &message);
	while (size == -EINTR);
	memcpy(handles, rights.fds, sizeof(rights.fds));
	return size == sizeof(*request);
}

bool sys_reply(const struct accel_reply *reply)
{
	return CALL(WRITE, ACCEL_CONTROL_FD, reply, sizeof(*reply)) == sizeof(*reply);
}

void sys_close(int handle)
{
	if (handle >= 0)
		CALL(CLOSE, handle);
}

void sys_line_raise(int line)
{
	CALL(WRITE, line, &(uint64_t){ 1 }, sizeof(uint64_t));
}

void sys_line_wait(int line)
{
	CALL(PPOLL, (&(struct pollfd){ line, POLLIN }), 1);
	CALL(READ, line, &(uint64_t){ 0 }, sizeof(uint64_t));
}

static void *pointer(long result)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (unsigned long)result > -4096UL ? NULL : (void *)result;
}

static void *map_blank(void *at, size_t size, int protection)
{
	return pointer(CALL(MMAP2, at, size, protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1));
}

/*
 * QEMU 7.2 cuts a file offset to 32 bits. So this maps the last page that it can, and walks on from
 * there: a mapping that grows takes in more of its file, and the part behind is then dropped.
 */
static void *map_far(void *at, size_t size, int protection, int fd, uint64_t offset)
{
	char *page =
		pointer(CALL(MMAP2, 0, SYS_PAGE, protection, MAP_SHARED, fd, LAST_NEAR / 4096));
	char *grown = page;

	for (uint64_t left = offset - LAST_NEAR; left && grown;) {
		size_t step = left < STRIDE ? (size_t)left : STRIDE;

		grown = pointer(CALL(MREMAP, page, SYS_PAGE, step + SYS_PAGE, MREMAP_MAYMOVE));
		if (grown) {
			sys_unmap(grown, step);
			page = grown + step;
		}
		left -= step;
	}
	if (grown)
		grown = pointer(CALL(MREMAP, page, SYS_PAGE, size,
				     MREMAP_MAYMOVE | (at ? MREMAP_FIXED : 0), at));
	if (!grown && page)
		sys_unmap(page, SYS_PAGE);
	return grown;
}

/* With MAP_FIXED, QEMU cannot share the last page of a file that ends within it. */
static void *map_near(void *at, size_t size, int protection, int fd, uint64_t offset)
{
	void *address;

	if (at)
		sys_unmap(at, size);
	address = pointer(CALL(MMAP2, at, size, protection, MAP_SHARED, fd, offset / 4096));
	if (!at || !address || address == at)
		return address;
	sys_unmap(address, size);
	return NULL;
}

void *sys_allocate(size_t size)
{
	void *address;

	port_lock(&address_space);
	address = map_blank(NULL, size, PROT_READ_WRITE);
	port_unlock(&address_space);
	return address;
}

void *sys_reserve(void *at, size_t size)
{
	return map_blank(at, size, PROT_NONE);
}

void *sys_map(void *at, size_t size, int handle, uint64_t offset, bool writable)
{
	void *address;

	port_lock(&address_space);
	address = (offset > LAST_NEAR ? map_far : map_near)(
		at, size, writable ? PROT_READ_WRITE : PROT_READ, handle, offset);
	if (at && !address)
		sys_reserve(at, size);
	port_unlock(&address_space);
	return address;
}

void sys_unmap(void *at, size_t size)
{
	CALL(MUNMAP, at, size);
}

static void thread_entry(struct birth *birth)
{
	CALL(SIGALTSTACK, ((long[]){ (long)birth->signal_stack, 0, SYS_PAGE }));
	birth->fn();
}

bool sys_thread_start(void (*fn)(void), char *stack, size_t size)
{
	char *top = stack + size - SYS_PAGE;
	struct birth *birth = (struct birth *)(top - 128);

	*birth = (struct birth){ fn, top };
	return linux_clone(CLONE_AS_THREAD, birth, thread_entry, birth) > 0;
}

void sys_sleep(uint32_t *word, uint32_t value, uint32_t timeout_us)
{
	struct timespec timeout = { (long)(timeout_us / 1000000),
				    (long)(timeout_us % 1000000) * 1000 };

	CALL(FUTEX, word, FUTEX_WAIT_PRIVATE, value, timeout_us ? &timeout : NULL);
}

void sys_wake(uint32_t *word, int count)
{
	CALL(FUTEX, word, FUTEX_WAKE_PRIVATE, count);
}

static void on_signal(int signal, const struct siginfo *info)
{
	firmware_crash(signal, info->code > 0 && (signal == SIGSEGV || signal == SIGBUS),
		       info->address);
}

static void set_signal(int signal, long handler)
{
	CALL(RT_SIGACTION, signal, ((long[5]){ handler, SA_SIGINFO | SA_ONSTACK }), NULL, 8);
}

static void prepare_process(void)
{
	uint64_t files[2] = { 0 };
	long fd;

	/* If the host has closed 2, an arena would get that fd, and the log with it. */
	do
		fd = CALL(OPENAT, AT_FDCWD, "/dev/null", O_RDWR);
	while (fd >= 0 && fd < 2);
	/* Each arena keeps its fd, to be mapped again. */
	if (!CALL(PRLIMIT64, 0, RLIMIT_NOFILE, NULL, files))
		CALL(PRLIMIT64, 0, RLIMIT_NOFILE, ((uint64_t[]){ files[1], files[1] }));
	for (int signal = SIGILL; signal <= SIGFPE; signal++)
		set_signal(signal, (long)on_signal);
	set_signal(SIGSEGV, (long)on_signal);
	set_signal(SIGPIPE, SIG_IGN);
	set_signal(SIGTTOU, SIG_IGN);
}

/* This thread only watches the owner, whose forked child may hold the socket open after it. */
void linux_main(char **stack)
{
	static const char usage[] = "This is libaccel's Hexagon firmware. The library starts it; "
				    "try accelctl -d hexagon:PATH.\n";
	struct pollfd fds[] = { { ACCEL_CONTROL_FD }, { -1, POLLIN } };
	long owner = 0;

	for (const char *digit = stack[2] ?: ""; *digit >= '0' && *digit <= '9'; digit++)
		owner = 10 * owner + *digit - '0';
	if (!owner) {
		sys_print(usage, sizeof(usage) - 1);
		sys_exit(2);
	}
	prepare_process();
	firmware_start();
	fds[1].fd = CALL(PIDFD_OPEN, owner);

	/* A debugger or a profiler may stand between. */
	bool is_parent = CALL(GETPPID) == owner;

	while ((is_parent ? CALL(GETPPID) == owner : !CALL(KILL, owner)) &&
	       CALL(PPOLL, fds, 2, fds[1].fd < 0 ? &(struct timespec){ 1 } : NULL) <= 0)
		continue;
	sys_exit(0);
}
