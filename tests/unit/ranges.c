/* SPDX-License-Identifier: MIT */
#include "memory/ranges.h"

#include "harness/test.h"

#define SPAN 64

static uint64_t mask_of(struct range range)
{
	uint64_t mask = 0;

	for (uint64_t i = range.begin; i < range.end; i++)
		mask |= UINT64_C(1) << i;
	return mask;
}

static struct range random_range(void)
{
	uint64_t begin = test_random() % SPAN;

	return (struct range){ begin, begin + test_random() % (SPAN - begin + 1) % 13 };
}

TEST(ranges, agree_with_a_bit_mask)
{
	struct ranges set = { 0 };
	uint64_t want = 0;

	for (int i = 0; i < 20000; i++) {
		struct range change = random_range();
		struct range probe = random_range();
		bool adds = test_random() % 2;

		CHECK(adds ? ranges_add(&set, change) : ranges_remove(&set, change));
		want = adds ? want | mask_of(change) : want & ~mask_of(change);
		CHECK_EQ(ranges_count_in(&set, probe), __builtin_popcountll(want & mask_of(probe)));
		/* As many as there are runs of ones. */
		CHECK_EQ(set.all.count, __builtin_popcountll(want & ~(want << 1)));
	}
	ranges_free(&set);
}
