/* SPDX-License-Identifier: MIT */
/* Custom calls on the device. */
#include "conformance/programs.h"

#include <string.h>

#define TYPED "api_version=API_VERSION_TYPED_FFI"
#define ALIAS "output_to_operand_aliasing="

/* Both modules have a kernel named gate, and only that of cli.c lists its attributes. */
TEST(program, a_target_comes_from_the_first_module_that_has_it)
{
	static const char text[] = ENTRY("a = s64[2] custom-call(), " TARGET(
		"gate") ", backend_config={n = 1}\n"
			"r = s64[2] custom-call(a), " TARGET("copy") "\n");
	accel_program_desc desc = { sizeof(desc), .module_count = 1 };
	accel_module *modules[3];
	accel_program *program;
	accel_hlo *hlo;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	fixture_need(&f, "native-modules");
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("legacy"), &modules[0]));
	CHECK_OK(accel_module_load(f.device, MODULE_PATH("cli"), &modules[2]));
	CHECK_OK(accel_hlo_parse(text, strlen(text), &hlo));
	modules[1] = f.module;
	desc.hlo = hlo;
	desc.modules = modules;
	CHECK_FAILS(accel_program_load(f.device, &desc, &program), ACCEL_NOT_FOUND,
		    "legacy.so' has no target 'gate'");
	desc.module_count = 3;
	CHECK_OK(accel_program_load(f.device, &desc, &program));
	accel_program_destroy(program);
	modules[1] = modules[2];
	modules[2] = f.module;
	CHECK_FAILS(accel_program_load(f.device, &desc, &program), ACCEL_INVALID_ARGUMENT,
		    "3:1: a: kernel 'gate': unknown attribute 'n'");
	accel_hlo_destroy(hlo);
	accel_module_destroy(modules[0]);
	accel_module_destroy(modules[1]);
	fixture_close(&f);
}

TEST(program, a_typed_call_gets_its_attributes)
{
	int64_t y[2][3];
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	program_once(
		&f,
		ENTRY("a = s64[3] custom-call(), " TARGET(
			"attributes") ", " TYPED ", backend_config={n = 7 : i32, x = 1.5}\n"
				      "b = s64[3] custom-call(), " TARGET(
					      "attributes") ", " TYPED
							    ", backend_config=\"{n = 8}\"\n"
							    "r = (s64[3], s64[3]) tuple(a, b)\n"),
		DATA(y[0], y[1]));
	CHECK_ARRAY(y[0], int64_t, 7, 1500);
	CHECK_ARRAY(y[1], int64_t, 8, 250);
	fixture_close(&f);
}

TEST(program, legacy_calls_get_tuples_and_opaque_bytes)
{
	float a[] = { 1, 2, 3 };
	float b[] = { 4, 8, 16 };
	float y[3];
	char echo[16];
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	program_once(
		&f,
		ENTRY("p = (f32[3], f32[3]) parameter(0)\n"
		      "s = (f32[3], f32[3]) custom-call(p), " TARGET(
			      "swap_v1") "\n"
					 "q = f32[3] custom-call(s), " TARGET(
						 "divide_v2") ", "
							      "api_version=API_VERSION_STATUS_"
							      "RETURNING\n"
							      "t = (f32[3]) custom-call(q, "
							      "q), " TARGET(
								      "boxed_add_v1") "\n"
										      "e = u8[16] "
										      "custom-call("
										      "), " TARGET(
											      "echo"
											      "_v3") ", api_version=API_VERSION_STATUS_RETURNING_UNIFIED, "
												     "backend_config=\"a\\000{\\377\"\n"
												     "r = ((f32[3]), u8[16]) tuple(t, e)\n"),
		DATA(a, b, y, echo));
	CHECK_ARRAY(y, float, 8, 8, 32 / 3.0F);
	CHECK(!memcmp(echo, "a\0{\377", 5) && echo[15] == 4);
	fixture_close(&f);
}

TEST(program, a_call_sees_and_leaves_the_declared_layouts)
{
	int32_t x[] = { 0, 1, 2, 3, 4, 5 };
	int32_t y[6];
	struct fixture f;

	fixture_open(&f, MODULE_PATH("cli"));
	program_once(&f,
		     ENTRY("x = s32[2,3] parameter(0)\n"
			   "t = (s32[2,3]) tuple(x)\n"
			   "r = s32[2,3] custom-call(t, x), " TARGET(
				   "mirror") ", "
					     "operand_layout_constraints={(s32[2,3]{0,1}), "
					     "/*index=1*/s32[2,3]{1,0}}\n"),
		     DATA(x, y));
	CHECK_ARRAY(y, int32_t, 0, 3, 1, 4, 2, 5);
	program_once(&f,
		     ENTRY("x = s32[2,3] parameter(0)\n"
			   "c = s32[2,3]{0,1} custom-call(x), " TARGET(
				   "mirror") "\n"
					     "r = s32[6] reshape(c)\n"),
		     DATA(x, y));
	CHECK_ARRAY(y, int32_t, 0, 2, 4, 1, 3, 5);
	fixture_close(&f);
}

