/* SPDX-License-Identifier: MIT */
/* JAX's programs name a thunk by a number, since they may outlive it and its device. */
#ifndef XLA_BINDING_H
#define XLA_BINDING_H

#include "tvm/function.h"

#include <xla/ffi/api/c_api.h>

/* Gives a reference to the thunk, or NULL if the number is no longer bound. */
struct thunk *binding_find(int64_t id);

XLA_FFI_Error *handler_execute(XLA_FFI_CallFrame *frame);

/* After signals_end() has reported one. */
void exception_defer(void);

#endif
