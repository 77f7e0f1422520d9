/* SPDX-License-Identifier: MIT */
/* What the files of the doctor command share. A check is a function and a row in doctor.c. */
#ifndef ACCELCTL_DOCTOR_H
#define ACCELCTL_DOCTOR_H

#include "command.h"

enum level {
	LEVEL_OK,
	LEVEL_NOTE,    /* it could be better, but most machines are like this */
	LEVEL_WARNING, /* the device works, but more slowly or within a limit */
	LEVEL_ERROR,   /* the device does not work */
	LEVEL_COUNT,
};

struct doctor {
	const char *name;     /* of the device; "" for the default */
	accel_device *device; /* NULL unless it opened */
	bool ring_is_fatal;   /* a seccomp filter kills whoever tries io_uring */

	const char *check; /* the one that is running */
	json_t *findings;
	int counts[LEVEL_COUNT];
};

/* Records a finding of the running check. Only LEVEL_OK goes without a remedy. */
__attribute__((format(printf, 4, 5))) void doctor_find(struct doctor *doctor, enum level level,
						       const char *remedy, const char *format, ...);
#define doctor_ok(doctor, ...) doctor_find(doctor, LEVEL_OK, NULL, __VA_ARGS__)

/* The first line of a file, or "". It is valid to the end of the enclosing block. */
#define SETTING_SIZE 128
#define SETTING(path) doctor_setting(path, (char[SETTING_SIZE]){ 0 })
const char *doctor_setting(const char *path, char text[static SETTING_SIZE]);

void check_io_uring(struct doctor *doctor);
void check_memlock(struct doctor *doctor);
void check_rlimits(struct doctor *doctor);
void check_device_nodes(struct doctor *doctor);

/* It opens the device, which the rest need. */
void check_round_trip(struct doctor *doctor);
void check_huge_pages(struct doctor *doctor);
void check_memory(struct doctor *doctor);
void check_cpus(struct doctor *doctor);
void check_numa(struct doctor *doctor);

#endif
