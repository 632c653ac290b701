/* Profiles, EXIF and XMP: through JPEG and PNG, and what goes from them as stale. */
#include "codec/jpeg/jpeg.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"

#include <libdeflate.h>
#include <libexif/exif-data.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { SIDE = 8, MAX_JPEG_EXIF = 65527, MAX_JPEG_XMP = 65504, MAX_PNG_PROFILE = 4 << 20 };
enum { AFTER_SOI = 2, AFTER_IHDR = 33, IEND_BYTES = 12 };

static const Format TESTED[] = {FORMAT_JPEG, FORMAT_PNG};

static GBytes *text_bytes(const char *text) {
    return g_bytes_new(text, strlen(text));
}

/* Starts as EXIF does. It is no profile that libpng would take. */
static GBytes *noise(size_t size) {
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)size);
    uint8_t *bytes = g_malloc(size);
    for (size_t index = 0; index < size; index++)
        bytes[index] = index < 4 ? (uint8_t) "II*"[index] : (uint8_t)g_rand_int(random);
    return g_bytes_new_take(bytes, size);
}

static GByteArray *encode(Format format, Metadata metadata, GError **error) {
    Image image = image_interleaved(SIDE, SIDE, 3, SAMPLE_U8);
    g_autofree uint8_t *pixels = g_malloc0(image_bytes(&image));
    image.data = pixels;
    EncodeOptions options = {.format = format, .quality = 85, .effort = 1, .metadata = metadata};
    GBytes *file = codec_encode(&image, &options, error);
    if (!file)
        return NULL;
    assert_true(g_bytes_get_size(file) <= codec_for(format)->encoder_bytes(&image, &options));
    return g_bytes_unref_to_array(file);
}

/* Checks too that the picture decodes. */
static Metadata read_back(const GByteArray *file) {
    Encoded input = {file->data, file->len};
    ImageHeader header;
    assert_true(codec_read_header(input, &header, NULL));
    Image image = header_shape(&header, 1);
    g_autofree uint8_t *pixels = g_malloc(image_bytes(&image));
    image.data = pixels;
    assert_true(codec_decode(input, &header, 1, &image, NULL));
    Metadata metadata = {0};
    assert_true(codec_probe(header.format, input, 0, READ_METADATA, &header, &metadata, NULL));
    return metadata;
}

static void assert_same_part(GBytes *actual, GBytes *expected) {
    assert_true(actual && expected ? g_bytes_equal(actual, expected) : actual == expected);
}

static void assert_part_is(GBytes *actual, const char *expected) {
    Encoded bytes = encoded_part(actual);
    g_autofree char *text = actual ? g_strndup((const char *)bytes.data, bytes.size) : NULL;
    assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
}

static void assert_survives(Format format, Metadata written) {
    g_autoptr(GByteArray) file = encode(format, written, NULL);
    assert_non_null(file);
    g_auto(Metadata) found = read_back(file);
    assert_same_part(found.profile, written.profile);
    assert_same_part(found.exif, written.exif);
    assert_same_part(found.xmp, written.xmp);
}

static void insert(GByteArray *file, size_t offset, const void *bytes, size_t count) {
    g_byte_array_set_size(file, file->len + (guint)count);
    memmove(file->data + offset + count, file->data + offset, file->len - count - offset);
    memcpy(file->data + offset, bytes, count);
}

static void insert_chunk(GByteArray *file, size_t offset, const void *name_and_body, size_t size) {
    uint32_t length = GUINT32_TO_BE((uint32_t)size - 4);
    uint32_t checksum = GUINT32_TO_BE(libdeflate_crc32(0, name_and_body, size));
    insert(file, offset, &checksum, sizeof checksum);
    insert(file, offset, name_and_body, size);
    insert(file, offset, &length, sizeof length);
}

static void any_choice_of_parts_survives_both_formats(void **state G_GNUC_UNUSED) {
    g_auto(Metadata) all = {.profile = noise(3000), noise(200), text_bytes("<x:xmpmeta/>")};
    for (size_t index = 0; index < G_N_ELEMENTS(TESTED); index++) {
        for (int parts = 0; parts < 8; parts++)
            assert_survives(TESTED[index], (Metadata){.profile = parts & 1 ? all.profile : NULL,
                                                      parts & 2 ? all.exif : NULL,
                                                      parts & 4 ? all.xmp : NULL});
    }
}

