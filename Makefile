# libaccel. Everything that is built goes under $(O). `make help` lists the targets.

SANITIZE ?=
O ?= build$(if $(SANITIZE),/$(SANITIZE))

VERSION := $(shell sed -n 's/^.define ACCEL_VERSION "\(.*\)"/\1/p' lib/include/accel/base.h)
SONAME := libaccel.so.0

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef \
	-Wformat=2 -Wno-format-nonliteral -Wno-unused-parameter -Wno-missing-field-initializers
sanitize_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitize_tsan := -fsanitize=thread
ifneq ($(filter-out asan tsan,$(SANITIZE)),)
$(error SANITIZE is asan or tsan, not $(SANITIZE))
endif

# Asked for only when a recipe runs, so that `make setup` can come first.
pkg_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $1))
pkg_libs = $(shell $(PKG_CONFIG) --libs $1)

ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -fPIC -fvisibility=hidden -pthread $(WARNINGS) \
	$(sanitize_$(SANITIZE)) -Iuapi $(PART_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(WERROR)
LINK = $(CC) -pthread $(sanitize_$(SANITIZE)) $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $1))

ifeq ($(V),1)
say := @:
else
say := @printf '  %-6s %s\n'
Q := @
endif

.PHONY: all clean help
.DELETE_ON_ERROR:
all:

$(O)/obj/%.o: %.c Makefile | $(O)/.ready
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
	$(if $(TIDY),$(Q)$(TIDY) --quiet $< -- $(ALL_CFLAGS) -fno-caret-diagnostics)

$(O)/.ready: | need-build
	@mkdir -p $(O)/bin $(O)/lib/accel
	@touch $@

# The library

