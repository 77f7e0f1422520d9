/* SPDX-License-Identifier: MIT */
#include "program/pass.h"

#include "core/text.h"

#define PASS_COUNT (sizeof(passes) / sizeof(passes[0]))

static const struct recipe {
	const char *name;
	bool (*concerns)(const struct hlo_instr *instr); /* if none, no copy is made */
	accel_status (*run)(struct pass *pass);
} passes[] = {
	{ PASS_HOST_COMPUTE_TO_ASYNC, pass_is_marked, pass_host_compute_to_async },
	{ PASS_ELIDE_MOVE_TO_HOST, pass_is_host_call, pass_elide_move_to_host },
	{ PASS_CONVERT_TO_CUSTOM_CALL, pass_is_host_call, pass_convert_to_custom_call },
};

bool pass_covers(const struct pass *pass, const struct hlo_computation *computation)
{
	for (size_t i = 0; i < pass->thread_count; i++) {
		if (!strcmp(pass->threads[i], computation->thread))
			return true;
	}
	return !pass->thread_count;
}

bool pass_add(struct pass *pass, struct hlo_computation *computation)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	if (!array_reserve(&pass->added, 1))
		return false;
	*array_next(&pass->added) = computation;
	return true;
}

static bool list_names(struct pass *pass)
{
	for (size_t i = 0; i < pass->hlo->count; i++) {
		struct hlo_computation *computation = pass->hlo->computations[i];

		if (!computation->implied &&
		    !hlo_names_add(&pass->names, computation->name, computation))
			return false;
	}
	return true;
}

bool pass_rename(struct pass *pass, struct hlo_computation *computation, const char *stem)
{
	if (!pass->names.count && !list_names(pass))
		return false;
	computation->name = hlo_names_invent(&pass->names, pass->hlo, stem);
	return computation->name;
}

void pass_compact(struct hlo_computation *computation)
{
	size_t count = 0;

	for (size_t i = 0; i < computation->count; i++) {
		struct hlo_instr *instr = computation->instrs[i];

		if (instr) {
			instr->index = count;
			computation->instrs[count++] = instr;
		}
	}
	computation->count = count;
}

static accel_status admit_added(struct pass *pass)
{
	accel_hlo *hlo = pass->hlo;
	struct hlo_computation **all =
		HLO_NEW(hlo, struct hlo_computation *, hlo->count + pass->added.count);

	if (!all)
		return fail_no_memory();
	memcpy(all, hlo->computations, hlo->count * sizeof(struct hlo_computation *));
	for (size_t i = 0; i < pass->added.count; i++)
		all[hlo->count++] = pass->added.at[i];
	hlo->computations = all;
	return hlo_sort(hlo);
}

static bool is_concerned(const accel_hlo *hlo, const struct recipe *recipe)
{
	for (size_t i = 0; i < hlo->count; i++) {
		for (size_t j = 0; j < hlo->computations[i]->count; j++) {
			if (recipe->concerns(hlo->computations[i]->instrs[j]))
				return true;
		}
	}
	return false;
}

static accel_status run_on_copy(accel_hlo *hlo, const struct recipe *recipe, struct pass *pass)
{
	if (!is_concerned(hlo, recipe))
		return ACCEL_OK;

	accel_status status = hlo_copy(hlo, &pass->hlo) ?: recipe->run(pass);

	if (!status && pass->added.count)
		status = admit_added(pass);
	if (!status && pass->changed) {
		accel_hlo old = *hlo;

		*hlo = *pass->hlo;
		*pass->hlo = old;
	}
	accel_hlo_destroy(pass->hlo);
	hlo_names_clear(&pass->names);
	free(pass->added.at);
	return status;
}

const char *accel_hlo_pass_name(size_t index)
{
	return index < PASS_COUNT ? passes[index].name : NULL;
}

static accel_status find_pass(const char *name, size_t *index)
{
	struct guess guess = { name };

	for (*index = 0; *index < PASS_COUNT; ++*index) {
		if (!strcmp(name, passes[*index].name))
			return ACCEL_OK;
		guess_consider(&guess, passes[*index].name);
	}
	/* The long names share their start, so people leave it out. */
	for (size_t i = 0; i < PASS_COUNT; i++) {
		if (strstr(passes[i].name, name))
			guess.best = passes[i].name;
	}
	return fail(ACCEL_NOT_FOUND, "unknown pass '%s'; the nearest is '%s'",
		    EXCERPT(name, strlen(name)), guess.best);
}

accel_status accel_hlo_run_pass(accel_hlo *hlo, const char *name, const char *const *threads,
				size_t thread_count, bool *changed)
{
	struct pass pass = { .threads = threads, .thread_count = thread_count };
	size_t index;

	if (changed)
		*changed = false;
	if (!hlo || !name)
		return fail(ACCEL_INVALID_ARGUMENT, "accel_hlo_run_pass: %s is NULL",
			    hlo ? "name" : "hlo");
	for (size_t i = 0; i < thread_count; i++) {
		if (!threads || !threads[i])
			return fail(ACCEL_INVALID_ARGUMENT,
				    "accel_hlo_run_pass: thread %zu is NULL", i);
	}

	accel_status status = find_pass(name, &index) ?: run_on_copy(hlo, &passes[index], &pass);

	if (changed && !status)
		*changed = pass.changed;
	return status;
}
