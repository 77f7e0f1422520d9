accel_attrs_create(3)

# NAME

accel_attrs_create, accel_attrs_parse, accel_attrs_destroy,
accel_attrs_add_scalar, accel_attrs_add_array, accel_attrs_add_string,
accel_attrs_add_dict - build a thunk's attributes

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_attrs_create(accel_attrs **attrs);
accel_status accel_attrs_parse(const char *text, size_t size,
        accel_attrs **attrs);
void accel_attrs_destroy(accel_attrs *attrs);

accel_status accel_attrs_add_scalar(accel_attrs *attrs,
        const char *name, accel_dtype dtype, const void *value);
accel_status accel_attrs_add_array(accel_attrs *attrs,
        const char *name, accel_dtype dtype, const void *values,
        size_t count);
accel_status accel_attrs_add_string(accel_attrs *attrs,
        const char *name, const char *bytes, size_t size);
accel_status accel_attrs_add_dict(accel_attrs *attrs,
        const char *name, const accel_attrs *dict);
```

# DESCRIPTION

An *accel_attrs* is a dictionary that belongs to no device. Several threads may
read one at once, but only while none changes it.

*accel_attrs_create*() makes an empty one. *accel_attrs_parse*() makes one from
the _size_ bytes of an MLIR dictionary. Blank text is an empty one, and so is a
_size_ of 0. An integer without a type is s64, and a float f64:

```
{flag = true, axis = -1 : i32, eps = 1.0e-5 : f32, mode = "fast",
 axes = array<i64: 0, 2>, table = dense<[[1, 2]]> : tensor<1x2xi8>,
 range = {lo = 0, hi = 0.5}}
```

The other four each add a copy of one value, or fail and change nothing. _dtype_
is an integer type, *ACCEL_F32* or *ACCEL_F64*. For a scalar it may also be
*ACCEL_PRED*, with a bool.

*accel_attrs_destroy*() frees it. Thunks that were made from it have copies.

# ERRORS

*ACCEL_INVALID_ARGUMENT*
	The name is empty, the type is not allowed, or the text is malformed, in which
	case the message has the column.

*ACCEL_ALREADY_EXISTS*
	The name to be added is taken.

*ACCEL_RESOURCE_EXHAUSTED*
	The whole would exceed 256 MiB, or dictionaries would nest more than 32 deep.

# SEE ALSO

*accel_thunk_create*(3), *accel_kernel*(7), *libaccel*(7)

The whole grammar is in docs/attributes.md in libaccel's source.
