/* SPDX-License-Identifier: MIT */
#include "hlo_file.h"

#include "path.h"
#include "print.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct text {
	char *bytes;
	size_t size;
	size_t capacity;
};

void hlo_file_report(const char *name)
{
	const char *message = accel_error_message();

	print_message("%s:%s%s", strcmp(name, "-") ? name : "<stdin>",
		      isdigit((unsigned char)*message) ? "" : " ", message);
}

/* Returns 0 or an errno value. */
static int read_all(int fd, struct text *text)
{
	struct stat info;

	if (!fstat(fd, &info) && S_ISREG(info.st_mode) &&
	    (uint64_t)info.st_size > ACCEL_MAX_HLO_SIZE)
		return EFBIG;
	while (text->size <= ACCEL_MAX_HLO_SIZE) {
		if (text->size == text->capacity) {
			size_t capacity = MIN(2 * text->capacity ?: 65536, ACCEL_MAX_HLO_SIZE + 1);
			char *bytes = realloc(text->bytes, capacity);

			if (!bytes)
				return ENOMEM;
			*text = (struct text){ bytes, text->size, capacity };
		}

		ssize_t got = read(fd, text->bytes + text->size, text->capacity - text->size);

		if (!got)
			return 0;
		if (got > 0)
			text->size += (size_t)got;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return EFBIG;
}

static int read_file(const char *name, struct text *text)
{
	struct place place;

	if (!path_resolve(name, O_RDONLY, &place))
		return errno;
	if (place.fd >= 0)
		return read_all(place.fd, text);

	int fd = open(name, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return errno;

	int error = read_all(fd, text);

	close(fd);
	return error;
}

int hlo_file_read(const char *name, accel_hlo **hlo)
{
	struct text text = { 0 };
	int error = read_file(name, &text);
	int status = 0;

	*hlo = NULL;
	if (error == EFBIG)
		status = print_error("cannot read %s: it is too large; the limit is %d MiB", name,
				     (int)(ACCEL_MAX_HLO_SIZE >> 20));
	else if (error)
		status = print_error("cannot read %s: %s", name, strerror(error));
	else if (accel_hlo_parse(text.bytes, text.size, hlo))
		status = hlo_file_error(name);
	free(text.bytes);
	return status;
}
