/* SPDX-License-Identifier: MIT */
/* DMA. QEMU keeps the guest's RAM in files, and a DMA address is an offset into them in turn. */
#include "ports/pci/silicon.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE 4096

/* From this size on, a q35 machine moves part of its RAM above 4 GiB. */
#define RAM_LIMIT UINT64_C(0xb0000000)

static uint64_t ram_size(const struct ram *ram)
{
	uint64_t size = 0;

	for (unsigned i = 0; i < ram->count; i++)
		size += ram->files[i].size;
	return size;
}

void ram_add(struct ram *ram, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	struct stat info;
	void *base;

	if (fd < 0 || fstat(fd, &info))
		err(1, "cannot open %s", path);
	if (!info.st_size || info.st_size % PAGE)
		errx(1, "%s is not a whole number of pages", path);
	if (ram->count == MAX_RAM_FILES || ram_size(ram) + (uint64_t)info.st_size >= RAM_LIMIT)
		errx(1, "the guest's RAM must be under 2816 MiB, in at most %d files",
		     MAX_RAM_FILES);
	base = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		err(1, "cannot map %s", path);
	ram->files[ram->count++] = (struct ram_file){ fd, (uint64_t)info.st_size, base };
}

/* As much of the range as lies in one file. Its size is 0 if the address is not in RAM. */
static struct extent locate(const struct ram *ram, uint64_t address, uint64_t size)
{
	for (unsigned i = 0; i < ram->count; address -= ram->files[i++].size) {
		uint64_t left = ram->files[i].size - address;

		if (address < ram->files[i].size)
			return (struct extent){ i, address, size < left ? size : left };
	}
	return (struct extent){ 0 };
}

static const char *bytes_of(const struct ram *ram, struct extent extent)
{
	return ram->files[extent.file].base + extent.offset;
}

static bool append(int fd, const void *data, size_t size)
{
	for (ssize_t written; size; size -= (size_t)written) {
		written = write(fd, data, size);
		if (written <= 0)
			return false;
		data = (const char *)data + written;
	}
	return true;
}

/* Appends the memory's extents to fd, or their contents. Returns how many there are, or 0. */
static uint32_t walk(const struct ram *ram, const struct accel_pci_memory *memory, int fd,
		     bool contents)
{
	uint64_t left = memory->size;
	uint32_t count = 0;

	for (uint32_t i = 0; left && i < memory->run_count; i++) {
		struct accel_pci_run run;
		struct extent extent = locate(ram, memory->runs + i * sizeof(run), sizeof(run));

		if (extent.size != sizeof(run))
			return 0;
		memcpy(&run, bytes_of(ram, extent), sizeof(run));
		if ((run.address | run.size) % PAGE)
			return 0;
		for (; left && run.size; run.address += extent.size, run.size -= extent.size) {
			uint64_t used;

			extent = locate(ram, run.address, run.size);
			used = extent.size < left ? extent.size : left;
			if (!used || !(contents ? append(fd, bytes_of(ram, extent), used)
						: append(fd, &extent, sizeof(extent))))
				return 0;
			left -= used;
			count++;
		}
	}
	return left ? 0 : count;
}

static int seal(int fd, bool filled)
{
	if (filled && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE))
		return fd;
	close(fd);
	return -1;
}

int ram_page_table(const struct ram *ram, const struct accel_pci_memory *memory)
{
	int fd = memfd_create("accel-page-table", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct page_table table = { .writable = memory->writable };

	if (fd < 0)
		return -1;
	if (!ftruncate(fd, (off_t)memory->size) && append(fd, &table, sizeof(table)))
		table.extent_count = walk(ram, memory, fd, false);
	return seal(fd, table.extent_count && pwrite(fd, &table, sizeof(table), 0) > 0);
}

int ram_copy(const struct ram *ram, const struct accel_pci_memory *memory)
{
	int fd = memfd_create("accel-module", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	return fd < 0 ? -1 : seal(fd, walk(ram, memory, fd, true));
}
