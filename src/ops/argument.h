/* The tables that describe arguments, and the values read by them. Messages start with the
 * argument's name; the caller puts the operation's before it. */
#pragma once

#include "ops/kernel.h"

enum { ARGUMENTS_MAX = 16, NUMBERS_MAX = 4, NAME_MAX_LENGTH = 40 };

typedef enum {
    ARGUMENT_NUMBER,
    ARGUMENT_INTEGER,
    ARGUMENT_BOOLEAN,
    ARGUMENT_KEYWORD,
    ARGUMENT_COLOUR,
    ARGUMENT_KERNEL,
    ARGUMENT_NUMBERS, /* a list, which grows if the argument is given again */
    ARGUMENT_IMAGE,   /* the name of a second image */
    ARGUMENT_POINT,   /* two fractions, in `numbers` */
    ARGUMENT_TEXT,    /* UTF-8 of up to `maximum` characters */
} ArgumentType;

typedef struct {
    const char *name;
    ArgumentType type;
    double minimum, maximum;     /* of numbers and integers, inclusive */
    const char *const *keywords; /* ends with NULL; a number, image or point may have some too */
    const char *fallback;        /* the default, as a request would write it */
    bool optional;               /* has no default, yet may be left out */
    const char *summary;
    const char *takes; /* what to give, where the type says too little and there are no keywords */
} Argument;

/* Arguments in positional order. Values are kept in an array of the same order. */
typedef struct {
    const Argument *items;
    int32_t count;
} Arguments;

#define ARGUMENTS(table)                                                                           \
    { table, G_N_ELEMENTS(table) }

enum { NO_KEYWORD = -1 }; /* as find_word gives */

typedef struct {
    double items[NUMBERS_MAX];
    int32_t count;
} Numbers;

/* Starts zeroed. */
typedef struct {
    bool given;      /* by the request, not by default */
    int32_t keyword; /* an index into the argument's keywords, or NO_KEYWORD */
    union {
        double number;
        int32_t integer;
        bool boolean;
        uint8_t colour[4]; /* red, green, blue, alpha */
        Kernel *kernel;
        char *text; /* a GRefString */
        Numbers numbers;
        char name[NAME_MAX_LENGTH + 1];
    };
} Value;

static inline bool value_is_keyword(const Argument *argument, const Value *value) {
    return argument->keywords && value->keyword != NO_KEYWORD;
}

/* Whether a request can write it, as that of a preset, a rendition or an image. */
bool name_is_plain(const char *name);

bool argument_read_text(const Argument *argument, const char *text, Value *value, GError **error);
/* A JSON null keeps the default. */
bool argument_read_json(const Argument *argument, const json_t *json, Value *value, GError **error);
bool argument_is_required(const Argument *argument);
/* Whether `word` may be meant as the argument's name. */
bool argument_resembles(const Argument *argument, const char *word);
/* What the argument takes, as in "a number from 0.1 to 300". The caller frees it. */
char *argument_range(const Argument *argument);

/* The argument's position, or -1. Ignores case. */
int32_t arguments_find(Arguments arguments, const char *name);
/* How to write a value that seems to be in the wrong position, as in "gravity=smart", or NULL. The
 * caller frees it. */
char *arguments_name_stray(Arguments arguments, const Value *values, const char *text);
/* Fills in the defaults, and refuses if a required argument is missing. */
bool arguments_complete(Arguments arguments, Value *values, GError **error);
void arguments_ref_values(Arguments arguments, Value *values);
void arguments_unref_values(Arguments arguments, Value *values);

/* Refuses `word` as an unknown `kind`, with the nearest of `names` and a list of them all. */
bool fail_unknown(GError **error, const char *kind, const char *word, const char *const *names,
                  size_t count);
/* Likewise, but suggests `guess`, which may be NULL, if no name is near. */
bool fail_unknown_or(GError **error, const char *kind, const char *word, const char *const *names,
                     size_t count, const char *guess);
/* As fail_unknown, for the names of `arguments` and `others`, which is NULL or ends with NULL. */
bool fail_unknown_argument(GError **error, const char *kind, const char *word, Arguments arguments,
                           const char *const *others);
