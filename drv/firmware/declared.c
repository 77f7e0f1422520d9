/* SPDX-License-Identifier: MIT */
/* The checks that a kernel asks for by declaring a signature and attribute names. */
#include "firmware/firmware.h"
#include "firmware/text.h"

/* Part of a signature. */
struct part {
	const char *text;
	size_t size;
};

static struct part trim(const char *text, size_t size)
{
	for (; size && text[0] == ' '; size--)
		text++;
	while (size && text[size - 1] == ' ')
		size--;
	return (struct part){ text, size };
}

static uint32_t count_operands(struct part side)
{
	uint32_t count = side.size != 0;

	for (size_t i = 0; i < side.size; i++)
		count += side.text[i] == ',';
	return count;
}

/* Takes the first operand off a side, and checks a dtype against it. */
static accel_status check_next(struct part *side, const char *role, uint32_t index,
			       accel_dtype dtype, char *message)
{
	size_t size = 0;
	struct part types;

	while (size < side->size && side->text[size] != ',')
		size++;
	types = trim(side->text, size);
	size += size < side->size;
	*side = trim(side->text + size, side->size - size);

	if (text_lists(types.text, types.size, "any") ||
	    text_lists(types.text, types.size, accel_dtype_name(dtype)))
		return ACCEL_OK;
	return fw_fail(message, ACCEL_INVALID_ARGUMENT, "%s %u has type %s, but must be %.*s", role,
		       index, accel_dtype_name(dtype), (int)types.size, types.text);
}

static accel_status split(const char *signature, struct part *args, struct part *results,
			  char *message)
{
	for (size_t i = 0; signature[i]; i++) {
		if (signature[i] != '-' || signature[i + 1] != '>')
			continue;
		*args = trim(signature, i);
		*results = trim(signature + i + 2, text_length(signature + i + 2));
		return ACCEL_OK;
	}
	return fw_fail(message, ACCEL_INVALID_ARGUMENT, "its signature \"%s\" lacks \"->\"",
		       signature);
}

static accel_status check_counts(const char *signature, struct part args, struct part results,
				 const accel_call *call, char *message)
{
	uint32_t arg_count = count_operands(args);
	uint32_t result_count = count_operands(results);

	if (arg_count != call->arg_count)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT,
			       "it takes %u argument%s, not %u (%s)", arg_count,
			       arg_count == 1 ? "" : "s", call->arg_count, signature);
	if (result_count != call->result_count)
		return fw_fail(message, ACCEL_INVALID_ARGUMENT, "it gives %u result%s, not %u (%s)",
			       result_count, result_count == 1 ? "" : "s", call->result_count,
			       signature);
	return ACCEL_OK;
}

static accel_status check_attr_names(const char *known, const accel_attr *dict, char *message)
{
	const accel_attr *entries = dict->data;

	for (size_t i = 0; i < dict->count; i++) {
		if (!text_lists(known, text_length(known), entries[i].name))
			return fw_fail(message, ACCEL_INVALID_ARGUMENT,
				       "unknown attribute '%s'; it takes %s", entries[i].name,
				       known[0] ? known : "none");
	}
	return ACCEL_OK;
}

accel_status fw_check_declared(const accel_kernel *kernel, const accel_call *call, char *message)
{
	accel_status status = ACCEL_OK;
	struct part args;
	struct part results;

	if (kernel->attributes)
		status = check_attr_names(kernel->attributes, call->attrs, message);
	if (status || !kernel->signature)
		return status;

	status = split(kernel->signature, &args, &results, message);
	if (!status)
		status = check_counts(kernel->signature, args, results, call, message);
	for (uint32_t i = 0; !status && i < call->arg_count; i++)
		status = check_next(&args, "argument", i, call->args[i].dtype, message);
	for (uint32_t i = 0; !status && call->results && i < call->result_count; i++)
		status = check_next(&results, "result", i, call->results[i].dtype, message);
	return status;
}
