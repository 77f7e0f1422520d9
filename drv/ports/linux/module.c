/* SPDX-License-Identifier: MIT */
/* A module is a shared object, which the host sends as a sealed copy in a memfd. */
#include "ports/linux/module.h"

#include <dlfcn.h>
#include <fenv.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLAGS (RTLD_NOW | RTLD_LOCAL)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct port_module *loaded;

static void enlist(struct port_module *module)
{
	dlinfo(module->library, RTLD_DI_LINKMAP, &module->map);
	pthread_mutex_lock(&lock);
	module->next = loaded;
	loaded = module;
	pthread_mutex_unlock(&lock);
}

static void delist(const struct port_module *module)
{
	struct port_module **link = &loaded;

	pthread_mutex_lock(&lock);
	while (*link != module)
		link = &(*link)->next;
	*link = module->next;
	pthread_mutex_unlock(&lock);
}

const char *modules_origin(const struct link_map *map)
{
	const struct port_module *module = loaded;

	while (module && module->map != map)
		module = module->next;
	return module ? module->path : NULL;
}

void modules_name_for_core(void)
{
	for (struct port_module *module = loaded; module; module = module->next)
		module->map->l_name = module->path;
}

/*
 * Notes what the code's constructors register with XLA's FFI, if anything. Those of -ffast-math
 * code turn subnormals off, which the threads that this one starts would inherit.
 */
static void *open_code(struct port_module *module, const char *name)
{
	void *library;
	fenv_t before;

	fegetenv(&before);
	xla_scope_clear(&module->scope);
	xla_scope_enter(&module->scope);
	library = dlopen(name, FLAGS);
	xla_scope_enter(NULL);
	fesetenv(&before);
	return library;
}

static accel_status loader_failed(const char *name, char *message)
{
	const char *reason = dlerror() ?: "unknown error";
	size_t length = strlen(name);

	if (!strncmp(reason, name, length) && !strncmp(reason + length, ": ", 2))
		reason += length + 2;
	return fw_fail(message, ACCEL_INVALID_ARGUMENT, "%s", reason);
}

/* The loader would map what is missing, and die of SIGBUS. It reports all other damage itself. */
static accel_status check_whole(int fd, char *message)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;
	struct stat info;
	ssize_t size = fstat(fd, &info) ? -1 : pread(fd, &header, sizeof(header), 0);

	if (size < 0)
		return fail_errno(message, "read it");
	if (size != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) ||
	    header.e_phentsize != sizeof(segment))
		return ACCEL_OK;
	for (size_t i = 0; i < header.e_phnum; i++) {
		uint64_t offset = header.e_phoff + i * sizeof(segment);

		size = offset < (uint64_t)info.st_size
			       ? pread(fd, &segment, sizeof(segment), (off_t)offset)
			       : 0;
		if (size < 0)
			return fail_errno(message, "read it");
		if (size != sizeof(segment) ||
		    segment.p_offset + segment.p_filesz > (uint64_t)info.st_size)
			return fw_fail(message, ACCEL_INVALID_ARGUMENT, "the file is truncated");
	}
	return ACCEL_OK;
}

/*
 * The copy cannot find libraries through $ORIGIN. Loading the original brings those in, and a
 * second try then finds them by soname. Without /proc the original is all that can be loaded.
 */
static accel_status load(const struct port *port, struct port_module *module, char *message)
{
	accel_status status = check_whole(module->fd, message);
	const char *path = module->path;
	void *original;

	if (status)
		return status;
	/* perf cannot read symbols from a memfd. */
	if (port->flags & ACCEL_HELLO_DEBUG)
		module->library = open_code(module, path);
	if (!module->library)
		module->library = open_code(module, module->name);
	if (module->library)
		return ACCEL_OK;
	/* The original may have been deleted, or lie on a machine that is not the device's. */
	if (access(path, F_OK))
		return loader_failed(module->name, message);
	original = open_code(module, path);
	if (!original)
		return loader_failed(path, message);
	if (access(module->name, F_OK)) {
		module->library = original;
		return ACCEL_OK;
	}
	module->library = open_code(module, module->name);
	if (!module->library)
		loader_failed(module->name, message);
	dlclose(original);
	return module->library ? ACCEL_OK : ACCEL_INVALID_ARGUMENT;
}

/* Not under /proc/self, so that a debugger can open it by the same name. */
static void name_copy(struct port_module *module)
{
	char pid[16] = "";

	/* getpid() is another number if /proc belongs to an outer PID namespace. */
	if (readlink("/proc/self", pid, sizeof(pid) - 1) < 0)
		memcpy(pid, "self", 5);
	snprintf(module->name, sizeof(module->name), "/proc/%s/fd/%d", pid, module->fd);
}

accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message)
{
	size_t path_size = strlen(path) + 1;
	struct port_module *opened = port_alloc(sizeof(*opened) + path_size);
	accel_status status;

	if (!opened)
		return fw_no_memory(message);
	status = need_handles(port, 1, message);
	if (status)
		goto free_module;
	opened->fd = take_handle(port, 0);
	name_copy(opened);
	memcpy(opened->path, path, path_size);
	opened->threads = port->threads;
	status = load(port, opened, message);
	/* The plug-in defines it, for code that registers its handlers as it is loaded. */
	if (status && strstr(message, "XLA_FFI_GetApi"))
		status = xla_require("it calls XLA_FFI_GetApi()", message)
				 ?: load(port, opened, message);
	if (status)
		goto close_fd;
	enlist(opened);
	status = symbols_read(opened, message);
	if (status) {
		port_module_close(opened);
		return status;
	}
	*table = dlsym(opened->library, "accel_module_table");
	*module = opened;
	return ACCEL_OK;

close_fd:
	xla_scope_clear(&opened->scope);
	close(opened->fd);
free_module:
	port_free(opened);
	return status;
}

void port_module_close(struct port_module *module)
{
	void *resident;

	delist(module);
	xla_scope_clear(&module->scope);
	port_free(module->functions);
	/*
	 * A thread may be in its code after its calls have ended: an OpenMP pool, one that finished
	 * a deferred call, or one of XLA's pool. Then the code has to stay.
	 */
	if (!module->has_handlers && all_threads_are_ours())
		dlclose(module->library);
	/*
	 * The loader knows libraries by name, and keeps some for good, C++ ones above all. Such a
	 * one keeps its fd, or the next module would get its name and so its code.
	 */
	resident = dlopen(module->name, FLAGS | RTLD_NOLOAD);
	if (resident)
		dlclose(resident);
	else
		close(module->fd);
	port_free(module);
}
