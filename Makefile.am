# One non-recursive Makefile. Each folder lists its own files in a Makefile.inc.

AM_CPPFLAGS = -I$(srcdir)/src -I$(srcdir) -D_GNU_SOURCE -DSYSCONFDIR='"$(sysconfdir)"' \
	$(DEPENDENCIES_CFLAGS) $(SYSTEMD_CFLAGS) $(CMOCKA_CFLAGS) $(CUDA_CPPFLAGS)

# Without contraction every processor computes the same weights, and so the same pixels.
AM_CFLAGS = -std=gnu17 -pthread -fno-math-errno -fno-trapping-math -ffp-contract=off $(SANITIZER_FLAGS) \
	-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# No -lineinfo, which crashes the assembler of CUDA 12.0. For profiling, put it in NVCCFLAGS.
AM_NVCCFLAGS = -std=c++17 -O3 -Xfatbin -compress-all -Xcompiler -Wall,-Wextra \
	$(NVCC_HOST_FLAGS) $(NVCC_ARCH_FLAGS)
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += -Werror all-warnings -Xcompiler -Werror
endif

# Everything but main() is in one library, which the daemon, tests and benchmarks link.
noinst_LIBRARIES = libprismd.a
libprismd_a_SOURCES =
ARFLAGS = cr

bin_PROGRAMS = prismd
prismd_SOURCES =
prismd_LDADD = libprismd.a $(DEPENDENCIES_LIBS) $(WEBP_LIBS) $(SYSTEMD_LIBS) $(CUDA_LIBS) -lm
LDADD = $(prismd_LDADD) $(CMOCKA_LIBS)

noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
EXTRA_DIST =
CLEANFILES = $(EXTRA_PROGRAMS)

include src/base/Makefile.inc
include src/settings/Makefile.inc
include src/signing/Makefile.inc
include src/image/Makefile.inc
include src/format/Makefile.inc
include src/sandbox/Makefile.inc
include src/ops/Makefile.inc
include src/codec/Makefile.inc
include src/text/Makefile.inc
include src/measure/Makefile.inc
include src/pipeline/Makefile.inc
include src/plan/Makefile.inc
include src/imgproxy/Makefile.inc
include src/imaginary/Makefile.inc
include src/cpu/Makefile.inc
include src/cuda/Makefile.inc
include src/engine/Makefile.inc
include src/executor/Makefile.inc
include src/store/Makefile.inc
include src/access/Makefile.inc
include src/config/Makefile.inc
include src/jobs/Makefile.inc
include src/http/Makefile.inc
include src/delivery/Makefile.inc
include src/routes/Makefile.inc
include src/batch/Makefile.inc
include src/playground/Makefile.inc
include src/ctl/Makefile.inc
include src/daemon/Makefile.inc
include kernels/Makefile.inc
include tests/support/Makefile.inc
include tests/unit/Makefile.inc
include tests/e2e/Makefile.inc
include tests/bench/Makefile.inc
include tests/fuzz/Makefile.inc

# CUDA, for which Automake has no rules of its own.

AM_V_NVCC = $(nvcc_verbose_@AM_V@)
nvcc_verbose_ = $(nvcc_verbose_@AM_DEFAULT_V@)
nvcc_verbose_0 = @echo "  NVCC    " $@;
nvcc_dependencies = $(wildcard kernels/*.d kernels/*/*.d tests/*/*.d)

.cu.o:
	@$(MKDIR_P) $(@D)
	$(AM_V_NVCC)$(NVCC) -I. -I$(srcdir)/src -I$(srcdir) $(filter-out -pthread,$(DEPENDENCIES_CFLAGS)) \
		$(AM_NVCCFLAGS) $(if $(filter kernels/floats/% kernels/av1_encode/%,$@),-fmad=false) $(NVCCFLAGS) \
		-MMD -MP -MF $(@:.o=.d) -MT $@ -c -o $@ $<

-include $(nvcc_dependencies)
CLEANFILES += $(nvcc_dependencies)

# Installation

dist_doc_DATA = CHANGELOG.md LICENSE PATENTS README.md
doc_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg)
picturesbeforedir = $(docdir)/pictures/before
picturesbefore_DATA = $(wildcard $(srcdir)/docs/pictures/before/*)
picturesafterdir = $(docdir)/pictures/after
picturesafter_DATA = $(wildcard $(srcdir)/docs/pictures/after/*)
examplesdir = $(docdir)/examples
dist_examples_DATA = $(wildcard $(addprefix $(srcdir)/,conf/*.conf conf/*.cfg conf/*.yml \
	conf/*.yaml conf/Dockerfile* systemd/*.conf))
examplefiltersdir = $(examplesdir)/filters.d
dist_examplefilters_DATA = conf/filters.d/kuwahara.cu conf/filters.d/vignette.cu
if HAVE_SYSTEMD
nodist_systemdsystemunit_DATA = $(filled)systemd/prismd.service
dist_systemdsystemunit_DATA = systemd/prismd.socket
endif
CLEANFILES += systemd/prismd.service
EXTRA_DIST += bootstrap docs systemd/prismd.service.in tests/run

# The name of a file with paths filled in starts with $(filled), which only `make deb` sets.
filled =
fill_in = $(SED) -e 's|@bindir[@]|$(bindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@docdir[@]|$(docdir)|g' -e 's|@VERSION[@]|$(VERSION)|g'

$(filled)systemd/prismd.service: systemd/prismd.service.in Makefile
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(fill_in) $< >$@

# An administrator's settings outlive both installing and uninstalling.
installed_settings = $(DESTDIR)$(sysconfdir)/prismd.conf

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	test -e '$(installed_settings)' || \
		$(INSTALL_DATA) $(srcdir)/conf/prismd.conf '$(installed_settings)'

# The installed pages share one folder, and the files of conf/ are among the examples.
install-data-hook:
	cd '$(DESTDIR)$(docdir)' && $(SED) -i -e 's|](docs/|](|g' -e 's|](\.\./conf/|](examples/|g' \
		$(notdir $(filter %.md,$(dist_doc_DATA) $(doc_DATA)))

uninstall-local:
	if cmp -s $(srcdir)/conf/prismd.conf '$(installed_settings)'; then \
		rm '$(installed_settings)'; \
	fi

include man/Makefile.inc
include packaging/Makefile.inc

# Rewrites docs/operations.md and its pictures.
manual: prismd $(sandbox_PROGRAMS)
	PYTHONDONTWRITEBYTECODE=1 $(srcdir)/docs/generator/make_manual.py ./prismd

clean-local:
	rm -rf deb tests/fuzz/inputs

# Checks

test-programs: $(bin_PROGRAMS) $(sandbox_PROGRAMS) $(check_PROGRAMS)

check-local: test-programs
	PYTHON='$(PYTHON)' $(srcdir)/tests/run .

tidy_targets = $(addsuffix .tidy,$(filter %.c,$(sort $(libprismd_a_SOURCES) $(prismd_SOURCES) \
	$(libsandboxed_a_SOURCES) $(libexec_prismd_prismd_svg_SOURCES) \
	$(libexec_prismd_prismd_text_SOURCES))))
if HAVE_CLIENT
tidy_targets += $(addsuffix .tidy,$(filter %.c,$(prismctl_SOURCES)))
endif

tidy: $(tidy_targets)

$(tidy_targets): %.tidy: %
	$(AM_V_at)clang-tidy --quiet $< -- $(DEFS) -I. $(AM_CPPFLAGS) $(CLIENT_CFLAGS) $(CPPFLAGS) \
		-std=gnu17 -fno-caret-diagnostics

.PHONY: manual test-programs tidy $(tidy_targets)
