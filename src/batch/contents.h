/* The list of a batch's members. It is made before any work starts, so that a body which is damaged
 * or too large still gets a status of its own, and so that names and samples are known. */
#pragma once

#include "batch/spool.h"

typedef enum { FLAW_NONE, FLAW_LINK, FLAW_SPECIAL, FLAW_ENCRYPTED, FLAW_LONG_NAME } Flaw;

typedef struct {
    const char *name;  /* as it was sent, in UTF-8 */
    const char *path;  /* the name made safe */
    const char *field; /* of a form, if an operation could name it; otherwise NULL */
    uint64_t size;
    int64_t modified; /* in seconds since 1970 */
    bool is_packed;   /* only the archive's reader can get at its bytes */
    uint64_t place;   /* its entry's number if it is packed, or else its offset in the body */
    Flaw flaw;
    bool owns_path;      /* no earlier member has it */
    uint32_t sample_end; /* the index of its sample's last member */
    bool sample_failed;  /* noted in that last member */
} Member;

typedef struct Unpacker Unpacker;

/* Starts as zeros, but for the first two. */
typedef struct {
    Spool *body;
    const atomic_bool *abandoned;

    bool is_form;
    GArray *members;
    GStringChunk *names;
    GString *scratch;
    uint64_t total_bytes;
    size_t list_bytes, charged_bytes;
    Extent pipeline; /* a form's part of that name */
    Unpacker *unpacker;
} Contents;

static inline Member *contents_member(const Contents *contents, uint32_t index) {
    return &g_array_index(contents->members, Member, index);
}

void contents_remove(Contents *contents, uint32_t index);
/* Without this, each member is a sample of its own. */
void contents_find_samples(Contents *contents);

/* Fails for a member that is no file, or is too large. */
bool contents_check(const Contents *contents, const Member *member, GError **error);
/* The member's bytes if they can be used where they lie, or else NULL. */
const uint8_t *contents_borrow(const Contents *contents, const Member *member);

/* For the readers of forms and archives. */

/* Fails once the client has left or the daemon stops. */
bool contents_check_wanted(const Contents *contents, GError **error);
/* `member` has its name in `legacy` or UTF-8, and no path yet. */
bool contents_add(Contents *contents, Member member, const char *legacy, GError **error);
