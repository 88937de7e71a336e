# Short names for the usual jobs. CMake does the building; docs/development.md has the details.
PRESET ?= release
BUILD = build$(if $(filter release,$(PRESET)),,/$(PRESET))
TARGET ?= agency_cli
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all configure run test test-packages check lint format install clean

all: configure
	@cmake --build $(BUILD) -j $(JOBS) --target $(TARGET)

configure:
	@tools/install-packages packages/build*.txt
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET) --log-level=WARNING

run: all
	@$(BUILD)/agency run boids --set boids=200000 --steps 500

# Every test, in every build. One of them compares hashes with the debug and Clang builds.
test: test-packages
	@$(MAKE) PRESET=debug
	@$(MAKE) PRESET=clang
	@AGENCY_OTHER_BUILDS="debug clang" $(MAKE) check PRESET=release
	@$(MAKE) check PRESET=address
	@$(MAKE) check PRESET=thread

test-packages:
	@tools/install-packages packages/build*.txt packages/test*.txt

# One build's tests, or those that match ONLY.
check: TARGET = all
check: all
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure --no-tests=error -R '$(or $(ONLY),.)'

lint: test-packages configure
	@tools/lint $(FILES)

format:
	@tools/lint --fix $(FILES)

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	rm -rf build

include $(wildcard */*.mk)
