/* SPDX-License-Identifier: MIT */
/* A child process with a device open, for others to watch. It works only when it is told to. */
#ifndef FAULTS_SERVER_H
#define FAULTS_SERVER_H

#include "faults/system.h"

#define SERVER_CALLS 10

enum order {
	SERVER_WORK,   /* SERVER_CALLS of the kernel "increment", in a range "batch" */
	SERVER_CLOSE,  /* its device */
	SERVER_FORK,   /* a child that idles until the server ends; answers with its pid */
	SERVER_CLONE,  /* the same, behind the back of pthread_atfork() */
	SERVER_TRACED, /* answers whether a profiler runs */
};

struct server {
	pid_t pid;
	int socket;
};

/* prepare, unless it is NULL, runs in it once the device is open. */
struct server server_start(void (*prepare)(void));

/* Returns its answer, when it has obeyed. */
int server_order(struct server server, enum order order);

/* Returns when it has stopped. */
void server_suspend(struct server server);

/* Returns when it is a zombie. */
void server_kill(struct server server);

/* Kills it if need be, and reaps it. */
void server_end(struct server server);

/* Runs fn where /proc shows only its own children, or skips the test. */
void among_own_processes(void (*fn)(void));

#endif
