.PHONY: lint-cycles

# Reads the object files of the release build.
lint-cycles:
	@$(MAKE) PRESET=release TARGET=all
	@python3 -B tools/check-cycles.py
lint: $(if $(FILES),,lint-cycles)
