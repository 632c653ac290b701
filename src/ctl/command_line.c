#include "ctl/command_line.h"

#include "base/suggest.h"
#include "format/format_keys.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

typedef enum { TEXT, COUNT, SWITCH, KEY, SWITCH_KEY, GLOBS, SECOND } FlagType;

typedef struct {
    const char *name, *value, *summary;
    FlagType type;
    size_t offset;
    int least, most;
    const char *key; /* if it differs from the name */
} Flag;

#define FIELD(name) .offset = offsetof(CommandLine, name)

static const Flag LISTED_FLAGS[] = {
    {"server", "ADDRESS", "URL, HOST:PORT or unix:PATH (PRISMD_SERVER)", TEXT, FIELD(server)},
    {"token", "TOKEN", "other users can see this, unlike PRISMD_TOKEN", TEXT, FIELD(token)},
    {"token-file", "FILE", "holds the token", TEXT, FIELD(token_file)},
    {"cacert", "FILE", "certificates to trust for HTTPS", TEXT, FIELD(cacert)},
    {"op", "NAME:ARGS", "an operation; repeat it for more", .type = KEY},
    {"preset", "NAME", "a pipeline from the server's settings", .type = KEY},
    {"pipeline", "FILE", "a pipeline as JSON, or the JSON itself", TEXT, FIELD(pipeline)},
    {"with", "NAME=FILE", "a second image for combine, as a file or a URL", .type = SECOND},
    {"format", "NAME", "jpeg, png, webp, gif, avif, jxl, tiff or npy", .type = KEY},
    {"quality", "N", "1 to 100", .type = KEY},
    {"max-bytes", "N", "lower the quality until each result fits", .type = KEY, .key = "max_bytes"},
    {"subsampling", "N", "420, 422 or 444", .type = KEY},
    {"optimize", NULL, "fit JPEG's tables to each image", .type = SWITCH_KEY},
    {"progressive", NULL, "progressive JPEG or interlaced PNG", .type = SWITCH_KEY},
    {"lossless", NULL, "for WebP, AVIF and JPEG XL", .type = SWITCH_KEY},
    {"effort", "N", "1 (fastest) to 9 (smallest)", .type = KEY},
    {"palette", NULL, "quantise a PNG", .type = SWITCH_KEY},
    {"colors", "N", "the most in a GIF or a PNG's palette, from 2 to 256", .type = KEY},
    {"depth", "BITS", "1, 8, 16 or float", .type = KEY},
    {"metadata", "WORD", "strip or keep", .type = KEY},
    {"dpi", "N", "the resolution to state, or 0 for none", .type = KEY},
    {"background", "HEX", "goes under transparency", .type = KEY},
    {"channels", "WORD", "gray, rgb or rgba", .type = KEY},
    {"colorspace", "WORD", "srgb or keep", .type = KEY},
    {"page", "N", "the one frame or page to read, from 0", .type = KEY},
    {"channel", "N", "the one channel to read, from 0, as a grey image", .type = KEY},
    {"partial", NULL, "take what a cut-off file holds", .type = SWITCH_KEY},
    {"dtype", "WORD", "for npy: uint8, uint16, float16 or float32", .type = KEY},
    {"layout", "WORD", "for npy: hwc or chw", .type = KEY},
    {"mean", "LIST", "for npy: subtracted from each channel", .type = KEY},
    {"std", "LIST", "for npy: divides each channel", .type = KEY},
    {"include", "GLOB", "process only these images, in a tree and its shards", GLOBS,
     FIELD(includes)},
    {"exclude", "GLOB", "leave out these files and folders", GLOBS, FIELD(excludes)},
    {"copy", "GLOB", "copy these of the other files, such as '*.xmp'", GLOBS, FIELD(copies)},
    {"list", NULL, "IN is a list of paths or URLs, as a .txt file is", SWITCH, FIELD(list)},
    {"dry-run", NULL, "say what would be done, and change nothing", SWITCH, FIELD(dry_run)},
    {"report", "FILE", "write a line of JSON for each file", TEXT, FIELD(report)},
    {"on-error", "WORD", "in shards: skip keeps the rest of a failed image's sample", TEXT,
     FIELD(on_error)},
    {"manifest", "NAME", "in shards: the manifest's name", TEXT, FIELD(manifest)},
    {"jobs", "N", "requests at once (default: to suit the server)", COUNT, FIELD(jobs), 1, 4096},
    {"threads", "N", "threads that share them", COUNT, FIELD(threads), 1, 256},
    {"retry-for", "SECONDS", "wait for a full or lost server (default: 60)", COUNT,
     FIELD(retry_seconds), 0, 1000000},
    {"source", "URL", "in a tree: the server's own name for IN, as local:///photos", TEXT,
     FIELD(source)},
    {"overwrite", NULL, "make all results again, and replace other files in their way", SWITCH,
     FIELD(overwrite)},
    {"wait", NULL, "for submit: follow the jobs to their end", SWITCH, FIELD(wait)},
    {"quiet", NULL, "print only failures", SWITCH, FIELD(quiet)},
    {"stats", NULL, "for info: add each channel's statistics", SWITCH, FIELD(stats)},
    {"measure", "LIST", "for info: phash, sharpness, colors, blurhash or thumbhash", TEXT,
     FIELD(measure)},
    {"config", "FILE", "for sign: the server's settings, which name its keys", TEXT, FIELD(config)},
    {"valid-for", "SECONDS", "for sign: the URL expires after this long", COUNT,
     FIELD(valid_seconds), 1, G_MAXINT},
    {"json", NULL, "for ops: print the server's JSON", SWITCH, FIELD(json)},
    {"help", NULL, "print this", SWITCH, FIELD(help)},
    {"version", NULL, "print the version", SWITCH, FIELD(version)},
};
enum {
    LISTED_COUNT = G_N_ELEMENTS(LISTED_FLAGS),
    FLAG_COUNT = LISTED_COUNT + FORMAT_KEY_COUNT,
    FIRST_CODE = 256,
};

