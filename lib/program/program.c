/* SPDX-License-Identifier: MIT */
/* Loading and destroying a program. */
#include "core/desc.h"
#include "ports/host/host.h"
#include "program/lower.h"
#include "thunk/module.h"

#include <search.h>

static void program_free(struct object *object)
{
	accel_program *program = container_of(object, accel_program, object);

	accel_graph_destroy(program->graph);
	accel_buffer_destroy(program->constants);
	host_calls_release(program);
	host_port_close(program->port);
	hlo_pool_release(program->pool);
	pthread_mutex_destroy(&program->lock);
	free(program);
}

static const struct object_type program_type = { .free = program_free };

static void program_release(struct usage *usage)
{
	object_discard_locked(&container_of(usage, accel_program, usage)->object);
}

void accel_program_destroy(accel_program *program)
{
	if (program)
		usage_destroy(&program->usage, program->object.device, program_release);
}

static size_t shape_weight(const struct hlo_shape *shape)
{
	size_t weight = 1;

	for (size_t i = 0; shape->is_tuple && i < shape->count; i++)
		weight += shape_weight(shape->elements[i]);
	return weight;
}

/* Stops just above the limit. weights has those of its callees. */
static size_t weigh(const struct hlo_computation *computation, const size_t *weights)
{
	size_t weight = 0;

	for (size_t i = 0; i < computation->count; i++) {
		const struct hlo_instr *instr = computation->instrs[i];

		weight += shape_weight(instr->shape);
		for (size_t j = 0; j < instr->callee_count; j++)
			weight += weights[instr->callees[j]->index];
		if (weight > ACCEL_MAX_PROGRAM_INSTRUCTIONS)
			return ACCEL_MAX_PROGRAM_INSTRUCTIONS + 1;
	}
	return weight;
}

/* A few lines of calls can stand for any number of instructions, so they are counted first. */
static accel_status check_size(const accel_hlo *hlo)
{
	size_t *weights;
	size_t weight;

	if (hlo->entry->depth > ACCEL_MAX_PROGRAM_CALL_DEPTH)
		return fail(ACCEL_RESOURCE_EXHAUSTED,
			    "the program's calls nest %zu deep, and the limit is %d",
			    hlo->entry->depth, ACCEL_MAX_PROGRAM_CALL_DEPTH);
	weights = calloc(hlo->count, sizeof(*weights));
	if (!weights)
		return fail_no_memory();
	for (size_t i = 0; i < hlo->count; i++)
		weights[i] = weigh(hlo->computations[i], weights);
	weight = weights[hlo->entry->index];
	free(weights);
	if (weight > ACCEL_MAX_PROGRAM_INSTRUCTIONS)
		return fail(
			ACCEL_RESOURCE_EXHAUSTED,
			"with its calls inlined, the program is above the limit of %d instructions",
			ACCEL_MAX_PROGRAM_INSTRUCTIONS);
	return ACCEL_OK;
}

static accel_status check_desc(const accel_device *device, const accel_program_desc *desc)
{
	if (!desc->hlo)
		return fail(ACCEL_INVALID_ARGUMENT, "the program's hlo is NULL");
	for (size_t i = 0; i < desc->module_count; i++) {
		const accel_module *module = desc->modules ? desc->modules[i] : NULL;

		if (!module || module->object.device != device)
			return fail(ACCEL_INVALID_ARGUMENT, "module %zu of the program %s", i,
				    module ? "belongs to another device" : "is NULL");
	}
	return check_size(desc->hlo);
}

/* The items are in a pool. */
static void keep_item(void *item)
{
}

static void loader_free(struct loader *loader)
{
	for (size_t i = 0; i < loader->thunks.count; i++)
		accel_thunk_destroy(loader->thunks.at[i]);
	free(loader->thunks.at);
	free(loader->constants.at);
	tdestroy(loader->forms, keep_item);
	tdestroy(loader->targets, keep_item);
	tdestroy(loader->literals, keep_item);
	hlo_pool_release(loader->pool);
}

static accel_status open_port(accel_program *program, const struct accel_module_info *kernels)
{
	char message[ACCEL_MESSAGE_SIZE];
	accel_status status = host_port_open(kernels, &program->port, message);

	return status ? fail(status, "the program's host kernels: %s", message) : ACCEL_OK;
}

static accel_status build(accel_program *program, const accel_program_desc *desc)
{
	struct loader loader = { program, program->object.device, desc, hlo_pool_create(NULL) };
	struct routine routine = { 0 };
	accel_status status;

	program->pool = hlo_pool_create(NULL);
	if (!program->pool || !loader.pool)
		status = fail_no_memory();
	else
		status = open_port(program, desc->host_kernels) ?: lower_entry(&loader, &routine);
	status = status ?: record_graph(&loader, &routine);
	routine_free(&routine);
	loader_free(&loader);
	return status;
}

accel_status accel_program_load(accel_device *device, const accel_program_desc *desc,
				accel_program **program)
{
	accel_program_desc known;
	accel_program *made;
	accel_status status;

	if (!program)
		return fail_null("program");
	*program = NULL;
	status = device_check(device) ?: DESC_READ(accel_program_desc, &known, desc);
	status = status ?: check_desc(device, &known);
	if (status)
		return status;
	made = calloc(1, sizeof(*made));
	if (!made)
		return fail_no_memory();
	made->object = (struct object){ device, &program_type };
	pthread_mutex_init(&made->lock, NULL);
	device_hold(device);

	status = build(made, &known);
	if (status)
		accel_program_destroy(made);
	else
		*program = made;
	return status;
}

accel_status accel_program_get_info(const accel_program *program, accel_program_info *info)
{
	if (!program)
		return fail_null("program");
	return desc_write(info, &program->info, sizeof(*info), "accel_program_info");
}

accel_status accel_program_get_operand(const accel_program *program, size_t index,
				       accel_program_operand *operand)
{
	const struct form *form;

	if (!program)
		return fail_null("program");
	if (index >= program_operand_count(program))
		return fail(ACCEL_NOT_FOUND, "the program has %zu operands, so none is number %zu",
			    program_operand_count(program), index);
	form = program->operands[index];
	return DESC_WRITE(accel_program_operand, operand, .shape = &form->shape,
			  .layout = form->is_plain ? NULL : &form->layout, .size = form->size);
}
