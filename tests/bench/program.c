/* SPDX-License-Identifier: MIT */
/* Whether a host branch and a device branch overlap, and how loading grows with a program. */
#include "bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A branch mostly divides integers. Both sides do that with the same code, and its speed depends
 * little on what the caches and the other threads of a core are doing.
 */
#define COUNT 32768
#define ARRAY "s64[32768]"
#define BYTES (COUNT * sizeof(int64_t))
#define LINKS 120

#define RUNS 75

struct trial {
	accel_queue *queue;
	accel_program *program;
	const accel_slice *operands;
};

static accel_program *load(accel_device *device, const char *text)
{
	accel_program *program;
	accel_hlo *hlo;

	must_work(accel_hlo_parse(text, strlen(text), &hlo));
	for (size_t i = 0; accel_hlo_pass_name(i); i++)
		must_work(accel_hlo_run_pass(hlo, accel_hlo_pass_name(i), NULL, 0, NULL));
	must_work(accel_program_load(device, ACCEL_DESC(accel_program_desc, hlo), &program));
	accel_hlo_destroy(hlo);
	return program;
}

static FILE *open_text(char **text, size_t *size)
{
	FILE *file = open_memstream(text, size);

	must(file ? NULL : "out of memory");
	return file;
}

/* The sum of two branches, each of which is a chain of divisions or else nothing. */
static accel_program *load_branches(accel_device *device, bool on_host, bool on_device)
{
	accel_program *program;
	size_t size;
	char *text;
	FILE *file = open_text(&text, &size);

	fputs("HloModule branches\nchain {\nv0 = " ARRAY " parameter(0)\n", file);
	for (int i = 0; i < LINKS; i++)
		fprintf(file,
			"q%1$d = " ARRAY " divide(v%1$d, v0)\nv%2$d = " ARRAY " add(q%1$d, v0)\n",
			i, i + 1);
	fprintf(file,
		"}\nENTRY main {\nx = " ARRAY " parameter(0)\n"
		"h = " ARRAY
		" call(x), to_apply=chain, frontend_attributes={_xla_compute_type=\"host\"}\n"
		"d = " ARRAY " call(x), to_apply=chain\n"
		"ROOT r = " ARRAY " add(%s, %s)\n}\n",
		on_host ? "h" : "x", on_device ? "d" : "x");
	fclose(file);
	program = load(device, text);
	free(text);
	return program;
}

