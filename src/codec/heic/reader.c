#include "codec/heic/reader.h"

#include "codec/heic/gain_map.h"
#include "codec/heic/items.h"
#include "codec/heif/boxes.h"

static bool is_cut_off(Encoded input) {
    for (Box box; boxes_take(&input, &box);)
        continue;
    return input.size > 0;
}

static bool is_unsupported(Encoded input, struct heif_error result) {
    bool only_a_sequence = boxes_find(input, "moov").size > 0 && !boxes_find(input, "meta").size;
    return only_a_sequence || result.code == heif_error_Unsupported_feature ||
           result.code == heif_error_Unsupported_filetype ||
           result.code == heif_error_Plugin_loading_error;
}

bool heic_reader_check(const HeicReader *reader, struct heif_error result, GError **error) {
    if (result.code == heif_error_Ok)
        return true;
    if (is_cut_off(reader->input))
        return refuse_damaged(FORMAT_HEIC, "cut off before its end", error);
    if (result.subcode == heif_suberror_Security_limit_exceeded)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the HEIC is over a limit of libheif (%s); reduce or split it", result.message);
    if (result.code == heif_error_Memory_allocation_error)
        return refuse_for_memory(FORMAT_HEIC, error);
    if (is_unsupported(reader->input, result))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the installed libheif %s cannot read this kind of HEIC (%s); install a later "
                    "one, or convert the image to JPEG",
                    heif_get_version(), result.message);
    return refuse_damaged(FORMAT_HEIC, result.message, error);
}

bool heic_reader_open(HeicReader *reader, Encoded input, GError **error) {
    if (!heif_have_decoder_for_format(heif_compression_HEVC))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the installed libheif %s has no HEVC decoder for HEIC; install "
                    "libheif-plugin-libde265 and restart prismd, or convert the image to JPEG",
                    heif_get_version());
    if (!boxes_check_item_count(input, "HEIC", error) || !heic_check_items(input, error))
        return false;
    reader->input = input;
    reader->context = heif_context_alloc();
    reader->copy = heic_hide_gain_maps(input);
    const Encoded file = reader->copy ? encoded_part(reader->copy) : input;
    heif_item_id item = 0;
    struct heif_error result =
        heif_context_read_from_memory_without_copy(reader->context, file.data, file.size, NULL);
    if (result.code == heif_error_Ok)
        result = heif_context_get_primary_image_ID(reader->context, &item);
    if (result.code == heif_error_Ok)
        result = heif_context_get_primary_image_handle(reader->context, &reader->handle);
    g_autoptr(GHashTable) items = heic_list_items(input);
    reader->properties = heic_properties(boxes_meta(input), items, heic_item(items, item));
    return heic_reader_check(reader, result, error);
}

void heic_reader_clear(HeicReader *reader) {
    g_clear_pointer(&reader->handle, heif_image_handle_release);
    g_clear_pointer(&reader->context, heif_context_free);
    g_clear_pointer(&reader->copy, g_bytes_unref);
}
