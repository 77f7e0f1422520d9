/* SPDX-License-Identifier: MIT */
#include "core/text.h"

#include "common/utf8.h"

#include <accel/ring.h>
#include <string.h>

/* Names are compared by this many of their first bytes. */
#define MAX_COMPARED 128

void text_from_device(char *to, const char *from, size_t size)
{
	size_t length = 0;

	while (length < size - 1 && (to[length] = accel_read_once(&from[length])))
		length++;
	to[length] = '\0';
}

void text_print(FILE *out, const char *text)
{
	char piece[UTF8_PIECE_SIZE];

	while (*text)
		fputs(utf8_take_escaped(&text, piece), out);
}

static int fold(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions and substitutions, case aside. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED);
	size_t b_length = strnlen(b, MAX_COMPARED);
	size_t row[MAX_COMPARED + 1];

	for (size_t j = 0; j <= MAX_COMPARED; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replaced = diagonal + (fold(a[i]) != fold(b[j]));

			diagonal = row[j + 1];
			row[j + 1] = least(replaced, least(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

void guess_consider(struct guess *guess, const char *candidate)
{
	size_t distance = 2 * edit_distance(guess->name, candidate);

	/* "mul" is nearer to "multiply" than to "matmul", whatever the count of edits says. */
	if (distance > 1 && !strncmp(guess->name, candidate, strlen(guess->name)))
		distance = 1;
	if (!guess->best || distance < guess->distance) {
		guess->best = candidate;
		guess->distance = distance;
	}
}
