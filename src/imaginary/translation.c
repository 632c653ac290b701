#include "imaginary/translation.h"

#include "imaginary/framing.h"
#include "imaginary/marks.h"
#include "pipeline/builder.h"

#include <inttypes.h>
#include <stdarg.h>

enum { DEFAULT_QUALITY = 80 };

/* Under this, libvips does not blur. */
static const double LEAST_SIGMA = 0.2;

/* The image as imaginary would have it, and the native operations that have led there. */
typedef struct {
    json_t *operations;
    Size size;
    int32_t orientation; /* EXIF's, until an action applies it or strips it */
    bool has_alpha;
    /* The operations have yet to mirror the image and then turn it clockwise. That waits, since a
     * JPEG is decoded at a reduced size only if resizing comes first. */
    bool is_mirrored;
    int32_t quarter_turns;

    Format format;
    bool strips_metadata;
    const Parameters *last; /* decides the other output keys */
} Picture;

/* Takes the arguments of json_pack. */
static void add(Picture *picture, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(picture->operations, json_vpack_ex(NULL, 0, format, arguments));
    va_end(arguments);
}

/* Orientation */

/* EXIF's orientations are set upright by these quarter turns, and then perhaps a mirror. */
static const struct {
    int32_t turns;
    bool mirrors;
} UPRIGHTING[] = {[2] = {0, true},  [3] = {2, false}, [4] = {2, true}, [5] = {1, true},
                  [6] = {1, false}, [7] = {3, true},  [8] = {3, false}};

static void turn(Picture *picture, int32_t quarters) {
    picture->quarter_turns = (picture->quarter_turns + quarters) % 4;
    if (quarters % 2 == 1)
        picture->size = (Size){picture->size.height, picture->size.width};
}

static void mirror_if(bool mirrors, Picture *picture) {
    picture->is_mirrored ^= mirrors;
    if (mirrors)
        picture->quarter_turns = (4 - picture->quarter_turns) % 4;
}

static void settle_orientation(Picture *picture) {
    if (picture->is_mirrored)
        add(picture, "{ss}", "op", "flip");
    if (picture->quarter_turns)
        add(picture, "{ss si}", "op", "rotate", "degrees", 90 * picture->quarter_turns);
    picture->is_mirrored = false;
    picture->quarter_turns = 0;
}

/* The decoders of these formats turn the image themselves, in libvips too. */
static int32_t exif_orientation(const ImageHeader *header) {
    const Format format = header->format;
    return format == FORMAT_HEIC || format == FORMAT_AVIF || format == FORMAT_JXL
               ? 1
               : header->orientation;
}

/* prismd starts from the upright image, and imaginary from the stored one. */
static Picture picture_as_stored(const ImageHeader *header) {
    Picture picture = {.size = {header_upright_width(header), header_upright_height(header)},
                       .orientation = exif_orientation(header),
                       .has_alpha = header->channels % 2 == 0,
                       .format = FORMAT_NONE};
    mirror_if(UPRIGHTING[picture.orientation].mirrors, &picture);
    turn(&picture, 4 - UPRIGHTING[picture.orientation].turns);
    return picture;
}

static void set_upright(Picture *picture) {
    turn(picture, UPRIGHTING[picture->orientation].turns);
    mirror_if(UPRIGHTING[picture->orientation].mirrors, picture);
    picture->orientation = 1;
}

/* An angle takes the place of EXIF's, and counts in whole quarter turns, up to three. */
static void orient(Picture *picture, const Action *action) {
    const Parameters *given = &action->parameters;
    if (given->degrees)
        turn(picture, MIN(given->degrees / 90, 3));
    else if (!given->keeps_orientation)
        set_upright(picture);
    const bool flops = given->flops || action->kind == ACTION_FLOP;
    mirror_if((given->flips || action->kind == ACTION_FLIP) != flops, picture);
    turn(picture, flops ? 2 : 0);
}

/* Sizes */

