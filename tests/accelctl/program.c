/* SPDX-License-Identifier: MIT */
/* accelctl run, with a program. */
#include "accelctl/shell.h"

#include <stdio.h>

#define ON_HOST "frontend_attributes={_xla_compute_type=\"host\"}"
#define MODULES BUILD_DIR "/tests/"

/* The first of the lines is line 3. */
static void save_program(const char *name, const char *lines)
{
	FILE *file = fopen(test_path(name), "we");

	CHECK(file);
	fprintf(file, "HloModule m\nENTRY main {\n%s}\n", lines);
	CHECK_EQ(fclose(file), 0);
}

static void save_sum(void)
{
	save_samples();
	save_program("sum.hlo", "a = f32[3] parameter(0)\nb = f32[3] parameter(1)\n"
				"s = f32[3] add(a, b), " ON_HOST "\n"
				"r = (f32[3], f32[3]) tuple(s, a)\n");
}

TEST(program, runs_from_any_file_on_either_device)
{
	save_sum();
	CHECK_RUNS("accelctl run sum.hlo a.npy b.npy -o s -o t && cmp s sum.npy && cmp t a.npy");
	CHECK_RUNS("cp sum.hlo dump.txt && accelctl run dump.txt a.npy b.npy -o u v --no-passes && "
		   "cmp u sum.npy");
	CHECK_RUNS("accelctl -d soft:memory=discrete run - a.npy b.npy -o w -o /dev/null <sum.hlo "
		   "&& cmp w sum.npy");
	CHECK_RUNS("accelctl run sum.hlo a.npy b.npy --repeat 3 --json");
	CHECK_EQ(json_array_size(json_object_get(shell_json(), "results")), 2);
	CHECK_CONTAINS(shell_out, "\"calls\": 3");
}

TEST(program, files_hold_logical_arrays)
{
	static const int16_t rows[] = { 0, 1, 2, 3, 4, 5 };
	static const int16_t stored[] = { 0, 1, 3, 4, 2, 0, 5, 0 };

	save_array("x.npy", "<u2", "(2, 3)", rows, sizeof(rows));
	save_array("stored.npy", "<i2", "(8,)", stored, sizeof(stored));
	save_program("p.hlo", "k = token[] parameter(0)\nx = bf16[2,3]{1,0:T(2,2)} parameter(1)\n"
			      "s = s16[8] bitcast(x)\nc = bf16[2,3]{0,1} copy(x)\n"
			      "r = (s16[8], token[], bf16[2,3]{0,1}) tuple(s, k, c)\n");
	CHECK_RUNS("accelctl run p.hlo x.npy -o s -o c && cmp s stored.npy && cmp c x.npy");
	CHECK_EXITS("accelctl run p.hlo stored.npy -o s -o c", 1, ".view('uint16')");
}

TEST(program, wrong_files_are_named_and_nothing_is_written)
{
	save_sum();
	save_array("d.npy", "<f8", "(3,)", (double[3]){ 0 }, 24);
	save_array("long.npy", "<f4", "(4,)", (float[4]){ 0 }, 16);
	CHECK_EXITS("accelctl run sum.hlo a.npy -o s -o t", 2, "takes 2 input files, not 1");
	CHECK_EXITS("accelctl run sum.hlo a.npy b.npy -o s", 2, "has 2 results");
	CHECK_EXITS("accelctl run sum.hlo a.npy b.npy", 2, "no -o FILE");
	CHECK_EXITS("accelctl run sum.hlo a.npy long.npy -o s -o t", 1,
		    "parameter 1 of sum.hlo is f32[3], but long.npy holds f32[4]");
	CHECK_EXITS("accelctl run sum.hlo d.npy b.npy -o s -o t", 1, ".astype('float32')");
	CHECK_EXITS("accelctl run absent.hlo a.npy -o s", 1, "cannot read absent.hlo");
	CHECK_EXITS("accelctl run sum.hlo a.npy b.npy -o s t --tuple", 2,
		    "running a program does not take --tuple");
	CHECK_EXITS("accelctl run add a.npy b.npy -o s --no-passes", 2,
		    "running a kernel does not take --no-passes");
	CHECK_EXITS("accelctl run mirror a.npy -o s $CLI $CLI", 2, "--module is given twice");
	CHECK_FOLDER("a.npy b.npy d.npy long.npy sum.hlo sum.npy zero.npy");
}

TEST(program, a_failure_gives_the_file_and_the_line)
{
	save_samples();
	save_program("p.hlo", "x = f32[3] parameter(0)\n  e = f32[3] exponential(x)\n");
	CHECK_EXITS("accelctl run p.hlo a.npy -o y", 1, "p.hlo:4:3: e: the opcode 'exponential'");
	save_program("p.hlo", "c = f32[3] custom-call(), custom_call_target=\"complain\"\n");
	CHECK_EXITS("accelctl run p.hlo -o y $CLI", 1, "p.hlo:3:1: c: kernel 'complain'");
	CHECK_FOLDER("a.npy b.npy p.hlo sum.npy zero.npy");
}

TEST(program, modules_serve_the_device_and_the_host)
{
	save_samples();
	save_program("p.hlo",
		     "a = f32[3] parameter(0)\nb = f32[3] parameter(1)\n"
		     "m = f32[3] custom-call(a), custom_call_target=\"mirror\"\n"
		     "h = f32[3] custom-call(b), custom_call_target=\"mirror\", " ON_HOST "\n"
		     "r = f32[3] custom-call(m, h), custom_call_target=\"add_v1\"\n");
	CHECK_RUNS("cp '" MODULES "cli.so' '" MODULES
		   "legacy.so' . && accelctl run p.hlo a.npy b.npy -o y "
		   "-m cli.so -m legacy.so --host-module cli.so && cmp y sum.npy");
	CHECK_EXITS("accelctl run p.hlo a.npy b.npy -o y -m cli.so -m legacy.so", 1,
		    "p.hlo:6:1: h: it is in a host computation");
	CHECK_EXITS("accelctl run p.hlo a.npy b.npy -o y --host-module absent.so", 1, "absent.so");
}
