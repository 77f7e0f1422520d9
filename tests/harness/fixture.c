/* SPDX-License-Identifier: MIT */
#include "harness/fixture.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SHAPES 16

void fixture_open(struct fixture *f, const char *module)
{
	fixture_open_named(f, NULL, module);
}

void fixture_open_named(struct fixture *f, const char *name, const char *module)
{
	*f = (struct fixture){ 0 };
	CHECK_OK(accel_device_open(name, NULL, &f->device));
	CHECK_OK(accel_queue_create(f->device, NULL, &f->queue));
	if (module)
		fixture_load(f, module);
}

void fixture_open_with(struct fixture *f, const char *keys, const char *module)
{
	const char *base = getenv("ACCEL_DEVICE");
	const char *colon;
	char name[512];

	if (!base || !*base)
		base = "soft";
	colon = strchr(base, ':');
	snprintf(name, sizeof(name), "%s%s%s", base, !colon ? ":" : colon[1] ? "," : "", keys);
	fixture_open_named(f, *keys ? name : base, module);
}

/* Firmware that links its modules in has these two, which need nothing of Linux. */
static bool is_linked(struct fixture *f, const char *module)
{
	const char *slash = strrchr(module, '/');

	return device_info(f->device).capabilities & ACCEL_CAP_LINKED_MODULES && slash &&
	       (!strcmp(slash, "/probe.so") || !strcmp(slash, "/cli.so"));
}

void fixture_load(struct fixture *f, const char *module)
{
	if (!is_linked(f, module))
		fixture_need(f, "native-modules");
	CHECK_OK(accel_module_load(f->device, module, &f->module));
}

const char *path_beside_program(const char *name)
{
	static char paths[16][PATH_MAX];
	static size_t next;
	char *path = paths[next++ % ARRAY_SIZE(paths)];
	char self[PATH_MAX];

	CHECK(realpath("/proc/self/exe", self));
	CHECK(snprintf(path, PATH_MAX, "%s/%s", dirname(self), name) < PATH_MAX);
	return path;
}

void fixture_empty(struct fixture *f)
{
	while (f->thunk_count)
		accel_thunk_destroy(f->thunks[--f->thunk_count]);
	while (f->buffer_count)
		accel_buffer_destroy(f->buffers[--f->buffer_count]);
}

void fixture_close(struct fixture *f)
{
	fixture_empty(f);
	accel_module_destroy(f->module);
	accel_queue_destroy(f->queue);
	accel_device_close(f->device);
}

accel_buffer *fixture_buffer(struct fixture *f, const void *data, size_t size)
{
	accel_buffer *buffer;

	CHECK(f->buffer_count < FIXTURE_OBJECTS);
	CHECK_OK(accel_buffer_create(f->device, ACCEL_DESC(accel_buffer_desc, .size = size),
				     &buffer));
	if (data)
		memcpy(accel_buffer_data(buffer), data, size);
	else
		memset(accel_buffer_data(buffer), 0, size);
	f->buffers[f->buffer_count++] = buffer;
	return buffer;
}

accel_status fixture_try_thunk(struct fixture *f, const char *target, const char *shapes,
			       const char *config, accel_thunk **thunk)
{
	accel_shape args[MAX_SHAPES];
	accel_shape results[MAX_SHAPES];
	accel_thunk_desc desc = { sizeof(desc), f->module,	    target,
				  args,		.results = results, .config = config };
	bool past_arrow = false;
	char word[256];
	int length;

	for (; sscanf(shapes, "%255s%n", word, &length) == 1; shapes += length) {
		CHECK(desc.arg_count < MAX_SHAPES && desc.result_count < MAX_SHAPES);
		if (!strcmp(word, "->")) {
			past_arrow = true;
		} else if (!strcmp(word, "_")) {
			desc.results = NULL;
			desc.result_count++;
		} else if (past_arrow) {
			CHECK_OK(accel_shape_parse(word, &results[desc.result_count++]));
		} else {
			CHECK_OK(accel_shape_parse(word, &args[desc.arg_count++]));
		}
	}
	CHECK(f->thunk_count < FIXTURE_OBJECTS);

	accel_status status = accel_thunk_create(f->device, &desc, thunk);

	if (!status)
		f->thunks[f->thunk_count++] = *thunk;
	return status;
}

