# The back end for llama.cpp, and the device's module for it. They need ggml's public headers, from
# the installation in LLAMA_PREFIX. Without one, conda-forge's is installed under $(O).

LLAMA_PACKAGE := llama.cpp=9222=cpu_*
LLAMA_PINNED := $(VENV)/llama.cpp
LLAMA_PREFIX ?= $(LLAMA_PINNED)
MICROMAMBA ?= micromamba

GGML_BACKEND := $(O)/lib/libggml-accel.so
GGML_MODULE := $(O)/lib/accel/ggml.so

# The package cache goes beside it, so that nothing is left outside $(O).
$(LLAMA_PINNED)/.ready:
	@command -v $(MICROMAMBA) >/dev/null || { printf '%s\n' >&2 \
		'Missing: micromamba, which installs llama.cpp for this goal. Either install it, from' \
		'your distribution or as mamba.readthedocs.io describes, or give LLAMA_PREFIX=DIR, an' \
		'installation of llama.cpp b9222, such as that of' \
		'    conda create -p DIR -c conda-forge "$(LLAMA_PACKAGE)"'; exit 1; }
	$(say) CONDA $(@D)
	@rm -rf $(@D)
	$(Q)$(MICROMAMBA) create --quiet --yes --root-prefix '$(abspath $(VENV))/mamba' \
		--prefix '$(abspath $(@D))' --override-channels --channel conda-forge '$(LLAMA_PACKAGE)'
	@rm -rf $(VENV)/mamba && touch $@

# As XLA_STAMP.
GGML_STAMP := $(O)/obj/ggml-header
$(GGML_STAMP): FORCE $(if $(filter $(LLAMA_PINNED),$(LLAMA_PREFIX)),$(LLAMA_PINNED)/.ready)
	@test -r '$(LLAMA_PREFIX)/include/ggml-backend.h' || { echo 'LLAMA_PREFIX is' \
		'"$(LLAMA_PREFIX)", which lacks include/ggml-backend.h.' >&2; exit 1; }
	@mkdir -p $(@D)
	@cksum <'$(LLAMA_PREFIX)/include/ggml.h' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

GGML_CFLAGS = -isystem '$(LLAMA_PREFIX)/include'
GGML_LIBS = -L'$(LLAMA_PREFIX)/lib' -L'$(LLAMA_PREFIX)/lib64' -lggml -lggml-base
GGML_BACKEND_OBJS := $(call objects,lib/frontends/ggml/*.c)
GGML_MODULE_OBJS := $(call objects,drv/ports/linux/ggml/*.c)

$(GGML_BACKEND_OBJS): PART_CFLAGS = -Ilib/include $(GGML_CFLAGS)
$(GGML_MODULE_OBJS): PART_CFLAGS = $(GGML_CFLAGS)
$(GGML_BACKEND_OBJS) $(GGML_MODULE_OBJS): $(GGML_STAMP)

# Whoever loads it has loaded ggml, so it needs no path to that. nodelete: the device stays open.
$(GGML_BACKEND): $(GGML_BACKEND_OBJS) $(O)/lib/libaccel.so
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $(filter %.o,$^) -L$(O)/lib -laccel $(GGML_LIBS) \
		-Wl,-z,nodelete,-rpath,'$$ORIGIN'

$(GGML_MODULE): $(GGML_MODULE_OBJS)
	$(say) LD $@
	$(Q)$(LINK) -shared -o $@ $^ -Wl,-z,nodelete

.PHONY: llama
llama: all $(GGML_BACKEND) $(GGML_MODULE)
