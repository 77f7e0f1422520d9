/* SPDX-License-Identifier: MIT */
#include "input.h"

#include "path.h"
#include "print.h"
#include "progress.h"

#include <accel/transfer.h>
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
	input->regular = !fstat(fd, &info) && S_ISREG(info.st_mode);
	return place.fd < 0 && input->regular ? 0 : input_load(input, device);
}

/* Leaves the file's position after the data, as reading it would, for the array that follows. */
static int load_file(struct input *input, accel_device *device)
{
	struct progress progress = progress_start(input->name);
	off_t offset = lseek(input->reader.fd, 0, SEEK_CUR);
	const accel_load_desc *from =
		ACCEL_DESC(accel_load_desc, .fd = input->reader.fd, .offset = (uint64_t)offset,
			   .progress = progress_show, .context = &progress);
	accel_queue *queue;
	accel_fence fence;
	accel_status status =
		accel_queue_create(device, ACCEL_DESC(accel_queue_desc, .depth = 1), &queue)
			?: accel_submit_load(queue, accel_buffer_slice(input->buffer), from,
					     &fence);

	if (!status) {
		/* The load has `progress` until it ends. */
		do
			status = accel_wait(fence, ACCEL_FOREVER);
		while (status == ACCEL_INTERRUPTED);
	}
	progress_end(&progress);
	accel_queue_destroy(queue);
	if (status)
		return refuse(input, accel_error_message());
	lseek(input->reader.fd, offset + (off_t)input->reader.size, SEEK_SET);
	return 0;
}

int input_load(struct input *input, accel_device *device)
{
	if (input->buffer)
		return 0;
	if (accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = input->reader.size),
				&input->buffer))
		return refuse(input, accel_error_message());
	if (input->regular && npy_is_plain(&input->reader)) {
		if (load_file(input, device))
			return EXIT_FAILURE;
	} else if (!npy_read_data(&input->reader, accel_buffer_data(input->buffer))) {
		return refuse(input, input->reader.error);
	}
	close_file(input);
	return 0;
}

void input_close(struct input *input)
{
	close_file(input);
	accel_buffer_destroy(input->buffer);
}
