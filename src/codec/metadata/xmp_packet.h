/* An XMP packet as a list of properties, which can be moved from one packet to another. Each is
 * known by its usual prefix. */
#pragma once

#include "format/encoded.h"

/* It may be parsed on an HTTP thread, and in a sandbox that has no room for many copies. */
enum { XMP_PACKET_MAX_BYTES = 6 << 20 };

typedef struct {
    char *name;
    GString *xml; /* as an element, even if it was an attribute */
} XmpProperty;

typedef struct {
    GPtrArray *properties;           /* of XmpProperty, with distinct names */
    GPtrArray *prefixes, *addresses; /* of the namespaces */
} XmpPacket;

XmpPacket *xmp_packet_new(void);
void xmp_packet_free(XmpPacket *packet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmpPacket, xmp_packet_free)

/* Adds the properties of `xmp` that the packet lacks. False, having perhaps added some, if it is
 * malformed or too long, has far too many, or gives a prefix two meanings. */
bool xmp_packet_read(XmpPacket *packet, Encoded xmp);
/* With only the namespaces that are used. NULL if there is no property. */
GBytes *xmp_packet_write(const XmpPacket *packet);
/* Likewise, of these properties of the packet. */
GBytes *xmp_packet_write_some(const XmpPacket *packet, const GPtrArray *properties);

/* NULL if there is none. */
XmpProperty *xmp_packet_find(const XmpPacket *packet, const char *name);
/* Takes the place of any property of that name. `address` is its namespace, and `content` is XML.
 */
void xmp_packet_set(XmpPacket *packet, const char *name, const char *address, const char *content);
/* Its value, or the items of its array, with the white space between them. */
GPtrArray *xmp_property_texts(const XmpProperty *property);
