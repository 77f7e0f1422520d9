/* SPDX-License-Identifier: MIT */
/* What each instruction computes, and what it costs. */
#include "conformance/programs.h"

#include <string.h>

static int32_t counting[24] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11,
				12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23 };

TEST(program, views_cost_nothing)
{
	int32_t y[6];
	struct fixture f;

	fixture_open(&f, NULL);

	accel_program_info info =
		program_once(&f,
			     ENTRY("x = s32[2,3] parameter(0)\n"
				   "a = s32[6] reshape(x)\n"
				   "b = s32[1,6]{0,1} broadcast(a), dimensions={1}\n"
				   "c = s32[3,2] bitcast(b)\n"
				   "d = s32[2,3]{0,1} transpose(c), dimensions={1,0}\n"
				   "t = (s32[2,3], s32[6]) tuple(d, a)\n"
				   "e = s32[2,3]{0,1} get-tuple-element(t), index=0\n"
				   "s = s32[2,3]{0,1} add(e, d)\n"
				   "g = s32[2,3]{0,1} copy(s)\n"
				   "r = s32[6] bitcast(g)\n"),
			     DATA(counting, y));

	CHECK_ARRAY(y, int32_t, 0, 2, 4, 6, 8, 10);
	CHECK_EQ(info.node_count, 1);
	CHECK_EQ(info.device_workspace, 0);
	fixture_close(&f);
}

TEST(program, a_bitcast_shows_the_declared_layout)
{
	int32_t y[24];
	struct fixture f;

	fixture_open(&f, NULL);
	program_once(&f,
		     ENTRY("x = s32[3,5] parameter(0)\n"
			   "a = s32[3,5]{1,0:T(2,2)} add(x, x)\n"
			   "r = s32[24] bitcast(a)\n"),
		     DATA(counting, y));
	CHECK_ARRAY(y, int32_t, 0, 2, 10, 12, 4, 6, 14, 16, 8, 0, 18, 0, 20, 22, 0, 0, 24, 26, 0, 0,
		    28, 0, 0, 0);
	program_once(&f,
		     ENTRY("x = s32[2,3] parameter(0)\n"
			   "a = s32[3,2]{1,0} transpose(x), dimensions={1,0}\n"
			   "r = u8[24] bitcast(a)\n"),
		     DATA(counting, y));
	CHECK_ARRAY(y, int32_t, 0, 3, 1, 4, 2, 5);
	fixture_close(&f);
}

/* 0 / 0 in the padding would be -1. */
TEST(program, parameters_and_results_lie_as_declared)
{
	int32_t tiled[4] = { 5, 6, 7, 0 };
	int32_t y[6];
	struct fixture f;

	fixture_open(&f, NULL);
	program_once(&f,
		     ENTRY("x = s32[3]{0:T(4)} parameter(0)\nr = s32[3]{0:T(4)} divide(x, x)\n"),
		     DATA(tiled, y));
	CHECK_ARRAY(y, int32_t, 1, 1, 1, 0);
	program_once(&f, ENTRY("x = s32[2,3]{0,1} parameter(0)\nr = s32[6] reshape(x)\n"),
		     DATA(counting, y));
	CHECK_ARRAY(y, int32_t, 0, 2, 4, 1, 3, 5);
	program_once(&f,
		     ENTRY("x = s32[2,3]{0,1} parameter(0)\nz = s32[2,3] parameter(1)\n"
			   "r = s32[2,3]{0,1} subtract(z, x)\n"),
		     DATA(counting, counting, y));
	CHECK_ARRAY(y, int32_t, 0, 2, -1, 1, -2, 0);
	fixture_close(&f);
}

TEST(program, a_result_may_be_a_parameter_a_constant_or_another_result)
{
	int32_t y[4][2];
	int8_t z[3];
	struct fixture f;

	fixture_open(&f, NULL);
	program_once(&f,
		     ENTRY("x = s32[2] parameter(0)\n"
			   "c = (s8[3], s32[2]) constant(({1, -2, 3}, {40, 50}))\n"
			   "k = s32[2] get-tuple-element(c), index=1\n"
			   "a = s32[2] add(x, k)\n"
			   "e = s32[0] constant({})\n"
			   "r = (s32[2], (s8[3], s32[2]), s32[2], s32[2], s32[0]) tuple(x, c, a, "
			   "a, e)\n"),
		     DATA(counting, y[0], z, y[1], y[2], y[3], NULL));
	CHECK_ARRAY(y, int32_t, 0, 1, 40, 50, 40, 51, 40, 51);
	CHECK_ARRAY(z, int8_t, 1, -2, 3);
	CHECK_EQ(program_once(&f, ENTRY("r = () tuple()\n"), NULL).node_count, 0);
	fixture_close(&f);
}

