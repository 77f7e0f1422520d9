/* SPDX-License-Identifier: MIT */
#include "port.h"

#include "fuzz.h"
#include "kernels/simd.h"

#define MAX_ALLOCATION (1u << 20)

struct port_arena {
	char *base;
	uint64_t size;
	bool writable;
};

struct port fuzz_port;

extern const accel_module_info accel_module_table;

/* It reads and writes all that it was given, for ASan to judge. */
static accel_status touch(const accel_call *call)
{
	uint8_t sum = 0;

	for (uint32_t i = 0; i < call->arg_count + call->result_count; i++) {
		const accel_tensor *operand = &call->args[i];
		size_t size = operand->count * accel_dtype_size(operand->dtype);

		if (size && i < call->arg_count)
			sum += ((uint8_t *)operand->data)[0] + ((uint8_t *)operand->data)[size - 1];
		else if (size)
			memset(operand->data, sum, size);
	}
	return accel_call_attr_int(call, "dimensions", &(int64_t){ 0 });
}

static accel_status touch_later(const accel_call *call)
{
	if (fuzz_port.deferred_count == ARRAY_SIZE(fuzz_port.deferred))
		return ACCEL_RESOURCE_EXHAUSTED;
	accel_call_defer(call);
	fuzz_port.deferred[fuzz_port.deferred_count++] = call;
	return ACCEL_OK;
}

static accel_status make_state(const accel_call *call, void **state)
{
	*state = port_alloc(1);
	return *state ? ACCEL_OK : ACCEL_RESOURCE_EXHAUSTED;
}

static const accel_kernel own_kernels[] = {
	{ "touch", touch, .instantiate = make_state, .destroy = port_free },
	{ "touch_later", touch_later },
};

static const accel_module_info own_table = { ACCEL_KERNEL_ABI, sizeof(accel_kernel),
					     ARRAY_SIZE(own_kernels), own_kernels };

void port_catch_up(void)
{
	while (fuzz_port.tasks) {
		struct port_task *task = fuzz_port.tasks;

		fuzz_port.tasks = task->next;
		task->fn(task);
	}
	while (fuzz_port.deferred_count) {
		const accel_call *call = fuzz_port.deferred[--fuzz_port.deferred_count];

		accel_call_finish(call, touch(call));
	}
}

void product_f32(const struct product *p)
{
	simd_best()->product_f32(p);
}

void *port_alloc(size_t size)
{
	void *memory;

	if ((fuzz_port.fail_in && !--fuzz_port.fail_in) || size > MAX_ALLOCATION ||
	    posix_memalign(&memory, 128, size))
		return NULL;
	return memset(memory, 0, size);
}

void port_free(void *memory)
{
	free(memory);
}

/* With one thread, a lock that is already held is a deadlock. */
void port_lock(struct port_lock *lock)
{
	REQUIRE(lock->opaque[0]++ == 0);
}

void port_unlock(struct port_lock *lock)
{
	REQUIRE(--lock->opaque[0] == 0);
}

uint32_t port_cpu(void)
{
	return 0;
}

/* Slow enough that every graph seems worth its threads. */
uint64_t port_clock_ns(void)
{
	return fuzz_port.now += ACCEL_MILLISECOND;
}

int port_node(void)
{
	return -1;
}

struct accel_device_page *port_page(struct port *port)
{
	return &port->page;
}

void port_format(char *text, size_t size, const char *format, va_list args)
{
	vsnprintf(text, size, format, args);
}

void port_log(const char *target, const char *line)
{
}

void port_set_running(const char *target, uint32_t queue, uint32_t thunk)
{
}

accel_status port_start(struct port *port, const struct accel_request *hello,
			struct accel_reply *reply)
{
	reply->hello.threads = 2;
	return ACCEL_OK;
}

accel_status port_arena_open(struct port *port, uint32_t kind, uint64_t size,
			     struct port_arena **arena, char *message)
{
	char *base = port_alloc(size);

	*arena = base ? port_alloc(sizeof(**arena)) : NULL;
	if (!*arena) {
		port_free(base);
		return fw_no_memory(message);
	}
	**arena = (struct port_arena){ base, size, kind != ACCEL_ARENA_READ_ONLY };
	return ACCEL_OK;
}

void port_arena_close(struct port_arena *arena)
{
	port_free(arena->base);
	port_free(arena);
}

void *port_arena_resolve(struct port_arena *arena, uint64_t offset, uint64_t size, bool writes)
{
	if (offset > arena->size || size > arena->size - offset || (writes && !arena->writable))
		return NULL;
	return arena->base + offset;
}

/* Each load has a copy of the kernels' names, as it would of their code, to show a late use. */
struct port_module {
	accel_module_info table;
	accel_kernel kernels[32];
	char names[32][16];
};

accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message)
{
	const accel_module_info *source = *path == BUILTIN_PATH ? &accel_module_table : &own_table;
	struct port_module *copy = port_alloc(sizeof(*copy));

	if (!copy)
		return fw_no_memory(message);
	REQUIRE(source->kernel_count <= ARRAY_SIZE(copy->kernels));
	copy->table = *source;
	copy->table.kernels = copy->kernels;
	for (uint32_t i = 0; i < source->kernel_count; i++) {
		snprintf(copy->names[i], sizeof(copy->names[i]), "%s", source->kernels[i].name);
		copy->kernels[i] = source->kernels[i];
		copy->kernels[i].name = copy->names[i];
	}
	*module = copy;
	*table = &copy->table;
	return ACCEL_OK;
}

void port_module_close(struct port_module *module)
{
	port_free(module);
}

const char *port_module_function(const struct port_module *module, size_t index)
{
	return NULL;
}

accel_status port_module_adapt(struct port_module *module, const char *target, uint32_t api_version,
			       bool tuple, accel_kernel *kernel, void **state, char *message)
{
	return fw_fail(message, ACCEL_NOT_FOUND, "no target '%s'", target);
}

accel_status port_queue_open(struct port *port, struct fw_queue *queue, uint32_t index,
			     struct port_queue **opened, char *message)
{
	*opened = port_alloc(1);
	return *opened ? ACCEL_OK : fw_no_memory(message);
}

void port_queue_close(struct port_queue *queue)
{
	port_free(queue);
}

void port_queue_wake(struct port_queue *queue)
{
}

void port_queue_signal(struct port_queue *queue, uint32_t line)
{
	REQUIRE(line < ACCEL_LINE_COUNT);
}

void port_parallel_for(struct port *port, size_t count, size_t grain, accel_range_fn *fn,
		       void *context)
{
	fn(context, 0, count);
}

bool port_spawn(struct port *port, struct port_task *task)
{
	task->next = port->tasks;
	port->tasks = task;
	return true;
}
