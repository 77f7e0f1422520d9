/* SPDX-License-Identifier: MIT */
/* Checking, comparing and parsing layouts. */
#include "layout.h"

#include "scan.h"

#define STRING(x) #x
#define NUMBER(x) STRING(x)

static const char bad_order[] = "the order must list each dimension once, the fastest first";
static const char bad_tile_dim[] = "a tile's dimension is from 1 to 2147483647, or *";
static const char bad_tile_rank[] =
	"a tile has from 1 to " NUMBER(ACCEL_MAX_TILE_RANK) " dimensions";
static const char too_many_tiles[] = "the limit is " NUMBER(ACCEL_MAX_TILES) " tiles";

/* No order of two or more dimensions is all zeros, so that is free to mean the default. */
static bool has_order(const accel_layout *layout, uint32_t rank)
{
	for (uint32_t i = 0; layout && i < rank; i++) {
		if (layout->minor_to_major[i])
			return true;
	}
	return false;
}

uint32_t layout_dimension(const accel_layout *layout, uint32_t rank, uint32_t n)
{
	return has_order(layout, rank) ? layout->minor_to_major[n] : rank - 1 - n;
}

static bool is_permutation(const uint8_t *order, uint32_t rank)
{
	uint64_t seen = 0;

	for (uint32_t i = 0; i < rank; i++) {
		if (order[i] >= rank || seen >> order[i] & 1)
			return false;
		seen |= UINT64_C(1) << order[i];
	}
	return true;
}

static const char *tile_fault(const accel_tile *tile)
{
	if (!tile->rank || tile->rank > ACCEL_MAX_TILE_RANK)
		return bad_tile_rank;
	for (uint32_t i = 0; i < tile->rank; i++) {
		if (tile->dims[i] < 1 && tile->dims[i] != ACCEL_TILE_FOLD)
			return bad_tile_dim;
	}
	if (tile->dims[tile->rank - 1] == ACCEL_TILE_FOLD)
		return "a tile cannot end in *, since there is no dimension to fold that one into";
	return NULL;
}

const char *layout_fault(const accel_layout *layout, uint32_t rank)
{
	const char *fault = NULL;

	if (!layout)
		return NULL;
	if (has_order(layout, rank) && !is_permutation(layout->minor_to_major, rank))
		return bad_order;
	if (layout->tile_count > ACCEL_MAX_TILES)
		return too_many_tiles;
	for (uint32_t i = 0; !fault && i < layout->tile_count; i++)
		fault = tile_fault(&layout->tiles[i]);
	return fault;
}

static bool tiles_equal(const accel_tile *a, const accel_tile *b)
{
	for (uint32_t i = 0; a->rank == b->rank && i < a->rank; i++) {
		if (a->dims[i] != b->dims[i])
			return false;
	}
	return a->rank == b->rank;
}

bool layout_equal(const accel_layout *a, const accel_layout *b, uint32_t rank)
{
	static const accel_layout row_major;

	a = a ?: &row_major;
	b = b ?: &row_major;
	for (uint32_t i = 0; i < rank; i++) {
		if (layout_dimension(a, rank, i) != layout_dimension(b, rank, i))
			return false;
	}
	for (uint32_t i = 0; a->tile_count == b->tile_count && i < a->tile_count; i++) {
		if (!tiles_equal(&a->tiles[i], &b->tiles[i]))
			return false;
	}
	return a->tile_count == b->tile_count;
}

static const char *read_order(const char **at, uint32_t rank, accel_layout *layout)
{
	uint64_t dimension;

	for (uint32_t i = 0; i < rank; i++) {
		if ((i && !scan_char(at, ',')) || !scan_number(at, &dimension) || dimension >= rank)
			return bad_order;
		layout->minor_to_major[i] = (uint8_t)dimension;
	}
	if (scan_char(at, ',') || scan_number(at, &dimension))
		return bad_order;
	return is_permutation(layout->minor_to_major, rank) ? NULL : bad_order;
}

