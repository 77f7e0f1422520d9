/* SPDX-License-Identifier: MIT */
/* A program's life, its operands and its memory. */
#include "conformance/programs.h"

#include <stdlib.h>
#include <string.h>

#define QUEUES 3
#define RUNS 40
#define ROW sizeof(int32_t[4])

/* (2x)^2 - 2x, of which the square is taken on the host. */
static const char polynomial[] = ENTRY("x = s32[4] parameter(0)\n"
				       "a = s32[4] add(x, x)\n"
				       "b = s32[4] multiply(a, a), " ON_HOST "\n"
				       "r = s32[4] subtract(b, a)\n");

static accel_memory_info memory_of(accel_device *device)
{
	accel_memory_info memory = { sizeof(memory) };

	CHECK_OK(accel_device_get_memory(device, &memory));
	return memory;
}

TEST(program, describes_its_flattened_operands)
{
	static const char *const want[] = { "f32[3,5]{1,0:T(2,2)}", "s8[7]", "token[]",
					    "f32[3,5]{0,1}", "s8[1,7]" };
	static const uint64_t sizes[] = { 96, 7, 0, 60, 7 };
	accel_program_operand operand = { sizeof(operand) };
	char text[ACCEL_LAYOUT_TEXT_SIZE];
	accel_program *program;
	struct fixture f;

	fixture_open(&f, NULL);
	program = program_load(&f,
			       "HloModule m, entry_computation_layout={(f32[3,5]{1,0:T(2,2)}, "
			       "(s8[7], token[]))->(f32[3,5]{0,1}, (s8[1,7]{0,1}))}\n"
			       "ENTRY main {\n"
			       "p = (s8[7], token[]) parameter(1)\n"
			       "x = f32[3,5] parameter(0)\n"
			       "e = s8[7] get-tuple-element(p), index=0\n"
			       "r = s8[1,7] reshape(e)\n"
			       "t = (s8[1,7]) tuple(r)\n"
			       "u = (f32[3,5], (s8[1,7])) tuple(x, t)\n}",
			       NULL);
	CHECK_EQ(program_info(program).parameter_count, 3);
	CHECK_EQ(program_info(program).result_count, 2);
	for (size_t i = 0; i < ARRAY_SIZE(want); i++) {
		CHECK_OK(accel_program_get_operand(program, i, &operand));
		if (operand.layout)
			accel_layout_format(operand.shape, operand.layout, text, sizeof(text));
		else
			accel_shape_format(operand.shape, text, sizeof(text));
		CHECK(!strcmp(text, want[i]));
		CHECK_EQ(operand.size, sizes[i]);
	}
	CHECK_FAILS(accel_program_get_operand(program, 5, &operand), ACCEL_NOT_FOUND, "has 5");
	accel_program_destroy(program);
	fixture_close(&f);
}

TEST(program, runs_on_several_queues_and_outlives_its_handle)
{
	accel_queue *queues[QUEUES];
	accel_program *program;
	struct fixture f;

	fixture_open(&f, NULL);
	program = program_load(&f, polynomial, NULL);

	accel_buffer *in = fixture_buffer(&f, NULL, RUNS * ROW);
	accel_buffer *out = fixture_buffer(&f, NULL, RUNS * ROW);
	const int32_t *results = accel_buffer_data(out);
	accel_event *start;

	for (int32_t i = 0; i < 4 * RUNS; i++)
		((int32_t *)accel_buffer_data(in))[i] = i;
	CHECK_OK(accel_event_create(f.device, &start));
	for (size_t i = 0; i < QUEUES; i++) {
		CHECK_OK(accel_queue_create(f.device, NULL, &queues[i]));
		CHECK_OK(accel_submit_wait(queues[i], accel_event_fence(start), NULL));
	}
	for (size_t i = 0; i < RUNS; i++) {
		accel_slice slices[] = { { in, i * ROW, ROW }, { out, i * ROW, ROW } };

		CHECK_OK(accel_submit_program(queues[i % QUEUES], program, slices, 2, NULL));
	}
	/* The two buffers, and one workspace for each queue however many runs wait there. */
	CHECK_EQ(memory_of(f.device).used,
		 ROW * RUNS * 2 + QUEUES * program_info(program).device_workspace);
	accel_program_destroy(program);
	CHECK_OK(accel_event_signal(start, ACCEL_OK, NULL));
	for (size_t i = 0; i < QUEUES; i++) {
		CHECK_OK(accel_wait(accel_queue_fence(queues[i]), PATIENCE));
		accel_queue_destroy(queues[i]);
	}
	for (int32_t i = 0; i < 4 * RUNS; i++)
		CHECK_EQ(results[i], 4 * i * i - 2 * i);
	EVENTUALLY(memory_of(f.device).used == ROW * RUNS * 2);
	accel_event_destroy(start);
	fixture_close(&f);
}

