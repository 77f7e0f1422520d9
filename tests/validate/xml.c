/* SPDX-License-Identifier: MIT */
/* A run in JUnit's XML. Its strings come from jansson, and so are UTF-8 already. */
#include "validate/junit.h"

#include <string.h>

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* XML has no way to say most control characters, U+FFFE or U+FFFF, not even by number. */
static void put_text(FILE *file, const char *text, bool in_attribute)
{
	for (; *text; text++) {
		unsigned char c = (unsigned char)*text;
		bool is_space = c == '\n' || c == '\t';

		if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
			fputs("\xef\xbf\xbd", file);
			text += 2;
		} else if (strchr("<>&\"", c) || (is_space && in_attribute)) {
			fprintf(file, "&#%d;", c);
		} else if ((c < ' ' && !is_space) || c == 0x7f) {
			fprintf(file, "\\x%02x", c);
		} else {
			putc(c, file);
		}
	}
}

static void put_attribute(FILE *file, const char *name, const char *value)
{
	fprintf(file, " %s=\"", name);
	put_text(file, value, true);
	putc('"', file);
}

static void put_property(FILE *file, const char *name, const char *value)
{
	fprintf(file, "    <property name=\"%s\"", name);
	put_attribute(file, "value", value);
	fputs("/>\n", file);
}

static void put_properties(FILE *file, const json_t *run)
{
	const json_t *device = json_object_get(run, "device");
	const json_t *names = json_object_get(device, "capabilities");

	fputs("  <properties>\n", file);
	put_property(file, "seed", text_of(run, "seed"));
	put_property(file, "library", text_of(run, "library"));
	if (json_is_object(device)) {
		put_property(file, "device", text_of(device, "name"));
		put_property(file, "description", text_of(device, "description"));
		put_property(file, "firmware", text_of(device, "firmware"));
	}
	for (size_t i = 0; i < json_array_size(names); i++)
		put_property(file, "capability", json_string_value(json_array_get(names, i)));
	fputs("  </properties>\n", file);
}

static bool ended_as(const json_t *entry, const char *result)
{
	return !strcmp(text_of(entry, "result"), result);
}

static void put_case(FILE *file, const json_t *entry, const char *first_seed)
{
	const char *name = text_of(entry, "name");
	const char *seed = text_of(entry, "seed");
	int dot = (int)strcspn(name, ".");

	fprintf(file, "  <testcase classname=\"%.*s\" name=\"%s", dot, name, name + dot + 1);
	/* Readers merge cases of one name, so later rounds need their own. */
	if (strcmp(seed, first_seed) != 0)
		fprintf(file, " (seed %s)", seed);
	fprintf(file, "\" time=\"%.3f\">", json_real_value(json_object_get(entry, "seconds")));
	if (ended_as(entry, "skipped")) {
		fputs("<skipped", file);
		put_attribute(file, "message", text_of(entry, "message"));
		fputs("/>", file);
	} else if (ended_as(entry, "failed")) {
		fputs("<failure", file);
		put_attribute(file, "message", text_of(entry, "message"));
		fprintf(file, ">The seed was %s.\n", seed);
		put_text(file, text_of(entry, "device_report"), false);
		fputs("</failure>", file);
	}
	if (*text_of(entry, "output")) {
		fputs("<system-out>", file);
		put_text(file, text_of(entry, "output"), false);
		fputs("</system-out>", file);
	}
	fputs("</testcase>\n", file);
}

void xml_write(FILE *file, const json_t *run, const struct test *running)
{
	const json_t *cases = json_object_get(run, "cases");
	size_t count = json_array_size(cases);
	size_t errors = running != NULL;
	size_t failures = 0;
	size_t skipped = 0;
	double seconds = 0;

	for (size_t i = 0; i < count; i++) {
		const json_t *entry = json_array_get(cases, i);

		failures += ended_as(entry, "failed");
		skipped += ended_as(entry, "skipped");
		seconds += json_real_value(json_object_get(entry, "seconds"));
	}
	fprintf(file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"<testsuite name=\"conformance\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" "
		"skipped=\"%zu\" time=\"%.3f\" timestamp=\"%s\">\n",
		count + errors, failures, errors, skipped, seconds, text_of(run, "started"));
	put_properties(file, run);
	for (size_t i = 0; i < count; i++)
		put_case(file, json_array_get(cases, i), text_of(run, "seed"));
	if (running)
		fprintf(file,
			"  <testcase classname=\"%s\" name=\"%s\" time=\"0\">"
			"<error message=\"the run has got no further than this "
			"case\"/></testcase>\n",
			running->suite, running->name);
	fputs("</testsuite>\n</testsuites>\n", file);
}