/* tally adds one to what its result holds. */
TEST(program, an_aliased_result_starts_as_its_operand)
{
	float x[] = { 10, 20 };
	float y[2][2];
	accel_program_info info;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("cli"));
	info = program_once(
		&f,
		ENTRY("x = f32[2] parameter(0)\n"
		      "a = f32[2] custom-call(x), " TARGET(
			      "tally") ", " ALIAS "{{}: (0, {})}\n"
				       "b = f32[2] custom-call(a), " TARGET(
					       "tally") ", " ALIAS "{{}: (0, {})}\n"
							"t = (f32[2], f32[2]) tuple(x, b)\n"
							"c = (f32[2], f32[2]) custom-call(x, "
							"t), " TARGET(
								"tally") ", " ALIAS
									 "{{0}: (1, {1}), {1}: (0, "
									 "{})}\n"
									 "d = f32[2] "
									 "get-tuple-element(c), "
									 "index=0\n"
									 "e = f32[2] "
									 "get-tuple-element(c), "
									 "index=1\n"
									 "s = f32[2] add(d, b)\n"
									 "r = (f32[2], f32[2]) "
									 "tuple(s, e)\n"),
		DATA(x, y[0], y[1]));
	CHECK_ARRAY(y, float, 25, 45, 10, 20);
	/* Three calls and the sum. Of the four aliased values, only a is used no more and not
	 * copied. */
	CHECK_EQ(info.node_count, 4 + 3);
	fixture_close(&f);
}

/* An unordered second call would have counted while the first slept, and an unused one never. */
TEST(program, calls_with_effects_are_kept_and_ordered)
{
	accel_buffer *gate;
	accel_program *program;
	accel_fence fence;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	fixture_need(&f, "shared-memory");
	program = program_load(
		&f,
		ENTRY("first = s64[2] custom-call(), " TARGET(
			"gate") ", " EFFECT "\n"
				"unused = s64[1] custom-call(), " TARGET(
					"fail") ", backend_config={code = 7}\n"
						"second = () custom-call(), " TARGET(
							"fail") ", " EFFECT
								", backend_config={code = 15}\n"
								"r = (s64[2]) tuple(first)\n"),
		NULL);
	gate = fixture_values(&f, 2);
	CHECK_OK(accel_submit_program(f.queue, program, &WHOLE(gate), 1, &fence));
	EVENTUALLY(__atomic_load_n(&VALUES(gate)[1], __ATOMIC_SEQ_CST));
	CHECK_OK(accel_cancel(fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_CANCELLED, "3:1: first: kernel 'gate'");

	accel_queue_clear(f.queue);
	VALUES(gate)[0] = 1;
	CHECK_OK(accel_submit_program(f.queue, program, &WHOLE(gate), 1, &fence));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DATA_LOSS, "5:1: second: kernel 'fail'");
	accel_program_destroy(program);
	fixture_close(&f);
}

TEST(program, equal_calls_share_a_state_unless_they_have_effects)
{
	int64_t y[5];
	struct fixture f;

	fixture_open(&f, MODULE_PATH("probe"));
	program_once(
		&f,
		ENTRY("z = s64[] constant(0)\n"
		      "a = s64[] custom-call(z), " TARGET(
			      "counter") "\n"
					 "b = s64[] custom-call(a), " TARGET(
						 "counter") "\n"
							    "c = s64[] custom-call(b), " TARGET(
								    "counter") ", " EFFECT "\n"
									       "d = s64[] "
									       "custom-call(c),"
									       " " TARGET(
										       "counte"
										       "r") ","
											    " " EFFECT
											    "\n"
											    "n"
											    " "
											    "="
											    " "
											    "s"
											    "6"
											    "4"
											    "["
											    "]"
											    " "
											    "c"
											    "u"
											    "s"
											    "t"
											    "o"
											    "m"
											    "-"
											    "c"
											    "a"
											    "l"
											    "l"
											    "("
											    ")"
											    ","
											    " " TARGET(
												    "count_states") "\n"
														    "r = (s64[], s64[], s64[], s64[], s64[]) tuple(a, b, c, d, n)\n"),
		DATA(y, y + 1, y + 2, y + 3, y + 4));
	CHECK_ARRAY(y, int64_t, 1, 2, 1, 1, 3);
	fixture_close(&f);
}