COMMON_OBJS := $(call objects,drv/common/*.c)
HOST_PORT := $(O)/obj/host-port.o
LIB_PARTS := lib/core lib/debug lib/memory lib/thunk lib/program lib/profiler lib/trace lib/monitor \
	drv/transport
LIB_OBJS := $(COMMON_OBJS) $(HOST_PORT) $(call objects,$(LIB_PARTS:%=%/*.c))
LIB_LIBS = $(call pkg_libs,liburing libdrm numa libprotobuf-c) -lm
TRANSPORT_CFLAGS = -Idrv $(call pkg_cflags,liburing libdrm)

$(O)/obj/lib/%.o: PART_CFLAGS = -Ilib/include -Ilib -Idrv $(call pkg_cflags,numa)
$(O)/obj/drv/common/%.o: PART_CFLAGS = -ffreestanding -fbuiltin
$(O)/obj/drv/transport/%.o: PART_CFLAGS = $(TRANSPORT_CFLAGS) \
	-DDEVICE_DIR='"$(abspath $(O))/lib/accel"'

# The generated code declares nothing as visible, so it stays inside the library.
XSPACE := $(O)/gen/xspace.pb-c
XSPACE_CFLAGS = -isystem $(O)/gen $(call pkg_cflags,libprotobuf-c)
LIB_OBJS += $(XSPACE).o

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: lib/trace/%.proto | $(O)/.ready
	$(say) PROTO $<
	@mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(XSPACE).o: private PART_CFLAGS = $(XSPACE_CFLAGS)
$(XSPACE).o: $(XSPACE).c Makefile
	$(say) CC $<
	$(Q)$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(O)/obj/lib/trace/%.o: PART_CFLAGS = -Ilib/include -Ilib -Idrv $(XSPACE_CFLAGS)
$(call objects,lib/trace/xspace.c lib/trace/plugin.c tests/unit/trace*.c): $(XSPACE).h

# nodelete: threads that have slept in the library run its destructor when they exit.
define link_shared
	$(say) LD $@
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,lib/libaccel.map,-z,nodelete \
		-o $@ $(filter %.o,$^) $(LIB_LIBS)
endef

# One object with only the API global, so that internal names cannot clash with a program's.
define link_static
	$(say) AR $@
	$(Q)$(CC) -r -nostdlib -o $(@:.a=.o) $(filter %.o,$^)
	$(Q)$(OBJCOPY) --localize-hidden $(@:.a=.o)
	$(Q)rm -f $@ && $(AR) rcs $@ $(@:.a=.o) && rm $(@:.a=.o)
endef

$(O)/lib/libaccel.so.$(VERSION): $(LIB_OBJS) lib/libaccel.map
	$(link_shared)

$(O)/lib/libaccel.so: $(O)/lib/libaccel.so.$(VERSION)
	$(Q)ln -sf $(<F) $(@D)/$(SONAME) && ln -sf $(SONAME) $@

$(O)/lib/libaccel.a: $(LIB_OBJS)
	$(link_static)

# The soft device and its built-in kernels

FIRMWARE_OBJS := $(call objects,drv/firmware/*.c)
PORT_OBJS := $(call objects,drv/ports/linux/*.c)
KERNEL_OBJS := $(call objects,drv/kernels/*.c)

$(O)/obj/drv/firmware/%.o: PART_CFLAGS = -Idrv -ffreestanding -fbuiltin \
	-DFIRMWARE_VERSION='"$(VERSION)"'
$(O)/obj/drv/ports/%.o: PART_CFLAGS = -Idrv
$(O)/obj/drv/kernels/%.o: PART_CFLAGS = $(call pkg_cflags,openblas)
$(call objects,drv/kernels/arithmetic.c drv/kernels/convert.c): PART_CFLAGS = -ftree-vectorize

# It exports the XlaCustomCallStatus functions to modules. With the unwinder inside, it starts sooner.
$(O)/lib/accel/accel-soft: $(FIRMWARE_OBJS) $(PORT_OBJS)
	$(say) LD $@
	$(Q)$(LINK) -rdynamic -static-libgcc -o $@ $^ -lm

$(O)/lib/accel/builtin.so: $(KERNEL_OBJS) $(COMMON_OBJS)
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $^ $(call pkg_libs,openblas) -lm

RUNTIME := $(O)/lib/libaccel.so $(O)/lib/accel/accel-soft $(O)/lib/accel/builtin.so
USE_LIB = -L$(O)/lib -laccel -Wl,-rpath,'$$ORIGIN/../lib'

# accelctl

ACCELCTL_OBJS := $(call objects,tools/accelctl/*.c)

$(O)/obj/tools/%.o: PART_CFLAGS = -Ilib/include -Idrv $(call pkg_cflags,jansson)

$(O)/bin/accelctl $(O)/install/accelctl: $(ACCELCTL_OBJS) $(O)/lib/libaccel.so
	$(say) LD $@
	$(Q)$(LINK) -o $@ $(ACCELCTL_OBJS) $(USE_LIB) $(call pkg_libs,jansson)

$(O)/lib/accel/empty.so: $(call objects,tools/accelctl/module/empty.c)
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $^

all: $(RUNTIME) $(O)/lib/libaccel.a $(O)/bin/accelctl $(O)/lib/accel/empty.so

clean:
	rm -rf $(O)

define HELP
make                 build the library, the soft device and accelctl under $(O)/
make demo            run an example kernel and a matmul, and print the latency
make xla             build the plug-in that runs handlers written for XLA's FFI
make opencl          build the opencl device, which `make` does if it finds its packages
make tvm             build the module for TVM-FFI
make hexagon         build the Hexagon firmware, which `make` does if it finds clang and lld
make llama           build the back end for llama.cpp; also LLAMA_PREFIX=DIR
make python          build the Python package, under $(O)/python
make wheel           build a wheel of it, under $(O)/dist
make test            run the tests
make hil DEVICE=NAME run the conformance suite on a device; also JUNIT=FILE, ARGS=OPTIONS
make conformance     only build that suite, for `accelctl validate`
make test-clients    run the tests that use NumPy, JAX and TVM-FFI
make test-model      check the sleep and wake-up protocol with spin
make test-aarch64    cross-build for aarch64, and run the unit tests under qemu-user
make test-release    check the ABI against its record, and install from an archive and a clone
make test-hexagon    test the Hexagon port under qemu-hexagon
make test-opencl     run the conformance suite and the port's own tests on PoCL
make test-llama      run llama-server on the device; test-llama-trained uses a trained model
make fuzz            fuzz the parsers and the firmware, each for FUZZ_SECONDS ($(FUZZ_SECONDS))
make test-rig        run the kernel driver and the library in a QEMU guest
make rig             only build what tests/rig/boot needs
make bench           measure libaccel against its floors and its peers
make bench-python    measure calls from Python and JAX
make bench-llama     measure llama.cpp on the device against its own CPU back end
make lint            check format and warnings; `make format` mends the format of C
make install         install under PREFIX ($(PREFIX)); also LIBDIR and DESTDIR
make uninstall       remove what install put there
make dist            pack the latest commit as a source archive, under $(O)/dist
make clean           remove $(O)/
make setup GOAL...   install the system packages that the goals lack, then make them

SANITIZE=asan|tsan   build with sanitizers, under build/asan or build/tsan
ONLY=NAMES           run only these suites of `test`, groups of `bench` or targets of `fuzz`
O=DIR                build under DIR
V=1                  show each command
endef

help:
	@:$(info $(HELP))

include drv/ports/host/host.mk
include drv/ports/pci/pci.mk
include drv/ports/hexagon/hexagon.mk
include drv/ports/opencl/opencl.mk
include tools/setup.mk
include tests/tests.mk
include docs/examples/examples.mk
include tests/clients/clients.mk
include tests/model/model.mk
include tests/fuzz/fuzz.mk
include tests/rig/rig.mk
include tests/cross/cross.mk
include tests/release/release.mk
include tests/hexagon/hexagon.mk
include tests/opencl/opencl.mk
include drv/ports/linux/xla/xla.mk
include lib/frontends/frontends.mk
include lib/frontends/ggml/ggml.mk
include tests/xla/xla.mk
include tests/llama/llama.mk
include tests/bench/xla.mk
include tests/bench/bench.mk
include tools/install.mk
include tools/lint.mk

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
