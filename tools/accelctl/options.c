/* SPDX-License-Identifier: MIT */
#include "options.h"

#include "nearest.h"
#include "print.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const struct spec {
	const char *name;
	char letter;
	const char *value; /* NULL for a flag */
	const char *help;
	bool repeats;
} specs[OPTION_COUNT] = {
	[OPTION_DEVICE] = { "device", 'd', "DEVICE", "default: $ACCEL_DEVICE, or else soft" },
	[OPTION_OUTPUT] = { "output", 'o', "FILE", "write the next result here", true },
	[OPTION_MODULE] = { "module", 'm', "FILE", "use this module's kernels", true },
	[OPTION_HOST_MODULE] = { "host-module", 0, "FILE",
				 "the same, in a program's host computations" },
	[OPTION_CONFIG] = { "config", 0, "DICT", "attributes, such as '{eps = 1.0e-5 : f32}'" },
	[OPTION_CONFIG_FILE] = { "config-file", 0, "FILE",
				 "take --config from a file, byte for byte" },
	[OPTION_RESULT] = { "result", 0, "SHAPE", "the next result's shape, such as 'f32[4,3]'",
			    true },
	[OPTION_API_VERSION] = { "api-version", 0, "N",
				 "XLA's custom-call API: 1, 2, 3, or 4 (default)" },
	[OPTION_TUPLE] = { "tuple", 0, NULL, "pass a single result as a tuple of one" },
	[OPTION_REPEAT] = { "repeat", 0, "N", "time N more calls, or run each case N times" },
	[OPTION_TIMEOUT] = { "timeout", 0, "SECONDS",
			     "give up on a call or a case that takes longer" },
	[OPTION_TRACE] = { "trace", 0, "FILE", "write a trace: FILE.json or FILE.xplane.pb" },
	[OPTION_SUMMARY] = { "summary", 0, NULL, "print how long each kernel took on the device" },
	[OPTION_PASS] = { "pass", 0, "NAME", "apply this pass next", true },
	[OPTION_THREAD] = { "thread", 0, "NAME", "rewrite only these execution threads", true },
	[OPTION_NO_PASSES] = { "no-passes", 0, NULL, "run a program without rewriting it" },
	[OPTION_FILTER] = { "filter", 0, "GLOB", "run the cases that match, such as 'queue.*'",
			    true },
	[OPTION_SEED] = { "seed", 0, "N", "seed the random cases; default: 1" },
	[OPTION_JUNIT] = { "junit", 0, "FILE", "write a JUnit report as the run goes" },
	[OPTION_DESTRUCTIVE] = { "destructive", 0, NULL,
				 "also run the cases that reset the device" },
	[OPTION_REQUIRE] = { "require", 0, "CAP", "fail if the device lacks this capability",
			     true },
	[OPTION_LIST] = { "list", 0, NULL, "name the cases, and run none" },
	[OPTION_PID] = { "pid", 'p', "PID", "look at this process" },
	[OPTION_SECONDS] = { "seconds", 0, "N", "measure for this long" },
	[OPTION_ROUNDS] = { "count", 0, "N", "stop after N reports" },
	[OPTION_JSON] = { "json", 0, NULL, "report in JSON" },
	[OPTION_HELP] = { "help", 'h', NULL, "print help" },
	[OPTION_VERSION] = { "version", 0, NULL, "print the version" },
};

/* What getopt_long() returns for an operand, and for the first long option. */
#define CODE_OPERAND 1
#define CODE_LONG 256

static int parse_count(const struct spec *spec, const char *text, uint64_t *count)
{
	char *end;

	*count = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || !*count || *count > MAX_REPEAT)
		return print_usage_error("--%s takes a count from 1 to %d, not '%s'", spec->name,
					 MAX_REPEAT, text);
	return 0;
}

static int parse_seed(const char *text, uint64_t *seed)
{
	char *end;

	errno = 0;
	*seed = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		return print_usage_error("--seed takes a whole number below 2^64, not '%s'", text);
	return 0;
}

