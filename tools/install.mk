# `make install` and `make uninstall`. tools/install has the defaults of the other folders.

PREFIX ?= /usr/local

MAN_SOURCES := $(wildcard docs/man/*.scd)
MAN_PAGES := $(patsubst docs/man/%.scd,$(O)/man/%,$(MAN_SOURCES))

INSTALLER = $(foreach name,O VERSION SONAME MAN_SOURCES CONFORMANCE_MODULES HEXAGON OPENCL \
	PREFIX BINDIR LIBDIR INCLUDEDIR MANDIR DESTDIR, \
	$(name)='$(subst ','\'',$($(name)))') tools/install

.PHONY: install install-files uninstall man FORCE

man: $(MAN_PAGES)

$(O)/man/%: docs/man/%.scd | need-install
	$(say) MAN $<
	@mkdir -p $(@D)
	$(Q)scdoc <$< >$@

# Two paths are built in, so what holds them is made again under $(O)/install. Each is kept in a
# file that changes only when the path does.
$(O)/install/device-dir $(O)/install/rpath: FORCE | $(O)/.ready
	@mkdir -p $(@D)
	$(Q)$(INSTALLER) $(@F) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

LOCATE_OBJ := $(O)/obj/drv/transport/locate.o
INSTALL_OBJS := $(patsubst $(LOCATE_OBJ),$(O)/install/locate.o,$(LIB_OBJS))

$(O)/install/locate.o: private PART_CFLAGS = $(TRANSPORT_CFLAGS) \
	-DDEVICE_DIR="\"$$(cat $(O)/install/device-dir)\""
$(O)/install/locate.o: drv/transport/locate.c $(LOCATE_OBJ) $(O)/install/device-dir
	$(say) CC $@
	$(Q)$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(O)/install/libaccel.so.$(VERSION): $(INSTALL_OBJS) lib/libaccel.map
	$(link_shared)

$(O)/install/libaccel.a: $(INSTALL_OBJS)
	$(link_static)

$(O)/install/accelctl: $(O)/install/rpath
$(O)/install/accelctl: private USE_LIB = -L$(O)/lib -laccel \
	$(if $(shell cat $(O)/install/rpath),-Xlinker -rpath="$$(cat $(O)/install/rpath)")

install-files: need-install all conformance $(MAN_PAGES) \
		$(addprefix $(O)/install/,accelctl conformance libaccel.so.$(VERSION) libaccel.a)
	$(Q)LIBS='$(strip $(LIB_LIBS))' $(INSTALLER) install

# Under sudo, what was built goes back to the tree's owner, however the build ends.
BUILD_TOP := $(if $(filter build/%,$(O)),build,$(O))
BUILD_OWNER := $(if $(filter install,$(MAKECMDGOALS)),$(shell [ "$$(id -u)" = 0 ] && \
	stat -Lc %u:%g $(firstword $(wildcard $(BUILD_TOP)) $(dir $(BUILD_TOP))) 2>/dev/null))

ifeq ($(filter-out 0:%,$(BUILD_OWNER)),)
install: install-files
else
install: | $(filter setup all test,$(MAKECMDGOALS))
	$(Q)trap '[ ! -d $(BUILD_TOP) ] || chown -hR --from=0 $(BUILD_OWNER) $(BUILD_TOP)/' EXIT; \
	trap 'exit 1' HUP INT TERM; $(MAKE) --no-print-directory install-files
endif

uninstall:
	$(Q)$(INSTALLER) uninstall
