/* Cuts an XML file into its tags and the rest, without copying it. It takes only plain XML, in
 * which a browser can find no tag or attribute that this does not. */
#pragma once

#include "format/encoded.h"

typedef enum {
    TOKEN_INERT, /* text, a comment, CDATA, the declaration or the document type */
    TOKEN_INSTRUCTION,
    TOKEN_START,
    TOKEN_EMPTY, /* a start tag that also ends its element */
    TOKEN_END,
} MarkupTokenKind;

typedef struct {
    MarkupTokenKind kind;
    Encoded whole;
    Encoded name, attributes; /* of a tag */
} MarkupToken;

typedef struct {
    Encoded whole; /* with the space before it */
    Encoded name, value;
} MarkupAttribute;

typedef struct {
    Encoded file, unread;
    GHashTable *entities; /* their values without white space, by name */
    const char *flaw;     /* why the reading has stopped early; or NULL */
} Markup;

void markup_open(Markup *markup, Encoded file);
void markup_clear(Markup *markup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Markup, markup_clear)

/* False at the end, or at a flaw. */
bool markup_next(Markup *markup, MarkupToken *token);
/* Takes one from the front of `attributes`, or leaves them and returns false. */
bool markup_next_attribute(Encoded *attributes, MarkupAttribute *attribute);

enum { MARKUP_START_BYTES = 32 };
/* The start of an attribute's value as a string in lower case, with references resolved and without
 * white space. False if a reference is unknown. */
bool markup_value_start(const Markup *markup, Encoded value, char start[MARKUP_START_BYTES + 1]);
