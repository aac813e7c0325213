PREFIX ?= /usr/local
PROVISO_VM_CACHE ?= /var/cache/proviso-vm
export PREFIX DESTDIR

PROGRAM := .build/release/proviso
SOURCES := Package.swift $(shell find Sources Plugins -name .build -prune -o -type f -print)
STRICT := -Xswiftc -warnings-as-errors --explicit-target-dependency-import-check error
RELEASE := -c release --static-swift-stdlib $(STRICT)
# Start-up dominates a gate's cost. These flags avoid loading libstdc++ and instantiating generic metadata, omit the
# $ORIGIN rpath, and bind all symbols at load time. The linker uses the first libstdc++ that it finds, so the static
# archive is linked into a separate directory.
STARTUP_FLAGS := --disable-local-rpath -Xlinker -z -Xlinker now -Xswiftc -L$(abspath .build/static) \
	-Xswiftc -Xclang-linker -Xswiftc -static-libgcc -Xswiftc -Xfrontend -Xswiftc -prespecialize-generic-metadata
RUNTIME = $(shell swift -print-target-info | sed -n '/runtimeLibraryPaths/{n;s/.*"\(.*\)".*/\1/p;}')
WITH_RUNTIME = PROVISO_SWIFT_RUNTIME="$(RUNTIME)"

.PHONY: build demo test test-races test-desktops test-vm docs lint bench install uninstall deb clean
.NOTPARALLEL:

build: $(PROGRAM)

$(PROGRAM): $(SOURCES)
	@scripts/install-dependencies build
	@mkdir -p .build/static && ln -sf "$$(cc -print-file-name=libstdc++.a)" .build/static/
	swift build $(RELEASE) $(STARTUP_FLAGS) --product proviso-host
	swift build $(RELEASE) $(STARTUP_FLAGS) --product proviso
	@touch $@

demo: $(PROGRAM)
	@scripts/demo

lint:
	@scripts/install-dependencies test
	scripts/lint

# FILTER=Regex runs only the matching tests.
test: lint $(PROGRAM) .build/fixtures/built $(if $(FILTER),,docs test-races)
	swift build $(STRICT) --build-tests
	$(WITH_RUNTIME) scripts/test base --skip DesktopTests $(if $(FILTER),--filter '$(FILTER)')

# The library's tests, under Thread Sanitizer.
test-races:
	swift build --sanitize thread --scratch-path .build/races --build-tests
	TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize .build/races/debug/ProvisoPackageTests.xctest \
		--testing-library swift-testing --filter '^ProvisoTests\.'

# The library's API reference. Writes a site to .build/docs/site.
docs:
	rm -rf .build/docs && mkdir -p .build/docs/symbols
	swiftc -emit-module -emit-module-path .build/docs/ -module-name Proviso -package-name proviso -swift-version 6 \
		-emit-symbol-graph -emit-symbol-graph-dir .build/docs/symbols $$(find Sources/Proviso -name '*.swift')
	docc convert Sources/Proviso/Proviso.docc --additional-symbol-graph-dir .build/docs/symbols \
		--output-path .build/docs/site --warnings-as-errors

# Writes screenshots to .build/screenshots.
test-desktops: $(PROGRAM)
	swift build $(STRICT) --build-tests
	install -d -m 777 .build/screenshots
	$(WITH_RUNTIME) scripts/test desktops --filter 'DesktopTests.*$(FILTER)'

# PROVISO_DEB=FILE tests that package instead of building one. JOBS=N runs N guests at a time.
test-vm: $(if $(PROVISO_DEB),,$(PROGRAM))
	@scripts/install-dependencies vm
	@scripts/as-root "build the VM image" env "PROVISO_CONTAINER_MIRROR=$(PROVISO_CONTAINER_MIRROR)" \
		"PROVISO_CONTAINER_CACHE=$(PROVISO_CONTAINER_CACHE)" Tests/VM/build-image "$(PROVISO_VM_CACHE)"
	@Tests/VM/run-tests "$(PROVISO_VM_CACHE)" "$(or $(PROVISO_DEB),$$(scripts/deb $(PROGRAM) .build))" '$(value FILTER)'

.build/fixtures/built: $(PROGRAM) Tests/Fixtures/build $(wildcard Tests/Fixtures/*.swift Examples/Downloader/*/*/*.swift)
	Tests/Fixtures/build $(abspath $(PROGRAM) $(@D))
	@touch $@

# ONLY="queue bus" runs only those sections.
bench: $(PROGRAM) .build/fixtures/built
	@scripts/install-dependencies container
	swift build $(RELEASE) --scratch-path .build/bench --product Benchmarks
	scripts/as-root "boot the test container" env $(WITH_RUNTIME) Tests/Container/run-container --image bench \
		/run/test/project/.build/bench/release/Benchmarks $(ONLY)

install: $(PROGRAM)
	scripts/install add $(PROGRAM)

uninstall:
	scripts/install remove $(PROGRAM)

deb: $(PROGRAM)
	@scripts/deb $(PROGRAM) .build

clean:
	rm -rf .build
