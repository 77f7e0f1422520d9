# llama.cpp's own programs, on the back end. LLAMA_MODEL is tiny, or a name on Hugging Face.

LLAMA_MODEL ?= tiny
LLAMA_TRAINED := HuggingFaceTB/SmolLM2-135M-Instruct
LLAMA_PYTHON := $(VENV)/llama/bin/python -B
LLAMA_ENV = ACCEL_BUILD='$(abspath $(O))' LLAMA_PREFIX='$(abspath $(LLAMA_PREFIX))'

llama_files = $(foreach name,$1,$(O)/models/$(name).f16.gguf $(O)/models/$(name).q8_0.gguf)

$(VENV)/llama/.ready: tests/llama/requirements.txt | need-test-llama
	$(make_venv)

$(O)/models/%.f16.gguf: tests/llama/models.py $(VENV)/llama/.ready
	$(say) GGUF $@
	@mkdir -p $(@D)
	$(Q)$(LLAMA_PYTHON) $< $* $@

$(O)/models/%.q8_0.gguf: $(O)/models/%.f16.gguf | $(GGML_STAMP)
	$(say) GGUF $@
	$(Q)'$(LLAMA_PREFIX)/bin/llama-quantize' $< $@ Q8_0 >$@.log 2>&1 || { cat $@.log; exit 1; }

GGML_TEST_OBJS := $(call objects,tests/llama/*.c)
$(GGML_TEST_OBJS): SUITE_CFLAGS = $(GGML_CFLAGS)
$(GGML_TEST_OBJS): $(GGML_STAMP)

GGML_PRELOADS := $(O)/tests/other-ggml.so $(O)/tests/torn-save.so

$(O)/tests/other-ggml.so: $(call objects,tests/llama/other_ggml.c)
$(O)/tests/torn-save.so: $(call objects,tests/llama/torn_save.c)
$(GGML_PRELOADS):
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(LINK) -shared -o $@ $^

.PHONY: test-llama test-llama-trained bench-llama

test-llama: need-test-llama llama $(GGML_PRELOADS) $(call llama_files,$(LLAMA_MODEL)) \
		$(patsubst %,$(O)/models/%.f16.gguf,tiny recurrent adapter)
	$(Q)$(LLAMA_ENV) LLAMA_MODEL='$(LLAMA_MODEL)' \
		$(LLAMA_PYTHON) -m pytest -q -rs -p no:cacheprovider tests/llama $(PYTEST_FLAGS)

test-llama-trained:
	$(Q)$(MAKE) --no-print-directory test-llama LLAMA_MODEL=$(LLAMA_TRAINED)

bench-llama: llama $(call llama_files,tiny $(LLAMA_TRAINED))
	$(Q)$(LLAMA_ENV) LLAMA_MODEL=$(LLAMA_TRAINED) $(LLAMA_PYTHON) tests/llama/bench.py $(ONLY)
