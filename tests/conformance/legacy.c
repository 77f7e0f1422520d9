/* SPDX-License-Identifier: MIT */
/* Exported functions as targets, and XLA's API versions 1 to 3. */
#include "harness/fixture.h"

#include <string.h>

static const accel_shape vectors[] = { { ACCEL_F32, 1, { 3 } }, { ACCEL_F32, 1, { 3 } } };
static const accel_shape bytes = { ACCEL_U8, 1, { 16 } };
static const float a[] = { 1, 2, 3 };
static const float b[] = { 4, 8, 12 };

static accel_status create(struct fixture *f, accel_thunk_desc desc)
{
	accel_status status;

	desc.struct_size = sizeof(desc);
	desc.module = f->module;
	status = accel_thunk_create(f->device, &desc, &f->thunks[f->thunk_count]);
	f->thunk_count += !status;
	return status;
}

#define CREATE(f, ...) create(f, (accel_thunk_desc){ .target = __VA_ARGS__ })
#define TWO_TO(count) .args = vectors, .arg_count = 2, .result_count = (count)
#define ECHO "echo_v3", .results = &bytes, .result_count = 1, .api_version = 3

static accel_thunk *latest(const struct fixture *f)
{
	return f->thunks[f->thunk_count - 1];
}

static accel_thunk_info latest_info(const struct fixture *f)
{
	accel_thunk_info info = { sizeof(info) };

	CHECK_OK(accel_thunk_get_info(latest(f), &info));
	return info;
}

static accel_buffer *vector(struct fixture *f, const float *values)
{
	return fixture_buffer(f, values, sizeof(a));
}

static bool holds(accel_buffer *buffer, const float *want)
{
	const float *have = accel_buffer_data(buffer);

	return have[0] == want[0] && have[1] == want[1] && have[2] == want[2];
}

TEST(legacy, one_result_is_an_array_unless_a_flag_makes_it_a_tuple)
{
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	for (int boxed = 0; boxed < 2; boxed++) {
		uint32_t flags = boxed ? ACCEL_THUNK_TUPLE_RESULT : 0;
		accel_buffer *y = vector(&f, NULL);

		CHECK_OK(CREATE(&f, boxed ? "boxed_add_v1" : "add_v1", TWO_TO(1), .api_version = 1,
				.flags = flags));
		CHECK_OK(fixture_run(&f, latest(&f), BUFFERS(vector(&f, a), vector(&f, b), y)));
		CHECK(holds(y, (float[]){ 5, 10, 15 }));
		CHECK_EQ(latest_info(&f).flags, flags);
		CHECK_EQ(latest_info(&f).api_version, 1);
	}
	fixture_close(&f);
}

TEST(legacy, several_results_or_none_are_a_tuple)
{
	accel_buffer *y, *z;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	y = vector(&f, NULL);
	z = vector(&f, NULL);
	CHECK_OK(CREATE(&f, "swap_v1", TWO_TO(2), .api_version = 1));
	CHECK_OK(fixture_run(&f, latest(&f), BUFFERS(vector(&f, a), vector(&f, b), y, z)));
	CHECK(holds(y, b) && holds(z, a));
	CHECK_EQ(latest_info(&f).flags, ACCEL_THUNK_TUPLE_RESULT);
	CHECK_OK(CREATE(&f, "nothing_v1", .api_version = 1));
	CHECK_OK(fixture_run(&f, latest(&f), NULL, 0));
	fixture_close(&f);
}

TEST(legacy, a_status_starts_as_success_and_the_last_word_counts)
{
	accel_buffer *x, *y, *zero;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	x = vector(&f, b);
	y = vector(&f, NULL);
	zero = vector(&f, NULL);
	CHECK_OK(CREATE(&f, "divide_v2", TWO_TO(1), .api_version = 2, .config = "{not parsed"));
	CHECK_FAILS(fixture_run(&f, latest(&f), BUFFERS(x, zero, y)), ACCEL_INTERNAL,
		    "'divide_v2': 100%s zero");
	CHECK(!strstr(accel_error_message(), "not this"));
	CHECK_OK(fixture_run(&f, latest(&f), BUFFERS(x, vector(&f, a), y)));
	CHECK(holds(y, (float[]){ 4, 4, 4 }));
	CHECK_OK(fixture_run(&f, latest(&f), BUFFERS(zero, zero, y)));
	fixture_close(&f);
}

