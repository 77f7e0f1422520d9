# Packages. Only the goal `setup` installs any. A rule that needs those of a goal in tools/setup
# has the order-only prerequisite need-GOAL, which waits for `setup` or says what is missing.

PYTHON ?= python3
VENV ?= $(O)/venv

SETUP_GOALS := $(shell tools/setup --goals)
SETUP = CC='$(CC)' CXX='$(CXX)' CPPFLAGS='$(subst ','\'',$(CPPFLAGS))' OBJCOPY='$(OBJCOPY)' \
	PKG_CONFIG='$(PKG_CONFIG)' PROTOC_C='$(PROTOC_C)' PYTHON='$(PYTHON)' FUZZ_CC='$(FUZZ_CC)' \
	HEXAGON_CC='$(HEXAGON_CC)' tools/setup

.PHONY: setup $(addprefix need-,$(SETUP_GOALS))

# One run for all the goals, since apt-get cannot run twice at once. Alone, it prepares for `test`.
setup:
	$(Q)$(SETUP) build install $(filter $(SETUP_GOALS),$(or $(filter-out setup,$(MAKECMDGOALS)),test)) \
		$(if $(filter lint,$(MAKECMDGOALS)),test-rig)

$(addprefix need-,$(SETUP_GOALS)): need-%: | $(filter setup,$(MAKECMDGOALS))
	$(Q)$(SETUP) --check $*

# A recipe for $(VENV)/NAME/.ready, whose first prerequisite is a requirements file.
define make_venv
	$(say) VENV $(@D)
	$(Q)$(PYTHON) -m venv --clear $(@D)
	$(Q)$(@D)/bin/python -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@
endef
