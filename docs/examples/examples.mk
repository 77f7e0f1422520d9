# The examples, and `make demo`.

$(O)/obj/docs/%.o: PART_CFLAGS = -Ilib/include $(call pkg_cflags,liburing)

$(O)/examples/%.so: $(O)/obj/docs/examples/%.o
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $<

$(O)/examples/%: $(O)/obj/docs/examples/%.o $(RUNTIME)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -o $@ $< $(USE_LIB) $(EXAMPLE_LIBS)

$(O)/examples/server: private EXAMPLE_LIBS = $(call pkg_libs,liburing)

EXAMPLES := $(addprefix $(O)/examples/,scale.so host demo graph program server transfer)

.PHONY: demo
.SECONDARY: $(call objects,docs/examples/*.c)
test-programs: $(EXAMPLES)
$(O)/tests/accelctl: | $(EXAMPLES)

demo: all $(EXAMPLES)
	$(Q)$(O)/examples/demo $(O)/examples/scale.so
	$(Q)$(O)/bin/accelctl bench
