#include "config/site_load.h"

#include "base/file.h"
#include "base/log.h"
#include "codec/metadata/profile.h"
#include "config/filter_folder.h"
#include "pipeline/presets.h"

enum { WATERMARK_MAX_MEBIBYTES = 64, WATERMARK_MAX_PIXELS = 4096 * 4096 };

typedef bool Adder(Site *site, const Settings *settings, const Definition *definition,
                   GChecksum *contents, GError **error);

/* With their lengths, so that different sites cannot run together into the same bytes. */
static void digest(GChecksum *contents, const char *name, const void *data, size_t size) {
    g_autofree char *head = g_strdup_printf("%s %zu\n", name, size);
    g_checksum_update(contents, (const uint8_t *)head, -1);
    g_checksum_update(contents, data, (gssize)size);
}

static void digest_filters(GChecksum *contents, const Site *site) {
    for (const FilterEntry *entry = site_filters(site); entry->name; entry++) {
        GBytes *file = entry->operation ? entry->operation->file : NULL;
        if (file)
            digest(contents, entry->name, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    }
}

static bool decode_as_srgb(Encoded input, const ImageHeader *header, GBytes *icc,
                           const Image *pixels, GError **error) {
    g_autoptr(Profile) profile = profile_find(icc, colour_model(header->channels));
    return codec_decode(input, header, 1, pixels, error) &&
           (!profile || profile->kind == PROFILE_SRGB || profile_convert(profile, pixels, error));
}

static bool decode_watermark(Site *site, const char *name, GBytes *file, GError **error) {
    const Encoded input = {g_bytes_get_data(file, NULL), g_bytes_get_size(file)};
    Format format;
    ImageHeader header;
    g_auto(Metadata) metadata = {0};
    if (input.size == 0)
        return fail(error, ERROR_BAD_SETTING, "the file is empty");
    if (!format_identify(input, &format, error) ||
        !codec_probe(format, input, 0, READ_PROFILE, &header, &metadata, error))
        return false;
    if ((int64_t)header.width * header.height > WATERMARK_MAX_PIXELS ||
        MAX(header.width, header.height) > IMAGE_MAX_SIDE)
        return fail(
            error, ERROR_BAD_SETTING,
            "it is %dx%d, and a watermark has at most %d pixels, and %d a side; scale it down",
            header.width, header.height, WATERMARK_MAX_PIXELS, IMAGE_MAX_SIDE);
    if (header.type == SAMPLE_F32)
        return fail(error, ERROR_BAD_SETTING,
                    "it has floats, which a watermark cannot; save it as PNG");
    Image pixels = header_shape(&header, 1);
    pixels.data = g_aligned_alloc0(1, image_bytes(&pixels), IMAGE_ROW_ALIGNMENT);
    if (!decode_as_srgb(input, &header, metadata.profile, &pixels, error)) {
        g_aligned_free(pixels.data);
        return false;
    }
    site_add_watermark(site, name, pixels, header.orientation);
    return true;
}

static bool add_watermark(Site *site, const Settings *settings, const Definition *definition,
                          GChecksum *contents, GError **error) {
    if (!site_check_name(definition->name, error))
        return false;
    if (!*definition->text)
        return fail(error, ERROR_BAD_SETTING,
                    "the watermark %s has no file; give a path, such as logo.png",
                    definition->name);
    g_autofree char *path = settings_resolve_path(settings, definition->text);
    g_autoptr(GBytes) file = file_read_within(path, WATERMARK_MAX_MEBIBYTES, error);
    if (!file)
        return false;
    digest(contents, definition->name, g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    if (decode_watermark(site, definition->name, file, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static bool add_preset(Site *site, const Settings *settings G_GNUC_UNUSED,
                       const Definition *definition, GChecksum *contents, GError **error) {
    digest(contents, definition->name, definition->text, strlen(definition->text));
    if (!site_add_preset(site, definition->name, definition->text, error))
        return false;
    const Pipeline *preset = site_find_preset(site, definition->name, NULL);
    if (!preset || preset_check_fonts(preset, error))
        return true;
    g_prefix_error(error, "preset '%s': ", definition->name);
    return false;
}

static bool add_section(Site *site, const Settings *settings, const GArray *section, Adder *add,
                        GChecksum *contents, GError **error) {
    for (guint index = 0; index < section->len; index++) {
        const Definition *definition = &g_array_index(section, Definition, index);
        g_autoptr(GError) cause = NULL;
        if (!add(site, settings, definition, contents, &cause))
            return fail(error, ERROR_BAD_SETTING, "%s, line %d: %s", settings->config,
                        definition->line, cause->message);
    }
    return true;
}

/* Only the default folder may be missing. */
static char *filters_folder(const Settings *settings) {
    if (settings->filters_dir || !settings->config)
        return g_strdup(settings->filters_dir);
    g_autofree char *folder = settings_resolve_path(settings, "filters.d");
    return g_file_test(folder, G_FILE_TEST_EXISTS) ? g_steal_pointer(&folder) : NULL;
}

static void keep_watermarks(Site *site, const Engine *engine) {
    const Backend *backend;
    for (int32_t index = 0; (backend = engine_device(engine, index)); index++) {
        g_autoptr(GError) error = NULL;
        if (!site_keep_watermarks(site, backend, &error))
            log_line(LOG_LEVEL_WARNING, "each job will upload its watermark, which is slower: %s",
                     error->message);
    }
}

Site *site_load(const Settings *settings, Engine *engine, const Site *previous, GChecksum *contents,
                GError **error) {
    g_autoptr(Site) site = site_new();
    g_autofree char *folder = filters_folder(settings);
    if (add_section(site, settings, settings->watermarks, add_watermark, contents, error) &&
        (!folder || site_add_filter_folder(site, folder, engine, previous, error)) &&
        add_section(site, settings, settings->presets, add_preset, contents, error)) {
        digest_filters(contents, site);
        keep_watermarks(site, engine);
        return g_steal_pointer(&site);
    }
    return NULL;
}
