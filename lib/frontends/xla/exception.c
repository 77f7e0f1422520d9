/* SPDX-License-Identifier: MIT */
/*
 * JAX runs a small program on the calling thread, where a signal's handler may raise while a call
 * waits. JAX would overwrite that exception with its own for the failed call, so it is set aside.
 *
 * A trace function puts it back, since Python calls that as JAX's exception reaches the caller. If
 * a debugger has that place, a pending call does, which may be just after the caller's `except`.
 */
#include "xla/binding.h"

/* Weak, since TVM's host need not be Python. */
#define PYTHON extern __attribute__((weak, visibility("default")))

PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
PYTHON void PyErr_Restore(void *type, void *value, void *traceback);
PYTHON void PyErr_Clear(void);
PYTHON void *PySys_GetObject(const char *name);
PYTHON void *PyObject_CallNoArgs(void *callable);
PYTHON int PyObject_Not(void *object);
PYTHON void Py_DecRef(void *object);
PYTHON void PyEval_SetTrace(int (*fn)(void *, void *, int, void *), void *object);
PYTHON int Py_AddPendingCall(int (*fn)(void *), void *arg);

/* Only the main thread comes here. */
static struct {
	void *type;
	void *value;
	void *traceback;
} set_aside;

static int raise_again(void *unused)
{
	PyErr_Restore(set_aside.type, set_aside.value, set_aside.traceback);
	set_aside.type = NULL;
	return -1;
}

static int on_trace(void *object, void *frame, int event, void *arg)
{
	PyEval_SetTrace(NULL, NULL);
	return raise_again(NULL);
}

static bool nothing_traces(void)
{
	void *gettrace = PySys_GetObject("gettrace");
	void *tracer = gettrace ? PyObject_CallNoArgs(gettrace) : NULL;
	bool none = tracer && PyObject_Not(tracer) == 1;

	Py_DecRef(tracer);
	PyErr_Clear();
	return none;
}

void exception_defer(void)
{
	int state;

	if (!PyGILState_Ensure)
		return;
	state = PyGILState_Ensure();
	if (set_aside.type) {
		PyErr_Clear();
	} else {
		PyErr_Fetch(&set_aside.type, &set_aside.value, &set_aside.traceback);
		if (nothing_traces())
			PyEval_SetTrace(on_trace, NULL);
		else if (Py_AddPendingCall(raise_again, NULL))
			raise_again(NULL);
	}
	PyGILState_Release(state);
}
