/* SPDX-License-Identifier: MIT */
/* softmax and rms_norm: a few passes over each row of the last axis. See simd/rows.h. */
#include "builtin.h"
#include "simd.h"

#include <float.h>

#define SOFTMAX_GRAIN ((size_t)32 * 1024)
#define RMS_NORM_GRAIN ((size_t)64 * 1024)

/* A row costs about as much to start and finish as this many elements. */
#define ROW_OVERHEAD 32

/* When threads outnumber rows, a row this long is worth waking them for each pass. */
#define LONG_ROW ((size_t)512 * 1024)
#define ROW_PARTS 64

enum pass {
	PASS_MAX,
	PASS_EXP_SUM,
	PASS_SQUARE_SUM,
	PASS_SCALE,
};

struct row {
	const struct simd *simd;
	const accel_call *threads; /* whose threads share each pass, or NULL */
	float *out;
	const float *in;
	size_t length;
};

struct shared_pass {
	const struct row *row;
	enum pass pass;
	float operand;
	double results[ROW_PARTS];
};

struct job {
	void (*normalise)(struct row *row, double eps);
	double eps;
	struct row first;
};

static inline double run_part(const struct row *row, enum pass pass, float operand, size_t begin,
			      size_t count)
{
	switch (pass) {
	case PASS_MAX:
		return row->simd->max(row->in + begin, count);
	case PASS_EXP_SUM:
		return row->simd->exp_sum(row->out + begin, row->in + begin, count, operand);
	case PASS_SQUARE_SUM:
		return row->simd->square_sum(row->in + begin, count);
	case PASS_SCALE:
		row->simd->scale(row->out + begin, row->in + begin, count, operand);
	}
	return 0;
}

static void run_parts(void *context, size_t begin, size_t end)
{
	struct shared_pass *shared = context;
	const struct row *row = shared->row;
	size_t step = row->length / ROW_PARTS;

	for (size_t i = begin; i < end; i++) {
		size_t count = i == ROW_PARTS - 1 ? row->length - i * step : step;

		shared->results[i] = run_part(row, shared->pass, shared->operand, i * step, count);
	}
}

static double share_pass(const struct row *row, enum pass pass, float operand)
{
	struct shared_pass shared = { .row = row, .pass = pass, .operand = operand };

	accel_call_parallel_for(row->threads, ROW_PARTS, 1, run_parts, &shared);

	double result = shared.results[0];

	for (size_t i = 1; i < ROW_PARTS; i++) {
		if (pass != PASS_MAX)
			result += shared.results[i];
		else if (shared.results[i] > result)
			result = shared.results[i];
	}
	return result;
}

static inline double run_pass(const struct row *row, enum pass pass, float operand)
{
	if (row->threads)
		return share_pass(row, pass, operand);
	return run_part(row, pass, operand, 0, row->length);
}

/* A NaN, a +inf or a row of -inf makes the sum NaN, and with it the whole row. */
static void softmax_row(struct row *row, double eps)
{
	float max = (float)run_pass(row, PASS_MAX, 0);
	double sum = run_pass(row, PASS_EXP_SUM, max);

	row->in = row->out;
	run_pass(row, PASS_SCALE, (float)(1 / sum));
}

static void rms_norm_row(struct row *row, double eps)
{
	double mean = run_pass(row, PASS_SQUARE_SUM, 0) / (double)row->length;
	double factor = 1 / __builtin_sqrt(mean + eps);

	/* With next to no eps, a row of subnormals needs a factor that a float cannot hold. */
	if (factor > FLT_MAX) {
		for (size_t i = 0; i < row->length; i++)
			row->out[i] = (float)(row->in[i] * factor);
		return;
	}
	run_pass(row, PASS_SCALE, (float)factor);
}

static void run_rows(void *context, size_t begin, size_t end)
{
	const struct job *job = context;

	for (size_t i = begin; i < end; i++) {
		struct row row = job->first;

		row.out += i * row.length;
		row.in += i * row.length;
		job->normalise(&row, job->eps);
	}
}

/* grain is in elements. */
static accel_status normalise_rows(const accel_call *call, struct job *job, size_t grain)
{
	const accel_tensor *in = &call->args[0];
	accel_status status = check_in_place(call);

	if (status || !in->count)
		return status;

	size_t length = (size_t)in->dims[in->rank - 1];
	size_t rows = in->count / length;

	job->first = (struct row){ simd_best(), NULL, call->results[0].data, in->data, length };
	if (length >= LONG_ROW && rows < call->threads) {
		job->first.threads = call;
		run_rows(job, 0, rows);
	} else if (length >= 2 * grain) {
		accel_call_parallel_for(call, rows, 1, run_rows, job);
	} else {
		run_ranges(call, rows, grain / (length + ROW_OVERHEAD) + 1, run_rows, job);
	}
	return ACCEL_OK;
}

accel_status builtin_softmax(const accel_call *call)
{
	struct job job = { .normalise = softmax_row };

	return normalise_rows(call, &job, SOFTMAX_GRAIN);
}

accel_status builtin_rms_norm(const accel_call *call)
{
	struct job job = { .normalise = rms_norm_row };

	return read_eps(call, &job.eps) ?: normalise_rows(call, &job, RMS_NORM_GRAIN);
}
