#include "codec/metadata/metadata.h"

#include "codec/metadata/exif.h"
#include "codec/metadata/xmp.h"

bool metadata_has_parts(const Metadata *metadata) {
    return metadata->profile || metadata->exif || metadata->xmp;
}

size_t metadata_bytes(const Metadata *metadata) {
    return encoded_part(metadata->profile).size + encoded_part(metadata->exif).size +
           encoded_part(metadata->xmp).size;
}

void metadata_drop_stale(Metadata *metadata, bool is_srgb) {
    g_autoptr(GBytes) exif = metadata->exif, xmp = metadata->xmp;
    metadata->exif = exif_without_stale(encoded_part(exif), is_srgb);
    metadata->xmp = xmp_without_stale(encoded_part(xmp));
}
