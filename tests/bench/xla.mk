# The peer of a graph in `make bench`: a jitted chain of empty FFI calls under the pinned JAX.

XLA_EMPTY_OBJ := $(call objects,tests/bench/xla/empty.c)
XLA_EMPTY_INCLUDE := $(if $(filter every-object,$(MAKECMDGOALS)),$(XLA_INCLUDE),$(XLA_PINNED))

$(XLA_EMPTY_OBJ): SUITE_CFLAGS = -isystem '$(XLA_EMPTY_INCLUDE)'
$(XLA_EMPTY_OBJ): $(XLA_EMPTY_INCLUDE)/$(XLA_HEADER)

# Python loads it, so it has no sanitizer.
$(XLA_EMPTY_OBJ): private sanitize_$(SANITIZE) :=
$(O)/tests/xla_empty.so: $(XLA_EMPTY_OBJ)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(CC) $(LDFLAGS) -shared -o $@ $^

XLA_CHAIN_DEPS := $(O)/tests/xla_empty.so $(VENV)/clients/.ready
XLA_CHAIN_COMMAND := $(abspath $(VENV))/clients/bin/python -B $(CURDIR)/tests/bench/xla_chain.py \
	$(abspath $(O))/tests/xla_empty.so
