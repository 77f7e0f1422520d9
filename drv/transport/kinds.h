/* SPDX-License-Identifier: MIT */
/* The kinds of device that are a child process. process.c ends with a row for each. */
#ifndef TRANSPORT_KINDS_H
#define TRANSPORT_KINDS_H

#include "transport/image.h"
#include "transport/transport.h"

struct process_kind {
	struct transport_ops ops;
	const char *program;  /* a file that is installed with the library, as is `builtin` */
	const char *builtin;  /* the module that NULL stands for */
	const char *emulator; /* a program in PATH that runs it; or NULL */
	const char *needs;    /* if it is optional: the packages without which it is not built */
	uint16_t machine; /* if a name's path is of a program to run instead: its ELF e_machine */
};

extern const struct process_kind soft_kind;
extern const struct process_kind opencl_kind;
extern const struct process_kind hexagon_kind;

static inline const struct process_kind *kind_of(const struct transport_ops *ops)
{
	return (const struct process_kind *)ops;
}

/* Opens the image of a kind's program, or says what to install. Close it even if this fails. */
accel_status kind_image(const struct process_kind *kind, const char *argument, struct image *image);

/* The `find` of an optional kind: one device if it is built, or those that its program lists. */
accel_status find_if_built(const struct transport_ops *ops, size_t index, struct found *found);
accel_status find_by_asking(const struct transport_ops *ops, size_t index, struct found *found);

#endif
