# `make lint`. Each part is a goal too, and `make -k lint` goes on past the first failure.

SOURCE_DIRS := uapi lib drv tools tests docs
sources = $(sort $(shell find $(SOURCE_DIRS) -type f -name '$1'))
scripts = $(sort $(shell grep -rIl '^.!/.*[/ ]$1$$' .ci $(SOURCE_DIRS)))

C_FILES = $(call sources,*.[ch]) $(call sources,*.cc)
PYTHON_FILES = $(sort $(call sources,*.py) $(call scripts,python3))
TYPED_PYTHON = $(filter-out tests/%,$(PYTHON_FILES))

LINTS := lint-format lint-shell lint-python lint-gcc lint-clang
LINT_BIN := $(VENV)/lint/bin

.PHONY: lint $(LINTS) format every-object
lint: $(LINTS)
$(LINTS): | need-lint

lint-format:
	$(say) LINT clang-format
	$(Q)clang-format --dry-run --Werror $(C_FILES)

format:
	$(Q)clang-format -i $(C_FILES)

lint-shell:
	$(say) LINT shellcheck
	$(Q)shellcheck $(call scripts,\(ba\)\?sh) $(call sources,*.bash)

$(VENV)/lint/.ready: tools/lint-requirements.txt | need-lint
	$(make_venv)

lint-python: $(VENV)/lint/.ready $(VENV)/clients/.ready
	$(say) LINT 'ruff, mypy'
	$(Q)$(LINT_BIN)/ruff check --quiet --no-cache $(PYTHON_FILES)
	$(Q)$(if $(TYPED_PYTHON),$(LINT_BIN)/mypy --strict --cache-dir=$(O)/lint/mypy \
		--python-executable=$(VENV)/clients/bin/python $(TYPED_PYTHON))

# These are whole builds. In clang's, the compile rule also gives each file to clang-tidy, which so
# sees the file's real flags and runs again only where something changed.
LINT_BUILD = --no-print-directory SANITIZE= CFLAGS=-O2 WERROR=-Werror every-object test-programs \
	XLA_INCLUDE=$(XLA_PINNED) TVM_INCLUDE=$(TVM_PINNED)

lint-gcc lint-clang: $(XLA_PINNED)/$(XLA_HEADER) $(TVM_PINNED)/$(TVM_HEADER)

lint-gcc:
	$(Q)$(MAKE) O=$(O)/lint/gcc CC=gcc $(LINT_BUILD)

lint-clang:
	$(Q)$(MAKE) O=$(O)/lint/clang CC=clang TIDY=clang-tidy $(LINT_BUILD)

ifneq ($(filter every-object,$(MAKECMDGOALS)),)
EVERY_OBJECT := $(call objects,$(call sources,*.c))
every-object: $(EVERY_OBJECT)
$(EVERY_OBJECT): $(if $(TIDY),.clang-tidy)
endif
