/* SPDX-License-Identifier: MIT */
/* Matching the user's files with the target's operands, and saying why they do not match. */
#include "run.h"
#include "signature.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* How many inputs a failure lists. */
#define MAX_LISTED 8

/*
 * Options may stand anywhere, so in "-o a b" the word b may be an input, and writing to it would
 * destroy it. It is an output only where the call is otherwise short of exactly that many.
 */
static size_t count_trailing_outputs(const struct run *run)
{
	const struct options *options = run->options;
	size_t trailing = options->trailing;
	size_t inputs = options->operands.count - 1;
	size_t outputs = options->outputs.count + trailing;

	if (trailing > inputs)
		return 0;
	if (!run->counts_known)
		return options->results.count == outputs ? trailing : 0;
	return run->takes == inputs - trailing && run->gives == outputs ? trailing : 0;
}

static int check_trailing_inputs(const struct run *run)
{
	const struct options *options = run->options;
	size_t count = options->operands.count;

	for (size_t i = count - options->trailing; i < count; i++) {
		const char *name = options->operands.at[i];

		if (i && strcmp(name, "-") && access(name, F_OK) && errno == ENOENT)
			return print_error(
				"cannot read %s: %s; if it is an output, put -o before it", name,
				strerror(ENOENT));
	}
	return 0;
}

static int count_results(struct run *run)
{
	const struct options *options = run->options;
	size_t shapes = options->results.count;

	if (run->output_count && shapes && shapes != run->output_count)
		return print_usage_error("%zu -o but %zu --result: give a shape for each output",
					 run->output_count, shapes);
	run->result_count = run->output_count ?: shapes;
	if (!run->result_count)
		run->result_count = run->gives;
	if (run->result_count && !run->output_count && !options->repeat)
		return print_usage_error("%s has %zu result%s, but no -o FILE is given",
					 run->target, run->result_count,
					 run->result_count == 1 ? "" : "s");
	return 0;
}

int run_assign_operands(struct run *run)
{
	const struct words *operands = &run->options->operands;
	const struct words *outputs = &run->options->outputs;
	size_t trailing = count_trailing_outputs(run);
	int status;

	run->arg_count = operands->count - 1 - trailing;
	run->output_count = outputs->count + trailing;
	status = count_results(run);
	if (status)
		return status;
	if (run->arg_count + run->result_count > ACCEL_MAX_OPERANDS)
		return print_error("%zu inputs and results are above the limit of %d",
				   run->arg_count + run->result_count, ACCEL_MAX_OPERANDS);
	run->assigned = true;
	memcpy(run->output_names, outputs->at, outputs->count * sizeof(char *));
	memcpy(run->output_names + outputs->count, operands->at + operands->count - trailing,
	       trailing * sizeof(char *));
	return trailing ? 0 : check_trailing_inputs(run);
}

static bool is_integer(accel_dtype dtype)
{
	return dtype >= ACCEL_PRED && dtype <= ACCEL_U64;
}

/* Of two types that must agree, one that keeps fractions, and else the one nearer to 32 bits. */
static bool is_better(accel_dtype a, accel_dtype b)
{
	if (is_integer(a) != is_integer(b))
		return is_integer(b);
	if (accel_dtype_size(a) == 4 || accel_dtype_size(b) == 4)
		return accel_dtype_size(a) == 4 && (accel_dtype_size(b) != 4 || a < b);
	return accel_dtype_size(a) > accel_dtype_size(b);
}

/* The type that this argument should be converted to, or 0 if its own is not the trouble. */
static accel_dtype suggest_dtype(const struct run *run, size_t arg)
{
	/* NumPy's defaults are 64 bits wide and most kernels' 32, so those come first. */
	static const accel_dtype choices[] = {
		ACCEL_F32, ACCEL_F64, ACCEL_F16, ACCEL_C64,  ACCEL_C128,
		ACCEL_S32, ACCEL_S64, ACCEL_U32, ACCEL_U64,  ACCEL_S16,
		ACCEL_U16, ACCEL_S8,  ACCEL_U8,	 ACCEL_PRED, 0,
	};
	accel_dtype dtype = run->args[arg].dtype;

	if (run->arg_count == 2 && strstr(accel_error_message(), "same element type"))
		return is_better(run->args[!arg].dtype, dtype) ? run->args[!arg].dtype : 0;
	if (!run->signature || signature_accepts(run->signature, arg, dtype))
		return 0;
	/* Another argument's type, since operands must often agree, unless that drops fractions. */
	for (size_t i = 0; i < run->arg_count; i++) {
		accel_dtype other = run->args[i].dtype;

		if (signature_accepts(run->signature, arg, other) &&
		    (is_integer(dtype) || !is_integer(other)))
			return other;
	}
	if (is_integer(dtype) && signature_accepts(run->signature, arg, ACCEL_S32))
		return ACCEL_S32;
	for (size_t i = 0; choices[i]; i++) {
		if (signature_accepts(run->signature, arg, choices[i]))
			return choices[i];
	}
	return 0;
}

void run_explain_failure(const struct run *run, accel_status status)
{
	uint32_t version = run->options->api_version;
	size_t listed = 0;

	print_message("%s", accel_error_message());
	if (!run->signature && run->arg_count && !run->result_count && status != ACCEL_NOT_FOUND)
		print_line(stderr, "  the call had no results: -o or --result gives it one");
	if (status == ACCEL_DEVICE_LOST && version && version != ACCEL_API_TYPED)
		print_line(stderr, "  a legacy function cannot check its call: are the shapes, "
				   "--api-version and --tuple right?");
	for (size_t i = 0; status == ACCEL_INVALID_ARGUMENT && i < run->arg_count; i++) {
		char shape[ACCEL_SHAPE_TEXT_SIZE];
		accel_dtype better = suggest_dtype(run, i);

		accel_shape_format(&run->args[i], shape, sizeof(shape));
		if (better)
			print_line(stderr, "  argument %zu is %s, %s: save it with .astype('%s')",
				   i, run->inputs[i].name, shape, npy_dtype_name(better));
		else if (listed++ < MAX_LISTED)
			print_line(stderr, "  argument %zu is %s, %s", i, run->inputs[i].name,
				   shape);
	}
}
