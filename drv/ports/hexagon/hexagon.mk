# The Hexagon firmware, and the kit from which accel-hexagon-link makes one with a user's kernels.
# `all` builds them if it finds the tools. `make hexagon` insists, and HEXAGON=no leaves them out.

HEXAGON_CC ?= clang
HEXAGON_CFLAGS ?= -O2 -g
ifeq ($(origin HEXAGON)$(SANITIZE),undefined)
HEXAGON := $(shell HEXAGON_CC='$(HEXAGON_CC)' tools/setup --check hexagon 2>/dev/null && echo yes)
endif

HEXAGON_PORT := drv/ports/hexagon
HEXAGON_KIT := $(O)/lib/accel/hexagon
HEXAGON_FLAGS = @$(HEXAGON_PORT)/flags -std=gnu11 $(WARNINGS) -Iuapi -Idrv \
	-I$(HEXAGON_PORT)/include $(PART_CFLAGS) $(HEXAGON_CFLAGS) $(WERROR)
HEXAGON_LINK = $(HEXAGON_CC) @$(HEXAGON_PORT)/flags -nostdlib -fuse-ld=lld

hexagon_objects = $(patsubst %.c,$(O)/obj/hexagon/%.o,$(wildcard $1))

# Besides the built-in kernels, every image has those of `accelctl bench` and `accelctl validate`.
HEXAGON_MODULES := $(call hexagon_objects,drv/kernels/builtin.c tools/accelctl/module/empty.c \
	tests/modules/probe.c tests/modules/cli.c)
HEXAGON_OBJS := $(HEXAGON_MODULES) $(filter-out %/builtin.o %/blas.o %_avx2.o %/plane_portable.o, \
	$(call hexagon_objects,drv/firmware/*.c drv/common/*.c drv/kernels/*.c \
	$(HEXAGON_PORT)/*.c $(HEXAGON_PORT)/libc/*.c))

$(HEXAGON_OBJS): PART_CFLAGS = -fbuiltin -DFIRMWARE_VERSION='"$(VERSION)"'
$(HEXAGON_MODULES): PART_CFLAGS = -include linked.h -DLINKED_NAME='"$(*F)"' \
	-Daccel_module_table=accel_module_$(*F)
$(call hexagon_objects,$(HEXAGON_PORT)/libc/*.c): PART_CFLAGS = $(call pkg_cflags,stb)

# clang-tidy sees the rest in the host's build.
HEXAGON_ONLY := $(HEXAGON_PORT)/% tests/hexagon/% %_hvx.c

$(O)/obj/hexagon/%.o: %.c $(HEXAGON_PORT)/flags $(HEXAGON_PORT)/hexagon.mk | $(O)/.ready need-hexagon
	$(say) CC '$< (hexagon)'
	@mkdir -p $(@D)
	$(Q)$(HEXAGON_CC) $(HEXAGON_FLAGS) -MMD -MP -c -o $@ $<
	$(if $(and $(TIDY),$(filter $(HEXAGON_ONLY),$<)),$(Q)$(TIDY) --quiet $< -- \
		$$(cat $(HEXAGON_PORT)/flags) $(filter-out @%,$(HEXAGON_FLAGS)) -fno-caret-diagnostics)

$(HEXAGON_KIT)/firmware.o: $(HEXAGON_OBJS)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(HEXAGON_LINK) -static -r -o $@ $^

$(O)/lib/accel/accel-hexagon: $(HEXAGON_KIT)/firmware.o
	$(say) LD $@
	$(Q)$(HEXAGON_LINK) -static -o $@ $<

$(HEXAGON_KIT)/link: $(addprefix $(HEXAGON_PORT)/,link flags) $(wildcard $(HEXAGON_PORT)/include/*) \
		$(addprefix uapi/accel/,kernel.h status.h types.h) | $(O)/.ready
	$(say) KIT $(@D)
	$(Q)rm -rf $(@D)/include && mkdir -p $(@D)/include/accel
	$(Q)cp $(filter uapi/%,$^) $(@D)/include/accel
	$(Q)cp -r $(addprefix $(HEXAGON_PORT)/,include flags link) $(@D)
	$(Q)ln -sf ../lib/accel/hexagon/link $(O)/bin/accel-hexagon-link

.PHONY: hexagon
hexagon: $(O)/lib/accel/accel-hexagon $(HEXAGON_KIT)/link

all: $(if $(filter yes,$(HEXAGON)),hexagon)