TEST(program, broadcast_and_transpose)
{
	int32_t y[12];
	struct fixture f;

	fixture_open(&f, NULL);
	program_once(&f,
		     ENTRY("x = s32[2,3] parameter(0)\n"
			   "r = s32[3,2,2] broadcast(x), dimensions={2,0}\n"),
		     DATA(counting, y));
	CHECK_ARRAY(y, int32_t, 0, 3, 0, 3, 1, 4, 1, 4, 2, 5, 2, 5);
	program_once(&f,
		     ENTRY("x = s32[2,3,2] parameter(0)\n"
			   "r = s32[3,2,2] transpose(x), dimensions={1,2,0}\n"),
		     DATA(counting, y));
	CHECK_ARRAY(y, int32_t, 0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11);
	fixture_close(&f);
}

TEST(program, dot_contracts_any_dimensions)
{
	static const struct {
		const char *a, *b, *result, *lhs, *rhs;
		size_t count;
		int32_t want[9];
	} cases[] = {
		{ "2,3", "3,2", "2,2", "1", "0", 4, { 10, 13, 28, 40 } },
		{ "2,3", "2,3", "2,2", "1", "1", 4, { 5, 14, 14, 50 } },
		{ "2,3", "2,3", "3,3", "0", "0", 9, { 9, 12, 15, 12, 17, 22, 15, 22, 29 } },
		{ "2,3", "3,2", "3,3", "0", "1", 9, { 3, 9, 15, 4, 14, 24, 5, 19, 33 } },
		{ "2,3", "3,2", "", "0,1", "1,0", 1, { 50 } },
		{ "2,3", "3", "2", "1", "0", 2, { 5, 14 } },
		{ "2", "2,3", "3", "0", "0", 3, { 3, 4, 5 } },
		{ "4", "4", "", "0", "0", 1, { 14 } },
		{ "2", "3", "2,3", "", "", 6, { 0, 0, 0, 0, 1, 2 } },
		{ "2,2,2", "2", "2,2", "1", "0", 4, { 2, 3, 6, 7 } },
		{ "2,0", "0,1", "2,1", "1", "0", 2, { 0, 0 } },
		{ "0,2", "2,3", "0,3", "1", "0", 0 },
	};
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		int32_t y[9];
		char text[512];

		snprintf(text, sizeof(text),
			 ENTRY("a = s32[%s] parameter(0)\nb = s32[%s] parameter(1)\n"
			       "r = s32[%s] dot(a, b), lhs_contracting_dims={%s}, "
			       "rhs_contracting_dims={%s}%s\n"),
			 cases[i / 2].a, cases[i / 2].b, cases[i / 2].result, cases[i / 2].lhs,
			 cases[i / 2].rhs, i % 2 ? ", " ON_HOST : "");
		program_once(&f, text, DATA(counting, counting, y));
		CHECK(!memcmp(y, cases[i / 2].want, cases[i / 2].count * sizeof(y[0])));
	}
	fixture_close(&f);
}

TEST(program, calls_are_inlined_and_share_their_constants)
{
	int32_t y[2];
	struct fixture f;

	fixture_open(&f, NULL);

	accel_program_info info =
		program_once(&f,
			     "HloModule m\n"
			     "step {\np = s32[2] parameter(0)\nc = s32[2] constant({10, 20})\n"
			     "r = s32[2] add(p, c)\n}\n"
			     "twice {\np = s32[2] parameter(0)\na = s32[2] call(p), to_apply=step\n"
			     "r = s32[2] call(a), to_apply=step\n}\n"
			     "ENTRY main {\nx = s32[2] parameter(0)\n"
			     "s = ((s32[2]), s32[2], u32[]) call-start(x), to_apply=twice\n"
			     "u = ((s32[2]), s32[2], u32[]) call-update(s)\n"
			     "d = s32[2] call-done(u)\n"
			     "r = s32[2] call(d), to_apply=twice\n}",
			     DATA(counting, y));

	CHECK_ARRAY(y, int32_t, 40, 81);
	CHECK_EQ(info.node_count, 4);
	CHECK_EQ(info.host_node_count, 0);
	CHECK_EQ(info.constant_size, 64);
	fixture_close(&f);
}

/* XLA's own form of a move. */
TEST(program, a_copy_between_memory_spaces_moves)
{
	int32_t y[2];
	struct fixture f;

	fixture_open(&f, NULL);
	CHECK(program_once(&f,
			   ENTRY("x = s32[2]{0:S(5)} parameter(0)\n"
				 "a = s32[2] copy(x)\n"
				 "b = s32[2] add(a, a)\n"
				 "h = s32[2]{0:S(5)} copy(b)\n"
				 "d = s32[2] copy(h)\n"
				 "r = s32[2] add(d, d)\n"),
			   DATA(counting + 1, y))
		      .host_workspace);
	CHECK_ARRAY(y, int32_t, 4, 8);
	fixture_close(&f);
}
