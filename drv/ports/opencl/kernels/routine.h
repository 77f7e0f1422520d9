/* SPDX-License-Identifier: MIT */
/*
 * The built-in kernels on the card. Their table, rules and checks are those of drv/kernels. Here is
 * how each is launched, and builtin.cl has the loops, which are called routines.
 */
#ifndef PORTS_OPENCL_ROUTINE_H
#define PORTS_OPENCL_ROUTINE_H

#include "kernels/builtin.h"
#include "ports/opencl/module.h"

/* Those for one element type are named NAME_f32 and so on. */
enum routine {
	ARITHMETIC_ROUTINE,
	PRODUCT_ROUTINE,
	WIDEN_ROUTINE,
	NARROW_ROUTINE,
	SOFTMAX_ROUTINE,
	RMS_NORM_ROUTINE,
	GATHER_ROUTINE,
	RETILE_ROUTINE,
	ROUTINE_COUNT,
};

/* Every routine has these parameters. */
struct launch {
	enum routine routine;
	accel_dtype dtype; /* 0 unless there is one for each type */
	struct place out;
	struct place in[2];
	cl_ulong numbers[4]; /* the first counts its elements, or its rows */
};

accel_status routine_launch(const accel_call *call, const struct launch *launch);

/* Binds the call's operands as the launch's places, launches it and publishes the result. */
accel_status routine_run(const accel_call *call, struct launch launch);

/* The first and the last of those steps. ranges[] gets the result, and then the arguments. */
accel_status routine_bind(const accel_call *call, struct range ranges[3]);
accel_status routine_publish(const accel_call *call, const struct range ranges[3]);

/* For an instantiate hook. Some drivers compile at the first launch, which this gets over with. */
accel_status routine_prepare(const accel_call *call, enum routine routine, accel_dtype dtype);

accel_status arithmetic_prepare(const accel_call *call, void **state);
accel_status matmul_prepare(const accel_call *call, void **state);
accel_status softmax_prepare(const accel_call *call, void **state);
accel_status rms_norm_prepare(const accel_call *call, void **state);
accel_status gather_prepare(const accel_call *call, void **state);
accel_status relayout_prepare(const accel_call *call, void **state);

#endif
