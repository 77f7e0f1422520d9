/* SPDX-License-Identifier: MIT */
/* The command line. A new option is one id here and one row in options.c. */
#ifndef ACCELCTL_OPTIONS_H
#define ACCELCTL_OPTIONS_H

#include <accel/accel.h>

enum option_id {
	OPTION_DEVICE,
	OPTION_OUTPUT,
	OPTION_MODULE,
	OPTION_HOST_MODULE,
	OPTION_CONFIG,
	OPTION_CONFIG_FILE,
	OPTION_RESULT,
	OPTION_API_VERSION,
	OPTION_TUPLE,
	OPTION_REPEAT,
	OPTION_TIMEOUT,
	OPTION_TRACE,
	OPTION_SUMMARY,
	OPTION_PASS,
	OPTION_THREAD,
	OPTION_NO_PASSES,
	OPTION_FILTER,
	OPTION_SEED,
	OPTION_JUNIT,
	OPTION_DESTRUCTIVE,
	OPTION_REQUIRE,
	OPTION_LIST,
	OPTION_PID,
	OPTION_SECONDS,
	OPTION_ROUNDS,
	OPTION_JSON,
	OPTION_HELP,
	OPTION_VERSION,
	OPTION_COUNT,
};

#define OPTION(name) (1u << OPTION_##name)

/* Those that only a program takes. */
#define PROGRAM_OPTIONS (OPTION(HOST_MODULE) | OPTION(NO_PASSES))

/* Those of the conformance suite, which `validate` hands on to it. */
#define VALIDATE_OPTIONS                                                                     \
	(OPTION(DEVICE) | OPTION(REPEAT) | OPTION(TIMEOUT) | OPTION(FILTER) | OPTION(SEED) | \
	 OPTION(JUNIT) | OPTION(DESTRUCTIVE) | OPTION(REQUIRE) | OPTION(LIST) | OPTION(JSON))

/* The most calls that --repeat times. Each takes eight bytes until the end. */
#define MAX_REPEAT 100000000

struct words {
	const char **at;
	size_t count;
};

struct options {
	char **argv;
	unsigned given; /* OPTION()s */
	const char *command;
	struct words operands; /* those after the command */
	size_t trailing;       /* how many of the last operands directly follow the last -o FILE */

	const char *device;   /* NULL: the default */
	const char *module;   /* NULL: the built-in kernels */
	struct words modules; /* all of them, as a program may have several */
	const char *host_module;
	const char *config;
	const char *config_file;
	uint32_t api_version; /* 0 unless given */
	struct words outputs;
	struct words results;
	struct words passes;
	struct words threads;
	uint64_t repeat; /* 0 unless given */
	uint64_t timeout_ns;
	const char *trace;
	struct words filters;
	struct words required;
	uint64_t seed;
	const char *junit;
	int32_t pid; /* these three are 0 unless given */
	uint64_t seconds_ns;
	uint64_t rounds;
	bool json;
};

/* Returns 0 or an exit status. Call options_free() either way. */
int options_parse(int argc, char **argv, struct options *options);
void options_free(struct options *options);

/* Refuses any option that was given and is not in allowed. */
int options_check(const struct options *options, unsigned allowed);

/* Prints a line of help for each option in the set. */
void options_describe(unsigned set);

#endif
