# The tests of the XLA plug-in. They join the conformance suites wherever it is built.

XLA_HANDLERS_OBJ := $(call objects,tests/xla/handlers.c)

$(XLA_HANDLERS_OBJ): SUITE_CFLAGS = $(XLA_CFLAGS)
$(XLA_HANDLERS_OBJ): $(XLA_STAMP)

$(O)/tests/xla_handlers.so: $(XLA_HANDLERS_OBJ)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $^

ifneq ($(XLA_INCLUDE),)
$(call objects,tests/xla/conformance.c): | need-conformance
$(O)/tests/conformance $(O)/tests/conformance-thread $(O)/install/conformance: \
	$(call objects,tests/xla/conformance.c) \
	$(O)/tests/xla_handlers.so $(XLA_PLUGIN)
endif

# For tests/clients: the headers of a jaxlib for each older FFI version, 0.1 and 0.2.
XLA_OLDER := $(foreach version,0.4.38 0.9.0,$(VENV)/jaxlib-$(version)/jaxlib/include)

$(VENV)/jaxlib-%/jaxlib/include: | $(VENV)/clients/.ready
	$(say) PIP jaxlib==$*
	$(Q)$(VENV)/clients/bin/python -m pip install --quiet --disable-pip-version-check --no-deps \
		--no-compile --python-version 3.11 --only-binary :all: --upgrade \
		--target $(VENV)/jaxlib-$*.new jaxlib==$*
	$(Q)mkdir -p $(@D) && mv $(VENV)/jaxlib-$*.new/jaxlib/include $@
	$(Q)rm -r $(VENV)/jaxlib-$*.new

test-clients: $(O)/tests/xla_handlers.so $(XLA_OLDER)
test-clients: export XLA_OLDER_INCLUDES = $(subst $() ,:,$(abspath $(XLA_OLDER)))
