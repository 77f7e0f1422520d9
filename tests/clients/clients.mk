# Tests that hold libaccel against the Python tools that its users have.

.PHONY: test-clients

$(VENV)/clients/.ready: tests/clients/requirements.txt | need-xla
	$(make_venv)

test-clients: need-test-clients all python wheel $(TEST_MODULES) $(VENV)/clients/.ready
	$(Q)ACCELCTL='$(abspath $(O))/bin/accelctl' ACCEL_BUILD='$(abspath $(O))' \
		PYTHONPATH='$(abspath $(O))/python' \
		$(VENV)/clients/bin/python -B -m pytest -q -rs -p no:cacheprovider tests/clients \
		$(PYTEST_FLAGS)

.PHONY: bench-python
bench-python: python $(O)/tests/probe.so $(VENV)/clients/.ready
	$(Q)PYTHONPATH=$(O)/python $(VENV)/clients/bin/python -B tests/bench/python.py $(O)/tests/probe.so
