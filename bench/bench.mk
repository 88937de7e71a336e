.PHONY: bench bench-compare speed-page bench-packages dieharder
BENCH_PYTHON = AGENCY="$(abspath $(BUILD))/agency" /usr/bin/python3 -B

bench bench-compare: TARGET = agency_cli agency_python bench_library

# Measures the cases that match ONLY, records them, and rewrites docs/speed.md even if one fails.
bench: all bench-packages build/mesa
	@for name in boids circles flocking schelling wolfsheep messaging; do bench/yardstick/run $$name; done
	@$(BENCH_PYTHON) bench/compare.py --record '$(ONLY)'; status=$$?; \
	    $(MAKE) speed-page && exit $$status

# Fails if a case that matches ONLY is over 5% slower than in the checkout OTHER, which is built.
bench-compare: all
	@$(BENCH_PYTHON) bench/side_by_side.py "$(BUILD)" \
	    "$(or $(OTHER),$(error Set OTHER to the path of another checkout))/build" '$(ONLY)'

speed-page: bench-packages
	@$(BENCH_PYTHON) bench/write_speed_doc.py

bench-packages:
	@tools/install-packages packages/bench*.txt

# Debian has no Mesa. Without micromamba, its cases are skipped.
build/mesa:
	@! command -v micromamba >/dev/null || \
	    micromamba create -qy -p "$(abspath $@)" -c conda-forge 'mesa>=3,<4' python=3.12 networkx scipy

dieharder: bench-packages
	@bench/random/run