/* The listed flags are followed by one for each FORMAT.KEY, which is like that of its plain key. */
static Flag flag_at(int index) {
    if (index < LISTED_COUNT)
        return LISTED_FLAGS[index];
    const char *name = FORMAT_KEYS[index - LISTED_COUNT];
    const Flag *plain = LISTED_FLAGS;
    while (strcmp(plain->name, format_key_plain(name)) != 0)
        plain++;
    return (Flag){name, plain->value, .type = plain->type};
}

static const char *key_of(const Flag *flag) {
    return flag->key ?: flag->name;
}

void query_add(GString *query, const char *key, const char *value) {
    g_string_append_printf(query, "&%s=", key);
    g_string_append_uri_escaped(query, value, ":,/", false);
}

bool command_line_is_pipeline_key(const char *key) {
    for (int index = 0; index < FLAG_COUNT; index++) {
        const Flag flag = flag_at(index);
        if ((flag.type == KEY || flag.type == SWITCH_KEY) && strcmp(key_of(&flag), key) == 0)
            return true;
    }
    return strcmp(key, "ops") == 0 || strcmp(key, "renditions") == 0 ||
           g_str_has_prefix(key, "with.");
}

static bool take_second(CommandLine *flags, const char *value, GError **error) {
    const char *sign = strchr(value, '=');
    if (!sign || !sign[1] || sign == value ||
        value + strspn(value, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_") != sign)
        return fail(error, ERROR_BAD_SETTING,
                    "--with takes a name and a file or a URL, as in --with flat=flat.tif");
    g_autofree char *key = g_strdup_printf("with.%.*s", (int)(sign - value), value);
    if (strstr(sign, "://"))
        query_add(flags->keys, key, sign + 1);
    else
        g_ptr_array_add(flags->second_files, (char *)value);
    return true;
}

static bool take_flag(CommandLine *flags, const Flag *flag, const char *value, GError **error) {
    void *field = (char *)flags + flag->offset;
    gint64 number = 0;
    switch (flag->type) {
    case TEXT:
        if (*(const char **)field)
            return fail(error, ERROR_BAD_SETTING, "--%s is given twice; keep one", flag->name);
        *(const char **)field = value;
        return true;
    case COUNT:
        if (!g_ascii_string_to_signed(value, 10, flag->least, flag->most, &number, NULL))
            return fail(error, ERROR_BAD_SETTING, "--%s takes a whole number from %d to %d",
                        flag->name, flag->least, flag->most);
        *(int *)field = (int)number;
        return true;
    case SWITCH:
        *(bool *)field = true;
        return true;
    case GLOBS:
        if (!*value)
            return fail(error, ERROR_BAD_SETTING, "--%s is empty; give a glob", flag->name);
        g_ptr_array_add(*(GPtrArray **)field, (char *)value);
        return true;
    case SECOND:
        return take_second(flags, value, error);
    default:
        flags->has_format |= strcmp(flag->name, "format") == 0;
        query_add(flags->keys, key_of(flag), value ? value : "true");
        return true;
    }
}

/* Leaves out any value, which may be a secret. */
static bool refuse_flag(const char *argument, GError **error) {
    if (optopt > 0 && optopt < FIRST_CODE)
        return fail(error, ERROR_BAD_SETTING, "unknown flag -%c; --help lists the flags", optopt);
    g_autofree char *given = g_strndup(argument, strcspn(argument, "="));
    if (optopt)
        return fail(error, ERROR_BAD_SETTING, "%s takes no value", given);
    const char *names[FLAG_COUNT];
    for (int index = 0; index < FLAG_COUNT; index++)
        names[index] = flag_at(index).name;
    const char *name = given + strspn(given, "-");
    const Format format = format_key_format(name);
    if (format != FORMAT_NONE && format_key_find(name) < 0 &&
        command_line_is_pipeline_key(format_key_plain(name)))
        return fail(error, ERROR_BAD_SETTING, "unknown flag %s; the format %s has no %s of its own",
                    given, FORMATS[format].name, format_key_plain(name));
    const char *near = suggest_nearest(name, names, FLAG_COUNT);
    return near ? fail(error, ERROR_BAD_SETTING, "unknown flag %s; did you mean --%s?", given, near)
                : fail(error, ERROR_BAD_SETTING, "unknown flag %s; --help lists the flags", given);
}

bool command_line_read(CommandLine *flags, int count, char **arguments, GError **error) {
    *flags = (CommandLine){.keys = g_string_new(NULL),
                           .includes = g_ptr_array_new(),
                           .excludes = g_ptr_array_new(),
                           .copies = g_ptr_array_new(),
                           .second_files = g_ptr_array_new(),
                           .matched_globs = g_hash_table_new(NULL, NULL),
                           .retry_seconds = 60};
    struct option table[FLAG_COUNT + 1] = {0};
    for (int index = 0; index < FLAG_COUNT; index++) {
        const Flag flag = flag_at(index);
        int takes = flag.type == SWITCH_KEY ? optional_argument : no_argument;
        table[index] = (struct option){flag.name, flag.value ? required_argument : takes, NULL,
                                       FIRST_CODE + index};
    }
    for (int code; (code = getopt_long(count, arguments, ":h", table, NULL)) != -1;) {
        if (code == '?')
            return refuse_flag(arguments[optind - 1], error);
        if (code == ':')
            return fail(error, ERROR_BAD_SETTING, "%s needs a value", arguments[optind - 1]);
        if (code == 'h') {
            flags->help = true;
            continue;
        }
        const Flag flag = flag_at(code - FIRST_CODE);
        if (!take_flag(flags, &flag, optarg, error))
            return false;
    }
    flags->words = arguments + optind;
    flags->word_count = count - optind;
    return true;
}

void command_line_clear(CommandLine *flags) {
    g_string_free(flags->keys, true);
    g_ptr_array_unref(flags->includes);
    g_ptr_array_unref(flags->excludes);
    g_ptr_array_unref(flags->copies);
    g_ptr_array_unref(flags->second_files);
    g_clear_pointer(&flags->matched_globs, g_hash_table_unref);
}

void command_line_print_help(void) {
    for (const Flag *flag = LISTED_FLAGS; flag < LISTED_FLAGS + LISTED_COUNT; flag++) {
        g_autofree char *usage = g_strjoin(" ", flag->name, flag->value, NULL);
        printf("  --%-19s %s\n", usage, flag->summary);
    }
    puts("\nAn encoder's flag may be for one format alone: --avif.quality 55, --jpeg.progressive.");
}
