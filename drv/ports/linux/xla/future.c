/* SPDX-License-Identifier: MIT */
/*
 * Futures. A handler may complete one before or after it returns it, and whichever of the two comes
 * second ends the call. They are recycled, so that steady state allocates none.
 */
#include "ffi.h"

#include <stdlib.h>

struct XLA_FFI_Future {
	XLA_FFI_Future *next;	/* among the spare ones */
	const accel_call *call; /* once it is returned from execute */
	bool complete;
	XLA_FFI_Error *error;	 /* that it was completed with */
	XLA_FFI_Error *returned; /* beside it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t completed = PTHREAD_COND_INITIALIZER;
static XLA_FFI_Future *spare;

XLA_FFI_Error *future_create(XLA_FFI_Future_Create_Args *args)
{
	XLA_FFI_Future *future;

	pthread_mutex_lock(&lock);
	future = spare;
	if (future)
		spare = future->next;
	pthread_mutex_unlock(&lock);
	future = future ?: malloc(sizeof(*future));
	if (!future)
		return error_new(ACCEL_RESOURCE_EXHAUSTED, "out of device memory");
	*future = (XLA_FFI_Future){ 0 };
	args->future = future;
	return NULL;
}

/* Under the lock. Returns the outcome. */
static XLA_FFI_Error *recycle(XLA_FFI_Future *future)
{
	if (future->returned)
		error_free(future->error);
	future->next = spare;
	spare = future;
	return future->returned ?: future->error;
}

static void unlock_and_settle(XLA_FFI_Future *future)
{
	const accel_call *call = future->complete ? future->call : NULL;
	XLA_FFI_Error *error = call ? recycle(future) : NULL;

	pthread_mutex_unlock(&lock);
	if (call)
		accel_call_finish(call, error_report(call, error));
}

void future_defer(XLA_FFI_Future *future, XLA_FFI_Error *error, const accel_call *call)
{
	accel_call_defer(call);
	pthread_mutex_lock(&lock);
	future->returned = error;
	future->call = call;
	unlock_and_settle(future);
}

XLA_FFI_Error *future_wait(XLA_FFI_Future *future, XLA_FFI_Error *error)
{
	pthread_mutex_lock(&lock);
	future->returned = error;
	while (!future->complete)
		pthread_cond_wait(&completed, &lock);
	error = recycle(future);
	pthread_mutex_unlock(&lock);
	return error;
}

static XLA_FFI_Error *complete(XLA_FFI_Future *future, XLA_FFI_Error *error)
{
	pthread_mutex_lock(&lock);
	if (future->complete) {
		pthread_mutex_unlock(&lock);
		error_free(error);
		return error_new(ACCEL_FAILED_PRECONDITION, "the future is already complete");
	}
	future->complete = true;
	future->error = error;
	pthread_cond_broadcast(&completed);
	unlock_and_settle(future);
	return NULL;
}

XLA_FFI_Error *future_set_available(XLA_FFI_Future_SetAvailable_Args *args)
{
	return complete(args->future, NULL);
}

XLA_FFI_Error *future_set_error(XLA_FFI_Future_SetError_Args *args)
{
	if (args->error && args->error->code)
		return complete(args->future, args->error);
	error_free(args->error);
	return complete(args->future, error_new(ACCEL_UNKNOWN, "its future failed with no error"));
}
