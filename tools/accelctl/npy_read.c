/* SPDX-License-Identifier: MIT */
/* Reading a .npy file from front to back, so that a pipe serves as well as a file. */
#include "npy.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What people pass by mistake, by its first bytes. */
static const struct {
	const char *magic;
	const char *advice;
} impostors[] = {
	{ "PK\3\4", "a zip archive, such as an .npz; unzip it to get the .npy files" },
	{ "PK\5\6", "an empty zip archive, such as an .npz" },
	{ "\x1f\x8b", "compressed with gzip; pass <(zcat FILE) instead" },
	{ "\x80", "probably a pickle; write it with numpy.save()" },
	{ "versio", "probably a Git LFS pointer; run git lfs pull" },
	{ NULL, NULL },
};

/* *got is below size only at the end of the file. */
static bool read_most(struct npy_reader *reader, void *data, size_t size, size_t *got)
{
	for (*got = 0; *got < size;) {
		ssize_t count = read(reader->fd, (char *)data + *got, size - *got);

		if (count > 0)
			*got += (size_t)count;
		else if (!count)
			break;
		else if (errno == EAGAIN) /* an inherited descriptor may be non-blocking */
			poll(&(struct pollfd){ reader->fd, POLLIN }, 1, -1);
		else if (errno != EINTR)
			return npy_fail(reader, "%s", strerror(errno));
	}
	return true;
}

static bool read_all(struct npy_reader *reader, void *data, size_t size, const char *part)
{
	size_t got;

	if (!read_most(reader, data, size, &got))
		return false;
	return got == size || npy_fail(reader, "truncated: it ends within its %s", part);
}

static bool read_magic(struct npy_reader *reader)
{
	char magic[NPY_MAGIC_SIZE + 1] = "";
	size_t got;

	if (!read_most(reader, magic, NPY_MAGIC_SIZE, &got))
		return false;
	if (!got)
		return npy_fail(reader, "not a .npy file: it is empty");
	if (!memcmp(magic, NPY_MAGIC, got))
		return true;
	for (size_t i = 0; impostors[i].magic; i++) {
		if (!strncmp(magic, impostors[i].magic, strlen(impostors[i].magic)))
			return npy_fail(reader, "not a .npy file: it is %s", impostors[i].advice);
	}
	return npy_fail(reader, "not a .npy file: it does not start as numpy.save() starts one");
}

static bool read_header_size(struct npy_reader *reader, uint32_t *size)
{
	uint8_t version[2];

	if (!read_all(reader, version, sizeof(version), "header"))
		return false;
	if (version[0] < 1 || version[0] > 3 || version[1])
		return npy_fail(reader, "its format version is %u.%u, not 1.0, 2.0 or 3.0",
				version[0], version[1]);
	*size = 0;
	if (!read_all(reader, size, version[0] == 1 ? 2 : 4, "header"))
		return false;
	*size = le32toh(*size);
	if (*size > NPY_MAX_HEADER)
		return npy_fail(reader, "its header of %u bytes is above the limit of %u", *size,
				NPY_MAX_HEADER);
	return true;
}

static bool check_length(struct npy_reader *reader)
{
	off_t offset = lseek(reader->fd, 0, SEEK_CUR);
	struct stat info;

	if (offset < 0 || fstat(reader->fd, &info) || !S_ISREG(info.st_mode) ||
	    info.st_size < offset || (uint64_t)(info.st_size - offset) >= reader->size)
		return true;
	return npy_fail(reader,
			"truncated: its shape needs %" PRIu64 " bytes of data, but it has %jd",
			reader->size, (intmax_t)(info.st_size - offset));
}

bool npy_read_header(struct npy_reader *reader, int fd)
{
	uint32_t size;
	char *text;
	bool ok;

	*reader = (struct npy_reader){ .fd = fd };
	if (!read_magic(reader) || !read_header_size(reader, &size))
		return false;
	text = calloc(1, size + 1);
	if (!text)
		return npy_fail(reader, "out of memory");
	ok = read_all(reader, text, size, "header") && npy_parse_header(reader, text, size);
	free(text);
	return ok && check_length(reader);
}

static void swap_bytes(void *data, size_t size, accel_dtype dtype)
{
	bool complex = dtype == ACCEL_C64 || dtype == ACCEL_C128;
	size_t width = accel_dtype_size(dtype) / (complex ? 2 : 1);
	uint16_t *u16 = data;
	uint32_t *u32 = data;
	uint64_t *u64 = data;

	for (size_t i = 0; width == 2 && i < size / 2; i++)
		u16[i] = __builtin_bswap16(u16[i]);
	for (size_t i = 0; width == 4 && i < size / 4; i++)
		u32[i] = __builtin_bswap32(u32[i]);
	for (size_t i = 0; width == 8 && i < size / 8; i++)
		u64[i] = __builtin_bswap64(u64[i]);
}

bool npy_read_elements(struct npy_reader *reader, void *data, size_t size)
{
	if (!read_all(reader, data, size, "data"))
		return false;
	if (reader->swapped)
		swap_bytes(data, size, reader->shape.dtype);
	return true;
}

bool npy_read_data(struct npy_reader *reader, void *data)
{
	if (reader->fortran && reader->shape.rank > 1 && reader->size)
		return npy_read_fortran(reader, data);
	return npy_read_elements(reader, data, reader->size);
}
