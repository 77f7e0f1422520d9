/* SPDX-License-Identifier: MIT */
#include "command.h"
#include "measure.h"

#include <inttypes.h>
#include <signal.h>

/* How often it looks whether the process has ended. */
#define LOOK_NS (20 * ACCEL_MILLISECOND)

/* Those that end the recording. One that is ignored, as under nohup, stays so. */
static sigset_t ending_signals(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++) {
		if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, signals[i]);
	}
	return set;
}

/* Returns whether it was the process that ended. */
static bool await_end(accel_profiler *profiler, uint64_t duration, const sigset_t *signals)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };
	uint64_t start = measure_now();

	while (!accel_profiler_get_info(profiler, &info) && !info.end_ns) {
		uint64_t passed = measure_now() - start;
		uint64_t nap = duration - passed < LOOK_NS ? duration - passed : LOOK_NS;

		if (passed >= duration ||
		    sigtimedwait(signals, NULL, &(struct timespec){ .tv_nsec = (long)nap }) > 0)
			return false;
	}
	return true;
}

static int report(const struct options *options, accel_profiler *profiler, bool ended)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };
	const char *path = options->outputs.at[0];
	double seconds;

	if (accel_profiler_get_info(profiler, &info))
		return print_library_error();
	seconds = (double)(info.end_ns - info.begin_ns) / 1e9;
	if (ended)
		print_message("warning: process %d ended, or closed its last device", options->pid);
	if (info.dropped)
		print_message("warning: dropped events, which %s lacks: %" PRIu64, path,
			      info.dropped);
	if (!options->json) {
		print_line(stdout, "%s: %" PRIu64 " events in %.3f s", path, info.event_count,
			   seconds);
		return 0;
	}
	/* clang-format off */
	return print_json(stdout, json_pack("{s:i, s:o, s:f, s:I, s:I, s:b}",
		"pid", options->pid,
		"file", json_text(path),
		"seconds", seconds,
		"events", (json_int_t)info.event_count,
		"dropped_events", (json_int_t)(info.dropped > INT64_MAX ? INT64_MAX : info.dropped),
		"process_ended", ended));
	/* clang-format on */
}

static int record(const struct options *options)
{
	sigset_t signals = ending_signals();
	accel_profiler *profiler;
	bool ended;
	int status;

	if (!options->pid)
		return print_usage_error("trace needs --pid; accelctl ps lists the processes");
	if (options->outputs.count != 1)
		return print_usage_error("trace needs one -o, with FILE.json or FILE.xplane.pb");
	if (accel_trace_check_path(options->outputs.at[0]))
		return print_library_error();
	sigprocmask(SIG_BLOCK, &signals, NULL);
	if (accel_profiler_start(ACCEL_DESC(accel_profiler_desc, .pid = options->pid), &profiler))
		return print_library_error();
	ended = await_end(profiler, options->seconds_ns ?: ACCEL_FOREVER, &signals);
	/* A second Ctrl-C gives up on the file. */
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	if (accel_profiler_stop(profiler) || accel_trace_write(profiler, options->outputs.at[0]))
		status = print_library_error();
	else
		status = report(options, profiler, ended);
	accel_profiler_destroy(profiler);
	return status;
}

const struct command trace_command = {
	.name = "trace",
	.summary = "profile a running process",
	.details = "Records what process --pid and its devices do, until --seconds have passed, "
		   "Ctrl-C\n"
		   "is pressed or the process ends. Then writes the trace to -o: FILE.json for\n"
		   "Perfetto, or FILE.xplane.pb for xprof.\n",
	.examples = "  accelctl trace --pid 4242 --seconds 5 -o server.json\n"
		    "  accelctl trace --pid 4242 -o server.xplane.pb\n",
	.options = OPTION(PID) | OPTION(SECONDS) | OPTION(OUTPUT) | OPTION(JSON),
	.run = record,
};
