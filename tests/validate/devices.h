/* SPDX-License-Identifier: MIT */
/* The devices that a case opens. The linker's --wrap shows them all, however they are opened. */
#ifndef VALIDATE_DEVICES_H
#define VALIDATE_DEVICES_H

#include <stddef.h>

/* Says why one of them has stopped since it was opened, or returns NULL if none has. */
const char *devices_fault(void);

/* The log and the ring state of those that are open, and of one that stopped or was closed last. */
void devices_describe(char *text, size_t size);

#endif
