/* SPDX-License-Identifier: MIT */
#ifndef CORE_LOG_H
#define CORE_LOG_H

#include <accel/log.h>

/*
 * One line, with no newline; any text may be among the arguments. It may run the host's function,
 * so hold no lock. errno and this thread's message stay as they were.
 */
__attribute__((cold, format(printf, 2, 3))) void log_say(uint32_t level, const char *format, ...);

#endif
