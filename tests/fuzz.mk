# `make fuzz [READERS=state] [SECONDS=60]`: coverage-guided fuzzing of the file readers.
SECONDS ?= 60
READERS ?= $$(build/fuzz/fuzz)

.PHONY: fuzz
fuzz:
	@tools/install-packages packages/build*.txt packages/test*.txt
	@cmake -S . -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-22 \
	    -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g' \
	    -DAGENCY_SANITIZE=address,undefined,fuzzer-no-link
	@cmake --build build/fuzz -j $(JOBS) --target fuzz
	@for reader in $(READERS); do mkdir -p build/fuzz/corpus/$$reader && \
	    build/fuzz/fuzz $$reader build/fuzz/corpus/$$reader -max_total_time=$(SECONDS) \
	    -artifact_prefix=build/fuzz/$$reader- -verbosity=0 -print_final_stats=1 || exit; done
