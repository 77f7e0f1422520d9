/* SPDX-License-Identifier: MIT */
#include "tvm/function.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* TVM looks for an allocator's header just before an object. Zeros say that there is none. */
#define PREFIX sizeof(max_align_t)

/* One strong reference, and the weak one that the strong ones share. */
#define FIRST_REFERENCE (UINT64_C(1) << 32 | 1)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void tables_lock(void)
{
	pthread_mutex_lock(&lock);
}

void tables_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(tables_lock, tables_unlock, tables_unlock);
}

static void delete_handle(void *self, int flags)
{
	struct handle *handle = self;

	if (flags & kTVMFFIObjectDeleterFlagBitMaskStrong) {
		handle->type->release(handle);
		TVMFFIObjectDecRef(handle->parent);
	}
	if (flags & kTVMFFIObjectDeleterFlagBitMaskWeak)
		free((char *)self - PREFIX);
}

/* TVM's table of types has no lock, so they are entered at load time, as C++ code's are. */
void handle_register(struct handle_type *type)
{
	TVMFFIByteArray key = { type->key, strlen(type->key) };

	type->index = TVMFFITypeGetOrAllocIndex(&key, -1, 1, 0, 0, kTVMFFIObject);
}

void *handle_new(const struct handle_type *type, struct handle *parent, TVMFFIAny *result)
{
	char *memory = calloc(1, PREFIX + type->size);
	struct handle *handle;

	if (!memory) {
		(void)raise_no_memory();
		return NULL;
	}
	handle = (struct handle *)(memory + PREFIX);
	*handle = (struct handle){ { FIRST_REFERENCE, type->index, .deleter = delete_handle },
				   type,
				   parent };
	if (parent)
		TVMFFIObjectIncRef(parent);
	*result = (TVMFFIAny){ type->index, .v_obj = &handle->header };
	return handle;
}

/* The deleter tells ours from those of another copy of this module. */
bool handle_is(const TVMFFIAny *value, const struct handle_type *type)
{
	return value->type_index == type->index && value->v_obj->deleter == delete_handle;
}
