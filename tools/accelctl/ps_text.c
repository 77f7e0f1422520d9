/* SPDX-License-Identifier: MIT */
#include "ps.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

#define CELL_SIZE 32
#define CELL ((char[CELL_SIZE]){ 0 })
#define WIDEST_COLUMN 32

/* Of the columns that hold names. */
struct widths {
	int user;
	int command;
	int name;
};

static long long number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static const char *size_text(double size, char cell[static CELL_SIZE])
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	int unit = 0;

	for (; size >= 1024 && unit < 6; unit++)
		size /= 1024;
	snprintf(cell, CELL_SIZE, "%.*f %s", unit > 0, size, units[unit]);
	return cell;
}

static const char *rate_text(const json_t *object, char cell[static CELL_SIZE])
{
	const json_t *rate = json_object_get(object, "rate");

	snprintf(cell, CELL_SIZE, "%.0f/s", json_real_value(rate));
	return json_is_null(rate) ? "-" : cell;
}

static const char *busy_text(const json_t *object, char cell[static CELL_SIZE])
{
	const json_t *busy = json_object_get(object, "busy");

	snprintf(cell, CELL_SIZE, "%.0f%%", 100 * json_real_value(busy));
	return json_is_null(busy) ? "-" : cell;
}

static const char *first_running(const json_t *device)
{
	json_t *queue;
	size_t i;

	json_array_foreach(json_object_get(device, "queues"), i, queue) {
		if (text(queue, "running"))
			return text(queue, "running");
	}
	return "-";
}

static double memory_in_use(const json_t *device)
{
	const char *scope;
	double sum = 0;
	json_t *size;

	json_object_foreach(json_object_get(json_object_get(device, "memory"), "scopes"), scope,
			    size) sum += json_number_value(size);
	return sum;
}

/* In bytes, so a name that is not plain ASCII can still put its own row out of line. */
static int widest(const json_t *report, const char *key, const char *heading)
{
	size_t width = strlen(heading);
	json_t *device;
	size_t i;

	json_array_foreach(json_object_get(report, "devices"), i, device)
		width = MAX(width, MIN(strlen(text(device, key)), WIDEST_COLUMN));
	return (int)width;
}

static void print_row(FILE *stream, const json_t *device, struct widths widths)
{
	bool stale = json_is_true(json_object_get(device, "stale"));

	print_line(stream, "%7lld %-*s %-*s %-*s %-10s %6lld %5lld %10s %5s %10s %8lld %s",
		   number(device, "pid"), widths.user, text(device, "user"), widths.command,
		   text(device, "command"), widths.name, text(device, "name"),
		   stale ? "no answer" : text(device, "state"), number(device, "queue_count"),
		   number(device, "depth"), rate_text(device, CELL), busy_text(device, CELL),
		   size_text(memory_in_use(device), CELL), number(device, "restarts"),
		   first_running(device));
	if (stale)
		fprintf(stream, "\tstopped or stuck; these are the figures that it last gave\n");
}

static void print_memory(FILE *stream, const json_t *memory)
{
	const char *before = "\tmemory: ";
	const char *scope;
	json_t *value;
	size_t i;

	json_object_foreach(json_object_get(memory, "scopes"), scope, value)
	{
		fprintf(stream, "%s%s %s", before, scope,
			size_text(json_number_value(value), CELL));
		before = ", ";
	}
	json_array_foreach(json_object_get(memory, "nodes"), i, value)
		fprintf(stream, "%s %s on node %lld", i ? "," : ";",
			size_text((double)number(value, "size"), CELL), number(value, "node"));
	if (number(memory, "lost"))
		fprintf(stream, "; %s lost", size_text((double)number(memory, "lost"), CELL));
	fputc('\n', stream);
}

static void print_queue(FILE *stream, const json_t *queue)
{
	const char *running = text(queue, "running");

	fputc('\t', stream);
	print_line(
		stream, "queue %lld: depth %lld of %lld, %s, %s busy; %lld commands in %.3f s%s%s",
		number(queue, "queue"), number(queue, "depth"), number(queue, "capacity"),
		rate_text(queue, CELL), busy_text(queue, CELL), number(queue, "executed"),
		(double)number(queue, "busy_ns") / 1e9, running ? "; running " : "", running ?: "");
}

static void print_failure(FILE *stream, const json_t *error)
{
	time_t when = (time_t)(number(error, "realtime_ns") / (long long)ACCEL_SECOND);
	char date[CELL_SIZE] = "";
	struct tm local;

	if (localtime_r(&when, &local))
		strftime(date, sizeof(date), "%F %T", &local);
	fprintf(stream, "\t%s ", date);
	if (number(error, "queue"))
		fprintf(stream, "queue %lld: ", number(error, "queue"));
	print_line(stream, "%s: %s", text(error, "status"), text(error, "message"));
}

static void print_details(FILE *stream, const json_t *device, bool in_full)
{
	json_t *value;
	size_t i;

	print_memory(stream, json_object_get(device, "memory"));
	if (in_full && number(device, "device_pid"))
		fprintf(stream, "\tdevice's pid: %lld\n", number(device, "device_pid"));
	json_array_foreach(json_object_get(device, "queues"), i, value) {
		if (in_full)
			print_queue(stream, value);
	}
	json_array_foreach(json_object_get(device, "errors"), i, value) {
		if (in_full || !i)
			print_failure(stream, value);
	}
}

void ps_print(FILE *stream, const json_t *report, bool in_full)
{
	struct widths widths = { widest(report, "user", "USER"),
				 widest(report, "command", "COMMAND"),
				 widest(report, "name", "DEVICE") };
	json_t *device;
	size_t i;

	fprintf(stream, "%7s %-*s %-*s %-*s %-10s %6s %5s %10s %5s %10s %8s %s\n", "PID",
		widths.user, "USER", widths.command, "COMMAND", widths.name, "DEVICE", "STATE",
		"QUEUES", "DEPTH", "RATE", "BUSY", "MEMORY", "RESTARTS", "RUNNING");
	json_array_foreach(json_object_get(report, "devices"), i, device) {
		print_row(stream, device, widths);
		print_details(stream, device, in_full);
	}
}
