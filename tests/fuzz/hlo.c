/* SPDX-License-Identifier: MIT */
/* HLO text, and the passes. What is printed must be read back, and then print the same. */
#include "fuzz.h"

static void check_round_trip(const accel_hlo *hlo)
{
	accel_hlo *again;
	char *texts[2];
	size_t sizes[2];

	REQUIRE(!accel_hlo_print(hlo, &texts[0], &sizes[0]));
	if (accel_hlo_parse(texts[0], sizes[0], &again))
		fprintf(stderr, "%s\n%s\n", texts[0], accel_error_message());
	REQUIRE(again && !accel_hlo_print(again, &texts[1], &sizes[1]));
	REQUIRE(sizes[0] == sizes[1] && !memcmp(texts[0], texts[1], sizes[0]));
	free(texts[0]);
	free(texts[1]);
	accel_hlo_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	accel_hlo *hlo;

	if (refused(accel_hlo_parse(data, size, &hlo))) {
		REQUIRE(!hlo);
		return 0;
	}
	check_round_trip(hlo);
	for (size_t i = 0; accel_hlo_pass_name(i); i++) {
		bool changed;

		if (!refused(accel_hlo_run_pass(hlo, accel_hlo_pass_name(i), NULL, 0, &changed)) &&
		    changed)
			check_round_trip(hlo);
	}
	accel_hlo_destroy(hlo);
	return 0;
}
