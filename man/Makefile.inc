# The pages take their settings and most of their text from docs/settings.md.
nodist_man5_MANS = $(filled)man/prismd.conf.5
nodist_man8_MANS = $(filled)man/prismd.8
EXTRA_DIST += man/from_markdown.awk man/prismd.8.in man/prismd.conf.5.in
CLEANFILES += $(nodist_man5_MANS) $(nodist_man8_MANS)

$(nodist_man5_MANS) $(nodist_man8_MANS): $(filled)%: \
		man/from_markdown.awk docs/settings.md %.in Makefile
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(AWK) -f $(filter-out Makefile,$^) >$@.unfilled
	$(AM_V_at)$(fill_in) $@.unfilled >$@ && rm $@.unfilled
