/* Rights, authors and captions. Each format has a place of its own for them, and they travel from
 * one file to the next as XMP, which every format holds. */
#pragma once

#include "codec/library.h"

typedef enum { CREDIT_TEXT, CREDIT_TRANSLATED, CREDIT_SEQUENCE, CREDIT_SET } CreditForm;

/* What one of them is called in each place; 0 or NULL where it has no name. */
typedef struct {
    const char *xmp_name, *xmp_namespace;
    CreditForm form;
    uint8_t iptc_dataset; /* of record 2 */
    uint16_t tiff_tag;    /* which is EXIF's too */
    const char *png_keyword;
} CreditKind;

enum { CREDIT_KINDS = 18, CREDIT_MAX_BYTES = 1 << 20 };
extern const CreditKind CREDITS[CREDIT_KINDS];

/* Starts zeroed. */
typedef struct {
    GPtrArray *texts[CREDIT_KINDS]; /* in UTF-8; NULL if there are none */
} Credits;

void credits_clear(Credits *credits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Credits, credits_clear)

/* `text` is taken for Windows-1252 unless it is UTF-8. It is ignored if it is blank, longer than
 * CREDIT_MAX_BYTES, or a second one of a kind that is no list. */
void credits_add(Credits *credits, size_t kind, Encoded text);
/* Adds those that the XMP has, or else the EXIF. */
void credits_read(Credits *credits, const Metadata *metadata);
/* The texts of a kind as one; NULL if there are none. */
char *credits_join(const Credits *credits, size_t kind);
/* Of all that credits_read would find and credits_join give, at most. */
size_t credits_bytes(const Metadata *metadata);

/* Adds those of which `xmp` says nothing. It may point to NULL. */
void credits_put_in_xmp(const Credits *credits, GBytes **xmp);
/* A packet with nothing but who made the picture and who may use it; NULL if none is named. */
GBytes *credits_only_rights(Encoded xmp);
