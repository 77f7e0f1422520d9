/* SPDX-License-Identifier: MIT */
#include "validate/report.h"

#include "accelctl/print.h"
#include "harness/needs.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char *const outcome_names[] = { "passed", "failed", "skipped" };

/* A string, since JSON's readers round integers above 2^53. */
static json_t *json_seed(uint64_t seed)
{
	return json_sprintf("%" PRIu64, seed);
}

static void set(struct report *report, const char *key, json_t *value)
{
	if (json_object_set_new(report->run, key, value))
		report->status = print_no_memory();
}

static void print_indented(const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		print_line(stdout, "    %.*s", (int)length, text);
		text += length + (text[length] == '\n');
	}
}

int report_start(struct report *report, const struct options *options, uint64_t seed)
{
	time_t now = time(NULL);
	char started[32];

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%S", gmtime(&now));
	*report = (struct report){ .json = options->json };
	report->run = json_pack("{s:n, s:s, s:o, s:s, s:[]}", "device", "library", accel_version(),
				"seed", json_seed(seed), "started", started, "cases");
	if (!report->run)
		return print_no_memory();
	return options->junit ? junit_open(&report->junit, options->junit, report->run) : 0;
}

void report_subject(struct report *report, const struct identity *identity)
{
	json_t *names = json_array();

	for (size_t i = 0; capability_name(i); i++) {
		if (identity->capabilities >> i & 1)
			json_append(&names, json_string(capability_name(i)));
	}
	/* clang-format off */
	set(report, "device", json_pack("{s:o, s:o, s:o, s:o}",
					"name", json_text(identity->name),
					"description", json_text(identity->description),
					"firmware", json_text(identity->firmware),
					"capabilities", names));
	/* clang-format on */
	if (!report->json)
		print_line(stdout, "Device %s, firmware %s, seed %s", identity->name,
			   identity->firmware,
			   json_string_value(json_object_get(report->run, "seed")));
}

void report_running(struct report *report, const struct test *test)
{
	if (junit_update(&report->junit, report->run, test))
		report->status = EXIT_FAILURE;
}

static void print_result(const struct test *test, uint64_t seed, const struct result *result)
{
	print_indented(result->output);
	if (result->outcome == SKIPPED)
		print_line(stdout, "    skipped: %s", result->message);
	if (result->outcome == FAILED) {
		print_indented(result->report);
		print_indented(result->message);
		printf("    the seed was %" PRIu64 "\n", seed);
	}
	printf("%s  %s.%s\n", OUTCOME_LABEL(result->outcome), test->suite, test->name);
}

void report_result(struct report *report, const struct test *test, uint64_t seed,
		   const struct result *result)
{
	json_t *entry;

	report->counts[result->outcome]++;
	if (!report->json)
		print_result(test, seed, result);
	if (!report->json && !report->junit.name)
		return;
	/* clang-format off */
	entry = json_pack("{s:o, s:s, s:o, s:f, s:o, s:o, s:o}",
			  "name", json_sprintf("%s.%s", test->suite, test->name),
			  "result", outcome_names[result->outcome],
			  "seed", json_seed(seed),
			  "seconds", (double)result->ns / 1e9,
			  "message", json_text(result->message),
			  "output", json_text(result->output),
			  "device_report", json_text(result->report));
	/* clang-format on */
	if (json_array_append_new(json_object_get(report->run, "cases"), entry))
		report->status = print_no_memory();
}

int report_finish(struct report *report, size_t left_out)
{
	const uint64_t *counts = report->counts;

	for (int i = 0; i < OUTCOME_COUNT; i++)
		set(report, outcome_names[i], json_integer((json_int_t)counts[i]));
	set(report, "left_out", json_integer((json_int_t)left_out));
	if (junit_close(&report->junit, report->run))
		report->status = EXIT_FAILURE;
	if (report->json) {
		report->status |= print_json(stdout, json_incref(report->run));
	} else {
		if (left_out)
			printf("Cases that reset the device, and need --destructive: %zu\n",
			       left_out);
		printf("%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " skipped\n",
		       counts[PASSED], counts[FAILED], counts[SKIPPED]);
	}
	json_decref(report->run);
	return print_flush() || report->status || counts[FAILED];
}
