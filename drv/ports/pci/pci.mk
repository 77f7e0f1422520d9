# The reference PCI device, which only the rig runs.

$(O)/rig/accel-pci: $(call objects,drv/ports/pci/*.c) | $(O)/rig/accel-pci-context
	$(say) LD $@
	$(Q)$(LINK) -o $@ $^

# It looks for the XLA plug-in beside itself.
$(O)/rig/accel-pci-context: $(call objects,drv/ports/pci/context/*.c) $(FIRMWARE_OBJS) \
		$(filter-out %/linux/machine.o %/linux/memory.o,$(PORT_OBJS))
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -rdynamic -o $@ $^ -lm
	$(Q)ln -sf ../lib/accel/xla.so $(@D)/xla.so
