/* SPDX-License-Identifier: MIT */
#include "output.h"

#include "print.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define NOT_FOR_TERMINALS "it is a terminal, and an array is binary"

#define refuse(output, why) print_error("cannot write %s: %s", (output)->name, why)
#define refuse_errno(output) refuse(output, strerror(errno))

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_mode && b->st_mode && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* What would make the final rename fail although the folder is writable. */
static int check_replaceable(const struct output *output)
{
	uid_t user = geteuid();
	struct statx file;

	if (!statx(AT_FDCWD, output->place.path, 0, 0, &file) &&
	    file.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return refuse(output, "a mount point cannot be replaced; mount its folder instead");
	if (output->folder.st_mode & S_ISVTX && user && user != output->folder.st_uid &&
	    user != output->old.st_uid)
		return refuse(output, "it is another user's file in a sticky folder");
	return 0;
}

static int inspect(struct output *output)
{
	const struct place *place = &output->place;

	if (!path_resolve(output->name, O_WRONLY, &output->place))
		return refuse_errno(output);
	if (place->fd >= 0) {
		output->stream = true;
		if (isatty(place->fd))
			return refuse(output, NOT_FOR_TERMINALS);
		return fstat(place->fd, &output->old) ? refuse_errno(output) : 0;
	}
	if (stat(place->folder, &output->folder))
		return print_error("cannot write %s: folder %s: %s", output->name, place->folder,
				   strerror(errno));
	if (stat(output->name, &output->old))
		return errno == ENOENT ? 0 : refuse_errno(output);
	if (S_ISDIR(output->old.st_mode))
		return refuse(output, strerror(EISDIR));
	if (S_ISSOCK(output->old.st_mode))
		return refuse(output, "it is a socket");
	if (eaccess(output->name, W_OK))
		return refuse_errno(output);
	output->stream = !S_ISREG(output->old.st_mode);
	return output->stream ? 0 : check_replaceable(output);
}

/* Arrays can follow one another on a descriptor or into /dev/null. Elsewhere one would be lost. */
static bool collide(const struct output *a, const struct output *b)
{
	if ((a->place.fd >= 0 && b->place.fd >= 0) || S_ISCHR(a->old.st_mode))
		return false;
	return same_inode(&a->old, &b->old) ||
	       (same_inode(&a->folder, &b->folder) && !strcmp(a->place.base, b->place.base));
}

bool output_is_at(const struct output *output, const char *name)
{
	struct output other = { 0 };

	if (!path_resolve(name, O_WRONLY, &other.place))
		return false;
	stat(name, &other.old);
	if (other.place.fd >= 0)
		return same_inode(&output->old, &other.old);
	return !stat(other.place.folder, &other.folder) && collide(output, &other);
}

static int open_draft(struct output *output)
{
	const struct stat *old = &output->old;
	mode_t mode = old->st_mode & ACCESSPERMS;
	int fd;

	if (!draft_open(&output->draft, &output->place, old->st_mode ? 0600 : 0666))
		return print_error("cannot write %s: cannot create a file in %s: %s", output->name,
				   output->place.folder, strerror(errno));
	if (!old->st_mode)
		return 0;

	/* If the group cannot be kept, the new one gets only what everybody had. */
	fd = output->draft.fd;
	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, (uid_t)-1, old->st_gid))
		mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
	/* This fails only on a file system that has no modes to keep. */
	fchmod(fd, mode);
	return 0;
}

int outputs_open(struct output *outputs, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		outputs[i].name = names[i];
		if (inspect(&outputs[i]))
			return EXIT_FAILURE;
		for (size_t j = 0; j < i; j++) {
			if (collide(&outputs[j], &outputs[i]))
				return print_error("the outputs %s and %s are the same file",
						   names[j], names[i]);
		}
		if (!outputs[i].stream && open_draft(&outputs[i]))
			return EXIT_FAILURE;
	}
	return 0;
}

int output_reserve(struct output *output, const accel_shape *shape, const void *data, size_t size)
{
	output->header_size = npy_format_header(shape, output->header);
	if (!output->header_size)
		return print_error("cannot write %s: .npy has no type for %s", output->name,
				   accel_dtype_name(shape->dtype));
	output->data = data;
	output->size = size;

	/* Not every file system can reserve. The write finds whatever this misses. */
	if (!output->stream &&
	    fallocate(output->draft.fd, 0, 0, (off_t)(output->header_size + size)) &&
	    (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
		return refuse_errno(output);
	return 0;
}

static bool write_all(int fd, const char *data, size_t size)
{
	while (size) {
		ssize_t count = write(fd, data, size);

		if (count >= 0) {
			data += count;
			size -= (size_t)count;
		} else if (errno == EAGAIN) { /* an inherited descriptor may be non-blocking */
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

static int write_array(struct output *output, int fd)
{
	output->written = true;
	if (!write_all(fd, output->header, output->header_size) ||
	    !write_all(fd, output->data, output->size))
		return refuse_errno(output);
	return 0;
}

static int write_file(struct output *output)
{
	if (write_array(output, output->draft.fd))
		return EXIT_FAILURE;
	return draft_finish(&output->draft) ? 0 : refuse_errno(output);
}

/* Opened only now, because opening a FIFO waits for a reader who may first want the one before. */
static int write_stream(struct output *output)
{
	int status;
	int fd;

	if (output->place.fd >= 0)
		return write_array(output, output->place.fd);
	fd = open(output->name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return refuse_errno(output);
	if (isatty(fd))
		status = refuse(output, NOT_FOR_TERMINALS);
	else
		status = write_array(output, fd);
	close(fd);
	return status;
}

int outputs_write(struct output *outputs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!outputs[i].stream && write_file(&outputs[i]))
			return EXIT_FAILURE;
	}
	for (size_t i = 0; i < count; i++) {
		if (outputs[i].stream && write_stream(&outputs[i]))
			return EXIT_FAILURE;
	}
	return 0;
}

int outputs_commit(struct output *outputs, size_t count)
{
	sigset_t saved;
	int status = 0;

	draft_hold_signals(&saved);
	for (size_t i = 0; i < count && !status; i++) {
		if (!outputs[i].stream && !draft_publish(&outputs[i].draft))
			status = refuse_errno(&outputs[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (status)
			draft_retract(&outputs[i].draft);
		draft_close(&outputs[i].draft);
	}
	draft_release_signals(&saved);
	return status;
}

/* Gives end-of-file to a reader that would otherwise wait in open() for ever. */
static void release_reader(const char *fifo)
{
	int fd = open(fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		close(fd);
}

void outputs_close(struct output *outputs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct output *output = &outputs[i];

		if (S_ISFIFO(output->old.st_mode) && output->place.fd < 0 && !output->written)
			release_reader(output->name);
		draft_close(&output->draft);
	}
}

bool outputs_use_stdout(const struct output *outputs, size_t count)
{
	struct stat standard;

	if (fstat(STDOUT_FILENO, &standard) || S_ISCHR(standard.st_mode))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (same_inode(&outputs[i].old, &standard))
			return true;
	}
	return false;
}
