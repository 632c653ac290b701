/* Tone curves from the signals of ITU-R BT.2100 to the light of a standard display, both from 0 to
 * 1. They take each channel alone, so that a profile can hold them and highlights fade to white. */
#pragma once

double hdr_tone_map_pq(double signal);
double hdr_tone_map_hlg(double signal);
