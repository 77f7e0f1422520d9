/* SPDX-License-Identifier: MIT */
#include "debug/backtrace.h"

#include "core/text.h"
#include "thunk/module.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TIME_LIMIT (10 * ACCEL_SECOND)

/* More inlined functions than this at one address are left out. */
#define MAX_PLACES 16

/* What addr2line says of one address: the innermost function first. */
struct answer {
	size_t count;
	struct place {
		const char *function;
		const char *line;
	} places[MAX_PLACES];
};

static bool is_file_of(const struct accel_stack_frame *frame, int fd)
{
	struct stat info;

	return !fstat(fd, &info) && S_ISREG(info.st_mode) && info.st_dev == frame->file_system &&
	       info.st_ino == frame->inode;
}

static int open_module(accel_device *device, const struct accel_stack_frame *frame)
{
	const struct ids *ids = &device->ids[OBJECT_MODULE];
	int fd = -1;

	device_lock(device);
	for (uint32_t i = 0; fd < 0 && i < ids->issued; i++) {
		int code = ids->objects[i]
				   ? container_of(ids->objects[i], accel_module, object)->code
				   : -1;

		if (code >= 0 && is_file_of(frame, code))
			fd = fcntl(code, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	}
	device_unlock(device);
	return fd;
}

/* The very file that the device had loaded, or -1. */
static int open_file(accel_device *device, const struct accel_stack_frame *frame)
{
	int fd = open_module(device, frame);
	struct stat info;

	/* The device names the path, and merely opening some files has effects. */
	if (fd < 0 && !stat(frame->path, &info) && S_ISREG(info.st_mode))
		fd = fd_above_stdio(open(frame->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	if (fd >= 0 && !is_file_of(frame, fd))
		fd_close(&fd);
	return fd;
}

/* An answer is a line with the address, and then two for each function. */
static struct answer take_answer(char **text)
{
	struct answer answer = { 0 };

	strsep(text, "\n");
	while (*text && **text && strncmp(*text, "0x", 2) != 0) {
		const char *function = strsep(text, "\n");
		char *line = strsep(text, "\n");
		char *clutter = line ? strstr(line, " (discriminator ") : NULL;

		if (clutter)
			*clutter = '\0';
		if (line && answer.count < MAX_PLACES)
			answer.places[answer.count++] = (struct place){ function, line };
	}
	return answer;
}

/* Without one it says "??:0", "??:?" or "name.c:?". */
static bool has_line(const struct place *place)
{
	const char *colon = strrchr(place->line, ':');

	return colon && colon[1] >= '1' && colon[1] <= '9';
}

/*
 * In a stripped file addr2line gives whichever exported name comes before the address. That is
 * seen by its giving the same for the byte before the function's start.
 */
static const char *true_name(const struct answer *answer, const struct answer *before)
{
	const char *name = answer->count ? answer->places[0].function : "??";

	return before->count && !strcmp(name, before->places[0].function) ? "??" : name;
}

static void print_frame(FILE *out, size_t number, const struct accel_stack_frame *frame,
			char **text)
{
	struct answer answer = take_answer(text);
	struct answer before = take_answer(text);

	if (!answer.count || !has_line(&answer.places[0])) {
		fprintf(out, "  #%-2zu ", number);
		text_print(out, true_name(&answer, &before));
		fputs(" in ", out);
		text_print(out, frame->path[0] ? frame->path : "memory");
		fprintf(out, " at 0x%" PRIx64 "\n", frame->address);
		return;
	}
	for (size_t i = 0; i < answer.count; i++) {
		fprintf(out, "  #%-2zu ", number);
		text_print(out, answer.places[i].function);
		fputs(" at ", out);
		text_print(out, answer.places[i].line);
		fputs(i + 1 < answer.count ? " (inlined)\n" : "\n", out);
	}
}

static bool in_one_file(const struct accel_stack_frame *a, const struct accel_stack_frame *b)
{
	return a->file_system == b->file_system && a->inode == b->inode;
}

/* Asks about frames[0] and all the later ones in its file, as reading the file is what is slow. */
static char *ask(accel_device *device, const struct accel_stack_frame *frames, size_t count,
		 uint64_t deadline)
{
	uint64_t addresses[MAX_ADDRESSES];
	int fd = open_file(device, frames);
	size_t asked = 0;
	char *text;

	if (fd < 0)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		if (!in_one_file(frames, &frames[i]))
			continue;
		addresses[asked++] = frames[i].address;
		addresses[asked++] = frames[i].function ? frames[i].function - 1 : 0;
	}
	text = addr2line(fd, addresses, asked, deadline);
	close(fd);
	return text;
}

void backtrace_print(FILE *out, accel_device *device, const struct accel_stack_frame *frames,
		     size_t count)
{
	uint64_t deadline = now_ns() + TIME_LIMIT;
	/* For a file's first frame: all of the answers, and those that are left. */
	char *texts[ACCEL_MAX_FRAMES] = { 0 };
	char *rests[ACCEL_MAX_FRAMES] = { 0 };

	for (size_t i = 0; i < count; i++) {
		size_t first = 0;

		while (!in_one_file(&frames[first], &frames[i]))
			first++;
		if (first == i)
			rests[i] = texts[i] = ask(device, &frames[i], count - i, deadline);
		print_frame(out, i, &frames[i], &rests[first]);
	}
	for (size_t i = 0; i < count; i++)
		free(texts[i]);
}
