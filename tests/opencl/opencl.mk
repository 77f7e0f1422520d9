# `make test-opencl`: the conformance suite on the first OpenCL device, and what only this port has.

OPENCL_TEST_OBJS := $(call objects,tests/opencl/*.c)

$(OPENCL_TEST_OBJS): | need-conformance
$(O)/tests/opencl: $(OPENCL_TEST_OBJS) $(HARNESS_OBJS) $(RUNTIME) $(O)/bin/accelctl \
		$(call objects,tests/faults/system.c tests/accelctl/shell.c) \
		| $(O)/tests/opencl-strict.so $(O)/tests/probe.so $(O)/examples/host
	$(call link_test,$(USE_LIB) $(call pkg_libs,jansson))

$(call objects,tests/opencl/strict/layer.c): | need-opencl
$(O)/tests/opencl-strict.so: $(call objects,tests/opencl/strict/layer.c)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $< $(call pkg_libs,OpenCL)

OPENCL_SUITES := capabilities-opencl opencl validate-opencl validate-opencl-strict

.PHONY: test-opencl
test-opencl: need-test-opencl opencl conformance $(O)/tests/opencl
	$(Q)tests/run $(O) $(or $(ONLY),$(OPENCL_SUITES))
