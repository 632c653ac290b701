/* Lists and reads the members of a batch's body, be it a form or an archive. */
#pragma once

#include "batch/contents.h"

/* Lists the parts, if the body is a form. `content_type` may be NULL. */
bool contents_open(Contents *contents, const char *content_type, GError **error);
/* Then lists the entries, if the body or the only file left in the form is an archive. */
bool contents_unpack(Contents *contents, GError **error);
/* Call it in the members' order. With ERROR_DAMAGED_IMAGE, later members may still be sound. */
bool contents_read(Contents *contents, const Member *member, uint8_t *target, GError **error);
void contents_clear(Contents *contents);
