# Every target sets up what it needs in .venv and build/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet

PACKAGE_FILES := $(shell find CMakeLists.txt cmake csrc pyoptim tests/cpp -type f -not -name '*.pyc')
CXX_FILES := $(filter %.cpp %.hpp,$(PACKAGE_FILES))

# Installs one of pyproject.toml's lists, without building the package again.
install_list = @$(BIN)/python -c 'import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")' | $(PIP) -r /dev/stdin
install_extra = $(call install_list,["project"]["optional-dependencies"]["$(1)"])

.PHONY: demo test lint format benchmark check-install clean

demo: build/installed
	$(BIN)/python examples/demo.py

test: build/installed
	$(call install_extra,test)
	$(BIN)/ctest --test-dir build/native --output-on-failure --no-tests=error
	$(BIN)/python -m pytest

lint: build/installed
	$(PIP) --group lint
	$(call install_extra,test)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	@echo $(filter %.cpp,$(CXX_FILES)) | xargs -n 1 -P 2 $(BIN)/clang-tidy -p build/native --quiet

format: .venv/ready
	$(PIP) --group lint
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CXX_FILES)

benchmark: build/installed
	$(call install_extra,bench)
	$(BIN)/python benchmarks/kernel_svm.py
	$(BIN)/python benchmarks/descent.py
	$(BIN)/python benchmarks/linear.py

# What a user does: an empty environment, an isolated build, and an import from two folders.
check-install:
	$(PYTHON) -m venv --clear build/fresh
	build/fresh/bin/python -m pip --disable-pip-version-check install --quiet .
	build/fresh/bin/python -c 'import pyoptim; pyoptim.show_config()'
	cd build && fresh/bin/python ../examples/demo.py

clean:
	rm -rf .venv build

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) 'pip>=25.1' cmake ninja
	$(call install_list,["build-system"]["requires"])
	touch $@

# One incremental build serves the Python package, the C++ tests and clang-tidy.
build/installed: .venv/ready $(PACKAGE_FILES)
	$(PIP) --no-build-isolation -Cbuild-dir=build/native -Ccmake.define.PYOPTIM_TESTS=ON \
		-Ccmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON .
	touch $@
