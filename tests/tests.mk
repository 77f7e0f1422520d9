# The tests. A .c file in a suite's folder is part of it, and one in modules/ is a test module.

HARNESS_OBJS := $(call objects,tests/harness/*.c)
TEST_MODULES := $(patsubst tests/modules/%.c,$(O)/tests/%.so,$(wildcard tests/modules/*.c))
TEST_LIBS = $(call pkg_libs,cunit) -lm

$(O)/obj/tests/%.o: PART_CFLAGS = -Ilib/include -Itests $(call pkg_cflags,cunit) \
	$(TREE_CFLAGS) $(SUITE_CFLAGS)
TREE_CFLAGS = -DBUILD_DIR='"$(abspath $(O))"' -DSOURCE_DIR='"$(CURDIR)"'
$(O)/obj/tests/harness/%.o: SUITE_CFLAGS = -Itools
$(O)/obj/tests/unit/%.o: SUITE_CFLAGS = -Ilib -Idrv -Itools
$(O)/obj/tests/unit/trace%.o: SUITE_CFLAGS = -Ilib -Idrv $(XSPACE_CFLAGS) $(call pkg_cflags,jansson)

$(O)/tests/%.so: $(O)/obj/tests/modules/%.o
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $< $(MODULE_LIBS)

$(O)/tests/untidy.so: private MODULE_LIBS = -lm
$(O)/tests/step.so: private MODULE_LIBS = -Wl,-soname,step.so
$(O)/tests/other.so: private MODULE_LIBS = $(@D)/step.so -Wl,-z,nodelete,-rpath,'$$ORIGIN'
$(O)/tests/other.so: $(O)/tests/step.so

define link_test
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -o $@ $(filter %.o,$^) $1 $(TEST_LIBS)
endef

# unit/ reaches inside the library. The other suites use only what is installed.
$(O)/tests/unit: $(call objects,tools/accelctl/npy_*.c tools/accelctl/progress.c \
		tools/accelctl/measure.c)
$(O)/tests/unit: $(call objects,tests/unit/*.c) $(HARNESS_OBJS) $(LIB_OBJS)
	$(call link_test,$(LIB_LIBS) $(call pkg_libs,jansson))
$(O)/tests/unit: $(call objects,drv/kernels/product.c drv/kernels/simd_*.c)

include tests/validate/validate.mk

$(O)/lib/accel/accel-soft: $(if $(filter tsan,$(SANITIZE)),$(call objects,tests/tsan/device.c))

# The suite with the device on threads of each case's process, where TSan can see both sides.
$(O)/obj/tests/thread-port/%.o: SUITE_CFLAGS = -Idrv
$(O)/tests/conformance-thread: $(CONFORMANCE_OBJS) $(call objects,tests/thread-port/*.c) \
		$(FIRMWARE_OBJS) $(RUNTIME) \
		$(filter-out %/child.o %/linux/main.o %/linux/process.o \
			%/linux/memory.o %/linux/crash.o, \
			$(LIB_OBJS) $(PORT_OBJS))
	$(call link_test,-rdynamic $(RUNNER_LIBS) $(LIB_LIBS))

$(O)/tests/faults: $(call objects,tests/faults/*.c) $(HARNESS_OBJS) $(RUNTIME) $(O)/bin/accelctl
	$(call link_test,$(USE_LIB))

$(O)/tests/accelctl: $(call objects,tests/faults/system.c tests/faults/server.c)
$(O)/tests/accelctl: $(call objects,tests/accelctl/*.c) $(HARNESS_OBJS) $(RUNTIME) $(O)/bin/accelctl
	$(call link_test,$(USE_LIB) $(call pkg_libs,jansson))

# It replaces malloc(), in itself and in its devices.
$(O)/tests/scarcity: $(call objects,tests/scarcity/*.c tests/faults/system.c) $(HARNESS_OBJS) \
		$(RUNTIME) $(O)/tests/scarce-heap.so
	$(call link_test,$(USE_LIB))

$(O)/tests/scarce-heap.so: $(call objects,tests/scarcity/heap.c)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $<

SUITES := unit conformance faults accelctl $(if $(filter tsan,$(SANITIZE)),,scarcity)

.PHONY: test test-programs
.SECONDARY: $(call objects,tests/modules/*.c)
test-programs: all conformance $(TEST_MODULES) $(addprefix $(O)/tests/,$(SUITES) conformance-thread)

$(HARNESS_OBJS) $(call objects,$(SUITES:%=tests/%/*.c) tests/validate/*.c): | need-conformance

test: need-test test-programs
	$(Q)tests/run $(O) $(ONLY)
