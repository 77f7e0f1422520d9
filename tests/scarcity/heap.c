/* SPDX-License-Identifier: MIT */
#include "scarcity/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_BLOCKS 1024

/* The loader keeps threads' TLS for reuse, so its blocks are not watched. It is below this size. */
#define LOADER_SIZE (256u << 10)

#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif

/* ASan allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define REPLACES __attribute__((visibility("default"))) UNCHECKED

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *old, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *memory);

static struct cue *_Atomic followed;
static atomic_bool watching;
static void *_Atomic blocks[MAX_BLOCKS];
static void *callers[MAX_BLOCKS];

__attribute__((constructor)) static void follow_the_variable(void)
{
	const char *path = getenv(CUE_VARIABLE);
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

	if (fd < 0)
		return;
	heap_follow(mmap(NULL, sizeof(struct cue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
	close(fd);
}

void heap_follow(struct cue *cue)
{
	followed = cue;
}

void heap_watch(bool on)
{
	watching = on;
}

void *heap_find_leak(void)
{
	for (size_t i = 0; i < MAX_BLOCKS; i++) {
		if (blocks[i])
			return callers[i];
	}
	return NULL;
}

void heap_forget(void)
{
	for (size_t i = 0; i < MAX_BLOCKS; i++)
		blocks[i] = NULL;
}

static __thread bool spared __attribute__((tls_model("initial-exec")));

#ifdef __SANITIZE_ADDRESS__
/* ASan calls this as each thread starts, and dies if it fails. */
REPLACES int pthread_getattr_np(pthread_t thread, pthread_attr_t *attr)
{
	int (*real)(pthread_t, pthread_attr_t *);
	int error;

	spared = true;
	real = dlsym(RTLD_NEXT, "pthread_getattr_np");
	error = real(thread, attr);
	spared = false;
	return error;
}
#endif

UNCHECKED static bool is_refused(void)
{
	if (!followed || spared || !cue_strikes(followed))
		return false;
	errno = ENOMEM;
	return true;
}

UNCHECKED static void *remember(void *memory, void *caller)
{
	if (!memory || !watching || (uintptr_t)caller - getauxval(AT_BASE) < LOADER_SIZE)
		return memory;
	for (size_t i = 0; i < MAX_BLOCKS; i++) {
		void *vacant = NULL;

		if (!blocks[i] && atomic_compare_exchange_strong(&blocks[i], &vacant, memory)) {
			callers[i] = caller;
			return memory;
		}
	}
	abort();
}

UNCHECKED static void forget(void *memory)
{
	for (size_t i = 0; memory && i < MAX_BLOCKS; i++) {
		if (blocks[i] == memory) {
			blocks[i] = NULL;
			return;
		}
	}
}

#define ALLOCATE(call) (is_refused() ? NULL : remember(call, __builtin_return_address(0)))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
REPLACES void *malloc(size_t size)
{
	return ALLOCATE(REAL(malloc)(size));
}

REPLACES void *calloc(size_t count, size_t size)
{
	return ALLOCATE(REAL(calloc)(count, size));
}

REPLACES void *realloc(void *old, size_t size)
{
	return ALLOCATE((forget(old), REAL(realloc)(old, size)));
}

REPLACES void *aligned_alloc(size_t alignment, size_t size)
{
	return ALLOCATE(REAL(memalign)(alignment, size));
}

REPLACES void free(void *memory)
{
	forget(memory);
	REAL(free)(memory);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
