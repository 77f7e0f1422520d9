/* SPDX-License-Identifier: MIT */
/* XLA turns a handler's exception into an error, and only C++ can catch one. */
#include <exception>

extern "C" {
#include "ffi.h"
}

XLA_FFI_Error *guarded_call(XLA_FFI_Handler *handler, XLA_FFI_CallFrame *frame)
{
	try {
		return handler(frame);
	} catch (const std::exception &exception) {
		return error_new(ACCEL_UNKNOWN, "it threw an exception: %s", exception.what());
	} catch (...) {
		return error_new(ACCEL_UNKNOWN, "it threw an exception");
	}
}
