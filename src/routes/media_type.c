#include "routes/media_type.h"

#include <string.h>

enum { SNIFFED_BYTES = 1024 };

/* How files start, for film and sound. Each takes in enough that no text fits. */
static const struct {
    const char *media_type, *pattern;
} SIGNATURES[] = {
    {"audio/mp4", "\\x00...ftypM4[ABP] "},
    {"video/quicktime", "\\x00...(ftypqt  |moov|mdat|wide)"},
    {"video/mp4", "\\x00...(ftyp|styp|moof)"},
    {"video/webm", "\\x1a\\x45\\xdf\\xa3.{0,40}webm"},
    {"video/x-matroska", "\\x1a\\x45\\xdf\\xa3.{0,40}matroska"},
    {"video/x-msvideo", "RIFF....AVI "},
    {"video/mpeg", "\\x00\\x00\\x01[\\xb3\\xba]"},
    {"video/mp2t", "G[\\x40\\x1f][\\x00\\x11\\xff].{185}(G.{187}){2}"},
    {"video/x-flv", "FLV\\x01"},
    {"video/x-ms-asf", "\\x30\\x26\\xb2\\x75\\x8e\\x66\\xcf\\x11"},
    {"video/ogg", "OggS\\x00.{23}(\\x80theora|fishead)"},
    {"audio/ogg", "OggS\\x00"},
    {"audio/wav", "RIFF....WAVE"},
    {"audio/aiff", "FORM....AIF[FC]"},
    {"audio/flac", "fLaC[\\x00\\x80]"},
    {"audio/midi", "MThd\\x00{3}\\x06"},
    {"audio/aac", "\\xff[\\xf0\\xf1\\xf8\\xf9]"},
    /* Layer III only, since a frame of layer I starts like text in UTF-16. */
    {"audio/mpeg", "ID3[\\x02-\\x04]\\x00|\\xff[\\xe2\\xe3\\xf2\\xf3\\xfa\\xfb]"},
};

static void *compile_signatures(void *unused G_GNUC_UNUSED) {
    static GRegex *compiled[G_N_ELEMENTS(SIGNATURES)];
    for (size_t index = 0; index < G_N_ELEMENTS(SIGNATURES); index++)
        compiled[index] = g_regex_new(SIGNATURES[index].pattern,
                                      G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
    return (void *)compiled;
}

static const char *sniff(Encoded file) {
    static GOnce once = G_ONCE_INIT;
    GRegex **compiled = (GRegex **)g_once(&once, compile_signatures, NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(SIGNATURES); index++) {
        if (g_regex_match_full(compiled[index], (const char *)file.data,
                               (gssize)MIN(file.size, SNIFFED_BYTES), 0, 0, NULL, NULL))
            return SIGNATURES[index].media_type;
    }
    return NULL;
}

char *media_type_find(Encoded file, const char *claim) {
    const Format format = format_by_content(file);
    if (format != FORMAT_NONE && g_str_has_prefix(FORMATS[format].media_type, "image/"))
        return g_strdup(FORMATS[format].media_type);
    /* An origin is believed only about pictures, film and sound. */
    g_autofree char *type = g_strchomp(g_ascii_strdown(claim, (gssize)strcspn(claim, ";")));
    if (g_regex_match_simple("^(image|video|audio)/([-.\\w]+|svg\\+xml)$", type, G_REGEX_RAW, 0))
        return g_steal_pointer(&type);
    return g_strdup(sniff(file));
}
