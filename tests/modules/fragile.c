/* SPDX-License-Identifier: MIT */
/* Kernels that work until they are told not to. */
#include <accel/kernel.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *volatile wild = (char *)0x40;

/*
 * With `unless`, it goes wrong if that file exists: by a crash if the file is executable, and for
 * lack of resources if it is sticky.
 */
static accel_status make_factor(const accel_call *call, void **state)
{
	const accel_attr *unless = accel_call_attr(call, call->attrs, "unless");
	struct stat file;
	int64_t *factor;

	if (unless && !access(unless->data, X_OK))
		*wild = 1;
	if (unless && !stat(unless->data, &file))
		return accel_call_fail(
			call, file.st_mode & S_ISVTX ? ACCEL_RESOURCE_EXHAUSTED : ACCEL_UNAVAILABLE,
			"not today");
	factor = malloc(sizeof(*factor));
	if (!factor)
		return ACCEL_RESOURCE_EXHAUSTED;
	*factor = 2;
	*state = factor;
	return accel_call_attr_int(call, "by", factor);
}

/* Multiplies each element. Halfway, it crashes if the first is -1, and hangs if that is -2. */
static accel_status times(const accel_call *call)
{
	const int64_t *x = call->args[0].data;
	int64_t *y = call->results[0].data;
	int64_t first = x[0];

	for (size_t i = 0; i < call->results[0].count; i++) {
		y[i] = x[i] * *(const int64_t *)call->state;
		if (first == -1)
			*wild = 1;
		while (first == -2 && wild)
			continue;
	}
	return ACCEL_OK;
}

static accel_status nap(const accel_call *call)
{
	int64_t ms = 0;
	accel_status status = accel_call_attr_int(call, "ms", &ms);

	usleep((useconds_t)ms * 1000);
	return status;
}

static accel_status never_finish(const accel_call *call)
{
	accel_call_defer(call);
	return ACCEL_OK;
}

/* Adds up the first byte of each 4 KiB. */
static accel_status read_pages(const accel_call *call)
{
	const uint8_t *bytes = call->args[0].data;
	int64_t sum = 0;

	for (size_t i = 0; i < call->args[0].count; i += 4096)
		sum += bytes[i];
	*(int64_t *)call->results[0].data = sum;
	return ACCEL_OK;
}

/* clang-format off */
ACCEL_MODULE(
	{ "times", times, "s64 -> s64", .instantiate = make_factor, .destroy = free },
	{ "nap", nap },
	{ "never_finish", never_finish },
	{ "read_pages", read_pages, "u8 -> s64" });
/* clang-format on */
