/* SPDX-License-Identifier: MIT */
/* The little of CPython that the module uses. */
#ifndef TVM_PYTHON_H
#define TVM_PYTHON_H

/* Weak, since TVM's host need not be Python. */
#define PYTHON extern __attribute__((weak, visibility("default")))

PYTHON int Py_IsInitialized(void);
PYTHON int PyGILState_Check(void);
PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON void *PyEval_SaveThread(void);
PYTHON void PyEval_RestoreThread(void *thread);
PYTHON void PyErr_Fetch(void **type, void **value, void **traceback);
PYTHON void PyErr_Restore(void *type, void *value, void *traceback);
PYTHON void PyErr_Clear(void);
PYTHON void *PySys_GetObject(const char *name);
PYTHON void *PyObject_CallNoArgs(void *callable);
PYTHON int PyObject_Not(void *object);
PYTHON void Py_DecRef(void *object);
PYTHON void PyEval_SetTrace(int (*fn)(void *, void *, int, void *), void *object);
PYTHON int Py_AddPendingCall(int (*fn)(void *), void *arg);

#endif
