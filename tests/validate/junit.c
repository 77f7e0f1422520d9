/* SPDX-License-Identifier: MIT */
#include "validate/junit.h"

#include "accelctl/draft.h"
#include "accelctl/print.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Past this many results, writing them all after each one would come to dominate the run. */
#define MANY_CASES 2000
#define MANY_CASES_PERIOD_NS (10 * ACCEL_SECOND)

static FILE *open_copy(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *file = copy < 0 ? NULL : fdopen(copy, "w");

	if (!file && copy >= 0)
		close(copy);
	return file;
}

static bool write_and_close(FILE *file, const json_t *run, const struct test *running)
{
	bool ok;

	if (!file)
		return false;
	xml_write(file, run, running);
	ok = !ferror(file);
	return !fclose(file) && ok;
}

static int complain(struct junit *junit)
{
	if (!junit->failing)
		print_message("cannot write %s: %s", junit->name, strerror(errno));
	junit->failing = true;
	return EXIT_FAILURE;
}

/* Or a case that takes the machine down could leave the file from before it, or the last run's. */
static bool sync_folder(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool ok = folder < 0 || !fsync(folder) || errno == EINVAL;

	if (folder >= 0)
		close(folder);
	return ok;
}

static int replace(struct junit *junit, const json_t *run, const struct test *running)
{
	struct draft draft;
	bool ok = draft_open(&draft, &junit->place, 0666) &&
		  write_and_close(open_copy(draft.fd), run, running) && draft_finish(&draft) &&
		  draft_publish(&draft) && sync_folder(junit->place.folder);
	int status = ok ? 0 : complain(junit);

	draft_close(&draft);
	junit->written_ns = test_now();
	return status;
}

int junit_open(struct junit *junit, const char *name, const json_t *run)
{
	struct place *place = &junit->place;
	struct stat info;

	junit->name = name;
	if (!path_resolve(name, O_WRONLY, place))
		return complain(junit);
	if (place->fd >= 0)
		junit->stream = open_copy(place->fd);
	else if (!stat(place->path, &info) && !S_ISREG(info.st_mode))
		junit->stream = fopen(place->path, "we");
	else if (!access(place->path, W_OK) || errno == ENOENT)
		return replace(junit, run, &(struct test){ "validate", "starts" });
	return junit->stream ? 0 : complain(junit);
}

int junit_update(struct junit *junit, const json_t *run, const struct test *running)
{
	const json_t *cases = json_object_get(run, "cases");
	size_t count = json_array_size(cases);

	if (!junit->name || junit->stream)
		return 0;
	if (count > MANY_CASES && test_now() - junit->written_ns < MANY_CASES_PERIOD_NS)
		return 0;
	return replace(junit, run, running);
}

int junit_close(struct junit *junit, const json_t *run)
{
	if (!junit->name)
		return 0;
	if (!junit->stream)
		return replace(junit, run, NULL);
	return write_and_close(junit->stream, run, NULL) ? 0 : complain(junit);
}