TEST(legacy, opaque_bytes_arrive_as_they_are)
{
	static char large[1 << 20];
	accel_buffer *y;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	y = fixture_buffer(&f, NULL, 16);
	for (size_t size = 0; size <= 14; size++) {
		char want[16] = { [15] = (char)size };

		for (size_t i = 0; i < size; i++)
			want[i] = (char)(i % 3 ? test_random() : 0);
		CHECK_OK(CREATE(&f, ECHO, .config = size ? want : NULL, .config_size = size));
		CHECK_OK(fixture_run(&f, latest(&f), &y, 1));
		CHECK(!memcmp(accel_buffer_data(y), want, 16));
		CHECK_EQ(latest_info(&f).config_size, size);
		CHECK(!memcmp(latest_info(&f).config, want, size));
	}
	memset(large, 'x', sizeof(large));
	CHECK_OK(CREATE(&f, ECHO, .config = large, .config_size = sizeof(large)));
	CHECK_FAILS(fixture_run(&f, latest(&f), &y, 1), ACCEL_INTERNAL, "'echo_v3': xxxxxxxx");
	fixture_close(&f);
}

TEST(legacy, a_module_lists_its_own_functions_after_its_kernels)
{
	accel_target_info info = { sizeof(info) };
	char names[512];
	char *end = names;
	accel_buffer *y;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	for (size_t i = 0; i < accel_module_target_count(f.module); i++) {
		CHECK_OK(accel_module_get_target(f.module, i, &info));
		CHECK(!strcmp(info.kind, i ? "function" : "kernel"));
		CHECK(end + strlen(info.name) + 2 < names + sizeof(names));
		end = stpcpy(stpcpy(end, info.name), " ");
	}
	CHECK(!strcmp(names,
		      "both add_v1 boxed_add_v1 divide_v2 echo_v3 fill_v1 nothing_v1 swap_v1 "));
	CHECK_FAILS(CREATE(&f, "abort", .api_version = 1), ACCEL_NOT_FOUND, "no target 'abort'");
	CHECK_FAILS(CREATE(&f, "a_variable", .api_version = 1), ACCEL_NOT_FOUND, "no target");
	CHECK_FAILS(CREATE(&f, "swop_v1", .api_version = 1), ACCEL_NOT_FOUND, "is 'swap_v1'");

	y = fixture_values(&f, 1);
	CHECK_OK(fixture_run(&f, fixture_thunk(&f, "both", "-> s64[]", NULL), &y, 1));
	CHECK_EQ(VALUES(y)[0], 1);
	CHECK_EQ(latest_info(&f).api_version, 4);
	fixture_close(&f);
}

TEST(legacy, a_forgotten_version_names_the_remedy_and_the_device_lives)
{
	static const char *const targets[] = { "add_v1",    "swap_v1", "nothing_v1",
					       "divide_v2", "echo_v3", "fill_v1" };
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		/* The code depends on whether the XLA plug-in is there. */
		CHECK(CREATE(&f, targets[i], TWO_TO(1)));
		CHECK_CONTAINS(accel_error_message(), "give api_version 1, 2 or 3");
	}
	CHECK_FAILS(CREATE(&f, "echo_v3", .config = "bytes"), ACCEL_INVALID_ARGUMENT,
		    "give api_version");
	CHECK_OK(CREATE(&f, "nothing_v1", .api_version = 1));
	CHECK_OK(fixture_run(&f, latest(&f), NULL, 0));
	fixture_close(&f);
}

TEST(legacy, bad_descriptions_are_refused)
{
	accel_attrs *attrs;
	struct fixture f;

	fixture_open(&f, MODULE_PATH("legacy"));
	CHECK_OK(accel_attrs_create(&attrs));
	CHECK_FAILS(CREATE(&f, "both", .api_version = 1), ACCEL_INVALID_ARGUMENT,
		    "leave out api_version");
	CHECK_FAILS(CREATE(&f, "add_v1", .api_version = 5), ACCEL_INVALID_ARGUMENT, "0 to 4");
	CHECK_FAILS(CREATE(&f, "add_v1", .api_version = 1, .flags = 1), ACCEL_INVALID_ARGUMENT,
		    "unknown flags");
	CHECK_FAILS(CREATE(&f, ECHO, .attrs = attrs), ACCEL_INVALID_ARGUMENT, "no attributes");
	CHECK_FAILS(CREATE(&f, "add_v1,instantiate=swap_v1", .api_version = 1),
		    ACCEL_INVALID_ARGUMENT, "leave out api_version");
	CHECK_FAILS(CREATE(&f, "add_v1", .result_count = 1, .api_version = 1),
		    ACCEL_INVALID_ARGUMENT, "give the results' shapes");
	accel_attrs_destroy(attrs);
	fixture_close(&f);
}
