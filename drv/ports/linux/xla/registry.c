/* SPDX-License-Identifier: MIT */
/* Types and named handlers. XLA has one registry for a process; here each module has its own. */
#include "ffi.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Far from the small numbers that code may choose for itself. */
#define FIRST_TYPE_ID (INT64_C(1) << 32)

struct xla_type {
	int64_t id;
	void (*deleter)(void *);
};

static struct xla_type *find_type(const struct xla_scope *scope, int64_t id)
{
	for (size_t i = 0; i < scope->type_count; i++) {
		if (scope->types[i].id == id)
			return &scope->types[i];
	}
	return NULL;
}

void (*type_deleter(const struct xla_scope *scope, int64_t id))(void *)
{
	const struct xla_type *type = find_type(scope, id);

	return type ? type->deleter : NULL;
}

/* Outside a scope no state can be set, so an id is all that a type needs. */
bool type_add(XLA_FFI_TypeId *id, void (*deleter)(void *))
{
	static int64_t next_id = FIRST_TYPE_ID;
	struct xla_scope *scope = host->scope();
	struct xla_type *type;

	if (!id->type_id)
		id->type_id = __atomic_fetch_add(&next_id, 1, __ATOMIC_RELAXED);
	if (!scope || !deleter)
		return true;
	type = find_type(scope, id->type_id);
	if (!type) {
		type = reallocarray(scope->types, scope->type_count + 1, sizeof(*type));
		if (!type)
			return false;
		scope->types = type;
		type += scope->type_count++;
	}
	*type = (struct xla_type){ id->type_id, deleter };
	return true;
}

/* Has the kernel read memory that may not be there, and so fails where memcpy() would crash. */
static bool try_copy(void *to, const void *from, size_t size)
{
	int ends[2];
	bool copied;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	copied = syscall(SYS_write, ends[1], from, size) == (long)size &&
		 read(ends[0], to, size) == (ssize_t)size;
	close(ends[0]);
	close(ends[1]);
	return copied;
}

/*
 * FFI 0.2 added type_info and left struct_size as it was, so with older code that field is whatever
 * lies on the stack. Such code brings a deleter with each state, and this one goes unused.
 */
XLA_FFI_Error *type_register(XLA_FFI_Type_Register_Args *args)
{
	const XLA_FFI_TypeInfo *address = NULL;
	XLA_FFI_TypeInfo info = { 0 };

	if (try_copy(&address, &args->type_info, sizeof(void *)))
		try_copy(&info, address, sizeof(info));
	if (!type_add(args->type_id, info.deleter))
		return error_new(ACCEL_RESOURCE_EXHAUSTED, "out of device memory");
	return NULL;
}

static bool is_named(XLA_FFI_ByteSpan span, const char *name,
		     int (*compare)(const char *, const char *, size_t))
{
	return span.len == strlen(name) && !compare(span.ptr, name, span.len);
}

/* A bundle has grown only at its end, and the traits that follow it mean nothing on a CPU. */
XLA_FFI_Error *handler_register(XLA_FFI_Handler_Register_Args *args)
{
	const XLA_FFI_Handler_Bundle *bundle = &args->bundle;
	struct xla_scope *scope = host->scope();
	struct xla_registered *entry;

	if (!is_named(args->platform, "host", strncasecmp) &&
	    !is_named(args->platform, "cpu", strncasecmp))
		return NULL;
	if (!scope)
		return error_new(ACCEL_FAILED_PRECONDITION,
				 "handlers can be registered only while their module loads");
	if (!bundle->execute)
		return error_new(ACCEL_INVALID_ARGUMENT, "a bundle needs an execute handler");
	for (entry = scope->handlers; entry; entry = entry->next) {
		if (!is_named(args->name, entry->name, strncmp))
			continue;
		if (entry->execute == bundle->execute && entry->instantiate == bundle->instantiate)
			return NULL;
		return error_new(ACCEL_INVALID_ARGUMENT, "'%s' is already registered", entry->name);
	}
	entry = calloc(1, sizeof(*entry) + args->name.len + 1);
	if (!entry)
		return error_new(ACCEL_RESOURCE_EXHAUSTED, "out of device memory");
	memcpy(entry->name, args->name.ptr, args->name.len);
	entry->execute = bundle->execute;
	entry->instantiate = bundle->instantiate;
	entry->next = scope->handlers;
	scope->handlers = entry;
	return NULL;
}
