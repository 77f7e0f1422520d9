/* SPDX-License-Identifier: MIT */
/* What does not load, and the limits. */
#include "conformance/programs.h"

#include <stdlib.h>

#define INVALID ACCEL_INVALID_ARGUMENT
#define DOT(lhs, rhs) "lhs_contracting_dims={" lhs "}, rhs_contracting_dims={" rhs "}"
#define COPY "custom-call(x), " TARGET("copy")

static const struct {
	const char *line;
	accel_status status;
	const char *part;
} refusals[] = {
	{ "f32[2,3] exponential(x)", ACCEL_UNIMPLEMENTED, "the opcode 'exponential'" },
	{ "f8e5m2[24] bitcast(x)", ACCEL_UNIMPLEMENTED, "element type of f8e5m2[24]" },
	{ "f32[<=6] reshape(x)", ACCEL_UNIMPLEMENTED, "dynamic" },
	{ "f32[4611686018427387904,2] reshape(x)", INVALID, "too large" },
	{ "f32[2,3] add(x)", INVALID, "takes 2 operands, not 1" },
	{ "f32[2,3] add(x, v)", INVALID, "one shape, not f32[2,3] and f32[3]" },
	{ "f32[2,4] add(x, x)", INVALID, "its shape is f32[2,4], but its operands give f32[2,3]" },
	{ "f64[2,3] add(x, x)", INVALID, "its operands give f32[2,3]" },
	{ "f32[2,3] add(x, t)", INVALID, "operand 1 is (" },
	{ "c64[] add(c, c)", INVALID, "integer or a real float" },
	{ "f32[2,4] add(x, x), " ON_HOST, INVALID, "its operands give f32[2,3]" },
	{ "f32[7] reshape(x)", INVALID, "numbers of elements" },
	{ "f64[6] reshape(x)", INVALID, "keeps the element type" },
	{ "(f32[6]) reshape(x)", INVALID, "needs an array" },
	{ "f32[7] bitcast(x)", INVALID, "24 bytes and f32[7] has 28" },
	{ "f32[2,3]{1,0:T(2,2)} bitcast(x)", INVALID, "keeps the size" },
	{ "f32[3,3] copy(x)", INVALID, "its operands give" },
	{ "f32[3,2] transpose(x), dimensions={1,1}", INVALID, "different dimensions below 2" },
	{ "f32[3,2] transpose(x), dimensions={1}", INVALID, "has 1 entries" },
	{ "f32[2,3] transpose(x), dimensions={1,0}", INVALID, "give f32[3,2]" },
	{ "f32[2,3] broadcast(v), dimensions={2}", INVALID, "below 2" },
	{ "f32[2,3] broadcast(v), dimensions={-1}", INVALID, "below 2" },
	{ "f32[2,3] broadcast(v), dimensions={0}", INVALID, "differs from dimension 0" },
	{ "f32[2,3] broadcast(v), dimensions={}", INVALID, "has 0 entries" },
	{ "f32[3] dot(x, v), " DOT("0", "0"), INVALID, "must agree" },
	{ "f32[2] dot(x, v), " DOT("1", ""), INVALID, "must agree" },
	{ "f32[2] dot(x, v), " DOT("1", "1"), INVALID, "below 1" },
	{ "f32[3] dot(x, v), " DOT("1", "0"), INVALID, "give f32[2]" },
	{ "f64[2] dot(x, v), " DOT("1", "0"), INVALID, "f64[2,1]" },
	{ "f32[2] dot(x, x), " DOT("1", "1") ", lhs_batch_dims={0}, rhs_batch_dims={0}",
	  ACCEL_UNIMPLEMENTED, "batch" },
	{ "f32[3] get-tuple-element(t), index=2", INVALID, "its index" },
	{ "f32[3] get-tuple-element(x), index=0", INVALID, "its index" },
	{ "f32[3] get-tuple-element(t), index=0", INVALID, "give f32[2,3]" },
	{ "(f32[3], f32[3]) tuple(v)", INVALID, "its shape is" },
	{ "f32[3] call(x), to_apply=same", INVALID,
	  "operand 0 is f32[2,3], but its callee takes f32[3]" },
	{ "f32[3] call(v, v), to_apply=same", INVALID, "2 operands" },
	{ "f32[4] call(v), to_apply=same", INVALID, "give f32[3]" },
	{ "f32[3] call(v)", INVALID, "one computation" },
	{ "f32[3] custom-call(v)", INVALID, "custom_call_target" },
	{ "f32[3] custom-call(v), " TARGET("cpy"), ACCEL_NOT_FOUND, "the nearest is 'copy'" },
	{ "f32[3] " COPY, INVALID, "result 0 has shape f32[3]" },
	{ "f32[2,3] " COPY ", api_version=API_VERSION_NEXT", INVALID, "api_version" },
	{ "f32[2,3] " COPY ", backend_config={a = }", INVALID, "the config of 'copy'" },
	{ "f32[2,3] " COPY ", called_computations={same}", ACCEL_UNIMPLEMENTED,
	  "only HostExecute" },
	{ "f32[2,3] " COPY ", operand_layout_constraints={f32[3,2]{0,1}}", INVALID, "must list" },
	{ "f32[2,3] " COPY ", operand_layout_constraints={}", INVALID, "must list" },
	{ "f32[2,3] " COPY ", output_to_operand_aliasing={{}: (1, {})}", INVALID, "must pair" },
	{ "f32[2,3] " COPY ", output_to_operand_aliasing={{0}: (0, {})}", INVALID, "must pair" },
	{ "f32[2,3]{1,0:T(4,4)} " COPY ", output_to_operand_aliasing={{}: (0, {})}", INVALID,
	  "must pair" },
	{ "f32[2,3] " COPY ", api_version=API_VERSION_ORIGINAL, " ON_HOST, ACCEL_UNIMPLEMENTED,
	  "TYPED_FFI" },
	{ "f32[3] custom-call(v, v), " TARGET("MoveToHost"), INVALID, "1 operand, not 2" },
	{ "f32[4] custom-call(v), " TARGET("MoveToHost"), INVALID, "give f32[3]" },
	{ "f32[3] custom-call(v), " TARGET("annotate_device_placement"), ACCEL_UNIMPLEMENTED,
	  "_xla_buffer_placement" },
	{ "(f32[3]) tuple(s)", ACCEL_UNIMPLEMENTED, "not done" },
	{ "f32[4] call-done(s)", INVALID, "give f32[3]" },
};

