/* SPDX-License-Identifier: MIT */
/*
 * All that the port asks of the system beneath it. qemu.c answers with Linux system calls, and a
 * port to FastRPC would replace that file alone. A handle is an fd here, and -1 is none.
 */
#ifndef PORTS_HEXAGON_SYS_H
#define PORTS_HEXAGON_SYS_H

#include <accel/control.h>

/* The addresses and offsets of mappings are multiples of this. */
#define SYS_PAGE ((size_t)64 << 10)

/* The port's own, which the system calls. The first runs on a thread that has no stack to spare. */
void firmware_start(void);
_Noreturn void firmware_crash(uint32_t signal, bool has_address, uintptr_t address);

_Noreturn void sys_exit(int status);
uint64_t sys_clock_ns(void);
int sys_node(void); /* the host's NUMA node that this thread is on, or -1 */
void sys_print(const char *text, size_t size);

/* The control channel. Both are false once the host has gone. */
bool sys_receive(struct accel_request *request, int handles[ACCEL_MAX_HANDLES]);
bool sys_reply(const struct accel_reply *reply);
void sys_close(int handle);

/* Waiting lowers the line again. */
void sys_line_raise(int line);
void sys_line_wait(int line);

/* These three give NULL if they fail. An `at` that is not NULL is within a reservation. */
void *sys_allocate(size_t size);
void *sys_reserve(void *at, size_t size);
void *sys_map(void *at, size_t size, int handle, uint64_t offset, bool writable);
void sys_unmap(void *at, size_t size);

/* Runs fn, which never returns. The top SYS_PAGE of the stack is kept for reporting a crash. */
bool sys_thread_start(void (*fn)(void), char *stack, size_t size);

/* Sleeps while *word is value, but may wake early. A timeout of 0 is none. */
void sys_sleep(uint32_t *word, uint32_t value, uint32_t timeout_us);
void sys_wake(uint32_t *word, int count);

#endif
