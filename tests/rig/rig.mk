# The rig: the kernel driver and the drm transport, on a real kernel in a QEMU guest.

RIG := $(O)/rig

$(RIG)/kernel/release: tests/rig/kernel | need-test-rig
	$(say) KERNEL $(@D)
	$(Q)tests/rig/kernel $(@D)

# Linux 6.12 builds a module only where its sources are, so they are copied, as DKMS does.
KMOD_SOURCES := $(wildcard drv/kmod/*)

$(RIG)/kmod/.built: $(KMOD_SOURCES) $(wildcard uapi/accel/*.h) $(RIG)/kernel/release
	$(say) KMOD drv/kmod
	$(Q)mkdir -p $(@D)/accel && cp -rp $(KMOD_SOURCES) $(@D) && cp -p uapi/accel/*.h $(@D)/accel
	$(Q)env -u CFLAGS -u CPPFLAGS -u LDFLAGS -u O -u V MAKEFLAGS= make -s -C $(RIG)/kernel/headers \
		M=$(abspath $(@D)) CONFIG_DEBUG_INFO_BTF_MODULES= W=1e C=1 CF=-Wsparse-error modules
	@touch $@

.PHONY: rig
rig: all $(RIG)/kmod/.built $(RIG)/accel-pci

RIG_LIBRARY_OBJS := $(call objects,tests/rig/library/*.c)

$(RIG_LIBRARY_OBJS): SUITE_CFLAGS = $(call pkg_cflags,libdrm jansson)
$(RIG_LIBRARY_OBJS): | need-conformance
$(O)/tests/rig-library: $(RIG_LIBRARY_OBJS) $(HARNESS_OBJS) $(RUNTIME) $(O)/bin/accelctl \
		$(call objects,tests/faults/system.c tests/accelctl/shell.c) | $(O)/tests/probe.so
	$(call link_test,$(USE_LIB) $(call pkg_libs,libdrm jansson))

RIG_DRIVER_OBJS := $(call objects,tests/rig/driver/*.c)

$(RIG_DRIVER_OBJS): SUITE_CFLAGS = $(call pkg_cflags,libdrm liburing numa)
$(RIG_DRIVER_OBJS): | need-conformance
$(O)/tests/rig-driver: $(RIG_DRIVER_OBJS) $(HARNESS_OBJS) $(RUNTIME) \
		| $(O)/tests/hostile.so $(O)/tests/roaming.so
	$(call link_test,$(USE_LIB) $(call pkg_libs,libdrm liburing numa))

RIG_SUITES := rig-driver rig-library capabilities-drm validate-drm validate-drm-syscalls validate-soft

.PHONY: test-rig
test-rig: need-test-rig rig conformance $(O)/tests/rig-driver $(O)/tests/rig-library
	$(Q)tests/rig/boot $(O) tests/run $(O) $(or $(ONLY),$(RIG_SUITES))
