/* Reads the parts of a multipart body (RFC 7578) where they lie. */
#pragma once

#include "base/error.h"

/* RFC 2046 allows a boundary of 70 bytes; clients that write longer ones mean no harm. */
enum { MULTIPART_MAX_BOUNDARY = 200, MULTIPART_MAX_NAME = 80, MULTIPART_MAX_FILENAME = 4100 };

typedef struct {
    char name[MULTIPART_MAX_NAME + 1];         /* cut short if it is longer */
    char filename[MULTIPART_MAX_FILENAME + 1]; /* likewise */
    bool has_filename;                         /* even an empty one */
    const char *data;                          /* inside the body */
    size_t size;
} Part;

typedef struct {
    char delimiter[sizeof "\n--" + MULTIPART_MAX_BOUNDARY];
    const char *next; /* the coming part's headers; NULL after the last part */
    const char *end;
    bool crlf; /* whether the delimiter before `next` ended its line with a carriage return */
    /* May be NULL. Told every few megabytes how far the search for a delimiter has come. */
    void (*passed)(void *context, const char *until);
    void *context;
} Multipart;

/* `content_type` may be NULL. */
bool multipart_is_declared(const char *content_type);

/* Borrows the body. Call multipart_read for as long as `next` is set. */
bool multipart_open(Multipart *reader, const char *content_type, const char *body, size_t size,
                    GError **error);
/* Likewise, for a reader that has its `passed` and `context`. */
bool multipart_start(Multipart *reader, const char *content_type, const char *body, size_t size,
                     GError **error);
bool multipart_read(Multipart *reader, Part *part, GError **error);
