# The browser gets one page. Its modules are joined into one script by dropping their import lines,
# so an import takes one line, top-level names are unique, and main.js comes last.
playground_scripts = $(addprefix src/playground/, \
	dom.js daemon.js numbers.js query.js kernel.js samples.js seconds.js point.js fields.js \
	steps.js output.js reading.js address.js source.js messages.js preview.js compare.js \
	dropped.js timing.js measures.js curl.js blame.js problem.js main.js)
playground_styles = $(addprefix src/playground/,base.css editor.css result.css measures.css)
playground_strings = $(addprefix src/playground/,page.inc script.inc style.inc)

EXTRA_DIST += src/playground/page.html $(playground_scripts) $(playground_styles)
EXTRA_DIST += package.json package-lock.json eslint.config.mjs tsconfig.json
CLEANFILES += $(playground_strings)

src/playground/page.inc: src/playground/page.html
src/playground/script.inc: $(playground_scripts)
src/playground/style.inc: $(playground_styles)

# Question marks are escaped because two in a row can start a trigraph.
$(playground_strings):
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)LC_ALL=C $(SED) '/^import /d; s/\r$$//; s/[\\"?]/\\&/g; s/.*/"&\\n"/' $^ >$@

$(addprefix src/routes/playground.,$(OBJEXT) c.tidy): $(playground_strings)
