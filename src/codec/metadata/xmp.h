/* What prismd changes in XMP packets. */
#pragma once

#include "codec/library.h"

/* A copy that is true of a processed, upright image. NULL unless it is well-formed XML in UTF-8. */
GBytes *xmp_without_stale(Encoded xmp);

/* Whether `xmp`, which is not empty, is well-formed and `parser` takes it. */
bool xmp_parse(Encoded xmp, const GMarkupParser *parser, GMarkupParseFlags flags, void *data);
/* These escape what they append. */
void xmp_append_text(GString *xml, const char *text, size_t length);
void xmp_append_attribute(GString *xml, const char *name, const char *value);
