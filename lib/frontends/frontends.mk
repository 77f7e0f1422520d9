# The module for TVM-FFI, with JAX's handler where jaxlib's headers are found, and the package for
# Python. They need the headers of apache-tvm-ffi, which are fetched unless TVM_INCLUDE names some.

TVM_HEADER := tvm/ffi/c_api.h
TVM_PINNED := $(VENV)/clients/tvm-include
TVM_INCLUDE ?= $(TVM_PINNED)
TVM_MODULE := $(O)/lib/libaccel_tvm.so

$(TVM_PINNED)/$(TVM_HEADER): $(VENV)/clients/.ready
	$(Q)ln -sfnr "$$($(VENV)/clients/bin/python -c 'import importlib.util as u; \
		print(u.find_spec("tvm_ffi").submodule_search_locations[0] + "/include")')" $(TVM_PINNED)
	@touch -c $@

# As XLA_STAMP.
TVM_STAMP := $(O)/obj/tvm-header
$(TVM_STAMP): FORCE $(if $(filter $(TVM_PINNED),$(TVM_INCLUDE)),$(TVM_PINNED)/$(TVM_HEADER))
	@test -r '$(TVM_INCLUDE)/$(TVM_HEADER)' || { echo 'TVM_INCLUDE is "$(TVM_INCLUDE)", which' \
		'lacks $(TVM_HEADER). It should be what tvm-ffi-config --includedir gives.' >&2; exit 1; }
	@mkdir -p $(@D)
	@cksum <'$(TVM_INCLUDE)/$(TVM_HEADER)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

TVM_OBJS := $(call objects,lib/frontends/tvm/*.c)
JAX_OBJS := $(call objects,lib/frontends/xla/*.c)

$(TVM_OBJS) $(JAX_OBJS): PART_CFLAGS = -Ilib/include -Ilib/frontends -isystem '$(TVM_INCLUDE)'
$(TVM_OBJS) $(JAX_OBJS): $(TVM_STAMP)
$(JAX_OBJS): PART_CFLAGS += $(XLA_CFLAGS)
$(JAX_OBJS): $(XLA_STAMP)

# Whoever loads it has TVM's symbols. nodelete: the library and XLA keep pointers to its functions.
$(TVM_MODULE): $(TVM_OBJS) $(if $(XLA_INCLUDE),$(JAX_OBJS)) $(O)/lib/libaccel.so
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $(filter %.o,$^) -L$(O)/lib -laccel -Wl,-z,nodelete,-rpath,'$$ORIGIN'

# The library finds its device's files in the folder `accel` beside it.
PACKAGE := $(O)/python/accel
PACKAGE_SOURCES := $(wildcard lib/frontends/python/accel/*.py) lib/frontends/python/accel/py.typed
PACKAGE_DEVICE := $(filter $(O)/lib/accel/%,$(RUNTIME)) $(if $(XLA_INCLUDE),$(XLA_PLUGIN))
PACKAGE_HEADERS := $(wildcard uapi/accel/*.h)

$(O)/python/.ready: $(PACKAGE_SOURCES) $(PACKAGE_DEVICE) $(PACKAGE_HEADERS) $(TVM_MODULE)
	$(say) COPY $(PACKAGE)
	@rm -rf $(PACKAGE) && mkdir -p $(PACKAGE)/native/accel $(PACKAGE)/native/include/accel
	$(Q)cp $(PACKAGE_SOURCES) $(PACKAGE)
	$(Q)cp -L $(TVM_MODULE) $(O)/lib/$(SONAME) $(PACKAGE)/native
	$(Q)cp $(PACKAGE_DEVICE) $(PACKAGE)/native/accel
	$(Q)cp $(PACKAGE_HEADERS) $(PACKAGE)/native/include/accel
	@touch $@

.PHONY: tvm python wheel
tvm: $(RUNTIME) $(TVM_MODULE)
python: $(O)/python/.ready

wheel: python $(VENV)/clients/.ready
	$(say) WHEEL $(O)/dist
	@rm -rf $(O)/dist
	$(Q)ACCEL_BUILD='$(O)' $(VENV)/clients/bin/python -B -m pip wheel --quiet \
		--disable-pip-version-check --no-deps --no-build-isolation -w $(O)/dist lib/frontends/python