static void the_longest_parts_survive(void **state G_GNUC_UNUSED) {
    const size_t profile_sizes[] = {65519, 65520, 600000, MAX_PNG_PROFILE};
    for (size_t size = 0; size < G_N_ELEMENTS(profile_sizes); size++) {
        g_auto(Metadata) metadata = {
            .profile = noise(profile_sizes[size]), noise(MAX_JPEG_EXIF), noise(MAX_JPEG_XMP)};
        for (size_t index = 0; index < G_N_ELEMENTS(TESTED); index++)
            assert_survives(TESTED[index], metadata);
    }
}

static void jpeg_refuses_a_longer_part_by_name(void **state G_GNUC_UNUSED) {
    g_auto(Metadata) parts = {.exif = noise(MAX_JPEG_EXIF + 1), .xmp = noise(MAX_JPEG_XMP + 1)};
    const struct {
        Metadata metadata;
        const char *name;
    } cases[] = {{{.exif = parts.exif}, "EXIF"}, {{.xmp = parts.xmp}, "XMP"}};
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        assert_null(encode(FORMAT_JPEG, cases[index].metadata, &error));
        assert_int_equal(error->code, ERROR_UNENCODABLE);
        assert_non_null(strstr(error->message, cases[index].name));
        assert_non_null(strstr(error->message, "metadata=strip"));
        assert_survives(FORMAT_PNG, cases[index].metadata);
    }
}

static void exif_is_the_first_jpeg_segment(void **state G_GNUC_UNUSED) {
    g_auto(Metadata) metadata = {.profile = noise(300), noise(8), noise(50)};
    g_autoptr(GByteArray) file = encode(FORMAT_JPEG, metadata, NULL);
    assert_memory_equal(file->data, "\xff\xd8\xff\xe1\0\20Exif\0\0II*", 16);
}

static void adding_parts_to_a_stream_gives_what_libjpeg_writes(void **state G_GNUC_UNUSED) {
    g_autoptr(GByteArray) bare = encode(FORMAT_JPEG, (Metadata){0}, NULL);
    const size_t profile_sizes[] = {300, 65519, 65520, 200000};
    for (size_t size = 0; size < G_N_ELEMENTS(profile_sizes); size++) {
        g_auto(Metadata)
            all = {.profile = noise(profile_sizes[size]), noise(MAX_JPEG_EXIF), noise(50)};
        for (int parts = 1; parts < 8; parts++) {
            const Metadata some = {.profile = parts & 1 ? all.profile : NULL,
                                   parts & 2 ? all.exif : NULL,
                                   parts & 4 ? all.xmp : NULL};
            g_autoptr(GBytes) expected =
                g_byte_array_free_to_bytes(encode(FORMAT_JPEG, some, NULL));
            g_autoptr(GBytes) added = jpeg_add_metadata((Encoded){bare->data, bare->len}, &some);
            assert_same_part(added, expected);
        }
    }
}

static void the_device_takes_only_metadata_that_fits(void **state G_GNUC_UNUSED) {
    g_autoptr(Graph) graph = graph_new();
    View planes = graph_add_image(graph, SPACE_WORKSPACE, image_planar(SIDE, SIDE, 3, SAMPLE_U8)),
         stream;
    g_autoptr(GBytes) longest = noise(MAX_JPEG_EXIF), longer = noise(MAX_JPEG_EXIF + 1);
    EncodeOptions options = {.format = FORMAT_JPEG, .quality = 85, .metadata.exif = longest};
    assert_true(jpeg_lower_encode(graph, planes, &options, 0, &stream));
    assert_false(jpeg_lower_encode(graph, planes, &options, 17 << 20, &stream));
    options.metadata.exif = longer;
    assert_false(jpeg_lower_encode(graph, planes, &options, 0, &stream));
}

