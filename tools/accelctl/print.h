/* SPDX-License-Identifier: MIT */
/*
 * All that shows text from outside (file names, modules' strings, messages) goes through here,
 * where it cannot drive a terminal or break JSON.
 *
 * A function of this tool that returns int returns an exit status: 0, or else it has printed why.
 */
#ifndef ACCELCTL_PRINT_H
#define ACCELCTL_PRINT_H

#include <accel/base.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

/* Prints one line. Control characters and bytes that are not UTF-8 appear as \xNN. */
__attribute__((format(printf, 2, 3))) void print_line(FILE *stream, const char *format, ...);

/* The same on standard error, after the tool's name. */
__attribute__((format(printf, 1, 2))) void print_message(const char *format, ...);

/* Macros, so that compilers and analysers see that the result is not 0. */
#define print_error(...) (print_message(__VA_ARGS__), EXIT_FAILURE)
#define print_usage_error(...) (print_message(__VA_ARGS__), EXIT_USAGE)
#define print_library_error() print_error("%s", accel_error_message())
#define print_no_memory() print_error("out of memory")

/* Such as "12.3 us". It is valid to the end of the enclosing block. */
#define TIME_TEXT_SIZE 24
#define TIME_TEXT(ns) time_text(ns, (char[TIME_TEXT_SIZE]){ 0 })
const char *time_text(uint64_t ns, char text[static TIME_TEXT_SIZE]);

/* A JSON string, with U+FFFD for each byte that is not UTF-8. NULL if memory runs out. */
json_t *json_text(const char *text);

/* Gives value to the array. If that fails, it releases both and leaves *array NULL. */
void json_append(json_t **array, json_t *value);

/* Prints value and releases it. NULL is taken to mean that memory ran out. */
int print_json(FILE *stream, json_t *value);

/* Fails if anything written to standard output so far was lost. */
int print_flush(void);

#endif
