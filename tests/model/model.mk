# `make test-model`: the sleep and wake-up protocol, checked by spin.

.PHONY: test-model
test-model: need-test-model | $(O)/.ready
	$(Q)CC='$(CC)' tests/model/run $(O)
