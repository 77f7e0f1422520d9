/* SPDX-License-Identifier: MIT */
/* NumPy's .npy format, for plain numeric arrays. */
#ifndef ACCELCTL_NPY_H
#define ACCELCTL_NPY_H

#include <accel/types.h>

#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_SIZE 6

/* The longest header that is read. NumPy's own limit is 10,000 bytes. */
#define NPY_MAX_HEADER (1u << 20)

/* Holds the header that npy_format_header() gives for any shape. */
#define NPY_HEADER_ROOM 1024

/* A Fortran-order array is read through a buffer of at most this size. */
#define NPY_STAGING_SIZE (16u << 20)

struct npy_reader {
	int fd;
	accel_shape shape;
	uint64_t size; /* bytes of data */
	bool swapped;  /* the file's byte order is not the host's */
	bool fortran;
	char error[256]; /* why the latest call returned false; it may quote the file */
};

/* Reads up to the first byte of data. Where fd's length is known, checks that the data is there. */
bool npy_read_header(struct npy_reader *reader, int fd);

/*
 * Reads reader->size bytes into data, in C order and the host's byte order. Like numpy.load(), it
 * leaves what follows unread, since one file may hold several arrays.
 */
bool npy_read_data(struct npy_reader *reader, void *data);

/* Whether the data is in the file as npy_read_data() would leave it. */
static inline bool npy_is_plain(const struct npy_reader *reader)
{
	return !reader->swapped && !(reader->fortran && reader->shape.rank > 1);
}

/*
 * Writes what numpy.save() puts before the data, and returns its size. 0: NumPy has no such type.
 */
size_t npy_format_header(const accel_shape *shape, char header[NPY_HEADER_ROOM]);

/* NumPy's name for the type, such as "float32", or NULL. */
const char *npy_dtype_name(accel_dtype dtype);

/* Between the npy_*.c files */

/* Fills in the reader from the header's dictionary. text[size] is a NUL. */
bool npy_parse_header(struct npy_reader *reader, const char *text, size_t size);

/* Sets the dtype and the byte order from a type string, such as "<f4". */
bool npy_parse_descr(struct npy_reader *reader, const char *descr);

/* Reads the next size bytes of data, in the host's byte order. */
bool npy_read_elements(struct npy_reader *reader, void *data, size_t size);

bool npy_read_fortran(struct npy_reader *reader, void *data);

#define npy_fail(reader, ...) \
	(snprintf((reader)->error, sizeof((reader)->error), __VA_ARGS__), false)

#endif
