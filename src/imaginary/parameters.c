#include "imaginary/parameters.h"

#include "base/suggest.h"

#include <math.h>
#include <string.h>

typedef enum { WHOLE, REAL, SWITCH, WORD, TEXT, COLOUR, RATIO } Kind;

typedef struct {
    const char *name;
    Kind kind;
    size_t offset;
    double maximum;
    const char *const *words;
    size_t presence; /* of a bool that says it was given; 0 for none */
} Parameter;

#define AT(member) offsetof(Parameters, member)
#define WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_PIXELS = 1000000 };
enum { MOST_SIGMA = 300 }; /* as for blur */

static const Parameter TABLE[] = {
    {"width", WHOLE, AT(width), .maximum = MOST_PIXELS},
    {"height", WHOLE, AT(height), .maximum = MOST_PIXELS},
    {"aspectratio", RATIO, .offset = AT(aspect)},
    {"top", WHOLE, AT(top), .maximum = MOST_PIXELS},
    {"left", WHOLE, AT(left), .maximum = MOST_PIXELS},
    {"areawidth", WHOLE, AT(area_width), .maximum = MOST_PIXELS},
    {"areaheight", WHOLE, AT(area_height), .maximum = MOST_PIXELS},
    {"rotate", WHOLE, AT(degrees), .maximum = 360},
    {"factor", WHOLE, AT(factor), .maximum = 1000},
    {"flip", SWITCH, .offset = AT(flips)},
    {"flop", SWITCH, .offset = AT(flops)},
    {"norotation", SWITCH, .offset = AT(keeps_orientation)},
    {"force", SWITCH, .offset = AT(forces)},
    {"embed", SWITCH, .offset = AT(embeds)},
    {"nocrop", SWITCH, AT(no_crop), .presence = AT(has_no_crop)},
    {"gravity", WORD, AT(gravity), WORDS("centre", "north", "south", "east", "west", "smart")},
    {"extend", WORD, AT(extend),
     WORDS("black", "white", "background", "copy", "mirror", "lastpixel")},
    {"colorspace", WORD, AT(colour_space), WORDS("srgb", "bw")},
    {"background", COLOUR, .offset = AT(background)},
    {"sigma", REAL, AT(sigma), .maximum = MOST_SIGMA},
    {"minampl", REAL, AT(least_amplitude), .maximum = 1000},
    {"text", TEXT, .offset = AT(text)},
    {"font", TEXT, .offset = AT(font)},
    {"image", TEXT, .offset = AT(image)},
    {"textwidth", WHOLE, AT(text_width), .maximum = MOST_PIXELS},
    {"dpi", WHOLE, AT(dpi), .maximum = 10000},
    {"margin", WHOLE, AT(margin), .maximum = MOST_PIXELS},
    {"color", COLOUR, .offset = AT(colour)},
    {"noreplicate", SWITCH, .offset = AT(draws_once)},
    {"opacity", REAL, AT(opacity), .maximum = 1000},
    {"type", TEXT, .offset = AT(type)},
    {"quality", WHOLE, AT(quality), .maximum = 100},
    {"palette", SWITCH, .offset = AT(has_palette)},
    {"interlace", SWITCH, .offset = AT(interlaces)},
    {"stripmeta", SWITCH, .offset = AT(strips_metadata)},
};
G_STATIC_ASSERT(G_N_ELEMENTS(TABLE) <= 64);

const char *parameter_name(size_t index) {
    return index < G_N_ELEMENTS(TABLE) ? TABLE[index].name : NULL;
}

static bool read_number(const Parameter *parameter, const char *text, void *field, GError **error) {
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    if (*end || !(number >= 0 && number <= parameter->maximum))
        return fail(error, ERROR_BAD_PIPELINE, "%s takes a number from 0 to %.0f, not \"%.40s\"",
                    parameter->name, parameter->maximum, text);
    if (parameter->kind == WHOLE)
        *(int32_t *)field = (int32_t)lround(number);
    else
        *(double *)field = number;
    return true;
}

static bool read_integers(const char *text, const char *separator, guint count, int32_t least,
                          int32_t most, int32_t *numbers) {
    g_auto(GStrv) words = g_strsplit(text, separator, -1);
    if (g_strv_length(words) != count)
        return false;
    for (guint index = 0; index < count; index++) {
        gint64 number = 0;
        if (!g_ascii_string_to_signed(g_strstrip(words[index]), 10, least, most, &number, NULL))
            return false;
        numbers[index] = (int32_t)number;
    }
    return true;
}

static bool read_colour(const char *text, int32_t *colour) {
    int32_t levels[3];
    if (!read_integers(text, ",", 3, 0, UINT8_MAX, levels))
        return false;
    *colour = levels[0] << 16 | levels[1] << 8 | levels[2];
    return true;
}

/* Go also takes the first letters. */
static bool read_go_switch(const char *text, bool *value) {
    const int32_t letter = find_word((const char *const[]){"f", "t", NULL}, text);
    *value = letter == 1;
    return letter >= 0 || read_switch(text, value);
}

static bool refuse(const Parameter *parameter, const char *takes, const char *text,
                   GError **error) {
    return fail(error, ERROR_BAD_PIPELINE, "%s takes %s, not \"%.40s\"", parameter->name, takes,
                text);
}

static bool read_word(const Parameter *parameter, const char *text, int32_t *index,
                      GError **error) {
    *index = find_word(parameter->words, g_ascii_strcasecmp(text, "center") == 0 ? "centre" : text);
    if (*index >= 0)
        return true;
    g_autofree char *words = g_strjoinv(", ", (char **)parameter->words);
    return refuse(parameter, words, text, error);
}

static bool read_value(const Parameter *parameter, const char *text, void *field, GError **error) {
    switch (parameter->kind) {
    case SWITCH:
        return read_go_switch(text, field) || refuse(parameter, "true or false", text, error);
    case WORD:
        return read_word(parameter, text, field, error);
    case COLOUR:
        return read_colour(text, field) ||
               refuse(parameter, "red,green,blue from 0 to 255", text, error);
    case RATIO:
        return read_integers(text, ":", 2, 1, 10000, field) ||
               refuse(parameter, "two whole numbers, as in 16:9", text, error);
    case TEXT:
        *(char **)field = g_strdup(text);
        return g_utf8_validate(text, -1, NULL) ||
               fail(error, ERROR_BAD_PIPELINE, "%s is not UTF-8; encode it so", parameter->name);
    default:
        return read_number(parameter, text, field, error);
    }
}

bool parameters_set(Parameters *parameters, const char *name, const char *value, GError **error) {
    size_t index = 0;
    while (parameter_name(index) && g_ascii_strcasecmp(TABLE[index].name, name) != 0)
        index++;
    if (!parameter_name(index) || !*value)
        return true;
    const Parameter *parameter = &TABLE[index];
    if (parameters->given >> index & 1)
        return fail(error, ERROR_BAD_PIPELINE, "%s is given twice; keep one", parameter->name);
    parameters->given |= UINT64_C(1) << index;
    if (parameter->presence)
        G_STRUCT_MEMBER(bool, parameters, parameter->presence) = true;
    return read_value(parameter, value, G_STRUCT_MEMBER_P(parameters, parameter->offset), error);
}

void parameters_clear(Parameters *parameters) {
    for (size_t index = 0; parameter_name(index); index++) {
        if (TABLE[index].kind == TEXT)
            g_free(G_STRUCT_MEMBER(char *, parameters, TABLE[index].offset));
    }
    *parameters = (Parameters){0};
}