static int parse_seconds(const struct spec *spec, const char *text, uint64_t *time_ns)
{
	char *end;
	double ns = strtod(text, &end) * 1e9;

	if (*end || !(ns > 0))
		return print_usage_error("--%s takes a number of seconds above 0, not '%s'",
					 spec->name, text);
	*time_ns = ns >= 0x1p63 ? ACCEL_FOREVER : (uint64_t)ns ?: 1;
	return 0;
}

static int parse_pid(const char *text, int32_t *pid)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || !value || value > INT32_MAX)
		return print_usage_error("--pid takes a process id, not '%s'", text);
	*pid = (int32_t)value;
	return 0;
}

static int parse_api_version(const char *text, uint32_t *version)
{
	if (text[0] < '1' || text[0] > '4' || text[1])
		return print_usage_error("--api-version takes 1, 2, 3 or 4, not '%s'", text);
	*version = (uint32_t)(text[0] - '0');
	return 0;
}

static int set_number(struct options *options, enum option_id id, const char *value)
{
	const struct spec *spec = &specs[id];

	switch (id) {
	case OPTION_API_VERSION:
		return parse_api_version(value, &options->api_version);
	case OPTION_REPEAT:
		return parse_count(spec, value, &options->repeat);
	case OPTION_TIMEOUT:
		return parse_seconds(spec, value, &options->timeout_ns);
	case OPTION_SEED:
		return parse_seed(value, &options->seed);
	case OPTION_PID:
		return parse_pid(value, &options->pid);
	case OPTION_SECONDS:
		return parse_seconds(spec, value, &options->seconds_ns);
	case OPTION_ROUNDS:
		return parse_count(spec, value, &options->rounds);
	default:
		return 0;
	}
}

static int set_option(struct options *options, enum option_id id, const char *value)
{
	const struct spec *spec = &specs[id];

	if (spec->value && !spec->repeats && options->given & 1u << id)
		return print_usage_error("--%s is given twice", spec->name);
	options->given |= 1u << id;

	switch (id) {
	case OPTION_DEVICE:
		options->device = value;
		break;
	case OPTION_OUTPUT:
		options->outputs.at[options->outputs.count++] = value;
		break;
	case OPTION_MODULE:
		options->module = value;
		options->modules.at[options->modules.count++] = value;
		break;
	case OPTION_HOST_MODULE:
		options->host_module = value;
		break;
	case OPTION_CONFIG:
		options->config = value;
		break;
	case OPTION_CONFIG_FILE:
		options->config_file = value;
		break;
	case OPTION_RESULT:
		options->results.at[options->results.count++] = value;
		break;
	case OPTION_PASS:
		options->passes.at[options->passes.count++] = value;
		break;
	case OPTION_THREAD:
		options->threads.at[options->threads.count++] = value;
		break;
	case OPTION_TRACE:
		options->trace = value;
		break;
	case OPTION_FILTER:
		options->filters.at[options->filters.count++] = value;
		break;
	case OPTION_REQUIRE:
		options->required.at[options->required.count++] = value;
		break;
	case OPTION_JUNIT:
		options->junit = value;
		break;
	case OPTION_JSON:
		options->json = true;
		break;
	default:
		return set_number(options, id, value);
	}
	return 0;
}

static void add_operand(struct options *options, const char *word, bool follows_output)
{
	if (!options->command) {
		options->command = word;
		return;
	}
	options->operands.at[options->operands.count++] = word;
	options->trailing = follows_output ? options->trailing + 1 : 0;
}

static int find_option(int code)
{
	for (int id = 0; id < OPTION_COUNT; id++) {
		if (code == CODE_LONG + id || code == specs[id].letter)
			return id;
	}
	return -1;
}