static void scale(Picture *picture, Size size, const char *filter) {
    const bool swaps = picture->quarter_turns % 2 == 1;
    if (!size_equals(size, picture->size))
        add(picture, "{ss si si ss ss}", "op", "resize", "width",
            (int)(swaps ? size.height : size.width), "height",
            (int)(swaps ? size.width : size.height), "fit", "fill", "filter", filter);
    picture->size = size;
}

/* Where it also scales, one operation does both, and computes only what is kept. */
static void crop(Picture *picture, const Framing *framing, KeptSide side) {
    static const char *const GRAVITIES[] = {"center", "north", "south", "east", "west", "smart"};
    const Size kept = framing->framed;
    const bool covers =
        !size_equals(framing->scaled, picture->size) &&
        (kept.width == framing->scaled.width || kept.height == framing->scaled.height);
    if (!covers)
        scale(picture, framing->scaled, "lanczos3");
    settle_orientation(picture);
    add(picture, "{ss si si ss ss*}", "op", covers ? "resize" : "crop", "width", (int)kept.width,
        "height", (int)kept.height, "gravity", GRAVITIES[side], "fit", covers ? "cover" : NULL);
}

/* With no colour, margins are transparent if the image has alpha, and otherwise black. */
static bool embed(Picture *picture, Size frame, const Parameters *given, GError **error) {
    if (given->extend >= EXTEND_COPY)
        return fail(error, ERROR_BAD_PIPELINE,
                    "this image needs margins, which prismd fills only with a colour; use "
                    "extend=black, white or background, or nocrop=false");
    const int across = (int)MAX(frame.width - picture->size.width, 0);
    const int down = (int)MAX(frame.height - picture->size.height, 0);
    settle_orientation(picture);
    add(picture, "{ss si si si si so*}", "op", "pad", "top", down / 2, "right", across - across / 2,
        "bottom", down - down / 2, "left", across / 2, "background",
        given->extend == EXTEND_WHITE        ? colour_new(0xffffff)
        : given->extend == EXTEND_BACKGROUND ? colour_new(given->background)
                                             : NULL);
    return true;
}

static bool extract(Picture *picture, Size area, const Parameters *given, GError **error) {
    if (given->left + area.width > picture->size.width ||
        given->top + area.height > picture->size.height)
        return fail(error, ERROR_BAD_PIPELINE,
                    "the area of %" PRId64 "x%" PRId64 " at left=%d and top=%d leaves the image, "
                    "which is %" PRId64 "x%" PRId64,
                    area.width, area.height, given->left, given->top, picture->size.width,
                    picture->size.height);
    settle_orientation(picture);
    add(picture, "{ss si si si si}", "op", "crop", "width", (int)area.width, "height",
        (int)area.height, "x", given->left, "y", given->top);
    return true;
}

static bool check_side(Size size, GError **error) {
    return check_size_limits("the result would be", "ask for a smaller one", size.width,
                             size.height, UINT64_MAX, error);
}

static bool frame(Picture *picture, const Framing *framing, const Parameters *given,
                  GError **error) {
    if (!check_side(framing->zoomed, error) || !check_side(framing->scaled, error) ||
        (framing->kind == FRAME_EMBED && !check_side(framing->framed, error)))
        return false;
    scale(picture, framing->zoomed, "nearest");
    if (framing->kind == FRAME_CROP && !size_equals(framing->framed, framing->scaled))
        crop(picture, framing, (KeptSide)given->gravity);
    else
        scale(picture, framing->scaled, "lanczos3");
    if ((framing->kind == FRAME_EMBED && !embed(picture, framing->framed, given, error)) ||
        (framing->kind == FRAME_AREA && !extract(picture, framing->framed, given, error)))
        return false;
    picture->size = framing->framed;
    return true;
}

/* Actions */

