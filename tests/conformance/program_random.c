/* SPDX-License-Identifier: MIT */
/*
 * Random programs against a plain evaluation. Arrays of several sizes come and go on both sides,
 * so a mistake in the order, or two live values on one range, changes a result.
 */
#include "conformance/programs.h"

#include <stdlib.h>
#include <string.h>

#define VALUE_COUNT 120
#define RESULTS 6
#define MAX_SIDE 24

struct matrix {
	size_t rows;
	size_t columns;
	uint32_t at[MAX_SIDE * MAX_SIDE];
};

struct maker {
	FILE *file;
	size_t count;
	struct matrix values[VALUE_COUNT];
};

static size_t below(size_t limit)
{
	return test_random() % limit;
}

/* Mostly a recent value, so that some die young and some live long. */
static size_t pick(const struct maker *m)
{
	return m->count - 1 - below(below(4) && m->count > 6 ? 6 : m->count);
}

static struct matrix *define(struct maker *m, size_t rows, size_t columns)
{
	static const char *const layouts[] = { "", "", "{0,1}", "{1,0:T(2,4)}",
					       "{0,1:T(8,8)(2,1)}" };
	struct matrix *made = &m->values[m->count];

	made->rows = rows;
	made->columns = columns;
	fprintf(m->file, "v%zu = u32[%zu,%zu]%s ", m->count++, rows, columns,
		layouts[below(ARRAY_SIZE(layouts))]);
	return made;
}

static const char *side(void)
{
	return below(3) ? "" : ", " ON_HOST;
}

static void add_difference(struct maker *m, size_t a)
{
	const struct matrix *x = &m->values[a];
	size_t b = pick(m);
	struct matrix *r;

	while (m->values[b].rows != x->rows || m->values[b].columns != x->columns)
		b = below(m->count);
	r = define(m, x->rows, x->columns);
	fprintf(m->file, "%s(v%zu, v%zu)%s\n", a == b ? "add" : "subtract", a, b, side());
	for (size_t i = 0; i < r->rows * r->columns; i++)
		r->at[i] = a == b ? 2 * x->at[i] : x->at[i] - m->values[b].at[i];
}

static void add_dot(struct maker *m, size_t a)
{
	const struct matrix *x = &m->values[a];
	const struct matrix *y;
	size_t b = pick(m);
	struct matrix *r;

	while (m->values[b].columns != x->columns)
		b = below(m->count);
	y = &m->values[b];
	r = define(m, x->rows, y->rows);
	fprintf(m->file, "dot(v%zu, v%zu), lhs_contracting_dims={1}, rhs_contracting_dims={1}%s\n",
		a, b, side());
	for (size_t i = 0; i < r->rows * r->columns; i++) {
		r->at[i] = 0;
		for (size_t k = 0; k < x->columns; k++)
			r->at[i] += x->at[i / r->columns * x->columns + k] *
				    y->at[i % r->columns * x->columns + k];
	}
}

static void add_transpose(struct maker *m, size_t a)
{
	const struct matrix *x = &m->values[a];
	struct matrix *r = define(m, x->columns, x->rows);

	fprintf(m->file, "transpose(v%zu), dimensions={1,0}\n", a);
	for (size_t i = 0; i < r->rows * r->columns; i++)
		r->at[i] = x->at[i % r->columns * x->columns + i / r->columns];
}

static void add_move(struct maker *m, size_t a)
{
	const struct matrix *x = &m->values[a];

	*define(m, x->rows, x->columns) = *x;
	fprintf(m->file, "custom-call(v%zu), " TARGET("%s") "\n", a,
		below(2) ? "MoveToHost" : "MoveToDevice");
}

/* Fresh numbers, since products of products soon lose all their bits. */
static void add_constant(struct maker *m, size_t a)
{
	struct matrix *r = define(m, m->values[a].rows, m->values[a].columns);

	fputs("constant({", m->file);
	for (size_t i = 0; i < r->rows * r->columns; i++) {
		r->at[i] = (uint32_t)test_random();
		fprintf(m->file, "%s%u%s",
			i % r->columns ? ","
			: i	       ? ",{"
				       : "{",
			r->at[i], (i + 1) % r->columns ? "" : "}");
	}
	fputs("})\n", m->file);
}

static void make_program(struct maker *m, size_t *results)
{
	static void (*const rules[])(struct maker *, size_t) = {
		add_difference, add_difference, add_difference, add_dot,      add_dot,
		add_transpose,	add_move,	add_move,	add_constant,
	};
	const struct matrix *first = &m->values[0];

	fprintf(m->file, "HloModule m\nENTRY main {\nv0 = u32[%zu,%zu] parameter(0)\n", first->rows,
		first->columns);
	for (m->count = 1; m->count < VALUE_COUNT;)
		rules[below(ARRAY_SIZE(rules))](m, pick(m));
	fputs("r = (", m->file);
	for (size_t i = 0; i < RESULTS; i++) {
		results[i] = pick(m);
		fprintf(m->file, "%su32[%zu,%zu]", i ? ", " : "", m->values[results[i]].rows,
			m->values[results[i]].columns);
	}
	for (size_t i = 0; i < RESULTS; i++)
		fprintf(m->file, "%sv%zu", i ? ", " : ") tuple(", results[i]);
	fputs(")\n}", m->file);
}

TEST(program, random_programs_match_a_plain_evaluation)
{
	static struct matrix got[RESULTS];
	static struct maker m;
	void *data[1 + RESULTS] = { m.values[0].at };
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < RESULTS; i++)
		data[1 + i] = got[i].at;
	for (int round = 0; round < 60; round++) {
		size_t results[RESULTS];
		struct text text;

		m.values[0].rows = 1 + below(MAX_SIDE);
		m.values[0].columns = 1 + below(MAX_SIDE);
		for (size_t i = 0; i < ARRAY_SIZE(m.values[0].at); i++)
			m.values[0].at[i] = (uint32_t)test_random();
		text_begin(&text);
		m.file = text.file;
		make_program(&m, results);
		program_once(&f, text_end(&text), data);
		for (size_t i = 0; i < RESULTS; i++) {
			const struct matrix *want = &m.values[results[i]];

			if (memcmp(got[i].at, want->at,
				   want->rows * want->columns * sizeof(uint32_t)))
				FAIL("result %zu of round %d is wrong", i, round);
		}
		free(text.at);
	}
	fixture_close(&f);
}
