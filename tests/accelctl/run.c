/* SPDX-License-Identifier: MIT */
/* The run command, up to the point where it has results. */
#include "shell.h"

#define SAMPLES "a.npy b.npy sum.npy zero.npy"

TEST(run, a_target_needs_neither_inputs_nor_outputs)
{
	save_samples();
	CHECK_RUNS("accelctl run noop; accelctl run noop a.npy");
	CHECK(!*shell_out);
	CHECK_FOLDER(SAMPLES);
	CHECK_RUNS("accelctl run mirror \"$CLI\" -o z --result 'f32[3]'; cmp z zero.npy");
}

TEST(run, a_result_is_like_the_first_input_unless_a_rule_or_option_says_otherwise)
{
	save_samples();
	save_array("ones", "<f4", "(3,)", (float[]){ 1, 1, 1 }, 12);
	save_array("one", "<f4", "()", (float[]){ 1 }, 4);
	save_array("row", "<f4", "(1, 2)", (float[]){ 1, 2 }, 8);
	save_array("column", "<f4", "(2, 1)", (float[]){ 3, 4 }, 8);
	save_array("dot", "<f4", "(1, 1)", (float[]){ 11 }, 4);
	CHECK_RUNS("accelctl run tally \"$CLI\" a.npy one -o y; cmp y ones");
	CHECK_RUNS("accelctl run tally \"$CLI\" a.npy -o y --result 'f32[]'; cmp y one");
	CHECK_RUNS("accelctl run matmul row column -o y; cmp y dot");
}

TEST(run, words_after_an_output_are_outputs_only_where_the_call_lacks_them)
{
	save_samples();
	CHECK_RUNS("accelctl run split \"$CLI\" a.npy -o 1 2; cmp 1 a.npy; cmp 2 zero.npy");
	CHECK_RUNS("accelctl run mirror \"$CLI\" a.npy b.npy -o 1 2 --result 'f32[3]' --result "
		   "'f32[3]';"
		   "cmp 2 b.npy");
	CHECK_RUNS("accelctl run mirror \"$CLI\" b.npy -o 1 sum.npy; cmp 1 b.npy");
	CHECK_EXITS("accelctl run split \"$CLI\" -o 3 sum.npy", 1, "split");
	CHECK_EXITS("accelctl run mirror \"$CLI\" a.npy -o 3 4", 1, "put -o before it");
	CHECK_RUNS("accelctl run add a.npy b.npy -o - | cmp - sum.npy");
	CHECK_FOLDER("1 2 " SAMPLES);
}

TEST(run, reads_pipes_and_descriptors)
{
	save_samples();
	CHECK_RUNS("cat a.npy | accelctl run add /dev/stdin <(cat b.npy) -o 1; cmp 1 sum.npy");
	CHECK_RUNS("cat a.npy b.npy | accelctl run add - - -o 2; cmp 2 sum.npy");
	CHECK_RUNS("cat a.npy b.npy >ab; accelctl run add - /dev/stdin -o 3 <ab; cmp 3 sum.npy");
	CHECK_RUNS("mkfifo p q; (cat a.npy >p; cat b.npy >q) &"
		   "accelctl run add p q -o 4; cmp 4 sum.npy");
	CHECK_EXITS("head -c 130 a.npy | accelctl run copy - -o 5", 1, "-: truncated");
	CHECK_EXITS("accelctl run copy /dev/stdin -o 5 <&-", 1, "Bad file descriptor");
}

