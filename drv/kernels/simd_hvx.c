/* SPDX-License-Identifier: MIT */
/* The s32 and s8 loops for Hexagon's 128-byte vectors. On v67 those have no floats. */
#include "simd.h"

#ifdef __HVX__

#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>

#define VECTOR_SIZE 128
#include "simd/vector.h"

/* vrmpy adds four products of bytes into each lane, so it takes four steps along k at once. */
#define STEPS 4

/* A panel of b is a vector of bytes wide, which makes STEPS vectors of sums. */
#define PANEL_COLUMNS ((size_t)VECTOR_SIZE)
#define PANEL_DEPTH ((size_t)1024)

_Static_assert(sizeof(struct simd_packing) >= PANEL_DEPTH * PANEL_COLUMNS + VECTOR_SIZE, "panel");

/* An access through HVX_Vector itself would round the address down. */
typedef uint32_t unaligned __attribute__((vector_size(VECTOR_SIZE), aligned(1), may_alias));

static inline HVX_Vector vector_around(const char *byte)
{
	return *(const HVX_Vector *)(byte - (uintptr_t)byte % VECTOR_SIZE);
}

/* From one to a vector of bytes, and zeros after them. It touches no page that they are not in. */
static inline vu32 load_bytes(const void *in, size_t size)
{
	const char *first = in;

	if (size >= VECTOR_SIZE)
		return *(const unaligned *)in;
	return Q6_V_vand_QV(Q6_Q_vsetq_R(size),
			    Q6_V_valign_VVR(vector_around(first + size - 1), vector_around(first),
					    (uintptr_t)in));
}

static inline void store_bytes(void *out, size_t size, vu32 v)
{
	vu32 part;

	if (size >= VECTOR_SIZE) {
		*(unaligned *)out = v;
		return;
	}
	part = v;
	__builtin_memcpy(out, &part, size);
}

#define DEFINE_LOOP(name, result)                                                           \
	static void name(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count) \
	{                                                                                   \
		for (size_t i = 0; i < count; i += LANES) {                                 \
			size_t size = (count - i) * sizeof(*out);                           \
			vu32 x = load_bytes(a + i, size);                                   \
			vu32 y = load_bytes(b + i, size);                                   \
                                                                                            \
			store_bytes(out + i, size, (vu32)(result));                         \
		}                                                                           \
	}

DEFINE_LOOP(add_s32, Q6_Vw_vadd_VwVw(x, y))
DEFINE_LOOP(subtract_s32, Q6_Vw_vsub_VwVw(x, y))
DEFINE_LOOP(multiply_s32, Q6_Vw_vmpyieacc_VwVwVuh(Q6_Vw_vmpyieo_VhVh(x, y), x, y))
DEFINE_LOOP(maximum_s32, Q6_Vw_vmax_VwVw(x, y))

/* The portable loop divides doubles, which here is the slower way. */
static void divide_s32(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		out[i] = b[i] ? (uint32_t)((int64_t)(int32_t)a[i] / (int32_t)b[i]) : UINT32_MAX;
}

/* Interleaves each STEPS rows of b, so that a lane holds one column's bytes. Padding is zero. */
static void pack_panel(HVX_Vector *panel, const int8_t *b, size_t stride, size_t depth,
		       size_t columns)
{
	for (size_t k = 0; k < depth; k += STEPS, panel += STEPS) {
		HVX_Vector rows[STEPS];

		UNROLL
		for (size_t i = 0; i < STEPS; i++)
			rows[i] = k + i < depth ? load_bytes(b + (k + i) * stride, columns)
						: (vu32){ 0 };

		HVX_VectorPair first = Q6_W_vshuff_VVR(rows[1], rows[0], -1);
		HVX_VectorPair second = Q6_W_vshuff_VVR(rows[3], rows[2], -1);
		HVX_VectorPair left = Q6_W_vshuff_VVR(Q6_V_lo_W(second), Q6_V_lo_W(first), -2);
		HVX_VectorPair right = Q6_W_vshuff_VVR(Q6_V_hi_W(second), Q6_V_hi_W(first), -2);

		panel[0] = Q6_V_lo_W(left);
		panel[1] = Q6_V_hi_W(left);
		panel[2] = Q6_V_lo_W(right);
		panel[3] = Q6_V_hi_W(right);
	}
}

