/* SPDX-License-Identifier: MIT */
#include "doctor.h"

#include <stdarg.h>
#include <string.h>

#define LINE_WIDTH 80
#define INDENT 23

static const char *const levels[LEVEL_COUNT] = { "ok", "note", "warning", "error" };

static const struct {
	const char *name;
	void (*run)(struct doctor *doctor);
	bool needs_device;
} checks[] = {
	{ "io_uring", check_io_uring },	    { "memlock", check_memlock },
	{ "rlimits", check_rlimits },	    { "device-nodes", check_device_nodes },
	{ "round-trip", check_round_trip }, { "huge-pages", check_huge_pages, true },
	{ "memory", check_memory, true },   { "cpus", check_cpus, true },
	{ "numa", check_numa, true },
};

void doctor_find(struct doctor *doctor, enum level level, const char *remedy, const char *format,
		 ...)
{
	char text[2 * ACCEL_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	doctor->counts[level]++;
	json_append(&doctor->findings,
		    json_pack("{s:s, s:s, s:o, s:o}", "check", doctor->check, "level",
			      levels[level], "finding", json_text(text), "remedy",
			      remedy ? json_text(remedy) : json_null()));
}

const char *doctor_setting(const char *path, char text[static SETTING_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, SETTING_SIZE, file))
		text[0] = '\0';
	if (file)
		fclose(file);
	text[strcspn(text, "\n")] = '\0';
	return text;
}

/* Breaks text at spaces. The first line starts with head. */
static void print_wrapped(const char *head, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, " ");

		while (text[length]) {
			size_t longer = length + 1 + strcspn(text + length + 1, " ");

			if (INDENT + longer > LINE_WIDTH)
				break;
			length = longer;
		}
		print_line(stdout, "%-*s%.*s", INDENT, head, (int)length, text);
		text += length + !!text[length];
		head = "";
	}
}

static const char *field(const json_t *finding, const char *key)
{
	return json_string_value(json_object_get(finding, key)) ?: "";
}

static void report_text(const struct doctor *doctor)
{
	json_t *finding;
	size_t i;

	json_array_foreach(doctor->findings, i, finding) {
		char head[INDENT + 1];

		snprintf(head, sizeof(head), "%-9s%s", field(finding, "level"),
			 field(finding, "check"));
		print_wrapped(head, field(finding, "finding"));
		print_wrapped("           remedy:", field(finding, "remedy"));
	}
	printf("\nErrors: %d. Warnings: %d. Notes: %d.\n", doctor->counts[LEVEL_ERROR],
	       doctor->counts[LEVEL_WARNING], doctor->counts[LEVEL_NOTE]);
}

static int report_json(const struct doctor *doctor)
{
	return print_json(stdout, json_pack("{s:O, s:i, s:i, s:i}", "findings", doctor->findings,
					    "errors", doctor->counts[LEVEL_ERROR], "warnings",
					    doctor->counts[LEVEL_WARNING], "notes",
					    doctor->counts[LEVEL_NOTE]));
}

static int examine(const struct options *options)
{
	struct doctor doctor = { .name = options->device, .findings = json_array() };
	int status = 0;

	if (!doctor.name || !*doctor.name)
		doctor.name = getenv("ACCEL_DEVICE") ?: "";
	for (size_t i = 0; i < sizeof(checks) / sizeof(checks[0]); i++) {
		doctor.check = checks[i].name;
		if (doctor.device || !checks[i].needs_device)
			checks[i].run(&doctor);
	}
	accel_device_close(doctor.device);

	if (options->json || !doctor.findings)
		status = report_json(&doctor);
	else
		report_text(&doctor);
	json_decref(doctor.findings);
	if (!status && doctor.counts[LEVEL_ERROR])
		return print_flush() ?: print_error("the device does not work here");
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check this machine's set-up, and say how to mend it",
	.details =
		"Checks io_uring, resource limits, device nodes, huge pages, CPUs and NUMA, and\n"
		"makes a round trip through the device. Run it as the server's user, in the\n"
		"server's container. Only an error, which means that the device does not work,\n"
		"makes the exit status 1.\n",
	.examples = "  accelctl doctor\n"
		    "  accelctl doctor -d soft:memory=discrete\n"
		    "  accelctl doctor --json | jq -e '.errors + .warnings == 0'\n",
	.options = OPTION(DEVICE) | OPTION(JSON),
	.run = examine,
};
