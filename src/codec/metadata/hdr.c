#include "codec/metadata/hdr.h"

#include <math.h>

/* In cd/m2. The reference white is that of ITU-R BT.2408, table 1. */
static const double REFERENCE_WHITE = 203, PQ_PEAK = 10000, HLG_PEAK = 1000;

/* Light below this share of the reference white, which includes faces, is left as it is. */
static const double KNEE = 0.5;

/* Above the knee, Reinhard's extended curve brings the peak to white. */
static double compress(double luminance, double peak) {
    const double light = luminance / REFERENCE_WHITE, room = 1 - KNEE;
    if (light <= KNEE)
        return light;
    const double excess = (light - KNEE) / room, most = (peak / REFERENCE_WHITE - KNEE) / room;
    return KNEE + room * excess * (1 + excess / (most * most)) / (1 + excess);
}

/* BT.2100, table 4. */
double hdr_tone_map_pq(double signal) {
    const double m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
    const double c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
    const double root = pow(signal, 1 / m2);
    return compress(PQ_PEAK * pow(fmax(root - c1, 0) / (c2 - c3 * root), 1 / m1), PQ_PEAK);
}

/* BT.2100, table 5. */
double hdr_tone_map_hlg(double signal) {
    const double a = 0.17883277, b = 0.28466892, c = 0.55991073, system_gamma = 1.2;
    const double scene = signal <= 0.5 ? signal * signal / 3 : (exp((signal - c) / a) + b) / 12;
    return compress(HLG_PEAK * pow(scene, system_gamma), HLG_PEAK);
}
