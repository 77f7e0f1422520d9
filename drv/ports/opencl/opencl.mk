# The opencl device. `make` builds it if it finds the OpenCL loader and CLBlast, and `make opencl`
# insists. OPENCL=no leaves it out.

ifeq ($(origin OPENCL),undefined)
OPENCL := $(shell $(PKG_CONFIG) --exists OpenCL clblast 2>/dev/null && echo yes)
endif

OPENCL_OBJS := $(call objects,drv/ports/opencl/*.c drv/ports/opencl/kernels/*.c)
OPENCL_DEVICE := $(O)/lib/accel/accel-opencl $(O)/lib/accel/builtin.cl

$(OPENCL_OBJS): PART_CFLAGS = -Idrv $(call pkg_cflags,OpenCL clblast)
$(OPENCL_OBJS): | need-opencl

$(O)/lib/accel/accel-opencl: $(OPENCL_OBJS) $(FIRMWARE_OBJS) $(COMMON_OBJS) \
		$(call objects,$(patsubst %,drv/kernels/%.c,builtin operands reorder rules)) \
		$(call objects,$(patsubst %,drv/ports/linux/%.c,arena crash guard helpers libc \
			machine process runtime serve unwind workers))
	$(say) LD $@
	$(Q)$(LINK) -o $@ $^ $(call pkg_libs,clblast OpenCL) -lm

$(O)/lib/accel/builtin.cl: drv/ports/opencl/kernels/builtin.cl | $(O)/.ready
	$(say) CP $@
	$(Q)cp $< $@

.PHONY: opencl
opencl: all $(OPENCL_DEVICE)
all: $(if $(filter yes,$(OPENCL)),$(OPENCL_DEVICE))
