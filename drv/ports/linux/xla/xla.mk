# The plug-in that runs handlers written for XLA's FFI. It needs jaxlib's headers, so `make` builds
# it only if it finds some, and `make xla` fetches them if need be.

XLA_HEADER := xla/ffi/api/c_api.h
XLA_PINNED := $(VENV)/clients/jaxlib-include
XLA_PLUGIN := $(O)/lib/accel/xla.so

# Prints where the Python $1 has jaxlib's headers, without importing it.
jaxlib_include = $1 -c 'import importlib.util as u; \
	print(u.find_spec("jaxlib").submodule_search_locations[0] + "/include")'

# Python's own, if they are of an FFI version that the plug-in is known to build with.
xla_installed = $(shell dir=$$($(call jaxlib_include,$(PYTHON)) 2>/dev/null) && \
	grep -qs 'define XLA_FFI_API_MINOR [2-5]$$' "$$dir/$(XLA_HEADER)" && \
	command -v $(firstword $(CXX)) >/dev/null && echo "$$dir")

# Builds with sanitizers use what the plain build has fetched.
xla_fetched = $(if $(filter xla,$(MAKECMDGOALS)),$(XLA_PINNED),$(firstword \
	$(foreach dir,$(XLA_PINNED) $(if $(SANITIZE),build/venv/clients/jaxlib-include),$(if \
	$(wildcard $(dir)/$(XLA_HEADER)),$(dir)))))

ifeq ($(origin XLA_INCLUDE),undefined)
XLA_INCLUDE := $(if $(filter test-clients bench-python python wheel,$(MAKECMDGOALS)),$(XLA_PINNED),$(or \
	$(xla_installed),$(xla_fetched)))
endif
XLA_CFLAGS = -isystem '$(XLA_INCLUDE)'

$(XLA_PINNED)/$(XLA_HEADER): $(VENV)/clients/.ready
	$(Q)ln -sfnr "$$($(call jaxlib_include,$(VENV)/clients/bin/python))" $(XLA_PINNED)
	@touch -c $@

# Changes only when the header does, wherever that lies. All that includes it depends on this.
XLA_STAMP := $(O)/obj/xla-header
$(XLA_STAMP): FORCE $(if $(filter $(XLA_PINNED),$(XLA_INCLUDE)),$(XLA_PINNED)/$(XLA_HEADER))
	@test -r '$(XLA_INCLUDE)/$(XLA_HEADER)' || { echo 'XLA_INCLUDE is "$(XLA_INCLUDE)", which' \
		'lacks $(XLA_HEADER). It should be what jax.ffi.include_dir() gives.' >&2; exit 1; }
	@mkdir -p $(@D)
	@cksum <'$(XLA_INCLUDE)/$(XLA_HEADER)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

XLA_GUARD := $(O)/obj/drv/ports/linux/xla/guard.o
XLA_OBJS := $(call objects,drv/ports/linux/xla/*.c) $(XLA_GUARD)

$(XLA_OBJS): PART_CFLAGS = $(XLA_CFLAGS)
$(XLA_OBJS): $(XLA_STAMP)

$(XLA_GUARD): drv/ports/linux/xla/guard.cc Makefile | $(O)/.ready $(if $(filter xla,$(MAKECMDGOALS)),need-xla)
	$(say) CXX $<
	@mkdir -p $(@D)
	$(Q)$(CXX) -std=gnu++17 -fPIC -fvisibility=hidden -Wall -Wextra -Wno-unused-parameter -Iuapi \
		$(XLA_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(WERROR) -MMD -MP -c -o $@ $<

$(XLA_PLUGIN): $(XLA_OBJS)
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $^ -lstdc++

.PHONY: xla
xla: all $(XLA_PLUGIN)
all: $(if $(XLA_INCLUDE),$(XLA_PLUGIN))