static int refuse_option(int code, const char *word)
{
	struct nearest nearest = { .word = word + strspn(word, "-") };

	if (code == ':')
		return print_usage_error("%s needs a value", word);
	if (optopt >= CODE_LONG)
		return print_usage_error("--%s takes no value", specs[optopt - CODE_LONG].name);

	nearest.length = strcspn(nearest.word, "=");
	for (int id = 0; id < OPTION_COUNT; id++)
		nearest_offer(&nearest, specs[id].name);
	if (nearest.best)
		return print_usage_error("unknown option '%s'; did you mean --%s?", word,
					 nearest.best);
	return print_usage_error("unknown option '%s'", word);
}

static void fill_getopt_tables(char *letters, struct option *names)
{
	/* "-" returns operands in place, whatever POSIXLY_CORRECT says; ":" leaves errors to us. */
	letters = stpcpy(letters, "-:");
	for (int id = 0; id < OPTION_COUNT; id++) {
		const struct spec *spec = &specs[id];

		names[id] =
			(struct option){ spec->name, spec->value ? required_argument : no_argument,
					 NULL, CODE_LONG + id };
		if (spec->letter)
			*letters++ = spec->letter;
		if (spec->letter && spec->value)
			*letters++ = ':';
	}
}

static int read_words(int argc, char **argv, struct options *options)
{
	char letters[2 * OPTION_COUNT + 3] = "";
	struct option names[OPTION_COUNT + 1] = { 0 };
	int id = -1;

	fill_getopt_tables(letters, names);
	while (optind < argc) {
		const char *word = argv[optind];
		int code = getopt_long(argc, argv, letters, names, NULL);

		if (code == -1)
			break;
		if (code == CODE_OPERAND) {
			add_operand(options, word, id == OPTION_OUTPUT);
			continue;
		}
		id = find_option(code);
		if (id < 0)
			return refuse_option(code, word);
		if (id == OPTION_OUTPUT)
			options->trailing = 0;
		if (set_option(options, id, optarg))
			return EXIT_USAGE;
	}
	while (optind < argc)
		add_operand(options, argv[optind++], false);
	return 0;
}

int options_parse(int argc, char **argv, struct options *options)
{
	size_t room = (size_t)argc + 1;

	*options = (struct options){
		.argv = argv,
		.filters.at = calloc(room, sizeof(char *)),
		.required.at = calloc(room, sizeof(char *)),
		.operands.at = calloc(room, sizeof(char *)),
		.outputs.at = calloc(room, sizeof(char *)),
		.modules.at = calloc(room, sizeof(char *)),
		.results.at = calloc(room, sizeof(char *)),
		.passes.at = calloc(room, sizeof(char *)),
		.threads.at = calloc(room, sizeof(char *)),
		.timeout_ns = ACCEL_FOREVER,
	};
	if (!options->operands.at || !options->outputs.at || !options->modules.at ||
	    !options->results.at || !options->passes.at || !options->threads.at ||
	    !options->filters.at || !options->required.at)
		return print_no_memory();
	return read_words(argc, argv, options);
}

void options_free(struct options *options)
{
	free(options->operands.at);
	free(options->outputs.at);
	free(options->modules.at);
	free(options->results.at);
	free(options->passes.at);
	free(options->threads.at);
	free(options->filters.at);
	free(options->required.at);
}

int options_check(const struct options *options, unsigned allowed)
{
	unsigned extra = options->given & ~allowed;

	if (extra)
		return print_usage_error("%s does not take --%s", options->command,
					 specs[__builtin_ctz(extra)].name);
	if (options->modules.count > 1 && !(allowed & PROGRAM_OPTIONS))
		return print_usage_error(
			"--module is given twice, but only a program can use several");
	return 0;
}

void options_describe(unsigned set)
{
	for (int id = 0; id < OPTION_COUNT; id++) {
		const struct spec *spec = &specs[id];
		int width;

		if (!(set & 1u << id))
			continue;
		width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
		width += printf("--%s %s", spec->name, spec->value ?: "");
		printf("%*s%s\n", 26 - width, "", spec->help);
	}
}
