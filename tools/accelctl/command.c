/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int command_open_device(const struct options *options, const accel_device_options *device_options,
			accel_device **device)
{
	int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	accel_status status;

	*device = NULL;
	if (saved < 0)
		return print_error("cannot duplicate standard output: %s", strerror(errno));
	dup2(STDERR_FILENO, STDOUT_FILENO);
	status = accel_device_open(options->device, device_options, device);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	return status ? print_library_error() : 0;
}
