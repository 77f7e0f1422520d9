/* SPDX-License-Identifier: MIT */
/* Custom calls of XLA's API versions 1 to 3, on f32[3], and a table beside them. */
#include <accel/kernel.h>
#include <string.h>

typedef struct XlaCustomCallStatus_ XlaCustomCallStatus;

/* Weak, so that JAX, which does not export them, can load this too. */
__attribute__((weak, visibility("default"))) void
XlaCustomCallStatusSetFailure(XlaCustomCallStatus *status, const char *message, size_t message_len);
__attribute__((weak, visibility("default"))) void
XlaCustomCallStatusSetSuccess(XlaCustomCallStatus *status);

#define EXPORT(...)                                         \
	__attribute__((visibility("default"))) __VA_ARGS__; \
	__VA_ARGS__

__attribute__((visibility("default"))) int a_variable = 1;

EXPORT(void add_v1(void *out, const void **in))
{
	for (int i = 0; i < 3; i++)
		((float *)out)[i] = ((const float *)in[0])[i] + ((const float *)in[1])[i];
}

EXPORT(void swap_v1(void *out, const void **in))
{
	memcpy(((void **)out)[0], in[1], 3 * sizeof(float));
	memcpy(((void **)out)[1], in[0], 3 * sizeof(float));
}

EXPORT(void boxed_add_v1(void *out, const void **in))
{
	add_v1(((void **)out)[0], in);
}

/* Needs no argument, so a probe does not crash it at once. Its result is u8[1 MiB]. */
EXPORT(void fill_v1(void *out, const void **in))
{
	for (int i = 0; i < 1 << 20; i++)
		((volatile char *)out)[i] = 1;
}

EXPORT(void nothing_v1(void *out, const void **in))
{
}

/* Fails if the first divisor is zero, and takes that back if the first dividend is too. */
EXPORT(void divide_v2(void *out, const void **in, XlaCustomCallStatus *status))
{
	const float *a = in[0];
	const float *b = in[1];

	if (b[0] == 0)
		XlaCustomCallStatusSetFailure(status, "100%s zero, and not this", 10);
	if (b[0] == 0 && a[0] == 0)
		XlaCustomCallStatusSetSuccess(status);
	for (int i = 0; i < 3; i++)
		((float *)out)[i] = a[i] / b[i];
}

/* Gives u8[16]: the opaque bytes and the NUL after them, then zeros, and last their count. */
EXPORT(void echo_v3(void *out, const void **in, const char *opaque, size_t opaque_len,
		    XlaCustomCallStatus *status))
{
	if (opaque_len > 14) {
		XlaCustomCallStatusSetFailure(status, opaque, opaque_len);
		return;
	}
	memset(out, 0, 16);
	memcpy(out, opaque, opaque_len + 1);
	((char *)out)[15] = (char)opaque_len;
}

EXPORT(void both(void *out, const void **in))
{
	*(int64_t *)out = -1;
}

static accel_status both_kernel(const accel_call *call)
{
	*(int64_t *)call->results[0].data = 1;
	return ACCEL_OK;
}

ACCEL_MODULE({ .name = "both", .execute = both_kernel });
