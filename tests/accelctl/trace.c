/* SPDX-License-Identifier: MIT */
/* accelctl run --trace and --summary. */
#include "shell.h"

#include <string.h>

#define SAMPLES "a.npy b.npy sum.npy zero.npy"
#define ODD "$'odd\\e[2J\\xff\"\\n' --module " BUILD_DIR "/tests/names.so"

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

static json_int_t integer(const json_t *object, const char *key)
{
	CHECK(json_is_integer(json_object_get(object, key)));
	return json_integer_value(json_object_get(object, key));
}

/* Of the events in t.json whose key has this value. */
static size_t count_events(const char *key, const char *value)
{
	json_t *root = json_load_file(test_path("t.json"), 0, NULL);
	size_t count = 0;
	json_t *event;
	size_t i;

	CHECK(root);
	json_array_foreach(json_object_get(root, "traceEvents"), i, event)
		count += !strcmp(text(event, key), value);
	json_decref(root);
	return count;
}

static json_t *summarised_kernels(void)
{
	json_t *summary = json_object_get(shell_json(), "summary");

	CHECK_EQ(integer(summary, "dropped_events"), 0);
	return json_object_get(summary, "kernels");
}

TEST(trace, has_each_call_and_changes_no_result)
{
	save_samples();
	CHECK_RUNS("accelctl run add a.npy b.npy -o y --repeat 4 --trace t.json; cmp y sum.npy");
	CHECK_EQ(count_events("cat", "kernel"), 5);
	CHECK_EQ(count_events("cat", "submit"), 5);
	CHECK_EQ(count_events("ph", "f"), 5);
	CHECK_RUNS("accelctl run add a.npy b.npy -o y --trace t.xplane.pb;"
		   "grep -q 'CUSTOM:libaccel device 1' t.xplane.pb");
	CHECK(!*shell_out);
}

TEST(trace, a_bad_path_is_refused_before_the_kernel_runs)
{
	save_samples();
	CHECK_EXITS("accelctl run complain \"$CLI\" --trace t.txt", 1, "must end in .json");
	CHECK_EXITS("accelctl run complain \"$CLI\" --trace no/t.json", 1, "no/t.json");
	CHECK_EXITS("accelctl run complain \"$CLI\" a.npy -o t.json --trace ./t.json", 1,
		    "same file");
	CHECK(!strstr(shell_err, "the kernel ran"));
	CHECK_EXITS("accelctl info --trace t.json", 2, "does not take --trace");
	CHECK_EXITS("ACCEL_TRACE=t.txt accelctl info", 1, "ACCEL_TRACE");
	CHECK_FOLDER(SAMPLES);
}

TEST(trace, a_failed_call_is_traced)
{
	CHECK_EXITS("accelctl run complain \"$CLI\" --trace t.json", 1, "the kernel ran");
	CHECK_RUNS("grep '\"kind\":\"kernel\"' t.json | grep -q '\"status\":\"INTERNAL\"'");
	CHECK_EXITS("accelctl run die \"$CLI\" --trace t.json", 1, "SIGKILL");
	CHECK_RUNS("grep -q '\"status\":\"DEVICE_LOST\"' t.json");
}

TEST(trace, a_kernels_name_stays_text)
{
	CHECK_RUNS("accelctl run " ODD " --summary --trace t.json");
	CHECK_CONTAINS(shell_out, "  odd\\x1b[2J\\xff\"\\x0a\n");
	CHECK(count_events("name", "odd\x1b[2J\xef\xbf\xbd\"\n"));
	CHECK_RUNS("accelctl run " ODD " --summary --json");
	CHECK_CONTAINS(text(json_array_get(summarised_kernels(), 0), "name"), "2J\xef\xbf\xbd\"\n");
}

TEST(summary, agrees_with_the_trace)
{
	json_t *kernel;
	json_t *times;

	save_samples();
	CHECK_RUNS("accelctl run add a.npy b.npy --repeat 199 --summary --json --trace t.json");
	kernel = json_incref(json_array_get(summarised_kernels(), 0));
	CHECK_RUNS("echo [$(sed -n 's/.*\"dur\":\\([0-9]*\\)\\.\\([0-9]*\\),.*\"cat\":\"kernel\".*/"
		   "\\1\\2/p' t.json | sed 's/^0*\\(.\\)/\\1/' | sort -n | paste -sd,)]");
	times = shell_json();
	CHECK_EQ(integer(kernel, "count"), 200);
	CHECK_EQ(json_array_size(times), 200);
	CHECK_EQ(integer(kernel, "p50_ns"), json_integer_value(json_array_get(times, 99)));
	CHECK_EQ(integer(kernel, "p99_ns"), json_integer_value(json_array_get(times, 197)));

	json_int_t total = 0;

	for (size_t i = 0; i < 200; i++)
		total += json_integer_value(json_array_get(times, i));
	CHECK_EQ(integer(kernel, "total_ns"), total);
	json_decref(kernel);
}

TEST(summary, has_a_row_for_each_kernel_of_a_program)
{
	json_t *kernels;

	save_samples();
	CHECK_RUNS("printf '%s\\n' 'HloModule m' 'ENTRY e {' 'a = f32[3] parameter(0)'"
		   " 's = f32[3] add(a, a)' 'p = f32[3] multiply(s, a)' 'r = f32[3] add(p, s)' '}' "
		   ">p.hlo;"
		   "accelctl run p.hlo a.npy --repeat 2 --summary --json --trace t.json");
	kernels = summarised_kernels();
	CHECK_EQ(json_array_size(kernels), 2);
	for (size_t i = 0; i < 2; i++) {
		json_t *kernel = json_array_get(kernels, i);

		CHECK_EQ(integer(kernel, "count"), strcmp(text(kernel, "name"), "add") ? 3 : 6);
	}
	CHECK(integer(json_array_get(kernels, 0), "total_ns") >=
	      integer(json_array_get(kernels, 1), "total_ns"));
	CHECK_EQ(count_events("cat", "graph"), 3);
}

TEST(summary, keeps_out_of_an_array_on_standard_output)
{
	save_samples();
	CHECK_EXITS("accelctl run add a.npy b.npy -o - --summary | cmp - sum.npy", 0,
		    "p99  kernel");
	CHECK_CONTAINS(shell_err, "  add\n");
}
