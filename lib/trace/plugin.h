/* SPDX-License-Identifier: MIT */
/*
 * Version 1 of the interface to XLA's profiler, as it lies in memory. XLA leaves struct_size
 * uninitialised in the arguments of most calls, so it is never read.
 */
#ifndef TRACE_PLUGIN_H
#define TRACE_PLUGIN_H

#include <accel/trace_file.h>

struct plugin_error;
struct plugin_session;

/* Of error_destroy, and the start of the next two. */
struct plugin_error_args {
	size_t struct_size;
	void *priv;
	struct plugin_error *error;
};

struct plugin_message_args {
	struct plugin_error_args head;
	const char *message;
	size_t message_size;
};

struct plugin_code_args {
	struct plugin_error_args head;
	int code;
};

struct plugin_create_args {
	size_t struct_size;
	const char *options;
	size_t options_size;
	struct plugin_session *session;
};

/* Of destroy, start and stop. */
struct plugin_session_args {
	size_t struct_size;
	struct plugin_session *session;
};

struct plugin_collect_args {
	size_t struct_size;
	struct plugin_session *session;
	uint8_t *buffer;
	size_t size;
};

/* Newer versions of XLA know three more calls, but older ones insist on exactly this size. */
struct PLUGIN_Profiler_Api {
	size_t struct_size;
	void *priv;
	void (*error_destroy)(struct plugin_error_args *args);
	void (*error_message)(struct plugin_message_args *args);
	struct plugin_error *(*error_get_code)(struct plugin_code_args *args);
	struct plugin_error *(*create)(struct plugin_create_args *args);
	struct plugin_error *(*destroy)(struct plugin_session_args *args);
	struct plugin_error *(*start)(struct plugin_session_args *args);
	struct plugin_error *(*stop)(struct plugin_session_args *args);
	struct plugin_error *(*collect_data)(struct plugin_collect_args *args);
};

/* In words, which are 8 bytes wherever XLA runs. */
#define PLUGIN_SIZE(type, words) ACCEL_ASSERT_SIZE(struct type, (words) * sizeof(void *))
#define PLUGIN_OFFSET(type, field, words) \
	_Static_assert(offsetof(struct type, field) == (words) * sizeof(void *), #field)

PLUGIN_SIZE(plugin_error_args, 3);
PLUGIN_OFFSET(plugin_error_args, error, 2);
PLUGIN_SIZE(plugin_message_args, 5);
PLUGIN_OFFSET(plugin_message_args, message, 3);
PLUGIN_OFFSET(plugin_message_args, message_size, 4);
PLUGIN_SIZE(plugin_code_args, 4);
PLUGIN_OFFSET(plugin_code_args, code, 3);
PLUGIN_SIZE(plugin_create_args, 4);
PLUGIN_OFFSET(plugin_create_args, options, 1);
PLUGIN_OFFSET(plugin_create_args, options_size, 2);
PLUGIN_OFFSET(plugin_create_args, session, 3);
PLUGIN_SIZE(plugin_session_args, 2);
PLUGIN_OFFSET(plugin_session_args, session, 1);
PLUGIN_SIZE(plugin_collect_args, 4);
PLUGIN_OFFSET(plugin_collect_args, session, 1);
PLUGIN_OFFSET(plugin_collect_args, buffer, 2);
PLUGIN_OFFSET(plugin_collect_args, size, 3);
PLUGIN_SIZE(PLUGIN_Profiler_Api, 10);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, error_destroy, 2);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, error_message, 3);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, error_get_code, 4);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, create, 5);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, destroy, 6);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, start, 7);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, stop, 8);
PLUGIN_OFFSET(PLUGIN_Profiler_Api, collect_data, 9);

#endif
