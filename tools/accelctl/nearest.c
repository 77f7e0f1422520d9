/* SPDX-License-Identifier: MIT */
#include "nearest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define MAX_LENGTH 31

/* Insertions, deletions, changes and swaps of neighbours that turn word into name. */
static size_t count_edits(const char *word, size_t length, const char *name, size_t name_length)
{
	unsigned char cost[MAX_LENGTH + 1][MAX_LENGTH + 1];

	for (size_t i = 0; i <= length; i++) {
		for (size_t j = 0; j <= name_length; j++) {
			int best;

			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			best = cost[i - 1][j - 1] +
			       (tolower((unsigned char)word[i - 1]) != name[j - 1]);
			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && word[i - 1] == name[j - 2] &&
			    word[i - 2] == name[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[length][name_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t length = strlen(name);
	size_t distance;

	if (nearest->length > MAX_LENGTH || length > MAX_LENGTH)
		return;
	distance = count_edits(nearest->word, nearest->length, name, length);
	if (2 * distance > MAX(length, nearest->length))
		return;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = name;
		nearest->distance = distance;
	}
}
