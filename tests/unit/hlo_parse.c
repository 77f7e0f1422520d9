/* SPDX-License-Identifier: MIT */
#include "hlo_text.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK_TEXT(got, want) (strcmp(got, want) ? FAIL("got\n%s", got) : test_pass())

static const char dump[] =
	"// caf\xc3\xa9 \xf0\x9f\x98\x80\n"
	"HloModule m, is_scheduled=true, entry_computation_layout={(f32[2]{0:T(8)})->(f32[2])}\n\n"
	"FileNames\n1 \"a, {b}.py\"\n\nStackFrames\n1 {file_location_id=1 parent_frame_id=1}\n\n"
	"ENTRY %main (x: f32[2]) -> (f32[2]) {\n"
	"  %x = f32[2]{0} parameter(0), metadata={op_name=\"\xc3\xa9\\\"}\"}\n"
	"  k = f32[ 2 ]{ 0 : S(5) } constant({1, /*i=1*/2})\n"
	"  s = ((f32[2]), f32[2], u32[]) call-start(x), async_execution_thread=\"host\",\n"
	"      to_apply=body, control-predecessors={k} // why\n"
	"  d = f32[2] call-done(((f32[2]), f32[2], /*index=2*/u32[]) %s)\n"
	"  ROOT t = (f32[2]) tuple(d)\n"
	"  n = f4new[<=3,?] novel(f32[2]{0} x, d), how=b01f_01io->b01f, calls=%body\n"
	"}\n"
	"body { p = f32[2] parameter(0) h = f32[2] custom-call(p), "
	"custom_call_target=\"MoveToHost\" "
	"c = f32[2] negate(h), frontend_attributes={_xla_compute_type=\"host\"} }, "
	"execution_thread=\"other\"";

static const char dump_printed[] =
	"HloModule m, is_scheduled=true, entry_computation_layout={(f32[2]{0:T(8)})->(f32[2])}\n\n"
	"FileNames\n1 \"a, {b}.py\"\n\nStackFrames\n1 {file_location_id=1 parent_frame_id=1}\n\n"
	"%body {\n"
	"  %p = f32[2] parameter(0)\n"
	"  %h = f32[2] custom-call(%p), custom_call_target=\"MoveToHost\"\n"
	"  ROOT %c = f32[2] negate(%h), frontend_attributes={_xla_compute_type=\"host\"}\n"
	"}, execution_thread=\"other\"\n\n"
	"ENTRY %main {\n"
	"  %x = f32[2]{0} parameter(0), metadata={op_name=\"\xc3\xa9\\\"}\"}\n"
	"  %k = f32[2]{0:S(5)} constant({1, /*i=1*/2})\n"
	"  %s = ((f32[2]), f32[2], u32[]) call-start(%x), async_execution_thread=\"host\", "
	"to_apply=%body, control-predecessors={%k}\n"
	"  %d = f32[2] call-done(%s)\n"
	"  ROOT %t = (f32[2]) tuple(%d)\n"
	"  %n = f4new[<=3,?] novel(%x, %d), how=b01f_01io->b01f, calls=%body\n"
	"}\n";

TEST(hlo_parse, prints_what_it_read)
{
	const char *text = printed(parsed("%s", dump));

	CHECK_TEXT(text, dump_printed);
}

TEST(hlo_parse, describes_a_module_that_outlives_its_original)
{
	accel_hlo *hlo;

	CHECK_OK(hlo_copy(parsed("%s", dump), &hlo));
	parsed("e { x = f32[] parameter(0) }");

	struct hlo_instr **instrs = hlo->entry->instrs;
	const struct hlo_computation *wrapper = instrs[2]->callees[0];
	const struct hlo_shape *novel = instrs[5]->shape;

	CHECK(hlo->count == 3 && hlo->computations[2] == hlo->entry && hlo->entry->depth == 3);
	CHECK(hlo->entry->root == instrs[4] && hlo->entry->parameters[0] == instrs[0]);
	CHECK_TEXT(hlo->entry_parameters->elements[0]->text, "f32[2]{0:T(8)}");
	CHECK(hlo_is_host_start(instrs[2]) && instrs[2]->predecessors[0] == instrs[1]);
	CHECK(instrs[3]->opcode == HLO_ASYNC_DONE && instrs[3]->line == 15);
	CHECK(wrapper->root->opcode == HLO_CALL && wrapper->parameter_count == 1);
	CHECK(wrapper->root->callees[0] == hlo->computations[0]);
	CHECK_TEXT(wrapper->thread, "host");
	CHECK_TEXT(hlo->computations[0]->thread, "other");
	CHECK(!novel->dtype && novel->dynamic == 3 && novel->dims[0] == 3 && novel->dims[1] == -1);
	accel_hlo_destroy(hlo);
}

