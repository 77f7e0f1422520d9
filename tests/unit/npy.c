/* SPDX-License-Identifier: MIT */
#include "accelctl/npy.h"
#include "harness/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DICT(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }"

static int file_of(const void *bytes, size_t size)
{
	int fd = memfd_create("npy", MFD_CLOEXEC);

	CHECK_EQ(pwrite(fd, bytes, size, 0), size);
	return fd;
}

static int npy_of(int version, const char *dict, const void *data, size_t size)
{
	size_t length = strlen(dict);
	uint8_t prefix[] = { 0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, length, length >> 8, 0, 0 };
	off_t start = version == 1 ? 10 : 12;
	int fd = file_of(prefix, start);

	CHECK_EQ(pwrite(fd, dict, length, start), length);
	CHECK_EQ(pwrite(fd, data, size, start + (off_t)length), size);
	return fd;
}

static void load(int fd, struct npy_reader *reader, void *data)
{
	if (!npy_read_header(reader, fd) || !npy_read_data(reader, data))
		FAIL("%s", reader->error);
	close(fd);
}

static void check_refused(int fd, const char *cause)
{
	struct npy_reader reader;

	CHECK(!npy_read_header(&reader, fd));
	CHECK_CONTAINS(reader.error, cause);
	close(fd);
}

TEST(npy, reads_every_spelling_of_a_header_in_every_version)
{
	static const char *const dicts[] = {
		DICT("'|u1'", "(2, 3)") "          \n",
		DICT("'|u1'", "(2L, 3L)"),
		DICT("'u1'", "(2,3,)"),
		DICT("'>u1'", "(np.int64(2), np.uint32(3))"),
		"{u'descr': u'<u1', u'fortran_order': False, u'shape': (2, 3)}",
		"{\"shape\":(2,3),\"fortran_order\":False,\"descr\":\"=u1\"}",
		" {'descr' : '|u1',\n 'fortran_order'\t: False,\r\n 'shape': ( 2 , 3 ) } \n",
	};

	for (size_t i = 0; i < 3 * ARRAY_SIZE(dicts); i++) {
		struct npy_reader reader;
		char data[7] = "";

		load(npy_of((int)(i % 3) + 1, dicts[i / 3], "abcdef", 6), &reader, data);
		CHECK_EQ(reader.shape.dtype, ACCEL_U8);
		CHECK_EQ(reader.shape.rank, 2);
		CHECK_EQ(reader.shape.dims[0], 2);
		CHECK_EQ(reader.shape.dims[1], 3);
		CHECK_CONTAINS(data, "abcdef");
	}
}

