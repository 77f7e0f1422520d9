# `make fuzz`. What a target is about is built again by clang, with coverage and sanitizers. The
# rest of what it needs comes from the ordinary build.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 3
FUZZERS := firmware hlo attrs layout npy name

FUZZ := $(O)/fuzz
FUZZ_FLAGS := -O1 -gline-tables-only -pthread $(sanitize_asan)
fuzzed = $(patsubst %.c,$(FUZZ)/obj/%.o,$(wildcard $1))

$(FUZZ)/attrs: $(call fuzzed,lib/thunk/attrs*.c lib/thunk/excerpt.c drv/firmware/attrs.c)
$(FUZZ)/hlo: $(call fuzzed,lib/program/hlo*.c lib/program/pass*.c lib/thunk/excerpt.c)
$(FUZZ)/layout: $(call fuzzed,lib/thunk/shape.c lib/memory/layout.c \
	$(patsubst %,drv/common/%.c,box indexing layout reorder))
$(FUZZ)/name: $(call fuzzed,lib/core/name.c lib/debug/inject.c lib/core/text.c)
$(FUZZ)/npy: $(call fuzzed,tools/accelctl/npy_*.c)
# Not table.c, whose sweep at the end of each input would take most of the time.
$(FUZZ)/firmware: $(call fuzzed,$(filter-out %/table.c,$(wildcard drv/firmware/*.c)) \
	tests/fuzz/compose.c tests/fuzz/port.c \
	$(patsubst %,drv/kernels/%.c,copy elementwise matmul operands reorder reorder_run rows rules))

$(O)/obj/tests/fuzz/%.o: SUITE_CFLAGS = -Ilib -Idrv -Itools

$(FUZZ)/obj/%.o: %.c Makefile | need-fuzz $(O)/.ready
	$(say) CC $<
	@mkdir -p $(@D)
	$(Q)$(FUZZ_CC) -std=gnu11 -D_GNU_SOURCE $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -Iuapi \
		-Ilib/include -Ilib -Idrv -Itools -DFIRMWARE_VERSION='"$(VERSION)"' $(CPPFLAGS) \
		-MMD -MP -c -o $@ $<

$(FUZZ)/rest.a: $(LIB_OBJS) $(FIRMWARE_OBJS) $(call objects,drv/ports/linux/libc.c) \
		$(filter-out %/blas.o,$(KERNEL_OBJS))
	$(say) AR $@
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcsT $@ $^

$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/obj/tests/fuzz/%.o $(FUZZ)/rest.a
	$(say) LD $@
	$(Q)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(FUZZ)/rest.a \
		$(LIB_LIBS)

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(addprefix fuzz-,$(or $(ONLY),$(FUZZERS)))

$(FUZZERS:%=fuzz-%): fuzz-%: $(FUZZ)/%
	$(Q)tests/fuzz/run $< $(FUZZ_SECONDS)

-include $(shell find $(FUZZ)/obj -name '*.d' 2>/dev/null)
