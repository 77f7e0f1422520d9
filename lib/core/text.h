/* SPDX-License-Identifier: MIT */
/* Text for messages. */
#ifndef CORE_TEXT_H
#define CORE_TEXT_H

#include <stdio.h>

/* Copies at most size - 1 bytes of a string that the device wrote, and may still be changing. */
void text_from_device(char *to, const char *from, size_t size);

/* Prints text that must not drive a terminal: what is not printable UTF-8 comes out as \xNN. */
void text_print(FILE *out, const char *text);

/* The best guess so far at what a misspelt name meant. Start with { name }. */
struct guess {
	const char *name;
	const char *best;
	size_t distance;
};

void guess_consider(struct guess *guess, const char *candidate);

#endif