TEST(program, refuses_an_instruction_by_name_and_line)
{
	struct fixture f;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		char text[1024];

		snprintf(text, sizeof(text),
			 "HloModule m\nsame { p = f32[3] parameter(0) }\nENTRY main {\n"
			 "x = f32[2,3] parameter(0)\nv = f32[3] parameter(1)\nc = c64[] "
			 "parameter(2)\n"
			 "t = (f32[2,3], f32[3]) tuple(x, v)\n"
			 "s = ((f32[3]), f32[3], u32[]) call-start(v), to_apply=same\n"
			 "  bad = %s\nROOT r = f32[3] copy(v)\n}",
			 refusals[i].line);
		CHECK_NOT_LOADED(&f, text, refusals[i].status, refusals[i].part);
		CHECK_CONTAINS(accel_error_message(), "9:3: bad: ");
	}
	fixture_close(&f);
}

/* Each computation calls the one before it `calls` times. */
static char *tower(int height, int calls)
{
	struct text text;

	text_begin(&text);
	fputs("HloModule m\nc0 { v0 = s32[] parameter(0)\nr = s32[] add(v0, v0) }\n", text.file);
	for (int i = 1; i < height; i++) {
		fprintf(text.file, "%sc%d { v0 = s32[] parameter(0)\n",
			i == height - 1 ? "ENTRY " : "", i);
		for (int j = 0; j < calls; j++)
			fprintf(text.file, "v%d = s32[] call(v%d), to_apply=c%d\n", j + 1, j,
				i - 1);
		fputs("}\n", text.file);
	}
	return text_end(&text);
}

TEST(program, calls_have_limits)
{
	char *texts[] = { tower(ACCEL_MAX_PROGRAM_CALL_DEPTH, 1),
			  tower(ACCEL_MAX_PROGRAM_CALL_DEPTH + 1, 1), tower(100, 2) };
	struct fixture f;
	int32_t x = 21;

	fixture_open(&f, NULL);
	program_once(&f, texts[0], DATA(&x, &x));
	CHECK_EQ(x, 42);
	CHECK_NOT_LOADED(&f, texts[1], ACCEL_RESOURCE_EXHAUSTED, "129 deep, and the limit is 128");
	CHECK_NOT_LOADED(&f, texts[2], ACCEL_RESOURCE_EXHAUSTED, "limit of 1000000 instructions");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	fixture_close(&f);
}

/* The sum of its parameters, by way of both workspaces. */
static char *wide(int parameters)
{
	struct text text;

	text_begin(&text);
	fputs("HloModule m\nENTRY main {\ns0 = s32[] constant(0)\n", text.file);
	for (int i = 0; i < parameters; i++)
		fprintf(text.file,
			"p%1$d = s32[] parameter(%1$d)\ns%2$d = s32[] add(s%1$d, p%1$d)%3$s\n", i,
			i + 1, i < 2 ? ", " ON_HOST : "");
	fputs("}", text.file);
	return text_end(&text);
}

TEST(program, operands_and_sizes_have_limits)
{
	char *texts[] = { wide(ACCEL_MAX_PROGRAM_OPERANDS - 1), wide(ACCEL_MAX_PROGRAM_OPERANDS) };
	void *data[ACCEL_MAX_PROGRAM_OPERANDS];
	struct fixture f;
	int32_t x = 1;

	fixture_open(&f, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(data); i++)
		data[i] = &x;
	program_once(&f, texts[0], data);
	CHECK_EQ(x, ACCEL_MAX_PROGRAM_OPERANDS - 1);
	CHECK_NOT_LOADED(&f, texts[1], ACCEL_RESOURCE_EXHAUSTED, "at most 254 arrays");
	/* Such a device refuses the first array, before the sum is reached. */
	bool narrow = device_info(f.device).capabilities & ACCEL_CAP_ADDRESS_WINDOW;

	CHECK_NOT_LOADED(&f,
			 ENTRY("x = u8[] parameter(0)\n"
			       "a = u8[9223372036854775807] broadcast(x), dimensions={}\n"
			       "b = u8[9223372036854775807] broadcast(x), dimensions={}\n"
			       "c = u8[9223372036854775807] broadcast(x), dimensions={}\n"
			       "r = u8[] custom-call(a, b, c), " TARGET("noop") "\n"),
			 narrow ? ACCEL_OUT_OF_RANGE : ACCEL_RESOURCE_EXHAUSTED,
			 narrow ? "can address" : "2^63");
	free(texts[0]);
	free(texts[1]);
	fixture_close(&f);
}