static void pieces_of_a_profile_join_in_any_order_if_whole(void **state G_GNUC_UNUSED) {
    /* A piece is its number, the count, and one letter of the profile. */
    static const struct {
        const char *pieces[4];
        const char *profile;
    } cases[] = {
        {{"11x"}, "x"},
        {{"13x", "23y", "33z"}, "xyz"},
        {{"23y", "33z", "13x"}, "xyz"},
        {{"13x", "33z"}, NULL},
        {{"12x", "12x"}, NULL},
        {{"12x", "23y"}, NULL},
        {{"01x"}, NULL},
        {{"21x"}, NULL},
        {{"10x"}, NULL},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GByteArray) file = encode(FORMAT_JPEG, (Metadata){0}, NULL);
        for (const char *const *piece = cases[index].pieces; *piece; piece++) {
            const char header[] = "\xff\xff\xe2\0\21ICC_PROFILE"; /* after a byte of filling */
            const char body[] = {(char)((*piece)[0] - '0'), (char)((*piece)[1] - '0'), (*piece)[2]};
            insert(file, AFTER_SOI, body, sizeof body);
            insert(file, AFTER_SOI, header, sizeof header);
        }
        g_auto(Metadata) metadata = read_back(file);
        assert_part_is(metadata.profile, cases[index].profile);
    }
}

static void broken_png_chunks_are_left_out(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *bytes;
        size_t size;
    } chunks[] = {
        {"iCCP", 4},
        {"iCCPname", 8},
        {"iCCPname\0\0no stream", 19},
        {"eXIf", 4},
        {"eXIfno TIFF", 11},
        {"iTXtXML:com.adobe.xmp\0", 22},
        {"iTXtXML:com.adobe.xmp\0\0\0en", 26},
        {"iTXtXML:com.adobe.xmp\0\1\0\0\0no stream", 35},
        {"iTXtComment\0\0\0\0\0text", 20},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(chunks); index++) {
        g_autoptr(GByteArray) file = encode(FORMAT_PNG, (Metadata){0}, NULL);
        insert_chunk(file, AFTER_IHDR, chunks[index].bytes, chunks[index].size);
        g_auto(Metadata) metadata = read_back(file);
        assert_false(metadata.profile || metadata.exif || metadata.xmp);
    }
}

static void png_leaves_out_a_huge_profile_and_a_bad_checksum(void **state G_GNUC_UNUSED) {
    g_auto(Metadata)
        written = {.profile = g_bytes_new_take(g_malloc0(MAX_PNG_PROFILE + 1), MAX_PNG_PROFILE + 1),
                   noise(20),
                   text_bytes("<flawed/>")};
    g_autoptr(GByteArray) file = encode(FORMAT_PNG, written, NULL);
    *(char *)memmem(file->data, file->len, "flawed", 6) = 'c';
    g_auto(Metadata) found = read_back(file);
    assert_null(found.profile);
    assert_null(found.xmp);
    assert_same_part(found.exif, written.exif);
}

static void png_xmp_may_be_compressed_and_come_last(void **state G_GNUC_UNUSED) {
    const char chunk[] = "iTXtXML:com.adobe.xmp\0\1\0en\0XMP\0"
                         "\x78\x9c\xb3\x49\xd4\xb7\x03\x00\x02\xb3\x01\x0b";
    g_autoptr(GByteArray) file = encode(FORMAT_PNG, (Metadata){0}, NULL);
    insert_chunk(file, file->len - IEND_BYTES, chunk, sizeof chunk - 1);
    g_auto(Metadata) metadata = read_back(file);
    assert_part_is(metadata.xmp, "<a/>");
}

static void a_file_cut_anywhere_gives_whole_parts_or_none(void **state G_GNUC_UNUSED) {
    g_auto(Metadata) written = {.profile = noise(60), noise(20), noise(30)};
    for (size_t index = 0; index < G_N_ELEMENTS(TESTED); index++) {
        g_autoptr(GByteArray) file = encode(TESTED[index], written, NULL);
        for (size_t size = 1; size < file->len; size++) {
            g_autofree uint8_t *start = g_memdup2(file->data, size);
            g_auto(Metadata) found = {0};
            codec_for(TESTED[index])
                ->library.read_metadata((Encoded){start, size}, &(ImageHeader){0}, &found);
            assert_true(!found.profile || g_bytes_equal(found.profile, written.profile));
            assert_true(!found.exif || g_bytes_equal(found.exif, written.exif));
            assert_true(!found.xmp || g_bytes_equal(found.xmp, written.xmp));
        }
    }
}