/* Writes a row of a times the panel to c, or adds it. What lies past `depth` meets zeros. */
static void multiply_row(uint32_t *c, const uint32_t *a, const HVX_Vector *panel, size_t depth,
			 size_t columns, bool add)
{
	HVX_Vector sums[STEPS] = { 0 };

	for (size_t k = 0; k < depth; k += STEPS, panel += STEPS) {
		HVX_Vector bytes = Q6_V_vsplat_R(a[k / STEPS]);

		UNROLL
		for (size_t v = 0; v < STEPS; v++)
			sums[v] = Q6_Vw_vrmpyacc_VwVbVb(sums[v], panel[v], bytes);
	}
	UNROLL
	for (size_t v = 0; v < STEPS; v++) {
		if (v * LANES >= columns)
			break;

		size_t size = (columns - v * LANES) * sizeof(*c);
		vu32 before = add ? load_bytes(c + v * LANES, size) : (vu32){ 0 };

		store_bytes(c + v * LANES, size, before + (vu32)sums[v]);
	}
}

static void multiply_panel(const struct product *p, HVX_Vector *panel, size_t k, size_t left)
{
	size_t depth = smaller(p->k - k, PANEL_DEPTH);
	size_t columns = smaller(p->n - left, PANEL_COLUMNS);
	uint32_t row[PANEL_DEPTH / STEPS] = { 0 };

	pack_panel(panel, (const int8_t *)p->b + k * p->stride + left, p->stride, depth, columns);
	for (size_t i = 0; i < p->m; i++) {
		__builtin_memcpy(row, (const int8_t *)p->a + i * p->k + k, depth);
		multiply_row((uint32_t *)p->c + i * p->stride + left, row, panel, depth, columns,
			     k > 0);
	}
}

static uint32_t dot_s8(const int8_t *a, const int8_t *b, size_t count)
{
	HVX_Vector sums = Q6_V_vzero();

	for (size_t i = 0; i < count; i += VECTOR_SIZE)
		sums = Q6_Vw_vrmpyacc_VwVbVb(sums, load_bytes(a + i, count - i),
					     load_bytes(b + i, count - i));
	for (int bytes = VECTOR_SIZE / 2; bytes >= STEPS; bytes /= 2)
		sums = Q6_Vw_vadd_VwVw(sums, Q6_V_vror_VR(sums, bytes));
	return ((vu32)sums)[0];
}

/* Exact modulo 2^32. A single column would leave all but one lane of a panel empty. */
static void product_s8(const struct product *p, struct simd_packing *packing)
{
	char *memory = (char *)packing;
	HVX_Vector *panel = (HVX_Vector *)(memory + -(uintptr_t)memory % VECTOR_SIZE);
	uint32_t *c = p->c;

	if (p->stride == 1) {
		for (size_t i = 0; i < p->m; i++)
			c[i] = dot_s8((const int8_t *)p->a + i * p->k, p->b, p->k);
		return;
	}
	for (size_t k = 0; k < p->k; k += PANEL_DEPTH) {
		for (size_t left = 0; left < p->n; left += PANEL_COLUMNS)
			multiply_panel(p, panel, k, left);
	}
}

struct simd simd_hvx;

void simd_hvx_init(void)
{
	simd_hvx = simd_portable;
	simd_hvx.s32[SIMD_ADD] = add_s32;
	simd_hvx.s32[SIMD_SUBTRACT] = subtract_s32;
	simd_hvx.s32[SIMD_MULTIPLY] = multiply_s32;
	simd_hvx.s32[SIMD_DIVIDE] = divide_s32;
	simd_hvx.s32[SIMD_MAXIMUM] = maximum_s32;
	simd_hvx.product_s8 = product_s8;
}

#endif
