.PHONY: python wheel

# The package in place: put build/site on PYTHONPATH.
python:
	@$(MAKE) TARGET="agency_cli agency_python"

wheel: python
	@python3 -B python/wheel_builder.py $(BUILD) $(BUILD)/wheel