static const struct {
    ExifIfd ifd;
    ExifTag tag;
    bool stays;
} CAMERA_TAGS[] = {
    {EXIF_IFD_0, EXIF_TAG_ORIENTATION, true},
    {EXIF_IFD_0, EXIF_TAG_YCBCR_POSITIONING, true},
    {EXIF_IFD_0, EXIF_TAG_IMAGE_WIDTH, false},
    {EXIF_IFD_EXIF, EXIF_TAG_ISO_SPEED_RATINGS, true},
    {EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, false},
    {EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION, false},
    {EXIF_IFD_EXIF, EXIF_TAG_MAKER_NOTE, false},
    {EXIF_IFD_GPS, (ExifTag)EXIF_TAG_GPS_DIFFERENTIAL, true},
    {EXIF_IFD_1, EXIF_TAG_COMPRESSION, false},
};

/* Every tag has the value 6. */
static GBytes *camera_exif(ExifByteOrder order) {
    ExifData *data = exif_data_new();
    exif_data_set_byte_order(data, order);
    for (size_t index = 0; index < G_N_ELEMENTS(CAMERA_TAGS); index++) {
        ExifEntry *entry = exif_entry_new();
        entry->tag = CAMERA_TAGS[index].tag;
        entry->format = EXIF_FORMAT_SHORT;
        entry->components = 1;
        entry->size = sizeof(ExifShort);
        entry->data = malloc(entry->size);
        exif_set_short(entry->data, order, 6);
        exif_content_add_entry(data->ifd[CAMERA_TAGS[index].ifd], entry);
        exif_entry_unref(entry);
    }
    data->data = (uint8_t *)strdup("thumbnail");
    data->size = sizeof "thumbnail";
    uint8_t *labelled = NULL;
    unsigned size = 0;
    exif_data_save_data(data, &labelled, &size);
    GBytes *exif = exif_copy((Encoded){labelled, size});
    free(labelled);
    exif_data_unref(data);
    return exif;
}

static ExifData *parse_exif(Encoded exif) {
    g_autoptr(GByteArray) labelled = g_byte_array_new();
    g_byte_array_append(labelled, (const uint8_t *)EXIF_LABEL, sizeof EXIF_LABEL);
    g_byte_array_append(labelled, exif.data, (guint)exif.size);
    ExifData *data = exif_data_new();
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, labelled->data, labelled->len);
    return data;
}

static void exif_turns_upright_and_loses_previews_and_dimensions(void **state G_GNUC_UNUSED) {
    for (ExifByteOrder order = EXIF_BYTE_ORDER_MOTOROLA; order <= EXIF_BYTE_ORDER_INTEL; order++) {
        g_auto(Metadata) metadata = {.profile = text_bytes("profile"), .exif = camera_exif(order)};
        assert_int_equal(exif_facts(encoded_part(metadata.exif)).orientation, 6);
        metadata_drop_stale(&metadata, true);
        assert_part_is(metadata.profile, "profile");
        Encoded exif = encoded_part(metadata.exif);
        assert_null(memmem(exif.data, exif.size, "thumbnail", strlen("thumbnail")));

        ExifData *data = parse_exif(exif);
        for (size_t index = 0; index < G_N_ELEMENTS(CAMERA_TAGS); index++) {
            ExifTag tag = CAMERA_TAGS[index].tag;
            ExifEntry *entry = exif_content_get_entry(data->ifd[CAMERA_TAGS[index].ifd], tag);
            assert_int_equal(entry != NULL, CAMERA_TAGS[index].stays);
            if (entry)
                assert_int_equal(exif_get_short(entry->data, order),
                                 tag == EXIF_TAG_ORIENTATION ? 1 : 6);
        }
        exif_data_unref(data);
    }
}