TEST(hlo_parse, reads_attributes)
{
	const struct hlo_instr *instr =
		parsed("e { x = f32[] op(), s=\"a\\000\\x41\\n\\\"\", raw={e = 1 : i8}, dims={1, "
		       "-2}, "
		       "n=3, frontend_attributes={j={\"k\":\"v\"},kk=\"w\",k=\"\\166\"} }")
			->entry->root;
	int64_t values[2];
	size_t size;
	char *text;

	CHECK_OK(hlo_attr_string(instr, "s", &text, &size));
	CHECK(size == 5 && !memcmp(text, "a\0A\n\"", 6));
	free(text);
	CHECK(!hlo_attr_is(instr, "s", "a") && hlo_attr_is(instr, "raw", "{e = 1 : i8}"));
	CHECK(!hlo_attr_string(instr, "none", &text, NULL) && !text);
	CHECK_OK(hlo_attr_ints(instr, "dims", values, 2, &size));
	CHECK(size == 2 && values[0] == 1 && values[1] == -2);
	CHECK(!hlo_attr_ints(instr, "n", values, 1, &size) && size == 1 && values[0] == 3);
	CHECK_FAILS(hlo_attr_ints(instr, "dims", values, 1, &size), ACCEL_INVALID_ARGUMENT,
		    "1:5: x: dims={1, -2}: expected at most 1 integer");
	CHECK(hlo_frontend_attr_is(instr, "k", "v") && !hlo_frontend_attr_is(instr, "k", "w"));
}

/* The dump, with a byte-order mark if asked, and with other line ends. */
static size_t save_as(const char *encoding, bool mark, const char *newline, char *out, size_t room)
{
	char text[2 * sizeof(dump)];
	char *in = text;
	char *end = stpcpy(text, mark ? "\xef\xbb\xbf" : "");
	iconv_t converter = iconv_open(encoding, "UTF-8");
	size_t left = room;

	for (const char *at = dump; *at; at++)
		end = *at == '\n' ? stpcpy(end, newline) : mempcpy(end, at, 1);
	CHECK_EQ(iconv(converter, &in, &(size_t){ (size_t)(end - text) }, &out, &left), 0);
	iconv_close(converter);
	return room - left;
}

TEST(hlo_parse, reads_text_however_it_was_saved)
{
	static const char *const encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE",
						 "UTF-32BE" };
	static const char *const newlines[] = { "\n", "\r\n", "\r" };
	char bytes[8 * sizeof(dump)];
	accel_hlo *hlo;

	for (size_t i = 0; i < ARRAY_SIZE(encodings) * 6; i++) {
		size_t size =
			save_as(encodings[i / 6], i % 2, newlines[i % 3], bytes, sizeof(bytes));

		CHECK_OK(accel_hlo_parse(bytes, size, &hlo));
		CHECK(!strcmp(printed(hlo), dump_printed));
		CHECK_EQ(hlo->entry->root->line, 16);
		accel_hlo_destroy(hlo);
	}
	CHECK_FAILS(accel_hlo_parse("\xff\xfeH\0l", 5, &hlo), ACCEL_INVALID_ARGUMENT,
		    "UTF-16LE, but byte 4");
}

#define X "x = f32[] parameter(0)\n"

static const char *const mistakes[][2] = {
	{ "", "1:1: expected HLO text, which starts with 'HloModule', but the text ends" },
	{ "import jax", "1:1: expected HLO text" },
	{ "module @jit_f {", "StableHLO" },
	{ "#loc1 = loc(\"x\")", "as_text(\"hlo\")" },
	{ "ML\xefR\x0d", "MLIR bytecode" },
	{ "\n\x05jit_f", "2:1: byte 0x05 is not text" },
	{ "HloModule m", "1:12: expected a computation, but the text ends" },
	{ "e {" X "}\nHloModule m", "3:1: a second module" },
	{ "e {}", "1:4: e has no instructions" },
	{ "e {" X, "2:1: expected an instruction or '}', but the text ends" },
	{ "e {" X "/* \xc3\xa9 */ y = f32[] add(x, z) }", "2:26: z is not defined earlier" },
	{ "e { y = f32[] add(y) }", "1:19: y is not defined earlier" },
	{ "e {" X X "}", "2:1: x is already defined, on line 1" },
	{ "e {" X "} e {", "2:3: e is already defined" },
	{ "ENTRY e {" X "} ENTRY f {", "the ENTRY is already e" },
	{ "e { ROOT " X "ROOT y = f32[] abs(x) }", "2:6: y: the ROOT is already x" },
	{ "e {" X "y = f32[] parameter(0) }", "2:1: y: parameter(0): those of e must be numbered" },
	{ "e { y = f32[] parameter(1) }", "numbered 0 to 0" },
	{ "e {" X "y = f32[] abs(s32[] x) }", "2:21: x is f32[], not s32[]" },
	{ "e () -> s8[] {" X "}", "the signature of e says s8[]" },
	{ "HloModule m, entry_computation_layout={()->f32[]}\ne {" X "}", "1:39: entry_" },
	{ "HloModule m, entry_computation_layout={(s8[])->f32[]}\ne {" X "}", "says s8[]" },
	{ "e { y = abs(x) }", "1:9: expected a shape" },
	{ "e { y = f32[-1] op() }", "1:13: expected a dimension" },
	{ "e { y = f32[9223372036854775808] op() }", "expected a dimension" },
	{ "e { y = f32[2,2]{0,0} op() }", "1:17: the layout must list" },
	{ "e { y = f32[2]{0,1} op() }", "the layout must list" },
	{ "e { y = f32[] op(), a=1, a=2 }", "1:26: a is given twice" },
	{ "e { y = f32[] op(), a= }", "expected a value" },
	{ "e { y = f32[] op(), a={(} }", "1:24: this '(' is not closed" },
	{ "e { y = f32[] op(), a=\"b }", "1:23: this string is not closed" },
	{ "e { y = f32[] op(), a=\"C:\\dir\" }", "1:26: unknown escape" },
	{ "e { /* y", "1:5: this comment is not closed" },
	{ "e { y = f32[] call(), to_apply=%f }", "1:33: there is no computation named f" },
	{ "e { y = f32[] call(), to_apply=e }", "1:5: y: call cycle: e calls itself" },
	{ "f { y = f32[] while(), body=e }\ne { z = f32[] call(), to_apply=f }",
	  "2:5: z: call cycle" },
	{ "e { y = ((), ()) call-start(), to_apply=e }", "call cycle" },
	{ "e { y = ((), ()) async-start() }", "needs calls=" },
	{ "e { y = f32[] call-start() }", "must be ((operands), result, ...)" },
};