static const char *run_trial(void *context)
{
	const struct trial *trial = context;
	accel_fence fence;

	must_work(accel_submit_program(trial->queue, trial->program, trial->operands, 2, &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	return NULL;
}

static void report_branches(const char *key, double (*times)[RUNS], double fraction,
			    enum bound bound)
{
	double host = measure_percentile(times[0], RUNS, fraction) / ACCEL_MILLISECOND;
	double device = measure_percentile(times[1], RUNS, fraction) / ACCEL_MILLISECOND;
	double both = measure_percentile(times[2], RUNS, fraction) / ACCEL_MILLISECOND;

	report(key, both, "the shorter one alone", host < device ? host : device, bound, 1.2);
}

/* From ones, each link of a chain adds one. */
static void fill_and_check(struct trial *both)
{
	int64_t value = 1;
	accel_fence fence;

	must_work(accel_submit_fill(both->queue, both->operands[0], &value, sizeof(value), NULL));
	run_trial(both);
	must_work(accel_submit_read(both->queue, &value,
				    (accel_slice){ both->operands[1].buffer, 0, sizeof(value) },
				    &fence));
	must_work(accel_wait(fence, 30 * ACCEL_SECOND));
	must(value / 2 == 1 + LINKS ? NULL : "the branches gave a wrong result");
}

void bench_program_branches(void)
{
	double times[3][RUNS];
	struct trial trials[3];
	accel_slice operands[2];
	accel_device *device;
	accel_queue *queue;

	use_cpus(0, 2);
	must_work(accel_device_open("soft:memory=discrete,threads=1", NULL, &device));
	must_work(accel_queue_create(device, NULL, &queue));
	for (int i = 0; i < 2; i++) {
		accel_buffer *buffer;

		must_work(accel_buffer_create(
			device, ACCEL_DESC(accel_buffer_desc, BYTES, .scope = ACCEL_SCOPE_DEVICE),
			&buffer));
		operands[i] = accel_buffer_slice(buffer);
	}
	for (int i = 0; i < 3; i++)
		trials[i] =
			(struct trial){ queue, load_branches(device, i != 1, i != 0), operands };
	fill_and_check(&trials[2]);
	for (int run = 0; run < 3 * RUNS; run++)
		must(measure_trips(run_trial, &trials[run % 3], &times[run % 3][run / 3], 1));

	/* Two branches wait for the slower of two CPUs, so a shared machine shows in the median. */
	report_branches("program_branches_p50_ms", times, 0.5, AT_MOST);
	report_branches("program_branches_p10_ms", times, 0.1, NO_TARGET);
	for (int i = 0; i < 3; i++)
		accel_program_destroy(trials[i].program);
	accel_buffer_destroy(operands[0].buffer);
	accel_buffer_destroy(operands[1].buffer);
	accel_queue_destroy(queue);
	accel_device_close(device);
}

/* Layers of ten instructions, as JAX prints them. Each also uses a value from far back. */
static char *write_layers(int instructions)
{
	size_t size;
	char *text;
	FILE *file = open_text(&text, &size);

	fputs("HloModule layers\nsquare {\n  p = f32[8,8]{1,0} parameter(0)\n"
	      "  ROOT q = f32[8,8]{1,0} multiply(p, p)\n}\n"
	      "ENTRY main {\n  out.0 = f32[8,8]{1,0} parameter(0)\n",
	      file);
	for (int i = 1; i <= instructions / 10; i++)
		fprintf(file,
			"  c.%1$d = f32[] constant(%1$d)\n"
			"  b.%1$d = f32[8,8]{1,0} broadcast(c.%1$d), dimensions={}\n"
			"  t.%1$d = f32[8,8]{0,1} transpose(out.%2$d), dimensions={1,0}\n"
			"  d.%1$d = f32[8,8]{1,0} dot(t.%1$d, out.%2$d), lhs_contracting_dims={1}, "
			"rhs_contracting_dims={0}\n"
			"  a.%1$d = f32[8,8]{1,0} add(d.%1$d, b.%1$d)\n"
			"  h.%1$d = f32[8,8]{1,0} custom-call(out.%3$d), "
			"custom_call_target=\"MoveToHost\"\n"
			"  g.%1$d = f32[8,8]{1,0} custom-call(h.%1$d), "
			"custom_call_target=\"MoveToDevice\"\n"
			"  m.%1$d = f32[8,8]{1,0} maximum(a.%1$d, g.%1$d)\n"
			"  s.%1$d = f32[8,8]{1,0} call(m.%1$d), to_apply=square%4$s\n"
			"  out.%1$d = f32[8,8]{1,0} divide(s.%1$d, a.%1$d)\n",
			i, i - 1, i / 2,
			i % 10 ? "" : ", frontend_attributes={_xla_compute_type=\"host\"}");
	fputs("}\n", file);
	fclose(file);
	return text;
}

/* From the text, through the passes, to a program that can run. */
static double load_ms(accel_device *device, const char *text, size_t instructions)
{
	accel_program_info info = { sizeof(info) };
	uint64_t start = measure_now();
	accel_program *program = load(device, text);
	double ms = (double)(measure_now() - start) / ACCEL_MILLISECOND;

	must_work(accel_program_get_info(program, &info));
	must(info.node_count > instructions / 2 ? NULL : "most of the program was left out");
	accel_program_destroy(program);
	measure_rest(50 * ACCEL_MILLISECOND);
	return ms;
}

void bench_program_load(void)
{
	char *small_text = write_layers(10000);
	char *large_text = write_layers(100000);
	struct series small = { 0 };
	struct series large = { 0 };
	accel_device *device;

	must_work(accel_device_open(NULL, NULL, &device));
	for (int round = 0; round < 9; round++) {
		series_add(&small, load_ms(device, small_text, 10000));
		series_add(&large, load_ms(device, large_text, 100000));
	}
	accel_device_close(device);
	free(small_text);
	free(large_text);
	report("program_load_100k_ms", series_median(&large), "10,000 instructions",
	       series_median(&small), AT_MOST, 15);
}
