/* SPDX-License-Identifier: MIT */
#ifndef THUNK_EXCERPT_H
#define THUNK_EXCERPT_H

#include <stddef.h>

#define EXCERPT_SIZE 96

/*
 * The start of a caller's text, fit for a message: valid UTF-8 on one line, with any other byte
 * written as MLIR would (\0A), and "..." where it is cut. Returns out.
 */
const char *excerpt_into(char *out, size_t room, const char *text, size_t size);

static inline const char *excerpt(const char *text, size_t size, char out[static EXCERPT_SIZE])
{
	return excerpt_into(out, EXCERPT_SIZE, text, size);
}

/* Valid to the end of the enclosing block. */
#define EXCERPT(text, size) excerpt(text, size, (char[EXCERPT_SIZE]){ 0 })

#endif
