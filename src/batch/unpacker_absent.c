/* Takes the place of unpacker.c in a build without libarchive. */
#include "batch/unpacker.h"

bool unpacker_check_built(GError **error) {
    return fail(error, ERROR_NOT_IMPLEMENTED,
                "this prismd was built without libarchive, which batches need; install "
                "libarchive-dev and build again");
}

Unpacker *unpacker_new(Contents *contents G_GNUC_UNUSED, Extent archive G_GNUC_UNUSED) {
    return NULL;
}

void unpacker_free(Unpacker *unpacker G_GNUC_UNUSED) {}

bool unpacker_list(Unpacker *unpacker G_GNUC_UNUSED, GError **error) {
    return unpacker_check_built(error);
}

bool unpacker_read(Unpacker *unpacker G_GNUC_UNUSED, const Member *member G_GNUC_UNUSED,
                   uint8_t *target G_GNUC_UNUSED, GError **error) {
    return unpacker_check_built(error);
}
