#include "codec/metadata/cicp.h"

#include "codec/metadata/hdr.h"

/* H.273, table 2. */
static const struct {
    int32_t code;
    Gamut gamut;
} GAMUTS[] = {
    {4, {{0.31, 0.316}, {0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}}},        /* NTSC */
    {5, {{0.3127, 0.329}, {0.64, 0.33}, {0.29, 0.6}, {0.15, 0.06}}},       /* PAL */
    {6, {{0.3127, 0.329}, {0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}}},    /* 170M */
    {7, {{0.3127, 0.329}, {0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}}},    /* 240M */
    {8, {{0.31, 0.316}, {0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}}},  /* film */
    {9, {{0.3127, 0.329}, {0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}}}, /* 2020 */
    {11, {{0.314, 0.351}, {0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}},     /* DCI */
    {12, {{0.3127, 0.329}, {0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}},    /* P3 */
    {22, {{0.3127, 0.329}, {0.63, 0.34}, {0.295, 0.605}, {0.155, 0.077}}}, /* EBU */
};
enum { PRIMARIES_SRGB = 1 };

typedef struct {
    int32_t code;
    double gamma;
    double (*tone_map)(double signal);
} Transfer;

/* H.273, table 3. Browsers show the curves of video cameras as sRGB's, which is code 13. */
static const Transfer TRANSFERS[] = {
    {.code = 1},        {4, .gamma = 2.2},
    {5, .gamma = 2.8},  {.code = 6},
    {.code = 7},        {8, .gamma = 1},
    {.code = 13},       {.code = 14},
    {.code = 15},       {16, .tone_map = hdr_tone_map_pq},
    {17, .gamma = 2.6}, {18, .tone_map = hdr_tone_map_hlg},
};

static const Gamut *find_gamut(Cicp cicp) {
    for (size_t index = 0; index < G_N_ELEMENTS(GAMUTS); index++) {
        if (GAMUTS[index].code == cicp.primaries)
            return &GAMUTS[index].gamut;
    }
    return cicp.primaries == PRIMARIES_SRGB ? &SRGB_GAMUT : NULL;
}

static const Transfer *find_transfer(Cicp cicp) {
    for (size_t index = 0; index < G_N_ELEMENTS(TRANSFERS); index++) {
        if (TRANSFERS[index].code == cicp.transfer)
            return &TRANSFERS[index];
    }
    return NULL;
}

bool cicp_is_known(Cicp cicp) {
    return find_gamut(cicp) && find_transfer(cicp);
}

bool cicp_is_hdr(Cicp cicp) {
    const Transfer *transfer = find_transfer(cicp);
    return transfer && transfer->tone_map;
}

ColourSpace cicp_space(Cicp cicp) {
    const Gamut *gamut = find_gamut(cicp);
    const Transfer *transfer = find_transfer(cicp);
    return (ColourSpace){.gamut = gamut ? *gamut : SRGB_GAMUT,
                         .gamma = transfer ? transfer->gamma : 0,
                         .to_light = transfer ? transfer->tone_map : NULL};
}

bool cicp_needs_profile(Cicp cicp, int32_t channels) {
    const ColourSpace space = cicp_space(cicp);
    return colour_space_needs_profile(&space, channels);
}

/* A profile that comes with HDR is only a stand-in, for programs that ignore the codes. */
GBytes *cicp_profile(Cicp cicp, Encoded embedded, int32_t channels) {
    const ColourSpace space = cicp_space(cicp);
    return embedded.size > 0 && !space.to_light ? encoded_copy(embedded)
                                                : colour_space_profile(&space, channels);
}