TEST(run, a_failure_names_its_cause_and_changes_no_file)
{
	static const char *const cases[][2] = {
		{ "accelctl run copy absent.npy -o y", "absent.npy: No such file" },
		{ "accelctl run copy . -o y", "cannot read .: Is a directory" },
		{ "accelctl run copy cut.npy -o y", "cut.npy: truncated" },
		{ "accelctl run copy <(cat cut.npy) -o y", "cannot read /dev/fd/" },
		{ "accelctl run ad a.npy b.npy -o y", "add" },
		{ "accelctl run add a.npy -o y", "add" },
		{ "accelctl run add a.npy two.npy -o y", "argument 1 is two.npy, f32[2]" },
		{ "accelctl run copy a.npy -o y --result 'f32[4]'", "f32[4]" },
		{ "accelctl run noop -o y --result 'f33[4]'", "f33" },
		{ "accelctl run noop -o y --result 'f32[?]'", "--result" },
		{ "accelctl run noop -o y --result 'bf16[4]'", "y: .npy has no type for bf16" },
		{ "accelctl run noop -o y --result 'f32[1000000000,1000000000]'", "1000000000" },
		{ "accelctl run rms_norm a.npy -o y --config '{eps = }'", "column" },
		{ "accelctl run noop $(yes a.npy | head -256) -o y", "limit of 256" },
		{ "accelctl run copy a.npy -o y --module a.npy", "a.npy" },
		{ "accelctl run complain \"$CLI\" a.npy -o y -o new", "the kernel ran" },
		{ "accelctl run complain \"$CLI\" a.npy", "the call had no results" },
		{ "accelctl run die \"$CLI\" a.npy -o y -o new", "accelctl: " },
		{ "accelctl run copy a.npy -o y --json >/dev/full", "standard output" },
	};

	save_samples();
	save_array("two.npy", "<f4", "(2,)", (float[]){ 1, 2 }, 8);
	save_array("cut.npy", "<f4", "(1000000000000000,)", "", 0);
	CHECK_RUNS("cp b.npy y");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EXITS(cases[i][0], 1, cases[i][1]);
		CHECK_RUNS("cmp y b.npy");
	}
	CHECK_FOLDER("a.npy b.npy cut.npy sum.npy two.npy y zero.npy");
}

TEST(run, a_wrong_type_names_the_file_and_the_remedy)
{
	save_samples();
	save_array("d.npy", "<f8", "(3,)", (double[3]){ 0 }, 24);
	save_array("l.npy", "<i8", "(3,)", (int64_t[3]){ 0 }, 24);
	CHECK_EXITS("accelctl run add a.npy d.npy -o y", 1,
		    "d.npy, f64[3]: save it with .astype('float32')");
	CHECK_CONTAINS(shell_err, "a.npy, f32[3]\n");
	save_array("i.npy", "<i4", "(3,)", (int32_t[3]){ 0 }, 12);
	CHECK_EXITS("accelctl run add l.npy i.npy -o y", 1,
		    "l.npy, s64[3]: save it with .astype('int32')");
	CHECK_EXITS("accelctl run add a.npy l.npy -o y", 1, ".astype('float32')");
	CHECK_EXITS("accelctl run softmax l.npy -o y", 1, ".astype('float32')");
}

TEST(run, repeat_times_that_many_calls_after_the_first)
{
	json_int_t calls, min, p50, p99, max, mean;

	save_array("want", "<f4", "()", (float[]){ 201 }, 4);
	CHECK_RUNS("accelctl run tally \"$CLI\" want -o y --repeat 200 --json; cmp y want");
	CHECK_EQ(json_unpack(shell_json(), "{s:{s:I, s:I, s:I, s:I, s:I, s:I}}", "timing", "calls",
			     &calls, "min_ns", &min, "p50_ns", &p50, "p99_ns", &p99, "max_ns", &max,
			     "mean_ns", &mean),
		 0);
	CHECK_EQ(calls, 200);
	CHECK(min <= p50 && p50 <= p99 && p99 <= max && min <= mean && mean <= max && max > 0);

	CHECK_RUNS("accelctl run add want want --repeat 1");
	CHECK_CONTAINS(shell_out, "add: 1 call,");
	CHECK_CONTAINS(shell_out, "p50");
	CHECK_FOLDER("want y");
}

TEST(run, what_a_kernel_prints_stays_out_of_the_data)
{
	save_samples();
	CHECK_EXITS("accelctl run chatter \"$CLI\" a.npy -o - | cmp - a.npy", 0, "chatter");
	CHECK_EXITS("accelctl run chatter \"$CLI\" --json", 0, "chatter");
	CHECK(json_is_object(shell_json()));
}

TEST(run, timeout_ends_a_call_that_hangs)
{
	save_samples();
	CHECK_EXITS("mkfifo gate; accelctl run gate \"$CLI\" a.npy -o y --timeout 0.05"
		    "  --config \"{fifo = \\\"$PWD/gate\\\"}\"",
		    1, "gate did not finish within the --timeout of 0.05 s");
	CHECK_FOLDER("a.npy b.npy gate sum.npy zero.npy");
	CHECK_RUNS("accelctl run noop --timeout 1e30");
}
