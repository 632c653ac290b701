/* An operation is a table of arguments and a function that lowers it to steps. To add one, define
 * it in its family's file, declare it here and list it in operation.c. */
#pragma once

#include "ops/argument.h"
#include "ops/canvas.h"

typedef struct {
    int64_t width, height;
} Size;

/* A scaled copy has aliasing, which a resampler can remove if it shrinks by this much more. */
enum { SOURCE_MARGIN = 2 };

typedef struct Operation Operation;
struct Operation {
    const char *name;
    const char *summary;
    const char *details; /* Markdown for the manual: what the summary and the table leave out */
    const char *example; /* as a request would write it, such as "blur:4" */
    Arguments arguments;
    /* Refuses values that are wrong together, whatever the image. May be NULL. */
    bool (*check)(const Value *values, GError **error);
    /* The smallest scaled copy of an image of this size that the operation may be given in its
     * place, or 0x0 if it needs the image itself. May be NULL. */
    Size (*least_source)(const Operation *self, const Value *values, Size source);
    /* The size to which the operation scales the whole of such an image before all else, or 0x0 if
     * it does not. A drawing is drawn at that size. May be NULL. */
    Size (*scaled_source)(const Operation *self, const Value *values, Size source);
    /* Whether it makes each pixel a copy of one of the image's, chosen without looking at any. Then
     * it works on a palette's indices too. May be NULL. */
    bool (*only_moves)(const Value *values);
    /* Whether it has a form for floats. If not, they are first rounded, or else refused. May be
     * NULL.
     */
    bool (*takes_floats)(const Value *values);
    bool sets_white; /* its floats are a picture from 0 to 1, whatever they were */
    bool (*lower)(Canvas *canvas, const Value *values, GError **error);
    /* An operation made at run time is the first member of a larger struct, and has this in place
     * of `lower`. */
    bool (*lower_own)(const Operation *self, Canvas *canvas, const Value *values, GError **error);
    void (*free)(Operation *self); /* for one whose struct is private */
};

/* For `only_moves` and `takes_floats`. */
bool always(const Value *values);

extern const Operation OPERATION_BLUR, OPERATION_BOX, OPERATION_SHARPEN;
extern const Operation OPERATION_CONVOLVE, OPERATION_EMBOSS, OPERATION_MOTION;
extern const Operation OPERATION_EDGES, OPERATION_DOG, OPERATION_LAPLACE, OPERATION_CANNY;
extern const Operation OPERATION_MEDIAN, OPERATION_BILATERAL, OPERATION_GUIDED, OPERATION_DENOISE;
extern const Operation OPERATION_DECONVOLVE;
extern const Operation OPERATION_ERODE, OPERATION_DILATE, OPERATION_OPEN, OPERATION_CLOSE;
extern const Operation OPERATION_TOPHAT, OPERATION_BLACKHAT, OPERATION_GRADIENT;
extern const Operation OPERATION_GRAYSCALE, OPERATION_ADJUST, OPERATION_MATRIX, OPERATION_INVERT;
extern const Operation OPERATION_FLATTEN;
extern const Operation OPERATION_EQUALIZE, OPERATION_AUTOCONTRAST, OPERATION_CLAHE;
extern const Operation OPERATION_LEVELS, OPERATION_THRESHOLD, OPERATION_BINARIZE;
extern const Operation OPERATION_RESIZE, OPERATION_THUMBNAIL, OPERATION_CENTERCROP;
extern const Operation OPERATION_CROP, OPERATION_PAD, OPERATION_FLIP, OPERATION_ROTATE;
extern const Operation OPERATION_TRIM, OPERATION_PIXELATE, OPERATION_PERSPECTIVE, OPERATION_DESKEW;
extern const Operation OPERATION_COMBINE, OPERATION_TEXT, OPERATION_ROUND;

/* Ends with NULL. */
extern const Operation *const OPERATIONS[];

/* `operations` ends with NULL. Ignores case. */
const Operation *operation_find(const Operation *const *operations, const char *name,
                                GError **error);

bool operation_takes_floats(const Operation *operation, const Value *values);
bool operation_lower(const Operation *operation, Canvas *canvas, const Value *values,
                     GError **error);

/* In the order of Border. */
extern const char *const BORDER_NAMES[];

/* A row in the table of every neighbourhood operation. */
#define BORDER_ARGUMENT                                                                            \
    {                                                                                              \
        .name = "border", .type = ARGUMENT_KEYWORD, .keywords = BORDER_NAMES,                      \
        .fallback = "nearest", .summary = "What lies beyond the edge of the image"                 \
    }
