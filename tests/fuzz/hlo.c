/* SPDX-License-Identifier: MIT */
/* HLO text, and the passes. What is printed must be read back, and then print the same. */
#include "program/hlo.h"
#include "fuzz.h"

/* The parser keeps values as text, which the loader has these read. */
static void read_values(const struct hlo_instr *instr)
{
	int64_t numbers[4];
	uint64_t size;
	size_t count;
	void *data;
	char *text;

	if (instr->opcode == HLO_CONSTANT && !refused(hlo_literal(instr, &data, &size)))
		free(data);
	for (size_t i = 0; i < instr->attrs.count; i++) {
		const char *name = instr->attrs.at[i].name;

		if (!refused(hlo_attr_ints(instr, name, numbers, ARRAY_SIZE(numbers), &count)))
			REQUIRE(count <= ARRAY_SIZE(numbers));
		if (!refused(hlo_attr_string(instr, name, &text, &count))) {
			REQUIRE(text && !text[count]);
			free(text);
		}
	}
}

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
	for (size_t i = 0; i < hlo->entry->count; i++)
		read_values(hlo->entry->instrs[i]);
	for (size_t i = 0; accel_hlo_pass_name(i); i++) {
		bool changed;

		if (!refused(accel_hlo_run_pass(hlo, accel_hlo_pass_name(i), NULL, 0, &changed)) &&
		    changed)
			check_round_trip(hlo);
	}
	accel_hlo_destroy(hlo);
	return 0;
}
