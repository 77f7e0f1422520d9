# The host's port, as one object of the library. Only host_port_*() stay global, so that the
# firmware's names and the kernels' table cannot clash with a device's or an application's.

HOST_PORT_OBJS := $(call objects,drv/ports/host/*.c drv/ports/linux/libc.c) \
	$(call objects,$(patsubst %,drv/firmware/%.c,attrs declared frame log module services table text thunk)) \
	$(filter-out %/blas.o,$(KERNEL_OBJS))

$(HOST_PORT): $(HOST_PORT_OBJS)
	$(say) LD $@
	$(Q)$(CC) -r -nostdlib -o $@ $^
	$(Q)$(OBJCOPY) --wildcard --keep-global-symbol='host_port_*' $@
