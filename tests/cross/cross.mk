# `make test-aarch64`: a cross build, against Debian's packages, and its tests under qemu-user.

AARCH64 := $(O)/aarch64
SYSROOT := $(abspath $(AARCH64))/sysroot
SYSROOT_LIBS := $(addprefix $(SYSROOT)/,lib/aarch64-linux-gnu usr/lib/aarch64-linux-gnu \
	usr/lib/aarch64-linux-gnu/openblas-pthread)
search_path = $(subst $() ,:,$1)

$(SYSROOT)/.ready: tests/cross/sysroot | need-test-aarch64
	$(say) FETCH $(AARCH64)/sysroot
	$(Q)tests/cross/sysroot $(@D) arm64 libc6-dev liburing-dev libdrm-dev libnuma-dev \
		libprotobuf-c-dev libdlpack-dev libopenblas-pthread-dev libjansson-dev libcunit1-dev
	@touch $@

.PHONY: test-aarch64
test-aarch64: need-test-aarch64 $(SYSROOT)/.ready
	$(Q)PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
		PKG_CONFIG_LIBDIR=$(call search_path,$(SYSROOT_LIBS:%=%/pkgconfig)) \
		$(MAKE) --no-print-directory O=$(AARCH64) CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' \
		AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy WERROR=-Werror XLA_INCLUDE= \
		LDFLAGS=-Wl,-rpath-link=$(call search_path,$(SYSROOT_LIBS)) \
		all $(AARCH64)/tests/unit $(AARCH64)/tests/probe.so
	$(Q)QEMU_LD_PREFIX=$(SYSROOT) QEMU_SET_ENV=LD_LIBRARY_PATH=$(call search_path,$(SYSROOT_LIBS)) \
		EMULATOR=qemu-aarch64 ACCEL_WRAPPER=qemu-aarch64 tests/run $(AARCH64) unit