TEST(npy, swaps_each_number_of_the_other_byte_order)
{
	static const struct {
		const char *code;
		size_t count;
		accel_dtype dtype;
		const char *want;
	} cases[] = {
		{ "b1", 16, ACCEL_PRED, "0123456789abcdef" },
		{ "f2", 8, ACCEL_F16, "1032547698badcfe" },
		{ "i4", 4, ACCEL_S32, "32107654ba98fedc" },
		{ "u8", 2, ACCEL_U64, "76543210fedcba98" },
		{ "c8", 2, ACCEL_C64, "32107654ba98fedc" },
		{ "c16", 1, ACCEL_C128, "76543210fedcba98" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct npy_reader reader;
		_Alignas(8) char data[17] = "";
		char dict[128];

		snprintf(dict, sizeof(dict), DICT("'%c%s'", "(%zu,)"),
			 __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<', cases[i].code,
			 cases[i].count);
		load(npy_of(1, dict, "0123456789abcdef", 16), &reader, data);
		CHECK_EQ(reader.shape.dtype, cases[i].dtype);
		CHECK_CONTAINS(data, cases[i].want);
	}
}

TEST(npy, refuses_a_bad_header_with_the_cause)
{
	static const char *const cases[][2] = {
		{ DICT("'|O'", "(1,)"), "Python objects" },
		{ DICT("[('a', '<f4')]", "(1,)"), "structured" },
		{ DICT("'<U3'", "(1,)"), "strings" },
		{ DICT("'|S3'", "(1,)"), "strings" },
		{ DICT("'<M8[ns]'", "(1,)"), "datetimes" },
		{ DICT("'<m8[s]'", "(1,)"), "timedeltas" },
		{ DICT("'<f16'", "(1,)"), "long doubles" },
		{ DICT("'<c32'", "(1,)"), "complex long doubles" },
		{ DICT("'<V2'", "(1,)"), "bfloat16" },
		{ DICT("'<i3'", "(1,)"), "unknown dtype '<i3'" },
		{ DICT("''", "(1,)"), "unknown dtype ''" },
		{ DICT("'<f4'", "(-1,)"), "negative" },
		{ DICT("'<f4'", "(1.5,)"), "expected ',' or ')' at column 53" },
		{ DICT("'<f4'", "(,)"), "expected a dimension" },
		{ DICT("'<f4'", "[1]"), "expected a tuple" },
		{ DICT("'<f4'", "(9223372036854775808,)"), "a dimension overflows" },
		{ DICT("'<f4'", "(4294967296, 4294967296)"), "size in bytes overflows" },
		{ DICT("'<f4'", "(2305843009213693952,)"), "size in bytes overflows" },
		{ DICT("'<f4'", "(250000000,)"), "needs 1000000000 bytes of data, but it has 4" },
		{ DICT("'<f4'",
		       "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"),
		  "limit of 32 dimensions" },
		{ DICT("'<f4'", "()") "x", "expected only padding" },
		{ "{'descr': '<f4', 'shape': ()}", "no key 'fortran_order'" },
		{ "{'descr': '<f4', 'order': 'C'}", "unknown key 'order'" },
		{ "{'fortran_order': 0}", "True or False" },
		{ "{'descr': '<f4", "a short string" },
		{ "", "expected '{'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_refused(npy_of(1, cases[i][0], "data", 4), cases[i][1]);
}

TEST(npy, says_what_another_kind_of_file_is)
{
	check_refused(file_of("", 0), "it is empty");
	check_refused(file_of("PK\3\4....", 8), ".npz");
	check_refused(file_of("\x1f\x8b\x08", 3), "gzip");
	check_refused(file_of("\x80\4\x95", 3), "pickle");
	check_refused(file_of("1.0,2.0\n", 8), "not a .npy file");
	check_refused(file_of("\x93NUMPY\4\0", 8), "version is 4.0");
	check_refused(file_of("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "above the limit");
	check_refused(open("/", O_RDONLY), "Is a directory");
}

TEST(npy, every_proper_prefix_is_truncated_in_a_file_and_in_a_pipe)
{
	char bytes[NPY_HEADER_ROOM + 8] = "";
	size_t size = npy_format_header(&(accel_shape){ ACCEL_F32, 1, { 2 } }, bytes) + 8;

	for (size_t cut = 1; cut < size; cut++) {
		struct npy_reader reader;
		float data[2];
		int ends[2];

		check_refused(file_of(bytes, cut), "truncated");
		CHECK_EQ(pipe(ends), 0);
		CHECK_EQ(write(ends[1], bytes, cut), cut);
		close(ends[1]);
		CHECK(!npy_read_header(&reader, ends[0]) || !npy_read_data(&reader, data));
		CHECK_CONTAINS(reader.error, "truncated");
		close(ends[0]);
	}
}

TEST(npy, leaves_what_follows_the_array_unread)
{
	int fd = npy_of(1, DICT("'|i1'", "()"), "7rest", 5);
	struct npy_reader reader;
	char data[8] = "";

	load(dup(fd), &reader, data);
	CHECK_EQ(data[0], '7');
	CHECK_EQ(read(fd, data, sizeof(data)), 4);
	close(fd);
}

TEST(npy, a_mutated_header_is_refused_or_consistent)
{
	static const char alphabet[] = "{}()[],:'\"uL-019 \n\xff";

	for (int round = 0; round < 20000; round++) {
		char dict[] = DICT("'<f4'", "(12, 3L, np.int64(4))");
		size_t size = test_random() % 4 ? strlen(dict) : test_random() % sizeof(dict);
		struct npy_reader reader = { 0 };
		uint64_t want = 4;
		char *text;

		for (uint64_t n = 1 + test_random() % 3; n; n--)
			dict[test_random() % strlen(dict)] =
				alphabet[test_random() % strlen(alphabet)];
		text = strndup(dict, size);
		if (npy_parse_header(&reader, text, size)) {
			for (uint32_t i = 0; i < reader.shape.rank; i++)
				want *= reader.shape.dims[i];
			CHECK_EQ(reader.size, want / 4 * accel_dtype_size(reader.shape.dtype));
		} else {
			CHECK(*reader.error);
		}
		free(text);
	}
}

/* Where the element with this index in C order lies in Fortran order. */
static size_t fortran_index(const accel_shape *shape, size_t index)
{
	size_t result = 0;

	for (uint32_t i = shape->rank; i--; index /= shape->dims[i])
		result = result * shape->dims[i] + index % shape->dims[i];
	return result;
}

static void check_fortran(const accel_shape *shape)
{
	struct npy_reader reader = { .shape = *shape, .fortran = true };
	size_t width = accel_dtype_size(shape->dtype);
	size_t wrong = 0;
	uint64_t *stored;
	char *got;

	CHECK_OK(accel_shape_size(shape, &reader.size));
	stored = malloc(reader.size + 8);
	got = malloc(reader.size ?: 1);
	CHECK(stored && got);
	for (size_t i = 0; i <= reader.size / 8; i++)
		stored[i] = test_random();
	reader.fd = file_of(stored, reader.size);
	CHECK(npy_read_data(&reader, got));
	for (size_t i = 0; i < reader.size / width; i++)
		wrong += !!memcmp(got + i * width, (char *)stored + fortran_index(shape, i) * width,
				  width);
	close(reader.fd);
	free(stored);
	free(got);
	CHECK_EQ(wrong, 0);
}

TEST(npy, fortran_order_becomes_c_order)
{
	static const accel_dtype dtypes[] = { ACCEL_U8, ACCEL_F16, ACCEL_S32, ACCEL_F64,
					      ACCEL_C128 };

	for (int round = 0; round < 300; round++) {
		accel_shape shape = { dtypes[round % ARRAY_SIZE(dtypes)], test_random() % 7 };
		uint64_t room = 20000;

		for (uint32_t i = 0; i < shape.rank; i++) {
			uint64_t most = test_random() % 2 ? 4 : 150;

			shape.dims[i] = (int64_t)(1 + test_random() % (most < room ? most : room));
			room /= shape.dims[i];
		}
		check_fortran(&shape);
	}
	check_fortran(&(accel_shape){ ACCEL_F32, 3, { 4, 0, 5 } });
}

TEST(npy, fortran_order_larger_than_the_staging_buffer)
{
	check_fortran(&(accel_shape){ ACCEL_C128, 3, { 1031, 1, NPY_STAGING_SIZE / 16 / 1001 } });
	check_fortran(&(accel_shape){ ACCEL_C128, 3, { NPY_STAGING_SIZE / 16 + 3, 2, 1 } });
}

TEST(npy, writes_the_header_that_numpy_does)
{
	static const char want[] = "\x93NUMPY\1\0v\0" DICT("'|i1'", "(4,)");
	char header[NPY_HEADER_ROOM];

	CHECK_EQ(npy_format_header(&(accel_shape){ ACCEL_S8, 1, { 4 } }, header), 128);
	CHECK(!memcmp(header, want, sizeof(want) - 1));
	CHECK_EQ(header[127], '\n');
	header[127] = '\0';
	CHECK_EQ(strspn(header + sizeof(want) - 1, " "), 128 - sizeof(want));
	CHECK_EQ(npy_format_header(&(accel_shape){ ACCEL_BF16 }, header), 0);
	CHECK_EQ(npy_format_header(&(accel_shape){ ACCEL_TOKEN }, header), 0);
}

TEST(npy, the_longest_header_fits_and_reads_back)
{
	accel_shape shape = { ACCEL_C128, ACCEL_MAX_RANK };
	char header[NPY_HEADER_ROOM];
	struct npy_reader reader;
	size_t size;

	for (uint32_t i = 1; i < shape.rank; i++)
		shape.dims[i] = INT64_MAX;
	size = npy_format_header(&shape, header);
	CHECK_EQ(size % 64, 0);
	load(file_of(header, size), &reader, NULL);
	CHECK(!memcmp(&reader.shape, &shape, sizeof(shape)));
}
