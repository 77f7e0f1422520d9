# `make lint`. Each part is a goal too, and `make -k lint` goes on past the first failure.

SOURCE_DIRS := uapi lib drv tools tests docs
sources = $(sort $(shell find $(SOURCE_DIRS) -type f -name '$1'))
scripts = $(sort $(shell grep -rIl '^.!/.*[/ ]$1$$' .ci $(SOURCE_DIRS)))

C_FILES = $(call sources,*.[ch]) $(call sources,*.cc)
PYTHON_FILES = $(sort $(call sources,*.py) $(call scripts,python3))
TYPED_PYTHON = $(filter-out tests/%,$(PYTHON_FILES))

LINTS := lint-format lint-includes lint-shell lint-python lint-gcc lint-clang lint-kmod
LINT_BIN := $(VENV)/lint/bin

.PHONY: lint lint-inputs $(LINTS) format every-object
lint: $(LINTS)
$(LINTS): | need-lint

lint-format:
	$(say) LINT clang-format
	$(Q)clang-format --dry-run --Werror $(C_FILES)

format:
	$(Q)clang-format -i $(C_FILES)

lint-includes:
	$(say) LINT includes
	$(Q)tests/includes $(C_FILES)

lint-shell:
	$(say) LINT shellcheck
	$(Q)shellcheck $(call scripts,\(ba\)\?sh) $(call sources,*.bash)

$(VENV)/lint/.ready: tools/lint-requirements.txt | need-lint
	$(make_venv)

lint-python: $(VENV)/lint/.ready $(VENV)/clients/.ready
	$(say) LINT 'ruff, mypy'
	$(Q)$(LINT_BIN)/ruff check --quiet --no-cache $(PYTHON_FILES)
	$(Q)$(if $(TYPED_PYTHON),$(LINT_BIN)/mypy --strict --scripts-are-modules \
		--cache-dir=$(O)/lint/mypy --python-executable=$(VENV)/clients/bin/python $(TYPED_PYTHON))

# These are whole builds. In clang's, the compile rule also gives each file to clang-tidy, which so
# sees the file's real flags and runs again only where something changed.
LINT_BUILD = --no-print-directory SANITIZE= CFLAGS=-O2 WERROR=-Werror every-object test-programs \
	XLA_INCLUDE=$(XLA_PINNED) TVM_INCLUDE=$(TVM_PINNED) LLAMA_PREFIX='$(LLAMA_PREFIX)'

LINT_HEADERS := $(XLA_PINNED)/$(XLA_HEADER) $(TVM_PINNED)/$(TVM_HEADER) $(GGML_STAMP)
lint-gcc lint-clang: $(LINT_HEADERS)

# What it downloads, and shares with other goals. After this it can run beside them.
lint-inputs: $(LINT_HEADERS) $(RIG)/kernel/release

lint-gcc:
	$(Q)$(MAKE) O=$(O)/lint/gcc CC=gcc HEXAGON=no $(LINT_BUILD)

lint-clang:
	$(Q)$(MAKE) O=$(O)/lint/clang CC=clang TIDY=clang-tidy $(LINT_BUILD)

# The kernel's own checks, W=1 and sparse, are part of the module's build in the rig.
KERNEL_INCLUDES = $(foreach dir,arch/x86/include include arch/x86/include/uapi include/uapi, \
	$(wildcard $(RIG)/kernel/root/usr/src/linux-headers-*/$(dir))) \
	$(addprefix $(RIG)/kernel/headers/,arch/x86/include/generated \
	arch/x86/include/generated/uapi include/generated/uapi)

lint-kmod: $(RIG)/kernel/release
	$(say) LINT drv/kmod
	$(Q)clang-tidy --quiet drv/kmod/*.c -- -std=gnu11 -O2 -w -fno-caret-diagnostics -nostdinc -Iuapi \
		$(addprefix -isystem ,$(KERNEL_INCLUDES)) -include linux/kconfig.h \
		-include linux/compiler_types.h -fshort-wchar -D__KERNEL__ -DMODULE -DCC_USING_FENTRY \
		-DKBUILD_MODNAME='"accel_pci"' -DKBUILD_BASENAME=KBUILD_MODNAME

ifneq ($(filter every-object,$(MAKECMDGOALS)),)
EVERY_OBJECT := $(call objects,$(filter-out drv/kmod/% $(HEXAGON_PORT)/% tests/hexagon/kernels/%, \
	$(call sources,*.c)))
every-object: $(EVERY_OBJECT)
$(EVERY_OBJECT): $(if $(TIDY),.clang-tidy)
endif
