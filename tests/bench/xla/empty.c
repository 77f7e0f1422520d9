/* SPDX-License-Identifier: MIT */
/* The peer of an empty kernel: an XLA FFI handler that only counts its calls. */
#include <xla/ffi/api/c_api.h>

__attribute__((visibility("default"))) XLA_FFI_Handler Empty;
__attribute__((visibility("default"))) uint64_t empty_calls;

XLA_FFI_Error *Empty(XLA_FFI_CallFrame *frame)
{
	XLA_FFI_Metadata_Extension *probe = (XLA_FFI_Metadata_Extension *)frame->extension_start;

	if (probe && probe->extension_base.type == XLA_FFI_Extension_Metadata)
		probe->metadata->api_version = frame->api->api_version;
	else
		empty_calls++;
	return NULL;
}
