/* SPDX-License-Identifier: MIT */
/*
 * What a back end must share with ggml and its packages do not ship, laid out as in
 * ACCEL_GGML_VERSION. Entries that this back end leaves NULL have no names.
 */
#ifndef GGML_TABLES_H
#define GGML_TABLES_H

#include <accel/ggml.h>
#include <ggml-backend.h>

#define TABLES_VERSION 2

struct ggml_backend_reg {
	int tables_version;
	const char *(*name)(ggml_backend_reg_t);
	size_t (*device_count)(ggml_backend_reg_t);
	ggml_backend_dev_t (*device_at)(ggml_backend_reg_t, size_t);
	void *(*extension)(ggml_backend_reg_t, const char *);
	void *context;
};

struct ggml_backend_device {
	const char *(*name)(ggml_backend_dev_t);
	const char *(*description)(ggml_backend_dev_t);
	void (*memory)(ggml_backend_dev_t, size_t *, size_t *);
	enum ggml_backend_dev_type (*type)(ggml_backend_dev_t);
	void (*properties)(ggml_backend_dev_t, struct ggml_backend_dev_props *);
	ggml_backend_t (*start)(ggml_backend_dev_t, const char *);
	ggml_backend_buffer_type_t (*buffer_type)(ggml_backend_dev_t);
	ggml_backend_buffer_type_t (*host_buffer_type)(ggml_backend_dev_t);
	void *wrapping_of_pointers;
	bool (*can_run)(ggml_backend_dev_t, const struct ggml_tensor *);
	bool (*can_reach)(ggml_backend_dev_t, ggml_backend_buffer_type_t);
	void *offloading_and_events[4];
	ggml_backend_reg_t registry;
	void *context;
};

struct ggml_backend {
	ggml_guid_t guid;
	const char *(*name)(ggml_backend_t);
	void (*destroy)(ggml_backend_t);
	void *asynchrony_and_plans[10];
	enum ggml_status (*compute)(ggml_backend_t, struct ggml_cgraph *);
	void *events_and_optimising[3];
	ggml_backend_dev_t device;
	void *context;
};

struct ggml_backend_buffer_type {
	const char *(*name)(ggml_backend_buffer_type_t);
	ggml_backend_buffer_t (*allocate)(ggml_backend_buffer_type_t, size_t);
	size_t (*alignment)(ggml_backend_buffer_type_t);
	void *sizing[2];
	bool (*host_can_reach)(ggml_backend_buffer_type_t);
	ggml_backend_dev_t device;
	void *context;
};

struct buffer_functions {
	void (*destroy)(ggml_backend_buffer_t);
	void *(*base)(ggml_backend_buffer_t);
	void *preparing_of_tensors;
	void (*fill)(ggml_backend_buffer_t, struct ggml_tensor *, uint8_t, size_t, size_t);
	void (*write)(ggml_backend_buffer_t, struct ggml_tensor *, const void *, size_t, size_t);
	void (*read)(ggml_backend_buffer_t, const struct ggml_tensor *, void *, size_t, size_t);
	void *strided_and_direct_copies[3];
	void (*clear)(ggml_backend_buffer_t, uint8_t);
	void *resetting;
};

struct ggml_backend_buffer {
	struct buffer_functions functions;
	ggml_backend_buffer_type_t type;
	void *context;
	size_t size;
	enum ggml_backend_buffer_usage usage;
};

/* One of the scheduler's splits has its own nodes and id, but the whole graph's table of uses. */
struct ggml_cgraph {
	int capacity;
	int node_count;
	int leaf_count;
	struct ggml_tensor **nodes;
	void *gradients_and_leaves[3];
	const int32_t *slot_uses;
	size_t slot_count;
	const uint32_t *slot_is_taken; /* a bit for each */
	struct ggml_tensor **slot_tensors;
	int order;
	uint64_t id; /* if it is not 0, the same id is the same graph */
};

ggml_backend_buffer_t ggml_backend_buffer_init(ggml_backend_buffer_type_t type,
					       struct buffer_functions functions, void *context,
					       size_t size);

__attribute__((format(printf, 2, 3))) void ggml_log_internal(enum ggml_log_level level,
							     const char *format, ...);

/* What ggml looks for in $GGML_BACKEND_PATH. */
__attribute__((visibility("default"))) ggml_backend_reg_t ggml_backend_init(void);

#endif
