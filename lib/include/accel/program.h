/* SPDX-License-Identifier: MIT */
/*
 * A program: an HLO module, loaded once and run many times. Its host computations run on the
 * library's threads, beside the device's work. One program may run on several queues at once.
 */
#ifndef ACCEL_PROGRAM_H
#define ACCEL_PROGRAM_H

#include <accel/hlo.h>
#include <accel/layout.h>

/* Once calls are inlined. An instruction counts once more for each element of its tuples. */
#define ACCEL_MAX_PROGRAM_INSTRUCTIONS 1000000
#define ACCEL_MAX_PROGRAM_CALL_DEPTH 128

/* The most arrays in the parameters and the result together. */
#define ACCEL_MAX_PROGRAM_OPERANDS (ACCEL_MAX_OPERANDS - 2)

/* Each operand starts at a multiple of this, which is what XLA promises its handlers. */
#define ACCEL_PROGRAM_ALIGNMENT 16

typedef struct accel_program accel_program;
struct accel_module_info;

typedef struct accel_program_desc {
	size_t struct_size;
	const accel_hlo *hlo;

	/* A custom call on the device takes its target from the first that has it. */
	accel_module *const *modules;
	size_t module_count;

	/*
	 * One in a host computation takes it from this table of <accel/kernel.h>, which is in the
	 * caller's own process. It may be NULL. The built-in kernels come last on both sides.
	 */
	const struct accel_module_info *host_kernels;
} accel_program_desc;

typedef struct accel_program_info {
	size_t struct_size;
	size_t parameter_count; /* of arrays: tuples are flattened, depth first */
	size_t result_count;
	size_t node_count;	/* kernels, copies and host computations that a run starts */
	size_t host_node_count; /* of those, the host computations */
	uint64_t constant_size;
	/* What a run needs for its intermediate values, in the device and the host scope. */
	uint64_t device_workspace;
	uint64_t host_workspace;
} accel_program_info;

/* A parameter or a result. What it points to lasts as long as the program. */
typedef struct accel_program_operand {
	size_t struct_size;
	const accel_shape *shape;
	const accel_layout *layout; /* NULL if the elements lie in row-major order, unpadded */
	uint64_t size;		    /* in bytes, with any padding */
} accel_program_operand;

/*
 * Nothing in desc is needed afterwards but the code of the host kernels. The message for a fault
 * in an instruction starts with "LINE:COLUMN: NAME: ".
 */
ACCEL_API accel_status accel_program_load(accel_device *device, const accel_program_desc *desc,
					  accel_program **program);

/* Its runs carry on. The host kernels' states are destroyed in this call, or else after those. */
ACCEL_API void accel_program_destroy(accel_program *program);

ACCEL_API accel_status accel_program_get_info(const accel_program *program,
					      accel_program_info *info);

/* The parameters come first, and then the results. */
ACCEL_API accel_status accel_program_get_operand(const accel_program *program, size_t index,
						 accel_program_operand *operand);

/*
 * Submits a run with a slice, of any scope, for each operand. A result may overlap no other
 * operand. It blocks and fails as accel_submit() does, or for want of a workspace.
 */
ACCEL_API accel_status accel_submit_program(accel_queue *queue, accel_program *program,
					    const accel_slice *operands, size_t count,
					    accel_fence *fence);

#endif
