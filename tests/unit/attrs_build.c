/* SPDX-License-Identifier: MIT */
#include "thunk/attrs.h"
#include "thunk/attrs_dict.h"
#include "unit/attrs_dump.h"

#include <stdio.h>
#include <stdlib.h>

static const int32_t one = 1;

TEST(attrs_build, nothing_is_an_empty_dictionary)
{
	CHECK_DUMP(NULL, "{}");
	accel_attrs_destroy(NULL);
}

TEST(attrs_build, every_kind_is_copied_and_sorted)
{
	int16_t values[] = { -1, 2, 3 };
	accel_attrs *attrs;
	accel_attrs *inner;

	CHECK_OK(accel_attrs_create(&attrs));
	CHECK_OK(accel_attrs_create(&inner));
	CHECK_OK(accel_attrs_add_scalar(inner, "eps", ACCEL_F32, &(float){ 1 }));
	CHECK_OK(accel_attrs_add_string(attrs, "é", "a\0b", 3));
	CHECK_OK(accel_attrs_add_dict(attrs, "d", inner));
	CHECK_OK(accel_attrs_add_array(attrs, "a", ACCEL_S16, values, 3));
	CHECK_OK(accel_attrs_add_scalar(attrs, "Z", ACCEL_PRED, &(uint8_t){ 7 }));
	CHECK_OK(accel_attrs_add_array(attrs, "aa", ACCEL_F64, NULL, 0));
	CHECK_OK(accel_attrs_add_string(attrs, "s", NULL, 0));
	values[0] = 0;
	accel_attrs_destroy(inner);
	CHECK_DUMP(attrs, "{Z=pred:1,a=s16[-1,2,3],aa=f64[],d={eps=f32:3f800000},s=\"\","
			  "é=\"a\\00b\"}");
	accel_attrs_destroy(attrs);
}

TEST(attrs_build, a_dictionary_can_be_added_to_itself)
{
	accel_attrs *attrs;

	CHECK_OK(accel_attrs_create(&attrs));
	CHECK_OK(accel_attrs_add_scalar(attrs, "x", ACCEL_S32, &one));
	CHECK_OK(accel_attrs_add_dict(attrs, "b", attrs));
	CHECK_OK(accel_attrs_add_dict(attrs, "a", attrs));
	CHECK_DUMP(attrs, "{a={b={x=s32:1},x=s32:1},b={x=s32:1},x=s32:1}");
	accel_attrs_destroy(attrs);
}

TEST(attrs_build, a_refusal_changes_nothing)
{
	const accel_status bad = ACCEL_INVALID_ARGUMENT;
	accel_attrs *attrs;

	CHECK_FAILS(accel_attrs_create(NULL), bad, "NULL");
	CHECK_OK(accel_attrs_create(&attrs));
	CHECK_OK(accel_attrs_add_scalar(attrs, "x", ACCEL_S32, &one));
	CHECK_FAILS(accel_attrs_add_string(attrs, "x", "", 0), ACCEL_ALREADY_EXISTS, "\"x\"");
	CHECK_FAILS(accel_attrs_add_scalar(NULL, "y", ACCEL_S32, &one), bad, "attrs is NULL");
	CHECK_FAILS(accel_attrs_add_scalar(attrs, NULL, ACCEL_S32, &one), bad, "name is NULL");
	CHECK_FAILS(accel_attrs_add_scalar(attrs, "", ACCEL_S32, &one), bad, "name is empty");
	CHECK_FAILS(accel_attrs_add_scalar(attrs, "y", ACCEL_PRED, NULL), bad, "value is NULL");
	CHECK_FAILS(accel_attrs_add_scalar(attrs, "y", ACCEL_F16, &one), bad, "cannot be f16");
	CHECK_FAILS(accel_attrs_add_scalar(attrs, "y", 0x10000 + ACCEL_S32, &one), bad, "65540");
	CHECK_FAILS(accel_attrs_add_array(attrs, "y", ACCEL_PRED, &one, 1), bad, "cannot be pred");
	CHECK_FAILS(accel_attrs_add_string(attrs, "y", NULL, 1), bad, "value is NULL");
	CHECK_FAILS(accel_attrs_add_dict(attrs, "y\n", NULL), bad, "\"y\\0A\": the dictionary is");
	CHECK_DUMP(attrs, "{x=s32:1}");
	accel_attrs_destroy(attrs);
}

