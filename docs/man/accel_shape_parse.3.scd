accel_shape_parse(3)

# NAME

accel_shape_parse, accel_shape_format, accel_shape_size, accel_dtype_name,
accel_dtype_size - shapes and element types

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_shape_parse(const char *text,
        accel_shape *shape);
const char *accel_shape_format(const accel_shape *shape, char *text,
        size_t size);
accel_status accel_shape_size(const accel_shape *shape,
        uint64_t *size);
const char *accel_dtype_name(accel_dtype dtype);
uint32_t accel_dtype_size(accel_dtype dtype);
```

# DESCRIPTION

An *accel_shape* is a dense row-major array: a _dtype_, a _rank_ of up to 32,
and _dims_. So { ACCEL_F32, 2, { 4, 3 } } is 4 rows of 3 floats.

The types are pred, s8, s16, s32, s64, u8, u16, u32, u64, f16, bf16, f32, f64,
c64, c128 and token, which holds no data. Their constants, *ACCEL_PRED* and so
on, have XLA's numbers.

*accel_shape_parse*() reads XLA's notation: "f32[4,3]", or "s32[]" for a scalar.
*ACCEL_DIM*(_k_) is "?k", or "?" for 0. A layout may follow if it is the
row-major one, as in "f32[4,3]{1,0}".

*accel_shape_format*() writes that notation and returns _text_, which is cut
short if _size_ is too small. *ACCEL_SHAPE_TEXT_SIZE* bytes hold any shape.

*accel_shape_size*() gives the bytes in an array of the shape.

*accel_dtype_name*() and *accel_dtype_size*() give a type's name and the bytes
in one element, or NULL and 0 if there is no such type. Kernels may use these
two as well.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The text or shape is malformed, or its size does not fit in 63 bits. For
	*accel_shape_size*(), also if it has an *ACCEL_DIM*().

# SEE ALSO

*accel_layout_parse*(3), *accel_thunk_create*(3), *libaccel*(7)
