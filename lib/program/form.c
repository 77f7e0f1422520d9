/* SPDX-License-Identifier: MIT */
#include "common/layout.h"
#include "program/lower.h"

#include <search.h>
#include <string.h>

static int compare_forms(const void *a, const void *b)
{
	const struct form *x = a;
	const struct form *y = b;
	size_t used = offsetof(accel_shape, dims) + x->shape.rank * sizeof(int64_t);

	return memcmp(&x->shape, &y->shape, used)
		       ?: memcmp(&x->layout, &y->layout, sizeof(x->layout));
}

/* Dimensions of 1 may stand anywhere. */
static bool is_row_major(const struct form *form)
{
	uint32_t faster = form->shape.rank;

	for (uint32_t i = 0; i < form->shape.rank; i++) {
		uint32_t dimension = form->layout.minor_to_major[i];

		if (form->shape.dims[dimension] == 1)
			continue;
		if (dimension > faster)
			return false;
		faster = dimension;
	}
	return !form->layout.tile_count;
}

static accel_status measure(const struct instr_site *site, struct form *form)
{
	accel_status status = accel_layout_size(&form->shape, &form->layout, &form->size)
				      ?: accel_shape_size(&form->shape, &form->count);

	if (status)
		return blamed(site, status);
	form->count /= accel_dtype_size(form->shape.dtype) ?: 1;
	form->is_plain = !form->size || is_row_major(form);
	form->plain = form;
	return ACCEL_OK;
}

accel_status form_make(const struct instr_site *site, const accel_shape *shape,
		       const accel_layout *layout, const struct form **form)
{
	struct loader *loader = site->loader;
	struct form key = { .shape = *shape };
	const struct form *const *found;
	struct form *made;
	accel_status status;
	bool is_default = !layout || (!layout->tile_count && !layout->memory_space);

	if (layout)
		key.layout = *layout;
	for (uint32_t i = 0; i < shape->rank; i++) {
		key.layout.minor_to_major[i] = (uint8_t)layout_dimension(layout, shape->rank, i);
		is_default &= key.layout.minor_to_major[i] == shape->rank - 1 - i;
	}
	found = tfind(&key, &loader->forms, compare_forms);
	if (found) {
		*form = *found;
		return ACCEL_OK;
	}
	made = hlo_pool_alloc(loader->program->pool, 1, sizeof(*made));
	if (!made)
		return fail_no_memory();
	*form = memcpy(made, &key, sizeof(key));
	status = measure(site, made);
	if (!status && !is_default)
		status = form_make(site, shape, NULL, &made->plain);
	if (!status && !tsearch(made, &loader->forms, compare_forms))
		return fail_no_memory();
	return status;
}

accel_status form_parse(const struct instr_site *site, const char *text, const struct form **form)
{
	accel_layout layout;
	accel_shape shape;

	return blamed(site, accel_layout_parse(text, &shape, &layout))
		       ?: form_make(site, &shape, &layout, form);
}

accel_status form_of(const struct instr_site *site, const struct hlo_shape *shape,
		     const struct form **form)
{
	if (shape->is_tuple)
		return refuse(site, "%s needs an array, not %s", site->instr->opcode_name,
			      HLO_SHAPE_TEXT(shape));
	if (!shape->dtype)
		return unsupported(site, "the element type of %s is not supported",
				   HLO_SHAPE_TEXT(shape));
	if (shape->dynamic)
		return unsupported(site, "the dynamic shape %s is not supported",
				   HLO_SHAPE_TEXT(shape));
	return form_parse(site, shape->text, form);
}

bool form_lies_like(const struct form *a, const struct form *b)
{
	return (a->is_plain && b->is_plain) || layout_equal(&a->layout, &b->layout, a->shape.rank);
}
