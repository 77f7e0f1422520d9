/* SPDX-License-Identifier: MIT */
/* --trace and --summary. They cover the calls, and not the reading and writing of files. */
#include "run.h"

#include <inttypes.h>

int run_check_trace(struct run *run)
{
	const char *path = run->options->trace;

	if (!path)
		return 0;
	if (accel_trace_check_path(path))
		return print_library_error();
	for (size_t i = 0; i < run->output_count; i++) {
		if (output_is_at(&run->outputs[i], path))
			return print_error("the output %s and the trace %s are the same file",
					   run->outputs[i].name, path);
	}
	return 0;
}

static int write_trace(accel_profiler *profiler, const char *path)
{
	accel_profiler_info info = { .struct_size = sizeof(info) };

	if (accel_profiler_stop(profiler) || accel_trace_write(profiler, path) ||
	    accel_profiler_get_info(profiler, &info))
		return print_library_error();
	if (info.dropped)
		print_message("warning: dropped events, which %s lacks: %" PRIu64, path,
			      info.dropped);
	return 0;
}

/* A call that fails still gets its trace, which is when one is most wanted. */
int run_profiled(struct run *run)
{
	const struct options *options = run->options;
	bool summarise = options->given & OPTION(SUMMARY);
	accel_profiler *profiler = NULL;
	int status;

	if (summarise && summary_start(&run->summary))
		return EXIT_FAILURE;
	if (options->trace && accel_profiler_start(NULL, &profiler))
		return print_library_error();
	status = run_execute(run);
	if (summarise && summary_stop(&run->summary))
		status = EXIT_FAILURE;
	if (profiler && write_trace(profiler, options->trace))
		status = EXIT_FAILURE;
	accel_profiler_destroy(profiler);
	return status;
}
