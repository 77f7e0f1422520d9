/* SPDX-License-Identifier: MIT */
/* --config-file, for what a command line cannot carry: NULs, and long arrays. */
#include "run.h"

#include <accel/wire_attrs.h>
#include <errno.h>
#include <string.h>

/* The file may be a pipe, so its size is known only at its end. */
static int read_all(struct run *run, FILE *file, const char *name)
{
	for (size_t room = 4096; !feof(file); room *= 2) {
		char *grown = realloc(run->config, room + 2);

		if (!grown)
			return print_no_memory();
		run->config = grown;
		run->config_size +=
			fread(grown + run->config_size, 1, room + 1 - run->config_size, file);
		grown[run->config_size] = '\0';
		if (ferror(file))
			return print_error("cannot read %s: %s", name, strerror(errno));
		if (run->config_size > ACCEL_MAX_ATTRS_SIZE)
			return print_error("%s is above the limit of %u MiB for a config", name,
					   ACCEL_MAX_ATTRS_SIZE >> 20);
	}
	return 0;
}

int run_read_config(struct run *run)
{
	const char *name = run->options->config_file;
	FILE *file;
	int status;

	if (!name)
		return 0;
	file = fopen(name, "re");
	if (!file)
		return print_error("cannot read %s: %s", name, strerror(errno));
	status = read_all(run, file, name);
	fclose(file);
	return status;
}
