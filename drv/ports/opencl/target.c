/* SPDX-License-Identifier: MIT */
/* Reading what a kernel takes from its parameter list. */
#include "ports/opencl/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_SIZE 256

static const struct type {
	const char *name;
	accel_dtype dtype;
	const char *elements; /* that a pointer to it accepts */
	const char *pairs;    /* the same, for its vectors of two */
} types[] = {
	{ "char", ACCEL_S8, "s8" },
	{ "uchar", ACCEL_U8, "u8|pred" },
	{ "short", ACCEL_S16, "s16" },
	{ "ushort", ACCEL_U16, "u16|bf16" },
	{ "int", ACCEL_S32, "s32" },
	{ "uint", ACCEL_U32, "u32" },
	{ "long", ACCEL_S64, "s64" },
	{ "ulong", ACCEL_U64, "u64" },
	{ "half", 0, "f16" },
	{ "float", ACCEL_F32, "f32", "f32|c64" },
	{ "double", ACCEL_F64, "f64", "f64|c128" },
};

/* A parameter, as the driver describes it. */
struct declaration {
	cl_kernel_arg_address_qualifier space;
	cl_kernel_arg_type_qualifier qualifiers;
	char type[NAME_SIZE];
	char name[NAME_SIZE];
};

accel_status kernel_open(struct kernel *kernel, cl_kernel handle, char *message)
{
	kernel->handle = handle;
	pthread_mutex_init(&kernel->lock, NULL);
	return card_check(clGetKernelWorkGroupInfo(handle, card.id, CL_KERNEL_WORK_GROUP_SIZE,
						   sizeof(size_t), &kernel->max_group, NULL),
			  "describe a kernel", message);
}

static cl_int read_declaration(cl_kernel handle, cl_uint index, struct declaration *d)
{
#define QUERY(name, field) clGetKernelArgInfo(handle, index, name, sizeof(field), &(field), NULL)
	return QUERY(CL_KERNEL_ARG_ADDRESS_QUALIFIER, d->space)
		       ?: QUERY(CL_KERNEL_ARG_TYPE_QUALIFIER, d->qualifiers)
		       ?: QUERY(CL_KERNEL_ARG_TYPE_NAME, d->type)
		       ?: QUERY(CL_KERNEL_ARG_NAME, d->name);
#undef QUERY
}

/* Reads "float4*" or "uint". NULL for void, a struct or a typedef. */
static const struct type *find_type(const char *text, uint32_t *lanes)
{
	size_t length = strcspn(text, "0123456789* ");
	char *end;
	unsigned long count = strtoul(text + length, &end, 10);

	*lanes = 1;
	if (end[strspn(end, "* ")] || count > 16)
		return NULL;
	for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++) {
		if (strlen(types[i].name) != length || strncmp(text, types[i].name, length) != 0)
			continue;
		*lanes = count == 3 ? 4 : (uint32_t)count ?: 1;
		return &types[i];
	}
	return NULL;
}

/* Returns the element types that it accepts, if it is a pointer. */
static const char *classify(struct target *target, const struct declaration *d, struct parameter *p)
{
	const struct type *type = find_type(d->type, &p->lanes);
	bool is_constant = d->space == CL_KERNEL_ARG_ADDRESS_CONSTANT;

	if (strchr(d->type, '*') && (is_constant || d->space == CL_KERNEL_ARG_ADDRESS_GLOBAL)) {
		p->role =
			is_constant || d->qualifiers & CL_KERNEL_ARG_TYPE_CONST ? ARGUMENT : RESULT;
		return !type ? "any" : p->lanes == 2 && type->pairs ? type->pairs : type->elements;
	}
	p->role = ATTRIBUTE;
	if (d->space == CL_KERNEL_ARG_ADDRESS_LOCAL)
		fw_say(target->refusal,
		       "parameter '%s' points to local memory: declare the array in the kernel",
		       d->name);
	else if (!type || !type->dtype || p->lanes > 1)
		fw_say(target->refusal,
		       "parameter '%s' has type %s, but must be a global pointer or a plain number",
		       d->name, d->type);
	else
		p->dtype = type->dtype;
	return NULL;
}