static const char *read_tile(const char **at, accel_tile *tile)
{
	uint64_t size;

	do {
		if (tile->rank == ACCEL_MAX_TILE_RANK)
			return bad_tile_rank;
		if (scan_char(at, '*'))
			tile->dims[tile->rank++] = ACCEL_TILE_FOLD;
		else if (scan_number(at, &size) && size <= INT32_MAX)
			tile->dims[tile->rank++] = (int32_t)size;
		else
			return bad_tile_dim;
	} while (scan_char(at, ','));
	return scan_char(at, ')') ? tile_fault(tile) : "expected ',' or ')' in a tile";
}

static const char *read_tiles(const char **at, accel_layout *layout)
{
	const char *fault = NULL;

	while (!fault && scan_char(at, '(')) {
		if (layout->tile_count == ACCEL_MAX_TILES)
			return too_many_tiles;
		fault = read_tile(at, &layout->tiles[layout->tile_count++]);
	}
	return layout->tile_count ? fault : "expected a tile after T, as in T(8,128)";
}

/* Older versions of XLA may say that each dimension is dense. */
static const char *read_levels(const char **at)
{
	bool dense = scan_char(at, '(') && scan_char(at, 'D');

	while (dense && scan_char(at, ','))
		dense = scan_char(at, 'D');
	return dense && scan_char(at, ')') ? NULL : "sparse dimensions, D(...), are not supported";
}

static bool read_argument(const char **at, uint64_t *value)
{
	return scan_char(at, '(') && scan_number(at, value) && scan_char(at, ')');
}

/* Of the suffixes that a layout has no field for, those pass that change nothing. */
static const char *read_suffix(const char **at, char name, accel_dtype dtype, accel_layout *layout)
{
	uint64_t n;

	switch (name) {
	case 'T':
		return read_tiles(at, layout);
	case 'S':
		if (scan_char(at, 'C'))
			return "split configurations, SC(...), are not supported";
		if (!read_argument(at, &n) || n > UINT32_MAX)
			return "expected a memory space from 0 to 4294967295, as in S(5)";
		layout->memory_space = (uint32_t)n;
		return NULL;
	case 'E':
		if (read_argument(at, &n) && (!n || n == (uint64_t)accel_dtype_size(dtype) * 8))
			return NULL;
		return "an element size, E(n), is supported only if it is the type's own";
	case 'L':
		return read_argument(at, &n) && n == 1 ? NULL
						       : "tail padding, L(n), is not supported";
	case 'M':
		return read_argument(at, &n) && !n ? NULL
						   : "a metadata prefix, M(n), is not supported";
	case 'D':
		return read_levels(at);
	case 'P':
		return "a physical shape, P(...), is not supported";
	case '#':
	case '*':
		return "the types of sparse indices, #(...) and *(...), are not supported";
	default:
		return "expected T(...), S(n) or '}' after the ':' of a layout";
	}
}

static const char *read_suffixes(const char **at, accel_dtype dtype, accel_layout *layout)
{
	const char *fault = NULL;

	while (!fault && !scan_char(at, '}')) {
		char name = **at;

		if (name == 'T' && layout->tile_count)
			return "a layout has one T; repeated tiles are written T(8,128)(2,1)";
		*at += name != '\0';
		fault = read_suffix(at, name, dtype, layout);
	}
	return fault;
}

const char *layout_read(const char **at, accel_dtype dtype, uint32_t rank, accel_layout *layout)
{
	const char *fault;

	*layout = (accel_layout){ 0 };
	if (!scan_char(at, '{'))
		return "expected a layout in braces, as in {1,0:T(8,128)}";
	fault = read_order(at, rank, layout);
	if (fault || scan_char(at, '}'))
		return fault;
	if (!scan_char(at, ':'))
		return "expected ':' or '}' after the order of a layout";
	return read_suffixes(at, dtype, layout);
}
