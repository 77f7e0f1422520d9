/* SPDX-License-Identifier: MIT */
#include "input.h"

#include "path.h"
#include "print.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define refuse(input, why) print_error("cannot read %s: %s", (input)->name, why)

static void close_file(struct input *input)
{
	if (input->open)
		close(input->reader.fd);
	input->open = false;
}

int input_open(struct input *input, const char *name, accel_device *device)
{
	struct place place;
	struct stat info;
	int fd;

	*input = (struct input){ .name = name };
	if (!path_resolve(name, O_RDONLY, &place))
		return refuse(input, strerror(errno));
	if (place.fd >= 0)
		fd = fcntl(place.fd, F_DUPFD_CLOEXEC, 0);
	else
		fd = open(name, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return refuse(input, strerror(errno));
	input->reader.fd = fd;
	input->open = true;

	if (isatty(fd))
		return refuse(input, "it is a terminal, and an array is binary");
	if (!npy_read_header(&input->reader, fd))
		return refuse(input, input->reader.error);
	if (place.fd < 0 && !fstat(fd, &info) && S_ISREG(info.st_mode))
		return 0;
	return input_load(input, device);
}

int input_load(struct input *input, accel_device *device)
{
	if (input->buffer)
		return 0;
	if (accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = input->reader.size),
				&input->buffer))
		return refuse(input, accel_error_message());
	if (!npy_read_data(&input->reader, accel_buffer_data(input->buffer)))
		return refuse(input, input->reader.error);
	close_file(input);
	return 0;
}

void input_close(struct input *input)
{
	close_file(input);
	accel_buffer_destroy(input->buffer);
}
