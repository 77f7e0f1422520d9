/* SPDX-License-Identifier: MIT */
/* The tokens of shapes and layouts. Each function first skips white space. */
#ifndef COMMON_SCAN_H
#define COMMON_SCAN_H

#include <stdbool.h>
#include <stdint.h>

static inline void scan_space(const char **at)
{
	while (**at == ' ' || **at == '\t' || **at == '\r' || **at == '\n')
		++*at;
}

static inline bool scan_char(const char **at, char c)
{
	scan_space(at);
	if (**at != c)
		return false;
	++*at;
	return true;
}

/* False if there are no digits. A value beyond INT64_MAX reads as UINT64_MAX. */
static inline bool scan_number(const char **at, uint64_t *value)
{
	scan_space(at);

	const char *start = *at;

	for (*value = 0; **at >= '0' && **at <= '9'; ++*at) {
		uint64_t digit = (uint64_t)(**at - '0');

		*value = *value > (INT64_MAX - digit) / 10 ? UINT64_MAX : *value * 10 + digit;
	}
	return *at != start;
}

#endif
