# The conformance suite with its runner, which is what `accelctl validate` starts.

RUNNER_OBJS := $(call objects,tests/validate/*.c) $(filter-out %/main.o,$(HARNESS_OBJS)) \
	$(call objects,$(patsubst %,tools/accelctl/%.c,draft nearest options path print))
RUNNER_LIBS = -Wl,--wrap=accel_device_open,--wrap=accel_device_close $(call pkg_libs,jansson)
CONFORMANCE_OBJS := $(call objects,tests/conformance/*.c) $(RUNNER_OBJS)
CONFORMANCE_MODULES := $(addsuffix .so,cli hidden legacy newer_abi other probe step twice)

$(O)/obj/tests/validate/%.o: SUITE_CFLAGS = -Itools $(call pkg_cflags,jansson)
$(CONFORMANCE_OBJS) $(call objects,tests/xla/conformance.c): TREE_CFLAGS =

$(O)/tests/conformance $(O)/install/conformance: $(CONFORMANCE_OBJS) $(RUNTIME) \
		| $(addprefix $(O)/tests/,$(CONFORMANCE_MODULES))
	$(call link_test,$(USE_LIB) $(RUNNER_LIBS))

# It is installed with its modules in accel/validate/, beside the library.
$(O)/install/conformance: private USE_LIB = -L$(O)/lib -laccel -Wl,-rpath,'$$ORIGIN/../..'

$(O)/lib/accel/validate: | $(O)/tests/conformance
	$(Q)ln -sfn ../../tests $@

# The runner with cases that go wrong on purpose, for tests/accelctl.
$(O)/tests/mishaps: $(call objects,tests/validate/mishaps/*.c) $(RUNNER_OBJS) $(RUNTIME)
	$(call link_test,$(USE_LIB) $(RUNNER_LIBS))

$(call objects,tests/validate/mishaps/*.c): | need-conformance
$(O)/tests/accelctl: | $(O)/tests/mishaps conformance

.PHONY: conformance hil
conformance: $(O)/bin/accelctl $(O)/tests/conformance | $(O)/lib/accel/validate

hil: conformance
	$(Q)$(O)/bin/accelctl validate $(if $(DEVICE),-d '$(subst ','\'',$(DEVICE))') \
		--junit $(or $(JUNIT),$(O)/hil.xml) $(ARGS)