TEST(attrs_build, depth_is_limited)
{
	accel_attrs *attrs;
	accel_attrs *outer;

	CHECK_OK(accel_attrs_create(&attrs));
	for (int depth = 1; depth < ACCEL_MAX_ATTR_DEPTH; depth++) {
		CHECK_OK(accel_attrs_create(&outer));
		CHECK_OK(accel_attrs_add_dict(outer, "a", attrs));
		accel_attrs_destroy(attrs);
		attrs = outer;
	}
	CHECK_FAILS(accel_attrs_add_dict(attrs, "b", attrs), ACCEL_RESOURCE_EXHAUSTED, "32 deep");
	CHECK_EQ(strlen(attrs_dump(attrs)), 2 + strlen("{a=}") * (ACCEL_MAX_ATTR_DEPTH - 1));
	accel_attrs_destroy(attrs);
}

/* The values are far shorter than their counts, so reading one before refusing would fault. */
TEST(attrs_build, size_is_limited_before_a_value_is_read)
{
	const accel_status full = ACCEL_RESOURCE_EXHAUSTED;
	accel_attrs *attrs;

	CHECK_OK(accel_attrs_create(&attrs));

	size_t room = ACCEL_MAX_ATTRS_SIZE - attrs_encoded_size(attrs) -
		      sizeof(struct accel_wire_attr) - 8;
	size_t used = ACCEL_MAX_ATTRS_SIZE - 8;

	CHECK_FAILS(accel_attrs_add_array(attrs, "a", ACCEL_U8, &one, room + 1), full, "256 MiB");
	CHECK_FAILS(accel_attrs_add_string(attrs, "a", "", room), full, "256 MiB");
	CHECK_FAILS(accel_attrs_add_string(attrs, "a", "", SIZE_MAX), full, "256 MiB");
	CHECK_FAILS(accel_attrs_add_array(attrs, "a", ACCEL_S32, &one, SIZE_MAX / 4 + 2), full, "");
	CHECK_DUMP(attrs, "{}");
	accel_attrs_destroy(attrs);

	CHECK_OK(attrs_charge(&used, 2, 4, 0));
	CHECK_FAILS(attrs_charge(&used, 1, 1, 0), full, "256 MiB");
}

static unsigned height(const struct attr *attr)
{
	unsigned left = attr->left ? height(attr->left) : 0;
	unsigned right = attr->right ? height(attr->right) : 0;

	return 1 + (left > right ? left : right);
}

/* An insertion costs the tree's height, which is at most 2 log2(n). */
TEST(attrs_build, keys_in_any_order_keep_the_tree_shallow)
{
	enum {
		KEYS = 100000
	};
	static const int64_t strides[] = { 1, KEYS - 1, 61803 };

	for (size_t s = 0; s < ARRAY_SIZE(strides); s++) {
		accel_attrs *attrs;
		char name[32];

		CHECK_OK(accel_attrs_create(&attrs));
		for (int64_t i = 0; i < KEYS; i++) {
			snprintf(name, sizeof(name), "k%06d", (int)(i * strides[s] % KEYS));
			CHECK_OK(accel_attrs_add_scalar(attrs, name, ACCEL_S32, &one));
		}
		CHECK(height(attrs->root) <= 34);
		CHECK_FAILS(accel_attrs_add_dict(attrs, "k054321", attrs), ACCEL_ALREADY_EXISTS,
			    "");
		CHECK_EQ(strlen(attrs_dump(attrs)), 1 + KEYS * strlen("k000000=s32:1,"));
		accel_attrs_destroy(attrs);
	}
}
