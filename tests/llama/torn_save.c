/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this kills the process whose pid is in the file $TORN_SAVE, half-way through a save.
 */
#include <dlfcn.h>
#include <ggml-backend.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void kill_once(const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	char text[32] = "";
	pid_t pid;

	if (!file)
		return;
	pid = fgets(text, sizeof(text), file) ? (pid_t)strtol(text, NULL, 10) : 0;
	fclose(file);
	unlink(path);
	if (pid <= 1 || kill(pid, SIGKILL))
		abort();
	/* The library marks what is lost just after it has reaped the process. */
	while (!kill(pid, 0))
		usleep(1000);
	usleep(200000);
}

__attribute__((visibility("default"))) void
ggml_backend_tensor_get(const struct ggml_tensor *tensor, void *data, size_t offset, size_t size)
{
	__typeof__(ggml_backend_tensor_get) *next = dlsym(RTLD_NEXT, __func__);

	if (!strncmp(tensor->name, "cache_v_l1", 10))
		kill_once(getenv("TORN_SAVE"));
	next(tensor, data, offset, size);
}
