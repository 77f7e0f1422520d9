/* SPDX-License-Identifier: MIT */
#include "shell.h"

#define PREPARE " --pass host-offloading-prepare-"

static void save_program(void)
{
	CHECK_RUNS("cat > p.hlo <<'END'\n"
		   "HloModule m\n"
		   "square {\n"
		   "  a = f32[4] parameter(0)\n"
		   "  ROOT r = f32[4] multiply(a, a)\n"
		   "}\n"
		   "ENTRY main {\n"
		   "  x = f32[4] parameter(0)\n"
		   "  h = f32[4] custom-call(x), custom_call_target=\"MoveToHost\"\n"
		   "  ROOT y = f32[4] call(h), to_apply=square,\n"
		   "    frontend_attributes={_xla_compute_type=\"host\"}\n"
		   "}\n"
		   "END");
}

TEST(opt, applies_the_passes_in_order)
{
	save_program();
	CHECK_RUNS("accelctl opt --pass host-compute-to-async" PREPARE "elide-move-to-host" PREPARE
		   "convert-to-custom-call p.hlo");
	CHECK_CONTAINS(shell_out, "\"HostExecute\", called_computations={%square}");
	CHECK_CONTAINS(shell_out, "async-start(%x)");
	CHECK_RUNS("accelctl opt p.hlo" PREPARE "elide-move-to-host --pass host-compute-to-async");
	CHECK_CONTAINS(shell_out, "call-start(%h)");
}

TEST(opt, filters_by_thread_and_reads_pipes)
{
	save_program();
	CHECK_RUNS(
		"accelctl opt p.hlo > plain; accelctl opt - < plain | cmp - plain;"
		"accelctl opt <(cat p.hlo) --pass host-compute-to-async --thread x | cmp - plain");
	CHECK_RUNS("accelctl opt p.hlo --pass host-compute-to-async --thread x --thread main");
	CHECK_CONTAINS(shell_out, "call-start");
}

TEST(opt, help_lists_every_pass)
{
	CHECK_RUNS("accelctl opt --help");
	for (size_t i = 0; accel_hlo_pass_name(i); i++)
		CHECK_CONTAINS(shell_out, accel_hlo_pass_name(i));
}

TEST(opt, failures_name_the_file_and_print_nothing)
{
	static const struct {
		const char *command;
		int status;
		const char *message;
	} cases[] = {
		{ "accelctl opt", 2, "one program, but 0" },
		{ "accelctl opt p.hlo --pass host-compute-async", 2,
		  "nearest is 'host-compute-to-async'" },
		{ "accelctl opt none.hlo", 1, "cannot read none.hlo: No such file" },
		{ "accelctl opt .", 1, "cannot read .: Is a directory" },
		{ "truncate -s 2G big; accelctl opt big", 1, "the limit is 1024 MiB" },
		{ "sed 's/(a, a)/(a, b)/' p.hlo > q; accelctl opt q", 1,
		  "q:4:31: b is not defined" },
		{ "echo 'module @f {}' | accelctl opt -", 1, "<stdin>: this is StableHLO" },
		{ "sed 's/call(x)/call()/' p.hlo | accelctl opt - --pass "
		  "host-compute-to-async" PREPARE "elide-move-to-host",
		  1, "<stdin>:8:3: h: MoveToHost takes one operand" },
		{ "accelctl opt p.hlo > /dev/full", 1, "cannot write to standard output" },
	};

	save_program();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EXITS(cases[i].command, cases[i].status, cases[i].message);
		CHECK(!*shell_out);
	}
}

TEST(opt, json_says_which_passes_changed_it)
{
	const char *program;
	int changed[2];

	save_program();
	CHECK_RUNS("accelctl opt p.hlo --json --pass host-compute-to-async"
		   " --pass host-compute-to-async");
	CHECK_EQ(json_unpack(shell_json(), "{s:[{s:b}, {s:b}!], s:s}", "passes", "changed",
			     &changed[0], "changed", &changed[1], "program", &program),
		 0);
	CHECK(changed[0] && !changed[1]);
	CHECK_CONTAINS(program, "call-start(%h)");
}
