/* SPDX-License-Identifier: MIT */
/* softmax and rms_norm. */
#include "ports/opencl/kernels/routine.h"

#include <math.h>
#include <string.h>

/* Below that of any float. */
#define LEAST_EXPONENT (-1000)

static accel_status normalise(const accel_call *call, struct launch launch)
{
	const accel_tensor *in = &call->args[0];
	accel_status status = check_in_place(call);

	if (status || !in->count)
		return status;
	launch.numbers[1] = (cl_ulong)in->dims[in->rank - 1];
	launch.numbers[0] = in->count / launch.numbers[1];
	return routine_run(call, launch);
}

accel_status softmax_prepare(const accel_call *call, void **state)
{
	return routine_prepare(call, SOFTMAX_ROUTINE, 0);
}

accel_status builtin_softmax(const accel_call *call)
{
	return normalise(call, (struct launch){ SOFTMAX_ROUTINE });
}

accel_status rms_norm_prepare(const accel_call *call, void **state)
{
	return routine_prepare(call, RMS_NORM_ROUTINE, 0);
}

/* The card may have no f64, so the root of eps goes as a float's bits and an exponent. */
accel_status builtin_rms_norm(const accel_call *call)
{
	struct launch launch = { RMS_NORM_ROUTINE };
	float fraction;
	int exponent;
	double eps;
	accel_status status = read_eps(call, &eps);

	if (status)
		return status;
	fraction = (float)frexp(sqrt(eps), &exponent);
	memcpy(&launch.numbers[2], &fraction, sizeof(fraction));
	launch.numbers[3] = (cl_ulong)(eps > 0 ? exponent : LEAST_EXPONENT);
	return normalise(call, launch);
}
