# `make test-hexagon`: the conformance suite under qemu-hexagon, and what only this port has.

HEXAGON_TEST_OBJS := $(call objects,tests/hexagon/*.c)

$(O)/tests/hexagon-firmware: tests/hexagon/kernels/trial.c $(HEXAGON_KIT)/link $(HEXAGON_KIT)/firmware.o
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)HEXAGON_CC='$(HEXAGON_CC)' $(HEXAGON_KIT)/link -o $@ $(WARNINGS) $(WERROR) $<

$(HEXAGON_TEST_OBJS): SUITE_CFLAGS = $(call pkg_cflags,jansson)
$(HEXAGON_TEST_OBJS): | need-conformance
$(O)/tests/hexagon: $(HEXAGON_TEST_OBJS) $(HARNESS_OBJS) $(RUNTIME) $(O)/bin/accelctl \
		$(call objects,tests/faults/system.c tests/accelctl/shell.c) \
		| $(O)/tests/hexagon-firmware $(O)/tests/probe.so
	$(call link_test,$(USE_LIB) $(call pkg_libs,jansson))

HEXAGON_SUITES := capabilities-hexagon hexagon validate-hexagon

.PHONY: test-hexagon
test-hexagon: need-test-hexagon all hexagon conformance $(O)/tests/hexagon
	$(Q)tests/run $(O) $(or $(ONLY),$(HEXAGON_SUITES))
