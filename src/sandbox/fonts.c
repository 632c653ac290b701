/* Pango and cairo open a font by its path, and only once a text needs it. The dynamic linker gives
 * them the functions below in place of those that would open the file, so the sandbox needs no
 * exception for fonts. */
#include "sandbox/fonts.h"

#include <fcntl.h>
#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <glib.h>
#include <hb.h>
#include <sys/syscall.h>
#include <unistd.h>

static GHashTable *fonts; /* from a path to its GMappedFile */

static GMappedFile *find(const char *path) {
    return fonts ? g_hash_table_lookup(fonts, path) : NULL;
}

void fonts_map(void) {
    const FcFontSet *known = FcConfigGetFonts(NULL, FcSetSystem);
    /* A later look at the folders would find them all gone. */
    FcConfigSetRescanInterval(NULL, 0);
    GHashTable *mapped = g_hash_table_new(g_str_hash, g_str_equal);
    for (int index = 0; known && index < known->nfont; index++) {
        FcChar8 *path;
        if (FcPatternGetString(known->fonts[index], FC_FILE, 0, &path) == FcResultMatch &&
            !g_hash_table_contains(mapped, path))
            g_hash_table_insert(mapped, path, g_mapped_file_new((const char *)path, FALSE, NULL));
    }
    fonts = mapped;
}

/* fontconfig itself comes here while it scans fonts that its cache lacks. */
FT_Error FT_New_Face(FT_Library library, const char *path, FT_Long index, FT_Face *face) {
    GMappedFile *font = find(path);
    if (font)
        return FT_New_Memory_Face(library, (const FT_Byte *)g_mapped_file_get_contents(font),
                                  (FT_Long)g_mapped_file_get_length(font), index, face);
    const FT_Open_Args file = {.flags = FT_OPEN_PATHNAME, .pathname = (char *)path};
    return FT_Open_Face(library, &file, index, face);
}

hb_blob_t *hb_blob_create_from_file(const char *path) {
    GMappedFile *font = find(path);
    return font ? hb_blob_create(g_mapped_file_get_contents(font),
                                 (unsigned)g_mapped_file_get_length(font), HB_MEMORY_MODE_READONLY,
                                 NULL, NULL)
                : hb_blob_get_empty();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int access(const char *path, int mode) {
    return find(path) ? 0 : (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
}