static void unreadable_exif_is_dropped(void **state G_GNUC_UNUSED) {
    for (size_t size = 0; size < 40; size++) {
        g_auto(Metadata) metadata = {.exif = noise(size)};
        metadata_drop_stale(&metadata, true);
        assert_null(metadata.exif);
    }
}

static void xmp_turns_upright_and_loses_what_is_stale(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *before, *after;
    } cases[] = {
        {"<d tiff:Orientation = '6' dc:source='x'/>",
         "<d tiff:Orientation=\"1\" dc:source=\"x\"/>"},
        {"<d><tiff:Orientation> 8 </tiff:Orientation></d>",
         "<d><tiff:Orientation>1</tiff:Orientation></d>"},
        {"<d tiff:ImageWidth='9' exif:PixelYDimension='9' xmpNote:HasExtendedXMP='F'/>", "<d/>"},
        {"<d xmlns:hdrgm='u' hdrgm:Version='1' GCamera:MicroVideoOffset='9' GCamera:BurstID='b'/>",
         "<d xmlns:hdrgm=\"u\" GCamera:BurstID=\"b\"/>"},
        {"<d><xmp:Thumbnails><a><b>AAAA</b><![CDATA[x]]></a></xmp:Thumbnails><e>kept</e></d>",
         "<d><e>kept</e></d>"},
        {"<d><Container:Directory><Container:Directory/></Container:Directory>"
         "<HDRGainMap:HDRGainMapVersion/></d>",
         "<d/>"},
        {"<d a='\"&#xA;'>hdrgm:Version='1' &lt;&amp; \xc3\xa9</d>",
         "<d a=\"&#34;&#10;\">hdrgm:Version='1' &#60;&#38; \xc3\xa9</d>"},
        {"\xef\xbb\xbf<?xpacket begin='\xef\xbb\xbf'?>\n<d/>   \n<?xpacket end='w'?>",
         "<?xpacket begin='\xef\xbb\xbf'?><d/><?xpacket end='w'?>"},
        {"<d><xmp:Thumbnails></d>", NULL},
        {"<d>", NULL},
        {"no XML", NULL},
        {"", NULL},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_auto(Metadata) metadata = {.xmp = text_bytes(cases[index].before)};
        metadata_drop_stale(&metadata, true);
        assert_part_is(metadata.xmp, cases[index].after);
    }
}

/* The parser keeps an element's attributes on the stack. */
static void xmp_with_endless_attributes_is_dropped(void **state G_GNUC_UNUSED) {
    GString *xml = g_string_new("<d");
    while (xml->len < MAX_PNG_PROFILE)
        g_string_append(xml, " a=''");
    g_auto(Metadata) metadata = {.xmp = g_string_free_to_bytes(g_string_append(xml, "/>"))};
    metadata_drop_stale(&metadata, true);
    assert_null(metadata.xmp);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_choice_of_parts_survives_both_formats),
        cmocka_unit_test(the_longest_parts_survive),
        cmocka_unit_test(jpeg_refuses_a_longer_part_by_name),
        cmocka_unit_test(exif_is_the_first_jpeg_segment),
        cmocka_unit_test(adding_parts_to_a_stream_gives_what_libjpeg_writes),
        cmocka_unit_test(the_device_takes_only_metadata_that_fits),
        cmocka_unit_test(pieces_of_a_profile_join_in_any_order_if_whole),
        cmocka_unit_test(broken_png_chunks_are_left_out),
        cmocka_unit_test(png_leaves_out_a_huge_profile_and_a_bad_checksum),
        cmocka_unit_test(png_xmp_may_be_compressed_and_come_last),
        cmocka_unit_test(a_file_cut_anywhere_gives_whole_parts_or_none),
        cmocka_unit_test(exif_turns_upright_and_loses_previews_and_dimensions),
        cmocka_unit_test(unreadable_exif_is_dropped),
        cmocka_unit_test(xmp_turns_upright_and_loses_what_is_stale),
        cmocka_unit_test(xmp_with_endless_attributes_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
