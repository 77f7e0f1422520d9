accel_layout_parse(3)

# NAME

accel_layout_parse, accel_layout_format, accel_layout_size - XLA's tiled layouts

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_layout_parse(const char *text, accel_shape *shape,
        accel_layout *layout);
const char *accel_layout_format(const accel_shape *shape,
        const accel_layout *layout, char *text, size_t size);
accel_status accel_layout_size(const accel_shape *shape,
        const accel_layout *layout, uint64_t *size);
```

# DESCRIPTION

An *accel_layout* says where the elements of an array lie. It goes with an
*accel_shape*, which gives the rank. One of all zeros is row-major, and so is
NULL wherever a layout is read.

_minor_to_major_
	The dimensions, from the fastest to the slowest. All zeros is row-major.

_tiles_, _tile_count_
	Up to 4 tiles, each with a _rank_ from 1 to 8 and that many _dims_. A
	dimension is from 1 to 2147483647, or *ACCEL_TILE_FOLD* if it is not the
	last.

_memory_space_
	XLA's S(_n_). It is kept for the caller, and moves no element.

*accel_layout_parse*() reads a shape as *accel_shape_parse*(3) does, and the
layout that may follow it:

```
f32[3,5]{0,1}                      column-major
f32[3,5]{1,0:T(2,2)S(5)}           2 x 2 tiles, in memory space 5
bf16[10,200]{1,0:T(8,128)(2,1)}    pairs of rows interleaved in each tile
u8[2,7,8]{2,1,0:T(*,2,4)}          tiled as u8[14,8]
```

Of XLA's other suffixes, it accepts and drops those that change nothing: E(0),
E with the type's own bits, L(1), M(0), and D with only dense dimensions. It
refuses the rest by name.

*accel_layout_format*() writes that notation and returns _text_, which is cut
short if _size_ is too small. *ACCEL_LAYOUT_TEXT_SIZE* bytes hold any.

*accel_layout_size*() gives the bytes in the array, padding included.

# TILES

List the dimensions from the slowest to the fastest. A tile of rank _k_ acts on
the last _k_ of them, where any that are missing count as 1. A fold first merges
its dimension with the next. Each dimension is then padded to a multiple of the
tile's, and replaced by the number of tiles along it; the tile's own dimensions
go at the end of the list. The next tile acts on that list, and may pad again.
The array is stored in row-major order of the final list.

So f32[3,5]{1,0:T(2,2)} is stored as [2,3,2,2]. It takes 24 elements, and its
rows lie at these positions:

```
 0  1  4  5  8
 2  3  6  7 10
12 13 16 17 20
```

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The text, the shape or the layout is malformed or past a limit. For
	*accel_layout_size*(), also if the padded size does not fit in 63 bits or
	the shape has an *ACCEL_DIM*().

# SEE ALSO

*accel_relayout*(3), *accel_shape_parse*(3), *libaccel*(7)
