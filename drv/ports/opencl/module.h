/* SPDX-License-Identifier: MIT */
/* Modules, which are OpenCL C, and the kernels in them. */
#ifndef PORTS_OPENCL_MODULE_H
#define PORTS_OPENCL_MODULE_H

#include "ports/opencl/stream.h"

struct kernel {
	cl_kernel handle;
	pthread_mutex_t lock; /* from setting its arguments until it is enqueued */
	size_t max_group;     /* the most work items in a group */
};

accel_status kernel_open(struct kernel *kernel, cl_kernel handle, char *message);

enum role {
	ARGUMENT,
	RESULT,
	ATTRIBUTE,
	COUNT,	   /* of an operand's elements */
	DIMENSION, /* of an operand */
};

struct parameter {
	char *name;
	enum role role;
	accel_dtype dtype; /* of a value; 0 for a pointer */
	uint32_t lanes;	   /* of a pointer to vectors; else 1 */
	uint32_t operand;  /* that it points to or measures, counting the arguments first */
	uint32_t axis;
};

/* A kernel of a user's module. docs/opencl.md has the rule by which its parameters are read. */
struct target {
	struct kernel kernel;
	struct parameter *parameters;
	uint32_t parameter_count;
	size_t group[3]; /* that it requires; or zeros */
	bool knows_sizes;
	char *signature;
	char *attributes;
	char refusal[ACCEL_MESSAGE_SIZE]; /* why it does not fit the rule; or "" */
	char name[];			  /* a call's `target` points here */
};

/* It takes the handle over, even if it fails. */
accel_status target_create(cl_kernel handle, struct target **created, char *message);
void target_destroy(struct target *target);

struct grid {
	cl_uint rank;
	size_t items[3];
	size_t group[3];
	bool has_group; /* otherwise the driver chooses */
};

/* While a dimension is an ACCEL_DIM(), it only checks the attributes. */
accel_status grid_plan(const accel_call *call, const struct target *target, struct grid *grid);

accel_status target_instantiate(const accel_call *call, void **state);
accel_status target_execute(const accel_call *call);

/* Makes builtin.cl's program the one that the built-in kernels run, unless they have one. */
accel_status builtins_open(cl_program built, const accel_module_info **table, char *message);

#define refuse(call, ...) fw_fail(fw_call_message(call), ACCEL_INVALID_ARGUMENT, __VA_ARGS__)

/* Counting the arguments first. */
static inline const accel_tensor *operand_of(const accel_call *call, uint32_t index)
{
	return index < call->arg_count ? &call->args[index]
				       : &call->results[index - call->arg_count];
}

static inline struct range range_of(const accel_tensor *tensor, unsigned access)
{
	return (struct range){ tensor->data, tensor->count * accel_dtype_size(tensor->dtype),
			       access };
}

static inline bool call_is_symbolic(const accel_call *call)
{
	for (uint32_t i = 0; i < call->arg_count + call->result_count; i++) {
		for (uint32_t axis = 0; axis < operand_of(call, i)->rank; axis++) {
			if (operand_of(call, i)->dims[axis] < 0)
				return true;
		}
	}
	return false;
}

#endif
