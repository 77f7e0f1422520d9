/* SPDX-License-Identifier: MIT */
/* The registry, its one device, and the back ends that each of llama.cpp's contexts makes of it. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

/* A model that lies partly elsewhere comes in several splits. Past this many, they take turns. */
#define PLANS 16

struct backend {
	struct ggml_backend base;
	uint32_t threads;
	size_t plans_made;
	struct plan plans[PLANS];
};

static struct ggml_backend_reg registry;

/* The scheduler keeps each split at one address, so its next graph finds a thunk that fits. */
static struct plan *plan_for(struct backend *backend, const struct ggml_cgraph *graph)
{
	for (size_t i = 0; i < PLANS; i++) {
		if (backend->plans[i].source == graph)
			return &backend->plans[i];
	}
	return &backend->plans[backend->plans_made++ % PLANS];
}

static enum ggml_status compute(ggml_backend_t base, struct ggml_cgraph *graph)
{
	struct backend *backend = base->context;
	bool done;

	pthread_mutex_lock(&device.lock);
	if (!buffers_prepare() || !state_is_usable()) {
		state_abandon(graph);
		done = false;
	} else if (device.module) {
		done = plan_compute(plan_for(backend, graph), graph, backend->threads);
	} else {
		done = product_compute(graph);
	}
	pthread_mutex_unlock(&device.lock);
	return done ? GGML_STATUS_SUCCESS : GGML_STATUS_FAILED;
}

static const char *backend_name(ggml_backend_t base)
{
	return DEVICE_NAME;
}

static void backend_destroy(ggml_backend_t base)
{
	struct backend *backend = base->context;

	for (size_t i = 0; i < PLANS; i++)
		plan_clear(&backend->plans[i]);
	free(backend);
}

static void set_threads(ggml_backend_t base, int threads)
{
	struct backend *backend = base->context;

	backend->threads = threads > 0 ? (uint32_t)threads : 0;
}

static ggml_backend_t start(ggml_backend_dev_t self, const char *parameters)
{
	static ggml_guid guid = "libaccel device";
	struct backend *backend = calloc(1, sizeof(*backend));

	if (!backend)
		return NULL;
	backend->base = (struct ggml_backend){
		.guid = &guid,
		.name = backend_name,
		.destroy = backend_destroy,
		.compute = compute,
		.device = self,
		.context = backend,
	};
	return &backend->base;
}

static const char *device_name(ggml_backend_dev_t self)
{
	return DEVICE_NAME;
}

static const char *description(ggml_backend_dev_t self)
{
	return device.description;
}

static void memory(ggml_backend_dev_t self, size_t *left, size_t *total)
{
	accel_memory_info info = { .struct_size = sizeof(info) };

	succeeded(accel_device_get_memory(device.handle, &info));
	*left = info.limit - info.used;
	*total = info.limit;
}

/* llama.cpp gives layers, with their KV cache, only to what it takes for a GPU. */
static enum ggml_backend_dev_type type(ggml_backend_dev_t self)
{
	return GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void properties(ggml_backend_dev_t self, struct ggml_backend_dev_props *properties)
{
	*properties = (struct ggml_backend_dev_props){
		.name = DEVICE_NAME,
		.description = device.description,
		.type = type(self),
	};
	memory(self, &properties->memory_free, &properties->memory_total);
}

static ggml_backend_buffer_type_t get_buffer_type(ggml_backend_dev_t self)
{
	return &device_buffer_type;
}

static bool can_run(ggml_backend_dev_t self, const struct ggml_tensor *node)
{
	static ggml_backend_dev_t _Atomic cpu;

	state_notice(node);
	if (is_view(node->op))
		return true;
	if (!device.module)
		return product_can_run(node);
	/* These call a function of the host's. */
	if (node->op == GGML_OP_MAP_CUSTOM1 || node->op == GGML_OP_MAP_CUSTOM2 ||
	    node->op == GGML_OP_MAP_CUSTOM3 || node->op == GGML_OP_CUSTOM)
		return false;
	if (!cpu)
		cpu = ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_CPU);
	return ggml_backend_dev_supports_op(cpu, node);
}

/*
 * A product's activations pass through the host, so they may be anywhere in it. A graph's inputs
 * are copied: ggml may put the CPU's result over BLAS's, while it reports the CPU's type of buffer.
 */
static bool can_reach(ggml_backend_dev_t self, ggml_backend_buffer_type_t buffer_type)
{
	return device.module ? buffer_type == &device_buffer_type
			     : ggml_backend_buft_is_host(buffer_type);
}

static struct ggml_backend_device the_device = {
	.name = device_name,
	.description = description,
	.memory = memory,
	.type = type,
	.properties = properties,
	.start = start,
	.buffer_type = get_buffer_type,
	.can_run = can_run,
	.can_reach = can_reach,
	.registry = &registry,
};

static const char *registry_name(ggml_backend_reg_t self)
{
	return "ACCEL";
}

static size_t device_count(ggml_backend_reg_t self)
{
	return 1;
}

static ggml_backend_dev_t device_at(ggml_backend_reg_t self, size_t index)
{
	return &the_device;
}

static void *extension(ggml_backend_reg_t self, const char *name)
{
	return strcmp(name, "ggml_backend_set_n_threads") ? NULL : set_threads;
}

static struct ggml_backend_reg registry = {
	TABLES_VERSION, registry_name, device_count, device_at, extension,
};

static bool opened;

/* TABLES_VERSION is no guard: ggml has changed the layouts without changing it. */
static void open_once(void)
{
	if (strcmp(ggml_version(), ACCEL_GGML_VERSION)) {
		LOG(ERROR,
		    "this back end is for ggml " ACCEL_GGML_VERSION ", and the program has ggml %s",
		    ggml_version());
		return;
	}
	device_buffer_type.device = &the_device;
	opened = device_open();
}

ggml_backend_reg_t ggml_backend_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_once);
	return opened ? &registry : NULL;
}
