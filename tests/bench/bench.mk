# `make bench`, or `make bench ONLY='dispatch matmul'` for some of its groups.

BENCH_OBJS := $(call objects,tests/bench/*.c)

$(BENCH_OBJS): SUITE_CFLAGS = -Itools $(call pkg_cflags,openblas)
$(BENCH_OBJS): | need-bench

$(O)/tests/bench: private TEST_LIBS = $(call pkg_libs,openblas) -lOpenCL -lm
$(O)/tests/bench: $(BENCH_OBJS) $(call objects,tools/accelctl/measure.c) $(RUNTIME)
	$(call link_test,$(USE_LIB))

$(O)/tests/touch: $(call objects,tests/bench/touch/main.c)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -o $@ $^

.PHONY: bench
bench: opencl $(addprefix $(O)/tests/,bench touch fragile.so) $(XLA_CHAIN_DEPS)
	$(Q)XLA_CHAIN_COMMAND='$(XLA_CHAIN_COMMAND)' $(O)/tests/bench $(ONLY)
