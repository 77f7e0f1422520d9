/* SPDX-License-Identifier: MIT */
/* Help, the man page and completion. The tool's own tables say what each must cover. */
#include "shell.h"

#include <stdio.h>
#include <string.h>

/* clang-format off */
#define LISTS \
	"commands=$(accelctl -h | sed -n '/^Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p');" \
	"options() { accelctl $1 -h | sed -n '/^Options/,/^$/p' | cut -c7- | grep -o '^--[a-z-]*'; };" \
	"lacks() { echo \"$1 lacks $2\" >&2; };" \
	"test $(wc -w <<<$commands) = $(grep -c '^extern' '" SOURCE_DIR "/tools/accelctl/command.h');"

/* tab LINE prints what bash would offer at the end of LINE. */
#define TAB \
	". '" SOURCE_DIR "/tools/accelctl/completion.bash';" \
	"tab() { set +e; COMP_LINE=$1 COMP_POINT=${#1}; _accelctl accelctl \"${1##*[ =:]}\";" \
	"        set -e; echo ${COMPREPLY[*]}; };"
/* clang-format on */

TEST(help, has_examples_for_the_tool_and_each_command)
{
	CHECK_RUNS("accelctl --help");
	CHECK_CONTAINS(shell_out, "Examples:");
	CHECK_RUNS(LISTS "for c in $commands; do"
			 "  accelctl $c --help >help;"
			 "  grep -A1 Examples: help | grep \"accelctl .*$c\" || lacks $c examples;"
			 "  accelctl help $c | cmp - help;"
			 "done");
	CHECK_RUNS("accelctl --version");
	CHECK_CONTAINS(shell_out, "accelctl " ACCEL_VERSION);
}

TEST(help, every_command_can_report_in_json)
{
	CHECK_RUNS(LISTS "for c in $commands; do"
			 "  options $c | grep -x -e --json || lacks $c --json;"
			 "done");
}

TEST(help, the_man_page_has_every_command_and_option)
{
	CHECK_RUNS(LISTS
		   "page='" SOURCE_DIR "/docs/man/accelctl.1.scd';"
		   "has() { sed -n \"/^# $1/,/^# /p\" \"$page\" | grep -e \"$2\" ||"
		   "        lacks $1 \"$2\"; };"
		   "for c in $commands; do"
		   "  has SYNOPSIS \"^\\*accelctl.*\\*$c\\*\";"
		   "  has COMMANDS \"^\\*$c\\*\";"
		   "  has JSON \"^\\(\\*.*\\)\\?\\*$c\\*\";"
		   "  options $c >>all;"
		   "done;"
		   "for o in $(sort -u all); do has OPTIONS \"^\\(\\*.*\\)\\?\\*$o\\*\"; done");
}

TEST(completion, offers_every_command_and_option)
{
	CHECK_RUNS(LISTS TAB "test \"$(tab 'accelctl ')\" = \"$(echo $commands)\";"
			     "for c in $commands; do"
			     "  test \"$(tab \"accelctl $c -\")\" = \"$(echo $(options $c))\" ||"
			     "    lacks $c options;"
			     "done");
}

TEST(completion, knows_where_it_is_in_the_line)
{
	static const char *const cases[][2] = {
		{ "doc", "doctor" },
		{ "help doc", "doctor" },
		{ "--vers", "--version" },
		{ "-d soft:io=syscalls,threads=1 inf", "info" },
		{ "--json -d so", "soft" },
		{ "info --device=so", "soft" },
		{ "info --mod", "--module" },
		{ "info --module su", "sum.npy" },
		{ "info --json su", "" },
		{ "run add a.npy b.npy -o ze", "zero.npy" },
		{ "run add --tuple ze", "zero.npy" },
		{ "run add --timeout ", "" },
		{ "opt --pass host-c", "host-compute-to-async" },
		{ "validate --filter array.ref", "array.refusals" },
		{ "nonesuch --", "" },
		{ "run -( $(>made) ze", "zero.npy" },
	};
	char text[1024];

	save_samples();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), TAB "tab 'accelctl %s'", cases[i][0]);
		CHECK_RUNS(text);
		shell_out[strcspn(shell_out, "\n")] = '\0';
		if (strcmp(shell_out, cases[i][1]) != 0)
			FAIL("'%s' gave '%s', want '%s'", cases[i][0], shell_out, cases[i][1]);
	}
	CHECK_FOLDER("a.npy b.npy sum.npy zero.npy");
}
