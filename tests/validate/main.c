/* SPDX-License-Identifier: MIT */
/* The runner behind `accelctl validate`. It takes the same options, and operands as filters. */
#include "accelctl/print.h"
#include "harness/needs.h"
#include "validate/report.h"

#include <signal.h>
#include <string.h>

/* Longer than any run, and short enough to be added to the clock. */
#define MAX_LIMIT_NS (UINT64_C(1) << 61)

static struct options options;
static struct report report;
static struct identity *identity;
static struct result *result;
static uint64_t limit_ns = TIME_LIMIT_S * ACCEL_SECOND;
static int stop_signal;

static bool matches(const struct test *test)
{
	return test_matches(test, options.filters.at, options.filters.count);
}

static bool is_chosen(const struct test *test)
{
	return matches(test) && (!test->destructive || options.given & OPTION(DESTRUCTIVE));
}

/* Each filter must choose a case, or a misspelt one would pass for a clean run. */
static int check_filter(const char *glob)
{
	const struct test *test;
	bool needs_leave = false;

	for (size_t i = 0; (test = test_at(i)); i++) {
		if (!test_matches(test, &glob, 1))
			continue;
		if (is_chosen(test))
			return 0;
		needs_leave = true;
	}
	if (needs_leave)
		return print_usage_error("'%s' matches only cases that need --destructive", glob);
	return print_usage_error("no case matches '%s'; --list names them", glob);
}

static int check_capability(const char *name)
{
	char known[512];
	char *end = known;

	if (capability_index(name) >= 0)
		return 0;
	for (size_t i = 0; capability_name(i); i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), capability_name(i));
	return print_usage_error("there is no capability '%s'; there are %s", name, known);
}

static int read_options(int argc, char **argv)
{
	struct words *filters = &options.filters;
	int status = options_parse(argc, argv, &options);

	if (status)
		return status;
	if (options.command)
		filters->at[filters->count++] = options.command;
	for (size_t i = 0; i < options.operands.count; i++)
		filters->at[filters->count++] = options.operands.at[i];
	options.command = "validate";
	status = options_check(&options, VALIDATE_OPTIONS | OPTION(HELP));
	for (size_t i = 0; !status && i < filters->count; i++)
		status = check_filter(filters->at[i]);
	for (size_t i = 0; !status && i < options.required.count; i++)
		status = check_capability(options.required.at[i]);
	if (!(options.given & OPTION(SEED)))
		options.seed = test_default_seed();
	if (options.given & OPTION(TIMEOUT))
		limit_ns = options.timeout_ns < MAX_LIMIT_NS ? options.timeout_ns : MAX_LIMIT_NS;
	/* A device that needs a longer limit also takes longer over each step. */
	if (test_patience < limit_ns / 4)
		test_patience = limit_ns / 4;
	return status;
}

static int list_cases(void)
{
	json_t *cases = options.json ? json_array() : NULL;
	const struct test *test;

	for (size_t i = 0; (test = test_at(i)); i++) {
		if (!is_chosen(test))
			continue;
		if (options.json)
			json_append(&cases,
				    json_pack("{s:s++, s:b}", "name", test->suite, ".", test->name,
					      "destructive", test->destructive));
		else
			printf("%s.%s\n", test->suite, test->name);
	}
	return options.json ? print_json(stdout, json_pack("{s:o}", "cases", cases)) : 0;
}

static void identify(void)
{
	accel_device *device;
	accel_device_info info;

	if (accel_device_open(options.device, NULL, &device))
		FAIL("%s", accel_error_message());
	info = device_info(device);
	snprintf(identity->name, sizeof(identity->name), "%s", info.name);
	snprintf(identity->description, sizeof(identity->description), "%s", info.description);
	snprintf(identity->firmware, sizeof(identity->firmware), "%s", info.firmware);
	identity->capabilities = capabilities_of(device);
	accel_device_close(device);
}

static void run_case(const struct test *test, uint64_t seed)
{
	report_running(&report, test);
	stop_signal = supervise(test, seed, limit_ns, result);
}

static void check_required(const char *capability)
{
	char name[64];

	if (identity->capabilities >> capability_index(capability) & 1)
		return;
	snprintf(name, sizeof(name), "device_has_%s", capability);
	memset(result, 0, sizeof(*result));
	result->outcome = FAILED;
	snprintf(result->message, sizeof(result->message), "the device lacks %s, which is required",
		 capability);
	report_result(&report, &(struct test){ "validate", name }, options.seed, result);
}

/* These checks count as cases only when they fail. Without a device there is no more to learn. */
static bool check_device(void)
{
	static const struct test opens = { "validate", "device_opens", identify };

	run_case(&opens, options.seed);
	if (result->outcome != PASSED) {
		report_result(&report, &opens, options.seed, result);
		return false;
	}
	report_subject(&report, identity);
	for (size_t i = 0; i < options.required.count; i++)
		check_required(options.required.at[i]);
	return true;
}

/* Nobody would see the rest of a run whose output has gone. */
static bool goes_on(void)
{
	return !stop_signal && !ferror(stdout);
}

static void run_round(uint64_t seed)
{
	const struct test *test;

	for (size_t i = 0; goes_on() && (test = test_at(i)); i++) {
		if (!is_chosen(test))
			continue;
		run_case(test, seed);
		report_result(&report, test, seed, result);
	}
}

static int run_suite(void)
{
	const struct test *test;
	size_t left_out = 0;

	identity = shared_memory(sizeof(*identity));
	result = shared_memory(sizeof(*result));
	if (!identity || !result ||
	    (options.device && *options.device && setenv("ACCEL_DEVICE", options.device, 1)))
		return print_no_memory();
	if (report_start(&report, &options, options.seed))
		return EXIT_FAILURE;
	supervise_start();
	if (check_device()) {
		for (uint64_t i = 0; goes_on() && i < (options.repeat ?: 1); i++)
			run_round(options.seed + i);
		for (size_t i = 0; (test = test_at(i)); i++)
			left_out += matches(test) && !is_chosen(test);
	}
	return report_finish(&report, left_out);
}

/* Dying of the signal itself, not exiting, is what makes a shell stop its loop too. */
static void die_of(int number)
{
	sigset_t none;

	sigemptyset(&none);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
	int status = read_options(argc, argv);

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (status)
		return status;
	if (options.given & OPTION(HELP)) {
		printf("Usage: %s [GLOB]... [OPTION]...\n\n", argv[0]);
		options_describe(VALIDATE_OPTIONS);
		return print_flush();
	}
	if (options.given & OPTION(LIST))
		return list_cases() ?: print_flush();
	status = run_suite();
	if (stop_signal)
		die_of(stop_signal);
	return status;
}