TEST(hlo_parse, mistakes_have_a_place_and_a_cause)
{
	accel_hlo *hlo;

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		CHECK_FAILS(accel_hlo_parse(mistakes[i][0], strlen(mistakes[i][0]), &hlo),
			    ACCEL_INVALID_ARGUMENT, mistakes[i][1]);
		CHECK(!hlo);
	}
	CHECK_FAILS(accel_hlo_parse(NULL, 1, &hlo), ACCEL_INVALID_ARGUMENT, "text is NULL");
	CHECK_FAILS(accel_hlo_print(NULL, &(char *){ 0 }, NULL), ACCEL_INVALID_ARGUMENT, "hlo is");
}

/* The parts are: once, `count` times with a number for any %d, once, `count` times, once. */
static accel_status parse_repeated(const char *const parts[5], int count)
{
	char text[4096];
	char *end = stpcpy(text, parts[0]);
	accel_hlo *hlo;

	for (int i = 0; i < count; i++)
		end += sprintf(end, parts[1], i);
	end = stpcpy(end, parts[2]);
	for (int i = 0; i < count; i++)
		end = stpcpy(end, parts[3]);
	end = stpcpy(end, parts[4]);

	accel_status status = accel_hlo_parse(text, (size_t)(end - text), &hlo);

	accel_hlo_destroy(hlo);
	return status;
}

TEST(hlo_parse, limits_are_exact_and_named)
{
	static const struct {
		const char *parts[5];
		int most;
		const char *message;
	} limits[] = {
		{ { "e { x = ", "(", "", ")", " op() }" },
		  64,
		  "tuples nest too deep; the limit is 64" },
		{ { "e { x = () op(), a=", "{", "", "}", " }" }, 64, "brackets nest too deep" },
		{ { "e { x = () op()", ", a%d=1", "", "", " }" },
		  64,
		  "attributes; the limit is 64" },
		{ { "e { x = s8[1", ",1", "", "", "] op() }" }, 31, "dimensions; the limit is 32" },
	};
	accel_hlo *hlo;

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		CHECK_OK(parse_repeated(limits[i].parts, limits[i].most));
		CHECK_FAILS(parse_repeated(limits[i].parts, limits[i].most + 1),
			    ACCEL_INVALID_ARGUMENT, limits[i].message);
	}
	CHECK_FAILS(accel_hlo_parse("", ACCEL_MAX_HLO_SIZE + 1, &hlo), ACCEL_RESOURCE_EXHAUSTED,
		    "the limit is 1024 MiB");
}

static size_t mutate(char *text, size_t size)
{
	static const char bytes[] = "(){}[],=\"\\%/*-:<?019 \n";
	size_t at = test_random() % size;
	size_t from = test_random() % size;
	size_t length = test_random() % 24;

	switch (test_random() % 4) {
	case 0:
		text[at] = bytes[from % sizeof(bytes)];
		return size;
	case 1:
		memmove(text + at, text + from, length < size - at ? length : size - at);
		return size;
	case 2:
		length = length < size - at ? length : 0;
		memmove(text + at, text + at + length, size - at - length);
		return size - length;
	default:
		return test_random() % 8 ? size : at + 1;
	}
}

TEST(hlo_parse, damaged_text_is_refused_or_prints_as_valid_text)
{
	size_t accepted = 0;

	for (int round = 0; round < 20000; round++) {
		char text[sizeof(dump) + 32] = "";
		size_t size = (size_t)(stpcpy(text, dump) - text);
		accel_hlo *hlo;

		size = mutate(text, mutate(text, size));
		if (accel_hlo_parse(text, size, &hlo))
			continue;
		for (size_t i = 0; accel_hlo_pass_name(i); i++)
			accel_hlo_run_pass(hlo, accel_hlo_pass_name(i), NULL, 0, NULL);
		printed(hlo);
		accel_hlo_destroy(hlo);
		accepted++;
	}
	CHECK(accepted > 1000 && accepted < 19000);
}