TEST(program, a_steady_run_takes_no_more_memory)
{
	int32_t x[4] = { 0 };
	accel_memory_info first;
	accel_program *program;
	struct fixture f;

	fixture_open(&f, NULL);
	program = program_load(&f, polynomial, NULL);
	CHECK_OK(program_run(&f, program, DATA(x, x)));
	first = memory_of(f.device);
	for (int i = 0; i < RUNS; i++)
		CHECK_OK(program_run(&f, program, DATA(x, x)));
	CHECK(memory_of(f.device).reserved <= first.reserved);
	accel_program_destroy(program);
	fixture_close(&f);
}

TEST(program, a_refused_run_leaves_nothing_behind)
{
	accel_buffer *read_only;
	accel_program *program;
	accel_fence fence;
	struct fixture other;
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_open(&other, NULL);
	program = program_load(&f, polynomial, NULL);
	CHECK_OK(accel_buffer_create(
		f.device, ACCEL_DESC(accel_buffer_desc, ROW, .flags = ACCEL_BUFFER_READ_ONLY),
		&read_only));

	accel_buffer *b = fixture_buffer(&f, NULL, 64);
	const struct {
		accel_slice slices[2];
		accel_status status;
		const char *part;
	} cases[] = {
		{ { { b, 0, 12 }, { b, 16, 16 } },
		  ACCEL_OUT_OF_RANGE,
		  "parameter 0 of the program, s32[4]" },
		{ { { b, 0, 16 }, { b, 56, 16 } }, ACCEL_OUT_OF_RANGE, "result 0" },
		{ { { b, 4, 16 }, { b, 32, 16 } }, ACCEL_INVALID_ARGUMENT, "multiple of 16" },
		{ { { b, 16, 16 }, { b, 16, 16 } }, ACCEL_INVALID_ARGUMENT, "overlaps operand 0" },
		{ { { b, 0, 16 }, { NULL } }, ACCEL_INVALID_ARGUMENT, "NULL" },
		{ { { b, 0, 16 }, { read_only, 0, 16 } }, ACCEL_PERMISSION_DENIED, "read-only" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_FAILS(accel_submit_program(f.queue, program, cases[i].slices, 2, &fence),
			    cases[i].status, cases[i].part);
	CHECK_FAILS(accel_submit_program(f.queue, program, cases[0].slices, 1, &fence),
		    ACCEL_INVALID_ARGUMENT, "needs 2 slices");
	CHECK_FAILS(accel_submit_program(f.queue, NULL, NULL, 0, &fence), ACCEL_INVALID_ARGUMENT,
		    "NULL");
	CHECK_FAILS(accel_submit_program(other.queue, program, cases[0].slices, 2, &fence),
		    ACCEL_INVALID_ARGUMENT, "another device");
	CHECK(!fence.queue);
	CHECK_EQ(queue_info(f.queue).submitted, 0);
	CHECK_EQ(memory_of(f.device).used, 64 + ROW);
	accel_buffer_destroy(read_only);
	fixture_close(&other);
	fixture_close(&f);
	accel_program_destroy(program);
}

TEST(program, refuses_a_bad_description)
{
	accel_program *program = (accel_program *)1;
	struct fixture other;
	struct fixture f;

	fixture_open(&f, NULL);
	fixture_open(&other, NULL);
	CHECK_OK(accel_module_load(other.device, NULL, &other.module));
	CHECK_FAILS(accel_program_load(f.device, NULL, &program), ACCEL_INVALID_ARGUMENT, "hlo");
	CHECK(!program);
	CHECK_FAILS(accel_program_load(NULL, NULL, &program), ACCEL_INVALID_ARGUMENT, "device");
	CHECK_FAILS(accel_program_load(f.device, NULL, NULL), ACCEL_INVALID_ARGUMENT, "program");
	CHECK_FAILS(accel_program_get_info(NULL, NULL), ACCEL_INVALID_ARGUMENT, "program");
	CHECK_FAILS(program_try(&f, polynomial, (uint64_t[4]){ 99 }, &program),
		    ACCEL_FAILED_PRECONDITION, "host kernels: it was built for kernel ABI");
	f.module = other.module;
	CHECK_NOT_LOADED(&f, polynomial, ACCEL_INVALID_ARGUMENT, "module 0 of the program belongs");
	f.module = NULL;
	fixture_close(&other);
	fixture_close(&f);
}

TEST(program, a_long_chain_needs_the_memory_of_two_links)
{
	float x[256] = { 0 };
	accel_program_info info;
	struct text text;
	struct fixture f;

	text_begin(&text);
	fputs("HloModule m\nENTRY main {\nv0 = f32[16,16] parameter(0)\n", text.file);
	for (int i = 0; i < 500; i++)
		fprintf(text.file,
			"v%d = f32[16,16] dot(v%d, v0), lhs_contracting_dims={1}, "
			"rhs_contracting_dims={0}\nunused%d = f32[16,16] add(v0, v0)\n",
			i + 1, i, i);
	fputs("ROOT r = f32[16,16] add(v500, v500)\n}", text.file);
	fixture_open(&f, NULL);
	x[0] = -1;
	info = program_once(&f, text_end(&text), DATA(x, x));
	CHECK(x[0] == -2);
	CHECK_EQ(info.node_count, 501);
	CHECK_EQ(info.device_workspace, 2 * sizeof(x));
	free(text.at);
	fixture_close(&f);
}

#define LAYERS 24
#define LAYER (256 * 1024)

/*
 * Each layer doubles the one before, and all are summed at the end, the last first. The moves are
 * written in the worst places: to the host after every layer is made, and back at once.
 */
static char *layers(const char *away, const char *back)
{
	struct text text;

	text_begin(&text);
	fprintf(text.file, "HloModule m\nENTRY main {\na0 = s32[%d] parameter(0)\n", LAYER / 4);
	for (int i = 1; i <= LAYERS; i++)
		fprintf(text.file, "a%d = s32[%d] add(a%d, a%d)\n", i, LAYER / 4, i - 1, i - 1);
	for (int i = 1; i < LAYERS; i++)
		fprintf(text.file,
			"h%1$d = s32[%2$d] custom-call(a%1$d), %3$s\n"
			"d%1$d = s32[%2$d] custom-call(h%1$d), %4$s\n",
			i, LAYER / 4, away, back);
	fprintf(text.file, "s%1$d = s32[%2$d] copy(a%1$d)\n", LAYERS, LAYER / 4);
	for (int i = LAYERS - 1; i; i--)
		fprintf(text.file, "s%1$d = s32[%2$d] add(s%3$d, d%1$d)\n", i, LAYER / 4, i + 1);
	fputs("}", text.file);
	return text_end(&text);
}

#define PLACED(kind)                        \
	TARGET("annotate_device_placement") \
	", frontend_attributes={_xla_buffer_placement=\"" kind "\"}"

TEST(program, moves_let_it_be_larger_than_the_device)
{
	char *texts[] = { layers(TARGET("MoveToHost"), TARGET("MoveToDevice")),
			  layers(PLACED("pinned_host"), PLACED("device")),
			  layers(PLACED("device"), PLACED("device")) };
	static int32_t x[LAYER / 4];
	static int32_t y[LAYER / 4];
	accel_program *program;
	struct fixture f;

	fixture_open_with(&f, "memory=discrete,memory_limit=2M", NULL);
	for (int32_t i = 0; i < LAYER / 4; i++)
		x[i] = i % 32;
	for (size_t i = 0; i < 2; i++) {
		accel_program_info info = program_once(&f, texts[i], DATA(x, y));

		CHECK(info.device_workspace <= 2 * (uint64_t)LAYER);
		CHECK_EQ(info.host_workspace, (LAYERS - 1) * LAYER);
		for (int32_t j = 0; j < LAYER / 4; j++)
			CHECK_EQ(y[j], x[j] * ((2 << LAYERS) - 2));
	}
	program = program_load(&f, texts[2], NULL);
	CHECK_FAILS(program_run(&f, program, DATA(x, y)), ACCEL_RESOURCE_EXHAUSTED,
		    "the program's workspace");
	CHECK_CONTAINS(accel_error_message(), "memory limit");
	accel_program_destroy(program);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
	fixture_close(&f);
}

/* Keeping the device's branch clear of the host's would take memory that the small device lacks. */
TEST(program, gives_up_overlap_to_fit)
{
	static const char text[] = ENTRY(
		"x = s32[] parameter(0)\n"
		"a = s32[200000] broadcast(x), dimensions={}\n"
		"h = s32[] dot(a, a), lhs_contracting_dims={0}, rhs_contracting_dims={0}, " ON_HOST
		"\n"
		"y = s32[] add(x, x)\n"
		"b = s32[200000] broadcast(y), dimensions={}\n"
		"d = s32[] dot(b, b), lhs_contracting_dims={0}, rhs_contracting_dims={0}\n"
		"r = s32[] add(h, d)\n");
	static const char *const limits[] = { "memory_limit=16M", "memory_limit=1M" };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct fixture f;
		int32_t x = 1;

		fixture_open_with(&f, limits[i], NULL);
		CHECK_EQ(program_once(&f, text, DATA(&x, &x)).device_workspace / 800000, 2 - i);
		CHECK_EQ(x, 1000000);
		fixture_close(&f);
	}
}
