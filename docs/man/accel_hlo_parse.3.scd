accel_hlo_parse(3)

# NAME

accel_hlo_parse, accel_hlo_print, accel_hlo_run_pass, accel_hlo_pass_name,
accel_hlo_destroy - read, rewrite and print XLA's HLO text

# SYNOPSIS

```
#include <accel/accel.h>

accel_status accel_hlo_parse(const void *text, size_t size,
        accel_hlo **hlo);
accel_status accel_hlo_print(const accel_hlo *hlo, char **text,
        size_t *size);
accel_status accel_hlo_run_pass(accel_hlo *hlo, const char *name,
        const char *const *threads, size_t thread_count,
        bool *changed);
const char *accel_hlo_pass_name(size_t index);
void accel_hlo_destroy(accel_hlo *hlo);
```

# DESCRIPTION

*accel_hlo_parse*() reads one module, as JAX prints it with
jax.jit(f).lower(x).as_text("hlo") or as XLA dumps it. The text is UTF-8, UTF-16
or UTF-32, with any line ends. It needs no NUL, and is not kept. Opcodes and
attributes that libaccel does not know are kept as written. No device is needed.

*accel_hlo_print*() gives the module as UTF-8 text, which the caller frees with
*free*(3). It ends with a NUL that _size_ omits. _size_ may be NULL.

*accel_hlo_run_pass*() applies one pass, and sets _changed_, unless that is
NULL, to whether it changed anything. It looks only in the computations whose
execution thread is among _threads_, or in all if _thread_count_ is 0. A
computation that names no thread is on "main". A failure leaves the module as it
was. A schedule stays valid.

*accel_hlo_pass_name*() gives each pass's name, in the order in which they are
meant to run, and NULL after the last.

*accel_hlo_destroy*() frees the module.

Several threads may read one module at once, but only while no pass runs on it.

# PASSES

*host-compute-to-async*
	Turns each call marked \_xla_compute_type="host", as by JAX's compute_on,
	into an async call on the thread "host". Other marked instructions are first
	gathered into calls.

*host-offloading-prepare-elide-move-to-host*
	Removes each MoveToHost that is an operand of such an async call.

*host-offloading-prepare-convert-to-custom-call*
	Replaces the call that it wraps with the custom call HostExecute.

# ERRORS

The message for a fault at a place in the text starts with "LINE:COLUMN: ". Both
count from 1, and columns count characters.

*ACCEL_INVALID_ARGUMENT*
	The text is malformed, is StableHLO, or has a call cycle. Or it passes a
	limit: 64 levels of tuples or brackets, 64 attributes of an instruction, 32
	dimensions.

*ACCEL_RESOURCE_EXHAUSTED*
	The text, read or printed, is larger than *ACCEL_MAX_HLO_SIZE* (1 GiB), or
	memory ran out.

*ACCEL_NOT_FOUND*
	There is no such pass. The message names the nearest.

*ACCEL_INTERNAL*
	As in XLA: an instruction that a pass must remove has control dependencies,
	or a MoveToHost does not have one operand of its own shape.

# SEE ALSO

*accelctl*(1), *libaccel*(7)
