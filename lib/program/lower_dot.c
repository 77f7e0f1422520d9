/* SPDX-License-Identifier: MIT */
/* dot: each operand is arranged as a matrix, for the matmul kernel. */
#include "program/lower.h"
#include "thunk/shape.h"

#include <string.h>

struct side {
	struct value *value;
	struct dimensions contracted;
	struct dimensions kept;
	uint64_t sizes[2]; /* of the matrix */
};

static accel_status read_side(const struct instr_site *site, size_t index, struct side *side)
{
	static const char *const batch[] = { "lhs_batch_dims", "rhs_batch_dims" };
	static const char *const contracting[] = { "lhs_contracting_dims", "rhs_contracting_dims" };
	uint32_t rank = site->operands[index]->form->shape.rank;
	accel_status status =
		read_dimensions(site, batch[index], rank, &side->kept)
			?: read_dimensions(site, contracting[index], rank, &side->contracted);

	if (status)
		return status;
	if (side->kept.count)
		return unsupported(site, "a dot with batch dimensions is not supported");
	side->value = site->operands[index];
	for (uint32_t i = 0; i < rank; i++) {
		if (!(side->contracted.set >> i & 1))
			side->kept.at[side->kept.count++] = i;
	}
	return ACCEL_OK;
}

static int64_t size_of(const struct side *side, int64_t dimension)
{
	return side->value->form->shape.dims[dimension];
}

static accel_status find_result(const struct instr_site *site, const struct side *sides,
				const struct form **form)
{
	accel_shape shape = { site->instr->shape->dtype };
	bool agree = sides[0].contracted.count == sides[1].contracted.count;

	for (size_t i = 0; agree && i < sides[0].contracted.count; i++)
		agree = size_of(&sides[0], sides[0].contracted.at[i]) ==
			size_of(&sides[1], sides[1].contracted.at[i]);
	if (!agree)
		return refuse(site, "the contracting dimensions of %s and %s must agree",
			      SHAPE_TEXT(&sides[0].value->form->shape),
			      SHAPE_TEXT(&sides[1].value->form->shape));
	if (sides[0].kept.count + sides[1].kept.count > ACCEL_MAX_RANK)
		return refuse(site, "its result would have more than %d dimensions",
			      ACCEL_MAX_RANK);
	for (size_t i = 0; i < 2; i++) {
		for (size_t j = 0; j < sides[i].kept.count; j++)
			shape.dims[shape.rank++] = size_of(&sides[i], sides[i].kept.at[j]);
	}
	return form_of(site, site->instr->shape, form) ?: form_make(site, &shape, NULL, form);
}

/* Makes its value row-major, with these dimensions as the rows and those as the columns. */
static accel_status arrange(const struct instr_site *site, struct side *side,
			    const struct dimensions *rows, const struct dimensions *columns)
{
	const struct dimensions *parts[] = { rows, columns };
	int64_t order[ACCEL_MAX_RANK] = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < 2; i++) {
		side->sizes[i] = 1;
		for (size_t j = 0; j < parts[i]->count; j++) {
			order[count++] = parts[i]->at[j];
			side->sizes[i] *= (uint64_t)size_of(side, parts[i]->at[j]);
		}
	}
	return value_transpose(site, side->value, order, &side->value)
		       ?: value_conform(site, side->value, side->value->form->plain, &side->value);
}

static accel_status matrix(const struct instr_site *site, const struct value *value, uint64_t rows,
			   uint64_t columns, const struct form **form)
{
	accel_shape shape = { value->form->shape.dtype, 2, { (int64_t)rows, (int64_t)columns } };

	return form_make(site, &shape, NULL, form);
}

static accel_status multiply(const struct instr_site *site, const struct side *a,
			     const struct side *b, const struct value *c)
{
	const char *config = c->form->shape.dtype == ACCEL_S8 ? "{narrow = true}" : "";
	const struct form *forms[3];
	accel_status status = matrix(site, a->value, a->sizes[0], a->sizes[1], &forms[0])
				      ?: matrix(site, b->value, b->sizes[0], b->sizes[1], &forms[1])
				      ?: matrix(site, c, a->sizes[0], b->sizes[1], &forms[2]);

	if (status)
		return status;
	return add_kernel_call(
		site, &(struct kernel_call){
			      .target = "matmul",
			      .config = config,
			      .config_size = strlen(config),
			      .op = { .arg_count = 2, .access_count = 3 },
			      .cells = (uint32_t[]){ a->value->cell, b->value->cell, c->cell },
			      .forms = forms,
		      });
}

accel_status lower_dot(const struct instr_site *site, struct value **value)
{
	struct side sides[2];
	const struct form *form;
	accel_status status = check_arrays(site)
				      ?: read_side(site, 0, &sides[0])
				      ?: read_side(site, 1, &sides[1])
				      ?: find_result(site, sides, &form);

	if (status)
		return status;
	/* Only beside a dimension of 0 can the product of others overflow. */
	if (!form->size)
		return value_new(site, (struct cell){ .memory = IN_CONSTANTS }, form, value);
	return arrange(site, &sides[0], &sides[0].kept, &sides[0].contracted)
		       ?: arrange(site, &sides[1], &sides[1].contracted, &sides[1].kept)
		       ?: value_new(site, (struct cell){ 0 }, form, value)
		       ?: multiply(site, &sides[0], &sides[1], *value);
}
