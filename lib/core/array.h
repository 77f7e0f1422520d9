/* SPDX-License-Identifier: MIT */
/* Arrays that grow. All zeros is an empty one; free() its `at`. */
#ifndef CORE_ARRAY_H
#define CORE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>

#define ARRAY_OF(type)                                             \
	struct {                                                   \
		type *at; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count;                                      \
		size_t capacity;                                   \
	}

/* Makes room for `more` items. False if there is no memory, and nothing has changed. */
#define array_reserve(array, more)                                                               \
	({                                                                                       \
		size_t needed = (array)->count + (more);                                         \
		void *grown = needed > (array)->capacity ? reallocarray((array)->at, 2 * needed, \
									sizeof(*(array)->at))    \
							 : NULL;                                 \
		if (grown) {                                                                     \
			(array)->at = grown;                                                     \
			(array)->capacity = 2 * needed;                                          \
		}                                                                                \
		needed <= (array)->capacity;                                                     \
	})

/* Only after array_reserve(). */
#define array_next(array) (&(array)->at[(array)->count++])

#endif
