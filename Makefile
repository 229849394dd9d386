# `make run` and `make test` set themselves up: where the Python that .python-version names is missing, uv fetches it.
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV ?= .venv
EXTRAS ?= test,lint
WORKERS ?= 2
RSCRIPT ?= Rscript
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest --numprocesses=$(WORKERS) --dist=loadgroup --no-loadscope-reorder

.PHONY: run test test-slow test-all test-seurat test-servers lint screenshots bench-setup r-files

run: $(VENV)/.app
	$(BIN)/sketch-explorer serve $(ARGS)

test: $(VENV)/.test
	$(PYTEST) -m "not slow and not windows and not browsers and not seurat and not servers" $(ARGS)

test-slow: $(VENV)/.test
	$(PYTEST) -m slow $(ARGS)

test-all: test test-slow

# The exported R lines, in R. Where RSCRIPT has no Seurat 5, micromamba installs one from conda-forge.
test-seurat: $(VENV)/.test
	export RSCRIPT="$(RSCRIPT)"; \
	if ! "$$RSCRIPT" -e 'stopifnot(packageVersion("Seurat") >= "5.0")' 2>/dev/null; then \
		RSCRIPT="$(abspath $(VENV))/r/bin/Rscript"; \
		test -x "$$RSCRIPT" || micromamba create --yes --quiet --prefix "$(abspath $(VENV))/r" \
			--override-channels --channel conda-forge "r-seurat>=5" || exit; \
	fi; \
	$(BIN)/python -m pytest tests/seurat $(ARGS)

# Behind nginx, in JupyterLab and below JupyterHub, whose proxy needs Node.js. On Debian it installs them.
test-servers: $(BIN)/uv
	test -x /usr/sbin/nginx && command -v chromium || \
		$(shell [ "$$(id -u)" = 0 ] || echo sudo) sh -c 'apt-get update -qq && \
		apt-get install -y -qq --no-install-recommends nginx-light openssl chromium'
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-servers
	$(BIN)/uv pip install --quiet --python .venv-servers --editable ".[test,jupyter]" jupyterlab jupyterhub
	npm install --silent --global --prefix .venv-servers configurable-http-proxy
	PATH="$(CURDIR)/.venv-servers/bin:$$PATH" .venv-servers/bin/python -m pytest --numprocesses=$(WORKERS) tests/browser -m servers $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: $(VENV)/.test
	$(BIN)/python -m tests.browser.screenshots assets

# Writes the R objects that the tests read. Run it with Seurat 5, and with an R that has SeuratObject 4.
r-files:
	$(RSCRIPT) tests/io/r_files/make.R tests/io/r_files

# The next two are for Debian on x86-64, with micromamba. They install all else.
.PHONY: test-browsers test-windows
APT = $(shell [ "$$(id -u)" = 0 ] || echo sudo) sh -c 'apt-get update -qq && apt-get install -y -qq --no-install-recommends "$$@"' apt
CONDA := micromamba create --quiet --yes --override-channels --channel conda-forge
WINDOWS := $(abspath $(VENV))/windows

# The app's main jobs in Firefox and WebKit.
test-browsers: $(VENV)/.test
	command -v firefox-esr && command -v WebKitWebDriver && command -v xvfb-run || $(APT) firefox-esr webkit2gtk-driver xvfb xauth
	test -d $(VENV)/gecko || $(CONDA) --prefix $(abspath $(VENV))/gecko geckodriver
	$(BIN)/python -m pip install --quiet --editable ".[browsers]"
	PATH="$(abspath $(VENV))/gecko/bin:$$PATH" xvfb-run --auto-servernum --server-args="-screen 0 1440x1000x24" \
		$(BIN)/python -m pytest tests/laptops -m browsers $(ARGS)

# The command line and the server on Windows' Python and wheels, under Wine.
# Wine 8 lacks calls that _wmi.pyd makes, which Python can do without, and the random bytes that Rust asks for.
test-windows: $(VENV)/.test $(BIN)/uv
	command -v wine && command -v x86_64-w64-mingw32-ld || $(APT) wine wine64 binutils-mingw-w64-x86-64
	test -d $(WINDOWS)/python || $(CONDA) --prefix $(WINDOWS)/python --platform win-64 python=$(VERSION) vcomp14
	rm -f $(WINDOWS)/python/DLLs/_wmi.pyd
	x86_64-w64-mingw32-ld --shared --entry 0 -o $(WINDOWS)/python/bcryptprimitives.dll tests/laptops/bcryptprimitives.def
	test -d $(WINDOWS)/powershell || $(CONDA) --prefix $(WINDOWS)/powershell powershell
	$(BIN)/uv pip install --quiet --target $(WINDOWS)/python/Lib/site-packages --only-binary :all: \
		--python-platform x86_64-pc-windows-msvc --python-version $(VERSION) --requirements pyproject.toml
	WINDOWS=$(WINDOWS) $(BIN)/python -m pytest tests/laptops -m windows $(ARGS)

bench-setup: $(VENV)/.test
	$(BIN)/python -m pip install --quiet --editable ".[bench,scanorama]"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV) || { python3 -m venv .venv-uv && .venv-uv/bin/python -m pip install --quiet uv && \
		.venv-uv/bin/uv venv --seed --python $(VERSION) $(VENV); }

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.app: pyproject.toml | $(BIN)/python
	@echo "Installing Sketch Explorer into $(VENV), which takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$(EXTRAS)]"
	command -v chromium || $(BIN)/playwright install chromium
	touch $@ $(VENV)/.app