accel_thunk *fixture_thunk(struct fixture *f, const char *target, const char *shapes,
			   const char *config)
{
	accel_thunk *thunk;

	CHECK_OK(fixture_try_thunk(f, target, shapes, config, &thunk));
	return thunk;
}

accel_status fixture_run(struct fixture *f, accel_thunk *thunk, accel_buffer *const *buffers,
			 size_t count)
{
	accel_fence fence;
	accel_status status = accel_submit(f->queue, thunk, buffers, count, &fence);

	accel_queue_clear(f->queue);
	return status ?: accel_wait(fence, PATIENCE);
}

accel_buffer *fixture_values(struct fixture *f, size_t count)
{
	return fixture_buffer(f, NULL, count * sizeof(int64_t));
}

struct gate gate_close(struct fixture *f, accel_queue *queue, const char *target)
{
	struct gate gate = { fixture_values(f, 2) };

	fixture_need(f, "shared-memory");
	CHECK_OK(accel_submit(queue, fixture_thunk(f, target, "-> s64[2]", NULL), &gate.buffer, 1,
			      &gate.fence));
	EVENTUALLY(__atomic_load_n(&VALUES(gate.buffer)[1], __ATOMIC_SEQ_CST));
	return gate;
}

void gate_open(struct gate gate)
{
	__atomic_store_n(VALUES(gate.buffer), 1, __ATOMIC_SEQ_CST);
}

accel_device_info device_info(accel_device *device)
{
	accel_device_info info = { sizeof(info) };

	CHECK_OK(accel_device_get_info(device, &info));
	return info;
}

accel_health health_of(accel_device *device)
{
	accel_health health = { sizeof(health) };

	CHECK_OK(accel_device_get_health(device, &health));
	return health;
}

accel_memory_info memory_info(accel_device *device)
{
	accel_memory_info info = { sizeof(info) };

	CHECK_OK(accel_device_get_memory(device, &info));
	return info;
}

accel_queue_info queue_info(accel_queue *queue)
{
	accel_queue_info info = { sizeof(info) };

	CHECK_OK(accel_queue_get_info(queue, &info));
	return info;
}

accel_buffer *fixture_create(struct fixture *f, size_t size, accel_scope scope, uint32_t flags)
{
	CHECK(f->buffer_count < FIXTURE_OBJECTS);
	CHECK_OK(accel_buffer_create(
		f->device,
		ACCEL_DESC(accel_buffer_desc, .size = size, .scope = scope, .flags = flags),
		&f->buffers[f->buffer_count]));
	return f->buffers[f->buffer_count++];
}

void fixture_finish(struct fixture *f)
{
	CHECK_OK(accel_wait(accel_queue_fence(f->queue), PATIENCE));
}

bool fixture_holds(struct fixture *f, accel_slice slice, const void *want)
{
	void *got = calloc(1, slice.size + 1);
	bool same;

	CHECK(got);
	CHECK_OK(accel_submit_read(f->queue, got, slice, NULL));
	fixture_finish(f);
	same = !memcmp(got, want, slice.size);
	free(got);
	return same;
}

unsigned char *random_bytes(size_t size)
{
	uint64_t *words = malloc(size + sizeof(*words));
	uint64_t seed = test_random() | 1;

	CHECK(words);
	for (size_t i = 0; i <= size / sizeof(*words); i++)
		words[i] = (i + 1) * seed ^ i >> 5;
	return (unsigned char *)words;
}

void device_signal(accel_device *device, int signal)
{
	pid_t pid = device_info(device).pid;

	CHECK(pid > 0 && !kill(pid, signal));
}
