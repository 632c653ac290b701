# The pages take most of their text from the manual.
nodist_man5_MANS = $(filled)man/prismd.conf.5
nodist_man8_MANS = $(filled)man/prismd.8
if HAVE_CLIENT
nodist_man1_MANS = $(filled)man/prismctl.1
endif
manual_pages = $(nodist_man1_MANS) $(nodist_man5_MANS) $(nodist_man8_MANS)
EXTRA_DIST += man/from_markdown.awk man/prismctl.1.in man/prismd.8.in man/prismd.conf.5.in
CLEANFILES += $(manual_pages)

$(filled)man/prismctl.1: docs/prismctl.md
$(nodist_man5_MANS) $(nodist_man8_MANS): docs/settings.md

$(manual_pages): $(filled)%: %.in man/from_markdown.awk Makefile
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(AWK) -f $(filter %.awk,$^) $(filter %.md,$^) $< >$@.unfilled
	$(AM_V_at)$(fill_in) $@.unfilled >$@ && rm $@.unfilled
