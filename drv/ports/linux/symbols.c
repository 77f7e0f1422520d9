/* SPDX-License-Identifier: MIT */
/*
 * What a module exports, from its dynamic symbol table in memory. dlsym() cannot list symbols, and
 * would also find those of the libraries that the module needs.
 */
#include "ports/linux/module.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define VERSION_HIDDEN 0x8000

struct table {
	const ElfW(Sym) * symbols;
	const ElfW(Versym) * versions; /* or NULL */
	const char *names;
	size_t count;
};

static const void *find_section(const struct link_map *map, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
		uintptr_t address = entry->d_un.d_ptr;

		if (entry->d_tag != tag)
			continue;
		/* The loader relocates these entries, but only where they are writable. */
		if (address < map->l_addr)
			address += map->l_addr;
		return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
	}
	return NULL;
}

/* The table ends with the chain of the last bucket in use, and a chain ends at an odd word. */
static size_t count_by_gnu_hash(const uint32_t *hash)
{
	uint32_t bucket_count = hash[0];
	uint32_t first = hash[1];
	const uint32_t *buckets = hash + 4 + hash[2] * (sizeof(ElfW(Addr)) / sizeof(*hash));
	const uint32_t *chains = buckets + bucket_count;
	uint32_t last = 0;

	for (uint32_t i = 0; i < bucket_count; i++)
		last = buckets[i] > last ? buckets[i] : last;
	if (!last)
		return 0;
	while (!(chains[last - first] & 1))
		last++;
	return (size_t)last + 1;
}

static struct table table_of(const struct port_module *module)
{
	struct table table = { 0 };
	const Elf_Symndx *old_hash;
	const uint32_t *gnu_hash;
	struct link_map *map;

	if (dlinfo(module->library, RTLD_DI_LINKMAP, &map))
		return table;
	table.symbols = find_section(map, DT_SYMTAB);
	table.versions = find_section(map, DT_VERSYM);
	table.names = find_section(map, DT_STRTAB);
	gnu_hash = find_section(map, DT_GNU_HASH);
	old_hash = find_section(map, DT_HASH);
	if (table.symbols && table.names && (gnu_hash || old_hash))
		table.count = gnu_hash ? count_by_gnu_hash(gnu_hash) : old_hash[1];
	return table;
}

/* Whether dlsym() would give this very symbol for its name. */
static bool is_exported(const struct table *table, size_t index)
{
	const ElfW(Sym) *symbol = &table->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       !(table->versions && table->versions[index] & VERSION_HIDDEN);
}

static bool is_code(const ElfW(Sym) * symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ||
	       ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

/* What the toolchain exports unasked: C++'s templates and inline functions, and start-up code. */
static bool is_clutter(const ElfW(Sym) * symbol, const char *name)
{
	if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && !strncmp(name, "_Z", 2))
		return true;
	return !strcmp(name, "_init") || !strcmp(name, "_fini");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

accel_status symbols_read(struct port_module *module, char *message)
{
	struct table table = table_of(module);
	const struct xla_registered *handler;
	size_t room = table.count;
	size_t count = 0;
	const char **names;

	for (handler = module->scope.handlers; handler; handler = handler->next)
		room++;
	names = port_alloc(room * sizeof(*names));
	if (!names)
		return fw_no_memory(message);
	for (handler = module->scope.handlers; handler; handler = handler->next)
		names[count++] = handler->name;
	for (size_t i = 0; i < table.count; i++) {
		const ElfW(Sym) *symbol = &table.symbols[i];
		const char *name = table.names + symbol->st_name;

		if (is_exported(&table, i) && is_code(symbol) && !is_clutter(symbol, name))
			names[count++] = name;
	}
	qsort(names, count, sizeof(*names), compare_names);

	module->functions = names;
	for (size_t i = 0; i < count; i++) {
		if (!i || strcmp(names[i], names[module->function_count - 1]) != 0)
			names[module->function_count++] = names[i];
	}
	return ACCEL_OK;
}

const char *port_module_function(const struct port_module *module, size_t index)
{
	return index < module->function_count ? module->functions[index] : NULL;
}

const char *symbols_find(const struct port_module *module, const char *name)
{
	const char **found = bsearch(&name, module->functions, module->function_count, sizeof(name),
				     compare_names);

	return found ? *found : NULL;
}

void *symbols_address(const struct port_module *module, const char *name, bool *is_function)
{
	struct table table;

	*is_function = symbols_find(module, name);
	if (*is_function)
		return dlsym(module->library, name);
	table = table_of(module);
	for (size_t i = 0; i < table.count; i++) {
		const ElfW(Sym) *symbol = &table.symbols[i];

		if (is_exported(&table, i) && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
		    !strcmp(table.names + symbol->st_name, name))
			return dlsym(module->library, name);
	}
	return NULL;
}
