/* SPDX-License-Identifier: MIT */
/* .npy files. An input that starts with a brace is a header's line and then the data. */
#include "accelctl/npy.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static int file_of(const void *preamble, size_t preamble_size, const void *rest, size_t size)
{
	int fd = memfd_create("npy", MFD_CLOEXEC);

	REQUIRE(pwrite(fd, preamble, preamble_size, 0) == (ssize_t)preamble_size);
	REQUIRE(pwrite(fd, rest, size, (off_t)preamble_size) == (ssize_t)size);
	return fd;
}

/* What accelctl would write for this array must be read as the same. */
static void check_round_trip(const struct npy_reader *first, const void *array)
{
	char header[NPY_HEADER_ROOM];
	size_t size = npy_format_header(&first->shape, header);
	int fd = file_of(header, size, array, first->size);
	struct npy_reader again;

	REQUIRE(npy_read_header(&again, fd) && npy_is_plain(&again));
	REQUIRE(again.size == first->size && again.shape.dtype == first->shape.dtype &&
		again.shape.rank == first->shape.rank);
	REQUIRE(!memcmp(again.shape.dims, first->shape.dims, again.shape.rank * sizeof(int64_t)));
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *newline = size && data[0] == '{' ? memchr(data, '\n', size) : NULL;
	uint8_t preamble[10] = NPY_MAGIC "\1";
	struct npy_reader reader;
	int fd;

	if (newline) {
		preamble[8] = (uint8_t)(newline + 1 - data);
		preamble[9] = (uint8_t)((newline + 1 - data) >> 8);
	}
	fd = file_of(preamble, newline ? sizeof(preamble) : 0, data, size);
	if (npy_read_header(&reader, fd)) {
		void *array = reader.size < size ? malloc(reader.size) : NULL;

		REQUIRE(array && npy_read_data(&reader, array));
		check_round_trip(&reader, array);
		free(array);
	} else {
		REQUIRE(*reader.error);
	}
	close(fd);
	return 0;
}
