/* Finds the root element of an XML file, without parsing the file. */
#pragma once

#include "format/encoded.h"

/* Whether the root has this name, with any prefix. Only the start of the file is looked at. */
bool xml_has_root(Encoded file, const char *name);
/* The place of the ">" that ends such a root's start tag, or 0. */
size_t xml_root_tag_end(Encoded file, const char *name);
