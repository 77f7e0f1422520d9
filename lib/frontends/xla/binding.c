/* SPDX-License-Identifier: MIT */
/* What the TVM-FFI module offers for JAX. */
#include "xla/binding.h"

#include <search.h>

struct binding {
	struct handle handle; /* whose parent is the thunk */
	int64_t id;
};

/* Under tables_lock(). An id is never used again. */
static void *bindings;
static int64_t last_id;

static int compare_ids(const void *left, const void *right)
{
	const struct binding *a = left;
	const struct binding *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

struct thunk *binding_find(int64_t id)
{
	struct handle *thunk;
	struct binding **node;

	tables_lock();
	node = tfind(&(struct binding){ .id = id }, &bindings, compare_ids);
	thunk = node ? (*node)->handle.parent : NULL;
	if (thunk)
		TVMFFIObjectIncRef(thunk);
	tables_unlock();
	return (struct thunk *)thunk;
}

static void binding_release(struct handle *handle)
{
	tables_lock();
	tdelete(handle, &bindings, compare_ids);
	tables_unlock();
}

HANDLE_TYPE(binding, "accel.XlaBinding")

FUNCTION(xla_bind, HANDLE("thunk", thunk))
{
	struct binding *binding = handle_new(&binding_type, args[0].handle, result);
	bool listed;

	if (!binding)
		return -1;
	tables_lock();
	binding->id = ++last_id;
	listed = tsearch(binding, &bindings, compare_ids);
	tables_unlock();
	return listed ? 0 : raise_no_memory();
}

/* The handler's one attribute. */
FUNCTION(xla_binding_id, HANDLE("binding", binding))
{
	*result = any_number(((struct binding *)args[0].handle)->id);
	return 0;
}

FUNCTION(xla_handler)
{
	*result = (TVMFFIAny){ kTVMFFIOpaquePtr, .v_ptr = handler_execute };
	return 0;
}

/* JAX finds a profiler on the chain of a PJRT_Api's extensions, and reads nothing else of it. */
FUNCTION(xla_profiler)
{
	static struct {
		size_t struct_size;
		int type;
		void *next;
		_Atomic(const struct PLUGIN_Profiler_Api *) profiler;
		int64_t traceme_context_id;
	} extension = { sizeof(extension), .type = 1 };
	static struct {
		size_t struct_size;
		void *extension_start;
	} api = { sizeof(api), &extension };

	extension.profiler = accel_profiler_plugin_api();
	*result = (TVMFFIAny){ kTVMFFIOpaquePtr, .v_ptr = &api };
	return 0;
}
