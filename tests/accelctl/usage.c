/* SPDX-License-Identifier: MIT */
/* The command line, and the commands that only report. */
#include "shell.h"

#include <string.h>

TEST(usage, mistakes_exit_with_2_and_name_the_word)
{
	static const char *const cases[][2] = {
		{ "accelctl", "no command" },
		{ "accelctl rnu", "unknown command 'rnu'; did you mean 'run'?" },
		{ "accelctl INFO", "did you mean 'info'?" },
		{ "accelctl frobnicate", "unknown command 'frobnicate'\n" },
		{ "accelctl info --modlue=x", "did you mean --module?" },
		{ "accelctl info -x", "unknown option '-x'" },
		{ "accelctl info --json=1", "--json takes no value" },
		{ "accelctl info --module", "--module needs a value" },
		{ "accelctl info -d soft -d soft", "--device is given twice" },
		{ "accelctl info soft", "info takes no operands, but 'soft'" },
		{ "accelctl -o x list", "list does not take --output" },
		{ "accelctl bench --config '{}'", "bench does not take --config" },
		{ "accelctl run", "needs a target" },
		{ "accelctl run add a.npy b.npy", "add has 1 result, but no -o" },
		{ "accelctl run noop -o a -o b --result 'f32[]'", "2 -o but 1 --result" },
		{ "accelctl run noop --repeat 0", "not '0'" },
		{ "accelctl run noop --repeat -18446744073709551615", "--repeat takes a count" },
		{ "accelctl run noop --repeat 100000001", "from 1 to 100000000" },
		{ "accelctl run noop --repeat 1e3", "not '1e3'" },
		{ "accelctl run noop --timeout nan", "not 'nan'" },
		{ "accelctl run noop --timeout 5m", "not '5m'" },
		{ "accelctl run noop --timeout ''", "not ''" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EXITS(cases[i][0], 2, cases[i][1]);
		CHECK_CONTAINS(shell_err, "--help");
		CHECK(!*shell_out);
	}
	CHECK_FOLDER("");
}

TEST(usage, options_stand_anywhere)
{
	save_samples();
	CHECK_RUNS("accelctl -o 1 --timeout 30 run add a.npy b.npy; cmp 1 sum.npy");
	CHECK_RUNS("accelctl run -o 2 add a.npy b.npy; cmp 2 sum.npy");
	CHECK_RUNS("accelctl run add -o 3 a.npy b.npy; cmp 3 sum.npy");
	CHECK_RUNS("accelctl run add a.npy --output=4 b.npy; cmp 4 sum.npy");
	CHECK_RUNS("POSIXLY_CORRECT=1 accelctl run add a.npy b.npy -o5; cmp 5 sum.npy");
	CHECK_RUNS("cp -- b.npy -o; accelctl run -o 6 -- add a.npy -o; cmp 6 sum.npy");
}

TEST(list, names_the_soft_device)
{
	const char *name;

	CHECK_RUNS("accelctl list | grep '^soft '");
	CHECK_RUNS("accelctl -d soft list --json");
	CHECK_EQ(json_unpack(shell_json(), "{s:[{s:s}]}", "devices", "name", &name), 0);
	CHECK(!strcmp(name, "soft"));
}

TEST(info, describes_the_device_and_its_targets)
{
	int threads;

	CHECK_RUNS("accelctl info");
	CHECK_CONTAINS(shell_out, "Threads:");
	CHECK_CONTAINS(shell_out, "rms_norm");
	CHECK_CONTAINS(shell_out, "attributes: eps");
	CHECK_RUNS("accelctl info --json");
	CHECK_EQ(json_unpack(shell_json(), "{s:{s:i}, s:n}", "device", "threads", &threads,
			     "module"),
		 0);
	CHECK(threads >= 1);
	CHECK_CONTAINS(shell_out, "\"matmul\"");
	CHECK_EXITS("accelctl info -d nonesuch", 1, "nonesuch");
}

TEST(info, lists_only_the_targets_of_a_module)
{
	CHECK_RUNS("accelctl info \"$CLI\"");
	CHECK_CONTAINS(shell_out, "one in, two out");
	CHECK_CONTAINS(shell_out, "f32 -> f32, f32");
	CHECK(!strstr(shell_out, "matmul"));
	CHECK_RUNS("accelctl info \"$CLI\" --json");
	CHECK_EQ(json_array_size(json_object_get(shell_json(), "targets")), 7);
	CHECK_EXITS("accelctl info --module absent.so", 1, "absent.so");
}

TEST(report, a_full_or_closed_stdout_is_an_error)
{
	CHECK_EXITS("accelctl list >/dev/full", 1, "standard output: No space left");
	CHECK_EXITS("accelctl --help >/dev/full", 1, "standard output");
	CHECK_EXITS("accelctl info --json >&-", 1, "standard output: Bad file descriptor");
	CHECK_RUNS("accelctl run noop <&- >&- 2>&-");
}

static void check_harmless(const char *text)
{
	for (; *text; text++)
		CHECK(*text == '\n' || (*text >= ' ' && *text <= '~'));
}

TEST(report, outside_text_cannot_drive_a_terminal)
{
	static const char *const failures[] = {
		"accelctl run noop $'\\e[2J'", "accelctl run noop -o $'\\e[2J/x' --result 'f32[]'",
		"accelctl run $'\\e[2J'",      "accelctl run complain \"$CLI\"",
		"accelctl run noop evil.npy",  "accelctl -d $'\\e[2J' info",
	};

	save_array("evil.npy", "\x1b[2J", "()", "", 0);
	for (size_t i = 0; i < ARRAY_SIZE(failures); i++) {
		CHECK_EXITS(failures[i], 1, "[2J");
		check_harmless(shell_err);
	}
	CHECK_RUNS("accelctl info \"$CLI\" | tail -n +2");
	check_harmless(shell_out);

	/* C1, a right-to-left override, an overlong form, a surrogate and a cut sequence. */
	CHECK_EXITS(
		"accelctl $'\\xc2\\x9b \\xe2\\x80\\xae \\xc0\\xaf \\xed\\xa0\\x80 \\n \\xe2\\x82'",
		2, "'\\xc2\\x9b \\xe2\\x80\\xae \\xc0\\xaf \\xed\\xa0\\x80 \\x0a \\xe2\\x82'");
	CHECK_EXITS("accelctl run noop 'données-数据-🙂.npy'", 1, "données-数据-🙂.npy");
}

TEST(report, outside_text_cannot_break_json)
{
	const char *file;

	save_samples();
	CHECK_RUNS("accelctl run copy a.npy -o $'\"\\e\\xff\\xc2\\x9b\\xc3\\xa9' --json");
	check_harmless(shell_out);
	CHECK_EQ(json_unpack(shell_json(), "{s:[{s:s}]}", "results", "file", &file), 0);
	CHECK(!strcmp(file, "\"\x1b\xef\xbf\xbd\xc2\x9b\xc3\xa9"));
	CHECK_RUNS("accelctl info \"$CLI\" --json");
	check_harmless(shell_out);
	CHECK(json_is_object(shell_json()));
}
