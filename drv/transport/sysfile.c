/* SPDX-License-Identifier: MIT */
#include "transport/sysfile.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

FILE *sysfile_open(const char *folder, const char *name)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path))
		return fopen(path, "re");
	errno = ENAMETOOLONG;
	return NULL;
}

char *sysfile_read(const char *folder, const char *name)
{
	FILE *file = sysfile_open(folder, name);
	char *text = NULL;
	size_t size = 0;
	int error;

	if (!file)
		return NULL;
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = feof(file) ? strdup("") : NULL;
	}
	error = errno;
	fclose(file);
	errno = error;
	return text;
}

const char *sysfile_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = text; at && (at = strstr(at, key)); at++) {
		size_t blanks = strspn(at + length, " \t");

		if (blanks && (at == text || at[-1] == '\n' || at[-1] == ' '))
			return at + length + blanks;
	}
	return NULL;
}

uint64_t sysfile_number(const char *text, uint64_t fallback)
{
	return text && *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : fallback;
}

uint64_t sysfile_read_number(const char *folder, const char *name, uint64_t fallback)
{
	char *text = sysfile_read(folder, name);
	uint64_t number = sysfile_number(text, fallback);

	free(text);
	return number;
}
