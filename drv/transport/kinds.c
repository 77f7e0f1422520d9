/* SPDX-License-Identifier: MIT */
/* Finding a kind's program, and the devices that it offers. */
#include "transport/kinds.h"

#include "transport/child.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/fd.h"

#include <elf.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>

#define MAX_LISTED 64
#define LIST_TIMEOUT_MS 20000

struct listing {
	struct listing *next;
	const struct process_kind *kind;
	size_t count;
	struct found devices[MAX_LISTED];
};

/* A vendor's driver can take seconds to start, so each kind is asked once. These are kept. */
static struct listing *_Atomic listings;

/* Relative folders are passed over, as the working directory may change before a restart. */
static bool find_in_path(const char *name, char *path)
{
	const char *folder = secure_getenv("PATH") ?: "/usr/local/bin:/usr/bin";

	while (*folder) {
		int length = (int)strcspn(folder, ":");

		if (folder[0] == '/' &&
		    snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name) < PATH_MAX &&
		    !access(path, X_OK))
			return true;
		folder += length + (folder[length] == ':');
	}
	return false;
}

static accel_status find_emulator(const struct process_kind *kind, struct image *image)
{
	if (kind->emulator && !find_in_path(kind->emulator, image->emulator))
		return fail(
			ACCEL_NOT_FOUND,
			"%s runs under %s, which is not in PATH: install it (on Debian, qemu-user)",
			kind->ops.name, kind->emulator);
	return ACCEL_OK;
}

static accel_status kind_locate(const struct process_kind *kind, struct image *image)
{
	accel_status status = locate(kind->program, image->path);

	if (status && kind->needs)
		return fail(status,
			    "this libaccel was built without %s: install %s, and build it again",
			    kind->ops.name, kind->needs);
	return status ?: find_emulator(kind, image);
}

/* An emulator would refuse a wrong file with no word of why, or with one on standard error. */
static accel_status take_program(const struct process_kind *kind, const char *path,
				 struct image *image)
{
	Elf32_Ehdr header = { 0 };
	int fd = realpath(path, image->path) ? open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
					     : -1;
	ssize_t size;

	if (fd < 0)
		return fail_errno(errno, "cannot open %s", path);
	size = pread(fd, &header, sizeof(header), 0);
	close(fd);
	if (size != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_type != ET_EXEC || header.e_machine != kind->machine)
		return fail(ACCEL_INVALID_ARGUMENT,
			    "%s is not firmware for %s, which accel-%s-link makes", path,
			    kind->ops.name, kind->ops.name);
	if (access(image->path, X_OK))
		return fail_errno(errno, "cannot execute %s", path);
	return find_emulator(kind, image);
}

accel_status kind_image(const struct process_kind *kind, const char *argument, struct image *image)
{
	*image = (struct image){ .fd = -1 };
	if (kind->machine && argument[0])
		return take_program(kind, argument, image) ?: image_open(image);
	snprintf(image->argument, sizeof(image->argument), "%s", argument);
	return kind_locate(kind, image) ?: image_open(image);
}

accel_status find_if_built(const struct transport_ops *ops, size_t index, struct found *found)
{
	struct image image;

	return index ? ACCEL_NOT_FOUND : kind_locate(kind_of(ops), &image);
}

/* A driver that crashes or hangs cuts the list short. Opening a device then gives the cause. */
static void read_listing(int socket, struct listing *listing)
{
	uint64_t deadline = now_ns() + LIST_TIMEOUT_MS * UINT64_C(1000000);

	for (uint64_t now; listing->count < MAX_LISTED && (now = now_ns()) < deadline;) {
		struct found *device = &listing->devices[listing->count];
		struct pollfd news = { socket, POLLIN };

		if (poll(&news, 1, (int)((deadline - now) / 1000000) + 1) <= 0)
			continue;
		if (recv(socket, device->description, sizeof(device->description) - 1, 0) <= 0)
			return;
		snprintf(device->path, sizeof(device->path), "%zu", listing->count++);
	}
}

static accel_status run_lister(const struct image *image, struct listing *listing)
{
	struct ending ending;
	struct child child;
	accel_status status;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return fail_errno(errno, "cannot create a socket");
	status = child_start(&child, image, pair[1]);
	close(pair[1]);
	if (!status) {
		read_listing(pair[0], listing);
		child_stop(&child, &ending);
		fd_close(&child.pidfd);
	}
	close(pair[0]);
	return status;
}

static accel_status ask(const struct process_kind *kind, struct listing **asked)
{
	struct listing *listing = calloc(1, sizeof(*listing));
	struct image image;
	accel_status status;

	if (!listing)
		return fail_no_memory();
	status = kind_image(kind, ACCEL_LIST_DEVICES, &image) ?: run_lister(&image, listing);
	image_close(&image);
	if (status) {
		free(listing);
		return status;
	}
	listing->kind = kind;
	while (!atomic_compare_exchange_weak(&listings, &listing->next, listing))
		continue;
	*asked = listing;
	return ACCEL_OK;
}

accel_status find_by_asking(const struct transport_ops *ops, size_t index, struct found *found)
{
	struct listing *listing = listings;
	accel_status status = ACCEL_OK;

	while (listing && listing->kind != kind_of(ops))
		listing = listing->next;
	if (!listing)
		status = ask(kind_of(ops), &listing);
	if (status || index >= listing->count)
		return status ?: ACCEL_NOT_FOUND;
	*found = listing->devices[index];
	return ACCEL_OK;
}
