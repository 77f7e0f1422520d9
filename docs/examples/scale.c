#include <accel/kernel.h>

static accel_status scale(const accel_call *call)
{
	const float *x = call->args[0].data;
	float *y = call->results[0].data;
	double by = 1;
	accel_status status = accel_call_attr_float(call, "by", &by);

	if (call->results[0].count != call->args[0].count)
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT, "the shapes differ");
	for (size_t i = 0; i < call->args[0].count; i++)
		y[i] = (float)by * x[i];
	return status;
}

ACCEL_MODULE({ .name = "scale", .execute = scale, .signature = "f32 -> f32", .attributes = "by" });
