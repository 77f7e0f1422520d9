/* SPDX-License-Identifier: MIT */
/*
 * A crash's backtrace, as addresses in files. It takes some microseconds, no lock and no memory.
 * Reading symbols would take far longer, so the host does that if it is ever asked.
 */
#include "ports/linux/linux.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unwind.h>

struct walk {
	struct accel_diagnostics *diagnostics;
	uintptr_t first;
	uint32_t count;
};

static void describe(struct accel_stack_frame *frame, uintptr_t address, uintptr_t function)
{
	struct dl_find_object found;
	const struct link_map *map;
	struct stat info = { 0 };
	const char *path;

	*frame = (struct accel_stack_frame){ address };
	if (_dl_find_object((void *)address, &found)) /* NOLINT(performance-no-int-to-ptr) */
		return;
	map = found.dlfo_link_map;
	path = map->l_name[0] ? map->l_name : program_path();
	stat(path, &info);
	path = modules_origin(map) ?: path;
	frame->address = address - map->l_addr;
	frame->function = function > map->l_addr ? function - map->l_addr : 0;
	frame->file_system = info.st_dev;
	frame->inode = info.st_ino;
	memcpy(frame->path, path, strnlen(path, sizeof(frame->path) - 1));
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *arg)
{
	struct walk *walk = arg;
	int interrupted;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
	uintptr_t function = _Unwind_GetRegionStart(context);

	if (!address || (!walk->count && !interrupted && address != walk->first))
		return _URC_NO_REASON;
	if (function == (uintptr_t)thread_entry)
		return _URC_END_OF_STACK;
	/* A return address may already belong to the next line. */
	describe(&walk->diagnostics->frames[walk->count++], address - !interrupted, function);
	/* At each frame, since a smashed stack makes the next step fault. */
	accel_publish(&walk->diagnostics->frame_count, walk->count);
	return walk->count < ACCEL_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void unwind_from(struct accel_diagnostics *diagnostics, const void *first)
{
	_Unwind_Backtrace(visit, &(struct walk){ diagnostics, (uintptr_t)first });
}

void unwind_signal(struct accel_diagnostics *diagnostics, const siginfo_t *fault,
		   ucontext_t *context)
{
	mcontext_t faulted = context->uc_mcontext;

#ifdef __x86_64__
	greg_t *registers = context->uc_mcontext.gregs;

	/* A call through a bad pointer leaves no code to unwind, so it is taken back meanwhile. */
	if (fault && (greg_t)fault->si_addr == registers[REG_RIP]) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
		registers[REG_RSP] += sizeof(greg_t);
	}
#endif
	unwind_from(diagnostics, NULL);
	context->uc_mcontext = faulted;
}