/* Whether the name is that of the pointer, with "_count" or "_dimN" after it. */
static bool measures(struct parameter *p, const struct parameter *pointer)
{
	size_t length = strlen(pointer->name);
	const char *suffix = p->name + length;
	size_t digits;

	if (pointer->role > RESULT || strncmp(p->name, pointer->name, length) != 0)
		return false;
	digits = strncmp(suffix, "_dim", 4) ? 0 : strspn(suffix + 4, "0123456789");
	if (digits && digits <= 2 && !suffix[4 + digits]) {
		p->role = DIMENSION;
		p->axis = (uint32_t)strtoul(suffix + 4, NULL, 10);
	} else if (!strcmp(suffix, "_count")) {
		p->role = COUNT;
	} else {
		return false;
	}
	p->operand = pointer->operand;
	return true;
}

/* Numbers the operands, and writes the signature. */
static void list_operands(struct target *target, const char **accepted, FILE *signature)
{
	uint32_t operand = 0;

	for (enum role role = ARGUMENT; role <= RESULT; role++) {
		uint32_t first = operand;

		if (role == RESULT)
			fputs(operand ? " ->" : "->", signature);
		for (uint32_t i = 0; i < target->parameter_count; i++) {
			struct parameter *p = &target->parameters[i];

			if (p->role != role)
				continue;
			fprintf(signature, "%s%s%s", operand > first ? "," : "",
				operand || role == RESULT ? " " : "", accepted[i]);
			p->operand = operand++;
		}
	}
}

static void list_attributes(struct target *target, FILE *attributes)
{
	for (uint32_t i = 0; i < target->parameter_count; i++) {
		struct parameter *p = &target->parameters[i];

		for (uint32_t j = 0; p->role == ATTRIBUTE && j < target->parameter_count; j++)
			target->knows_sizes |= measures(p, &target->parameters[j]);
		if (p->role == ATTRIBUTE)
			fprintf(attributes, "%s, ", p->name);
	}
	fputs("global_size, local_size", attributes);
}

static accel_status describe(struct target *target, const char **accepted, char *message)
{
	size_t sizes[2];
	FILE *signature = open_memstream(&target->signature, &sizes[0]);
	FILE *attributes = open_memstream(&target->attributes, &sizes[1]);
	bool failed = !signature || !attributes;

	if (!failed) {
		list_operands(target, accepted, signature);
		list_attributes(target, attributes);
	}
	failed |= signature && fclose(signature);
	failed |= attributes && fclose(attributes);
	return failed ? fw_no_memory(message) : ACCEL_OK;
}

static accel_status read_parameters(struct target *target, cl_uint count, char *message)
{
	const char **accepted = calloc(count + 1, sizeof(*accepted));
	accel_status status = ACCEL_OK;

	target->parameters = calloc(count + 1, sizeof(*target->parameters));
	if (!accepted || !target->parameters)
		status = fw_no_memory(message);
	for (cl_uint i = 0; !status && i < count; i++) {
		struct parameter *p = &target->parameters[target->parameter_count++];
		struct declaration declaration = { 0 };

		status = card_check(read_declaration(target->kernel.handle, i, &declaration),
				    "describe a kernel's parameters", message);
		p->name = strdup(declaration.name);
		if (!p->name)
			status = fw_no_memory(message);
		accepted[i] = classify(target, &declaration, p);
	}
	if (!status)
		status = describe(target, accepted, message);
	free(accepted);
	return status;
}

static cl_int read_kernel(struct target *target, size_t name_size, cl_uint *count)
{
	cl_kernel handle = target->kernel.handle;
	cl_int error =
		clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, name_size, target->name, NULL);

	error = error ?: clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof(*count), count, NULL);
	if (error)
		return error;
	return clGetKernelWorkGroupInfo(handle, card.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
					sizeof(target->group), target->group, NULL);
}

accel_status target_create(cl_kernel handle, struct target **created, char *message)
{
	struct target *target;
	size_t name_size = 0;
	accel_status status;
	cl_uint count = 0;

	clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &name_size);
	target = calloc(1, sizeof(*target) + name_size + 1);
	if (!target) {
		clReleaseKernel(handle);
		return fw_no_memory(message);
	}
	status = kernel_open(&target->kernel, handle, message)
			 ?: card_check(read_kernel(target, name_size, &count), "describe a kernel",
				       message);
	if (!status)
		status = read_parameters(target, count, message);
	if (status)
		target_destroy(target);
	else
		*created = target;
	return status;
}

void target_destroy(struct target *target)
{
	for (uint32_t i = 0; i < target->parameter_count; i++)
		free(target->parameters[i].name);
	clReleaseKernel(target->kernel.handle);
	pthread_mutex_destroy(&target->kernel.lock);
	free(target->parameters);
	free(target->signature);
	free(target->attributes);
	free(target);
}
