/* Colour spaces named by the code points of ITU-T H.273, as in AVIF, HEIC and PNG. */
#pragma once

#include "codec/metadata/colour_space.h"

/* Zeroed, it stands for sRGB. */
typedef struct {
    int32_t primaries;
    int32_t transfer;
} Cicp;

/* Whether cicp_space understands both codes. For one that it does not, it takes sRGB's part. */
bool cicp_is_known(Cicp cicp);
/* PQ or HLG. */
bool cicp_is_hdr(Cicp cicp);
/* That of HDR includes the tone mapping. */
ColourSpace cicp_space(Cicp cicp);

/* Whether the samples would be misread as sRGB. */
bool cicp_needs_profile(Cicp cicp, int32_t channels);
/* The profile of an AVIF or HEIC, which may embed one too; NULL if none is needed. */
GBytes *cicp_profile(Cicp cicp, Encoded embedded, int32_t channels);
