/* SPDX-License-Identifier: MIT */
/* Kernels that show what memory a device can reach, and until when. */
#include <accel/kernel.h>
#include <stdio.h>

static accel_status count_forever(const accel_call *call)
{
	for (volatile uint64_t *count = call->results[0].data; ++*count;)
		continue;
	return ACCEL_OK;
}

/* Argument: a word's complement. Counts that word in all the memory that the process shares. */
static accel_status search(const accel_call *call)
{
	uint64_t complement = *(const uint64_t *)call->args[0].data;
	FILE *maps = fopen("/proc/self/maps", "re");
	uint64_t found = 0;
	char line[4352];

	if (!maps)
		return ACCEL_UNAVAILABLE;
	while (fgets(line, sizeof(line), maps)) {
		char mode[5];
		void *start;
		void *end;

		if (sscanf(line, "%p-%p %4s", &start, &end, mode) != 3 || mode[0] != 'r' ||
		    mode[3] != 's')
			continue;
		for (const uint64_t *word = start; word != end; word++)
			found += ~*word == complement;
	}
	fclose(maps);
	*(uint64_t *)call->results[0].data = found;
	return ACCEL_OK;
}

ACCEL_MODULE({ "count_forever", count_forever }, { "search", search });
