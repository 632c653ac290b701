#include "codec/png/colour.h"

#include "codec/metadata/cicp.h"
#include "codec/png/chunks.h"

#include <math.h>
#include <png.h>

static const double LEAST_GAMMA = 0.1, MOST_GAMMA = 10;

static bool read_code_points(Encoded file, ColourSpace *space) {
    enum { PRIMARIES, TRANSFER, MATRIX, FULL_RANGE, CICP_BYTES };
    const uint8_t *body = png_chunk_find(file, "cICP", CICP_BYTES);
    if (!body || body[MATRIX] != 0 || body[FULL_RANGE] > 1)
        return false;
    const Cicp cicp = {body[PRIMARIES], body[TRANSFER]};
    *space = cicp_space(cicp);
    space->is_narrow = !body[FULL_RANGE];
    return cicp_is_known(cicp);
}

static double fixed_point(const uint8_t *body, size_t index) {
    return png_get_uint_32(body + 4 * index) / (double)PNG_FP_1;
}

static Gamut read_gamut(Encoded file) {
    const uint8_t *body = png_chunk_find(file, "cHRM", 8 * sizeof(uint32_t));
    if (!body)
        return SRGB_GAMUT;
    const Gamut gamut = {{fixed_point(body, 0), fixed_point(body, 1)},
                         {fixed_point(body, 2), fixed_point(body, 3)},
                         {fixed_point(body, 4), fixed_point(body, 5)},
                         {fixed_point(body, 6), fixed_point(body, 7)}};
    return gamut_is_possible(&gamut) ? gamut : SRGB_GAMUT;
}

static double read_gamma(Encoded file) {
    const uint8_t *body = png_chunk_find(file, "gAMA", sizeof(uint32_t));
    const double inverse = body ? fixed_point(body, 0) : 0;
    return inverse >= 1 / MOST_GAMMA && inverse <= 1 / LEAST_GAMMA ? 1 / inverse : 0;
}

PngColour png_read_colour(Encoded file) {
    ColourSpace space;
    if (read_code_points(file, &space))
        return (PngColour){space, .outranks_profile = true};
    space = (ColourSpace){read_gamut(file), .gamma = read_gamma(file)};
    /* The standard has writers describe sRGB so, and many leave the sRGB chunk out. */
    const bool means_srgb =
        gamuts_match(&space.gamut, &SRGB_GAMUT) && fabs(space.gamma - 2.2) < 0.03;
    if (means_srgb || png_chunk_find(file, "sRGB", 1))
        space = (ColourSpace){.gamut = SRGB_GAMUT};
    return (PngColour){.space = space};
}
