/* SPDX-License-Identifier: MIT */
/*
 * Follows docs/debugging.md: runs the "$ " lines of a section's console block, and looks for the
 * block's other lines, in their order, in what they print.
 */
#include "shell.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The recipes are for an ordinary build: a sanitizer's runtime takes crashes and cores over. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#define PROLOGUE                               \
	"set +e; exec 2>&1; ulimit -Sc 0\n"    \
	"export CPATH='" SOURCE_DIR "/uapi'\n" \
	"cp '" SOURCE_DIR "/docs/examples/faulty.c' .\n"

struct recipe {
	char commands[2048];
	char output[2048];
};

static void append(char *text, size_t size, const char *more)
{
	CHECK(strlen(text) + strlen(more) < size);
	memcpy(text + strlen(text), more, strlen(more) + 1);
}

static void read_section(const char *title, struct recipe *recipe)
{
	FILE *page = fopen(SOURCE_DIR "/docs/debugging.md", "re");
	char heading[64];
	char line[512];

	CHECK(page);
	snprintf(heading, sizeof(heading), " %s\n", title);
	while (fgets(line, sizeof(line), page) && strcmp(line + strspn(line, "#"), heading) != 0)
		continue;
	while (fgets(line, sizeof(line), page) && strcmp(line, "```console\n") != 0)
		continue;
	while (fgets(line, sizeof(line), page) && strcmp(line, "```\n") != 0) {
		if (!strncmp(line, "$ ", 2))
			append(recipe->commands, sizeof(recipe->commands), line + 2);
		else
			append(recipe->output, sizeof(recipe->output), line);
	}
	fclose(page);
}

/* "..." stands for any text. */
static bool matches(const char *shown, const char *line)
{
	char pattern[1024];
	size_t used = 0;

	for (; *shown; shown++) {
		bool is_gap = !strncmp(shown, "...", 3);

		if (!is_gap)
			pattern[used++] = '\\';
		pattern[used++] = (char)(is_gap ? '*' : *shown);
		shown += is_gap ? 2 : 0;
	}
	pattern[used] = '\0';
	return !fnmatch(pattern, line, 0);
}

static void follow(const char *title)
{
	static char printed[sizeof(shell_out)];
	struct recipe recipe = { PROLOGUE };
	char *wanted = recipe.output;
	char *rest = printed;

	read_section("Building", &recipe);
	read_section(title, &recipe);
	CHECK(recipe.output[0]);
	save_array("x.npy", "<f4", "(3,)", (float[]){ 1, 2, 3 }, 12);
	shell_wait(shell_start(recipe.commands, NULL));
	memcpy(printed, shell_out, sizeof(printed));
	while (*wanted) {
		const char *shown = strsep(&wanted, "\n");

		do {
			if (!rest)
				FAIL("'%s' is missing from:\n%s", shown, shell_out);
		} while (!matches(shown, strsep(&rest, "\n")));
	}
}

static void need(const char *command, const char *otherwise)
{
	if (shell_wait(shell_start(command, NULL)))
		test_skip(otherwise);
}

TEST(recipes, logging)
{
	follow("Logging");
}

TEST(recipes, backtraces)
{
	follow("Backtraces");
}

TEST(recipes, guard_pages)
{
	follow("Guard pages");
}

TEST(recipes, core_dumps)
{
	need("ulimit -c unlimited; grep -q '^core[^/]*$' /proc/sys/kernel/core_pattern",
	     "this system does not write cores to the working directory");
	follow("Core dumps");
}

TEST(recipes, gdb)
{
	need("gdb -batch -ex run /bin/true | grep 'exited normally'", "gdb cannot run a program");
	follow("gdb");
}

TEST(recipes, attaching)
{
	need("gdb -batch -ex run /bin/true | grep 'exited normally'", "gdb cannot run a program");
	follow("Attaching");
}

TEST(recipes, perf)
{
	need("perf stat -e cpu-clock:u true", "perf is missing, or may not open events");
	follow("perf");
}

TEST(recipes, asan)
{
	need("test -e \"$(gcc -print-file-name=libasan.so)\"", "gcc has no ASan");
	follow("ASan");
}

TEST(recipes, injecting_faults)
{
	follow("Injecting faults");
}

#endif
