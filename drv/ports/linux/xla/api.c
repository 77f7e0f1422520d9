/* SPDX-License-Identifier: MIT */
/* The table that handlers call through, and the plug-in's two entry points. */
#include "ffi.h"

#include <string.h>

__attribute__((visibility("default"))) xla_attach_fn accel_xla_attach;

const struct xla_host *host;

#if XLA_FFI_API_MINOR < 4
static void error_get_message(XLA_FFI_Error_GetMessage_Args *args)
{
	args->message = args->error->message;
}
#else
static void error_get_details(XLA_FFI_Error_GetDetails_Args *args)
{
	args->message = args->error->message;
	if (args->struct_size >= XLA_FFI_Error_GetDetails_Args_STRUCT_SIZE)
		args->errc = (XLA_FFI_Error_Code)args->error->code;
}

static XLA_FFI_Error *find_extension(XLA_FFI_InvokeContext_FindExtension_Args *args)
{
	args->extension = NULL;
	return NULL;
}
#endif

#if XLA_FFI_API_MINOR >= 5
static XLA_FFI_Error *custom_options_get(XLA_FFI_CustomOptions_Get_Args *args)
{
	static const XLA_FFI_Attrs none = { XLA_FFI_Attrs_STRUCT_SIZE };

	args->attrs = &none;
	return NULL;
}
#endif

static XLA_FFI_Error *stream_get(XLA_FFI_Stream_Get_Args *args)
{
	return error_new(ACCEL_UNIMPLEMENTED,
			 "this device has no GPU stream: it runs CPU handlers");
}

static XLA_FFI_Error *run_id_get(XLA_FFI_RunId_Get_Args *args)
{
	static int64_t runs;
	int64_t *id = &context_of(args->ctx)->run_id;
	int64_t fresh = __atomic_add_fetch(&runs, 1, __ATOMIC_RELAXED);
	int64_t known = 0;

	/* A call's tasks may ask at once, and must agree. */
	if (__atomic_compare_exchange_n(id, &known, fresh, false, __ATOMIC_RELAXED,
					__ATOMIC_RELAXED))
		known = fresh;
	args->run_id = known;
	return NULL;
}

static XLA_FFI_Error *device_ordinal_get(XLA_FFI_DeviceOrdinal_Get_Args *args)
{
	args->device_ordinal = 0;
	return NULL;
}

XLA_FFI_Api api = {
	.struct_size = XLA_FFI_Api_STRUCT_SIZE,
	.api_version = { XLA_FFI_Api_Version_STRUCT_SIZE, NULL, XLA_FFI_API_MAJOR,
			 XLA_FFI_API_MINOR },
	.XLA_FFI_Error_Create = error_create,
	.XLA_FFI_Error_Destroy = error_destroy,
	.XLA_FFI_Handler_Register = handler_register,
	.XLA_FFI_Stream_Get = stream_get,
	.XLA_FFI_Type_Register = type_register,
	.XLA_FFI_State_Set = state_set,
	.XLA_FFI_State_Get = state_get,
	.XLA_FFI_DeviceMemory_Allocate = memory_allocate,
	.XLA_FFI_DeviceMemory_Free = memory_free,
	.XLA_FFI_ThreadPool_Schedule = pool_schedule,
	.XLA_FFI_ThreadPool_NumThreads = pool_num_threads,
	.XLA_FFI_Future_Create = future_create,
	.XLA_FFI_Future_SetAvailable = future_set_available,
	.XLA_FFI_Future_SetError = future_set_error,
	.XLA_FFI_RunId_Get = run_id_get,
	.XLA_FFI_DeviceOrdinal_Get = device_ordinal_get,
#if XLA_FFI_API_MINOR < 4
	.XLA_FFI_Error_GetMessage = error_get_message,
#else
	.XLA_FFI_Error_GetDetails = error_get_details,
	.XLA_FFI_InvokeContext_FindExtension = find_extension,
#endif
#if XLA_FFI_API_MINOR >= 5
	.XLA_FFI_CustomOptions_Get = custom_options_get,
#endif
};

static XLA_FFI_Error *unimplemented(void *args)
{
	return error_new(ACCEL_UNIMPLEMENTED, "this device lacks that function of XLA's FFI");
}

/* User data, and whatever later headers add. */
static void fill_gaps(void)
{
	XLA_FFI_Error *(*const filler)(void *) = unimplemented;

	for (size_t at = offsetof(XLA_FFI_Api, XLA_FFI_Error_Create); at < sizeof(api);
	     at += sizeof(filler)) {
		void *entry;

		memcpy(&entry, (char *)&api + at, sizeof(entry));
		if (!entry)
			memcpy((char *)&api + at, &filler, sizeof(filler));
	}
}

/* The header declares it with (), which in C is no prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
const XLA_FFI_Api *XLA_FFI_GetApi(void)
{
	return &api;
}

xla_adapt_fn *accel_xla_attach(const struct xla_host *device)
{
	if (device->abi != XLA_PLUGIN_ABI)
		return NULL;
	host = device;
	fill_gaps();
	return thunk_adapt;
}