/* Every action has the same stages, in bimg's order, and takes all their parameters. */
static bool apply(Picture *picture, const Action *action, GError **error) {
    static const Parameters DEFAULTS = {0};
    const Parameters *given = &action->parameters;
    if (action->kind == ACTION_AUTOROTATE) {
        set_upright(picture);
        picture->last = &DEFAULTS;
        return true;
    }
    const bool is_on_its_side =
        orientation_transposes(picture->orientation) && !given->keeps_orientation;
    orient(picture, action);
    const Framing framing = framing_of(action, picture->size, is_on_its_side);
    if (!frame(picture, &framing, given, error))
        return false;
    if (given->sigma >= LEAST_SIGMA)
        add(picture, "{ss sf}", "op", "blur", "sigma", given->sigma);
    json_t *mark = mark_operation_new(action, picture->size);
    if (mark) {
        settle_orientation(picture);
        json_array_append_new(picture->operations, mark);
    }
    /* Black cannot be told from no background. */
    if (given->background && picture->has_alpha)
        add(picture, "{ss so}", "op", "flatten", "background", colour_new(given->background));
    if (given->colour_space == SPACE_BLACK_AND_WHITE)
        add(picture, "{ss}", "op", "grayscale");
    if (action->format != FORMAT_NONE)
        picture->format = action->format;
    if (given->strips_metadata)
        picture->orientation = 1;
    picture->strips_metadata |= given->strips_metadata;
    picture->last = given;
    return true;
}

static bool apply_or_pass_over(Picture *picture, const Action *action, GError **error) {
    const Picture before = *picture;
    const size_t count = json_array_size(picture->operations);
    if (apply(picture, action, action->ignores_failure ? NULL : error))
        return true;
    *picture = before;
    while (json_array_size(picture->operations) > count)
        json_array_remove(picture->operations, count);
    return action->ignores_failure;
}

/* libvips lays transparency over black where the format has none. */
static json_t *describe_pipeline(const Picture *picture, const ImageHeader *header) {
    const Parameters *last = picture->last;
    const Format own = header->format == FORMAT_NPY ? FORMAT_PNG : header->format;
    const Format format = picture->format != FORMAT_NONE ? picture->format
                          : format_can_write(own)        ? own
                                                         : FORMAT_NONE;
    /* clang-format off */
    return json_pack("{sO ss* si sb sb sb sb ss ss ss*}",
        "ops", picture->operations,
        "format", format == FORMAT_NONE ? NULL : FORMATS[format].name,
        "quality", last->quality ?: DEFAULT_QUALITY,
        "lossless", false,
        "optimize", true,
        "progressive", last->interlaces,
        "png.palette", last->has_palette,
        "metadata", picture->strips_metadata ? "strip" : "keep",
        "background", "000000",
        "depth", header->type == SAMPLE_U8 ? NULL : "8");
    /* clang-format on */
}

Pipeline *imaginary_translate(const ImaginaryUrl *url, const ImageHeader *header, GError **error) {
    json_auto_t *operations = json_array();
    const Parameters defaults = {0};
    Picture picture = picture_as_stored(header);
    picture.operations = operations;
    picture.last = &defaults;
    for (int32_t index = 0; index < url->action_count; index++) {
        if (!apply_or_pass_over(&picture, &url->actions[index], error))
            return NULL;
    }
    settle_orientation(&picture);
    if (json_array_size(operations) > PIPELINE_MAX_OPERATIONS) {
        fail(error, ERROR_BAD_PIPELINE,
             "these %d operations turn, resize, blur or otherwise change the image %zu times, and "
             "the limit is %d; give them fewer params, or split them over two requests",
             url->action_count, json_array_size(operations), PIPELINE_MAX_OPERATIONS);
        return NULL;
    }
    json_auto_t *form = describe_pipeline(&picture, header);
    return pipeline_build_from_json(form, error);
}

json_t *imaginary_describe(const ImageHeader *header) {
    static const char *const SPACES[2][2] = {{"b-w", "grey16"}, {"srgb", "rgb16"}};
    const Picture picture = picture_as_stored(header);
    /* clang-format off */
    return json_pack("{si si ss ss sb sb si si}",
        "width", (int)picture.size.width,
        "height", (int)picture.size.height,
        "type", header->format == FORMAT_HEIC ? "heif" : FORMATS[header->format].name,
        "space", SPACES[header->channels >= 3][header->type == SAMPLE_U16],
        "hasAlpha", picture.has_alpha,
        "hasProfile", header->has_profile,
        "channels", header->channels,
        "orientation", picture.orientation);
    /* clang-format on */
}
