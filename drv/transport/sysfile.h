/* SPDX-License-Identifier: MIT */
/* The small text files of /proc and /sys. */
#ifndef TRANSPORT_SYSFILE_H
#define TRANSPORT_SYSFILE_H

#include <stdint.h>
#include <stdio.h>

/* These two return NULL with errno set. */
FILE *sysfile_open(const char *folder, const char *name);

/* All of it, to be freed. */
char *sysfile_read(const char *folder, const char *name);

/* What follows key, which starts a line or a word, and its blanks. NULL if text is or lacks it. */
const char *sysfile_field(const char *text, const char *key);

/* The number that text starts with, or fallback if it has none or is NULL. */
uint64_t sysfile_number(const char *text, uint64_t fallback);

/* The same for a file. */
uint64_t sysfile_read_number(const char *folder, const char *name, uint64_t fallback);

#endif
