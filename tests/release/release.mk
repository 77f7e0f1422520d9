# `make dist`, and the checks of what a release promises. docs/compatibility.md has the promise.

# ggml.h is between two of our own libraries, and changes with ggml.
PUBLIC_HEADERS := $(filter-out %/dlpack.h %/ggml.h,$(wildcard uapi/accel/*.h lib/include/accel/*.h))
RECORDS := $(O)/release/libaccel.abi $(O)/release/layouts.txt

.PHONY: dist test-release record-abi

dist: need-dist
	@test -e .git || { echo 'make dist needs a git checkout: it packs the latest commit.' >&2; exit 1; }
	@git grep -qF 'ACCEL_VERSION "$(VERSION)"' HEAD -- lib/include/accel/base.h || \
		{ echo 'make dist packs the latest commit: commit version $(VERSION) first.' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'Changes that are not committed are left out.' >&2
	$(say) DIST $(O)/dist/libaccel-$(VERSION).tar.gz
	@mkdir -p $(O)/dist
	$(Q)git archive --prefix=libaccel-$(VERSION)/ -o $(O)/dist/libaccel-$(VERSION).tar.gz HEAD

$(O)/release/libaccel.abi: $(O)/lib/libaccel.so.$(VERSION) tests/release/private.supp \
		| need-test-release
	$(say) ABI $@
	@mkdir -p $(@D)
	$(Q)abidw --suppressions tests/release/private.supp --exported-interfaces-only --no-show-locs \
		--no-corpus-path --no-comp-dir-path --no-elf-needed --type-id-style hash --out-file $@ $<

$(O)/release/layouts.txt: tests/release/layouts $(PUBLIC_HEADERS) | need-test-release
	$(say) ABI $@
	@mkdir -p $(@D)
	$(Q)tests/release/layouts x86_64-linux-gnu $(PUBLIC_HEADERS) >$@

test-release: dist $(RECORDS)
	$(Q)tests/run $(O) release

record-abi: $(RECORDS)
	$(Q)cp $^ tests/release
