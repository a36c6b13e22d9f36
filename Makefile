# Every target sets up what it needs in .venv and build/.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet

PACKAGE_FILES := $(shell find CMakeLists.txt cmake csrc pyoptim tests/cpp -type f -not -name '*.pyc')
CXX_FILES := $(filter %.cpp %.hpp,$(PACKAGE_FILES))
NATIVE_FILES := $(shell find csrc tests/cpp examples benchmarks -name '*.[ch]' -o -name '*.[ch]pp')

# Installs one of pyproject.toml's lists, without building the package again.
install_list = @$(BIN)/python -c 'import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))$(1), sep="\n")' | $(PIP) -r /dev/stdin
install_extra = $(call install_list,["project"]["optional-dependencies"]["$(1)"])
pip_in = build/$(1)/bin/python -m pip --disable-pip-version-check install --quiet

# Arguments: the source folder, the folder's name under build/, and options.
cmake_build = Python_ROOT_DIR='$(BIN)/..' $(BIN)/cmake -S $(1) -B build/$(2) -G Ninja \
	-DCMAKE_BUILD_TYPE=Release $(3) && $(BIN)/cmake --build build/$(2)

# Builds, tests and installs the library alone, and links the C and C++ examples to the result.
define check_plain_build
	$(call cmake_build,.,$(1),$(2) -DPYOPTIM_TESTS=ON -DCMAKE_INSTALL_LIBDIR=lib)
	$(BIN)/ctest --test-dir build/$(1) --output-on-failure --no-tests=error
	$(BIN)/cmake --install build/$(1) --prefix build/$(1)-prefix > /dev/null
	$(call cmake_build,examples/c,$(1)-c,$(2) -DCMAKE_PREFIX_PATH='$(CURDIR)/build/$(1)-prefix')
	$(call cmake_build,examples/cpp,$(1)-cpp,$(2) -DCMAKE_PREFIX_PATH='$(CURDIR)/build/$(1)-prefix')
endef

.PHONY: demo test sanitize fuzz lint format benchmark clean
.PHONY: check-install check-git-install check-subproject check-clang check-aarch64 check-old-cpus

demo: build/installed
	$(BIN)/python examples/demo.py

test: build/installed
	$(call install_extra,test)
	$(BIN)/ctest --test-dir build/native --output-on-failure --no-tests=error
	$(BIN)/python -m pytest

# Arguments: the folder's name under build/, and the sanitizers.
sanitized_build = $(call cmake_build,.,$(1),-DPYOPTIM_TESTS=ON \
	-DCMAKE_C_FLAGS='-fsanitize=$(2) -DPYOPTIM_SANITIZED' \
	-DCMAKE_CXX_FLAGS='-fsanitize=$(2) -fno-sanitize-recover=all' -DCMAKE_CXX_FLAGS_RELEASE='-O1 -g1')
ADDRESS := address,undefined

sanitize: .venv/ready
	$(call sanitized_build,address,$(ADDRESS))
	$(BIN)/ctest --test-dir build/address -j 2 --output-on-failure --no-tests=error
	$(call sanitized_build,thread,thread)
	$(BIN)/ctest --test-dir build/thread -j 2 --output-on-failure --no-tests=error

FUZZ_SECONDS ?= 600
fuzz: .venv/ready
	$(call sanitized_build,address,$(ADDRESS))
	PYOPTIM_FUZZ_SECONDS=$(FUZZ_SECONDS) build/address/tests/cpp/test_model_fuzz

lint: build/installed
	$(PIP) --group lint
	$(call install_extra,test)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(NATIVE_FILES)
	@echo $(filter %.cpp,$(CXX_FILES)) | xargs -n 1 -P 2 $(BIN)/clang-tidy -p build/native --quiet

format: .venv/ready
	$(PIP) --group lint
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(NATIVE_FILES)

benchmark: build/installed
	$(call install_extra,bench)
	$(BIN)/python benchmarks/kernel_svm.py
	$(BIN)/python benchmarks/descent.py
	$(BIN)/python benchmarks/linear.py
	$(BIN)/python benchmarks/native.py
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/survey.py --json build/survey.json $(if $(PEERS),--peers $(PEERS))

# What a user does: an isolated build of the sdist, a wheel from that, and an empty environment in
# which it is imported from two folders and linked by outside projects.
check-install:
	rm -rf dist
	$(PYTHON) -m venv --clear build/tools
	$(call pip_in,tools) build auditwheel patchelf
	build/tools/bin/python -m build --quiet
	PATH="$(CURDIR)/build/tools/bin:$$PATH" auditwheel repair --wheel-dir dist/repaired dist/*.whl
	$(PYTHON) -m venv --clear build/fresh
	$(call pip_in,fresh) dist/repaired/*.whl
	build/fresh/bin/python -c 'import pyoptim; pyoptim.show_config()'
	cd build && fresh/bin/python ../examples/demo.py
	$(call pip_in,fresh) pytest cython scikit-build-core cmake ninja
	PATH="$(CURDIR)/build/fresh/bin:$$PATH" pytest tests/installed

# CI leaves out the checks from here on. docs/platforms.md says what each needs.
check-git-install:
	$(PYTHON) -m venv --clear build/from-git
	$(call pip_in,from-git) 'git+file://$(CURDIR)'
	cd build && from-git/bin/python ../examples/demo.py

check-subproject: .venv/ready
	$(call cmake_build,examples/cpp,subproject,-DPYOPTIM_SOURCE_DIR='$(CURDIR)')
	build/subproject/tour

CLANG ?= clang++
check-clang: .venv/ready
	$(call check_plain_build,clang,-DCMAKE_CXX_COMPILER=$(CLANG))
	build/clang-cpp/tour

check-aarch64: .venv/ready
	$(call check_plain_build,aarch64,--toolchain '$(CURDIR)/cmake/aarch64-linux.cmake')
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/aarch64-cpp/tour

# qemu64 has nothing beyond SSE3, and Haswell has AVX2 but not AVX-512.
NATIVE_BUILD ?= build/native
check-old-cpus: build/installed
	cd $(NATIVE_BUILD)/tests/cpp && for cpu in qemu64 Haswell,check=off; do for test in test_*; do \
		echo "$$cpu: $$test"; qemu-x86_64 -cpu $$cpu ./$$test || exit 1; done; done

clean:
	rm -rf .venv build dist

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
