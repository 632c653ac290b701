#include "settings/settings.h"

#include "base/suggest.h"

#include <math.h>
#include <string.h>

#define KIBI 1024.0
#define MEBI (KIBI * KIBI)
#define GIBI (KIBI * MEBI)
#define TEBI (KIBI * GIBI)
#define FIELD(member) offsetof(Settings, member)

const Setting settings_table[] = {
    {"listen", SETTING_TEXT, FIELD(listen), "127.0.0.1:8080", .placeholder = "ADDRESS",
     .help = "HOST:PORT, [IPV6]:PORT or unix:PATH; port 0 picks one"},
    {"config", SETTING_TEXT, FIELD(config), NULL, .placeholder = "FILE",
     .help = "The settings file, in place of the installed prismd.conf", .reloads = true},
    {"backend", SETTING_CHOICE, FIELD(backend), "auto",
     .choices = (const char *const[]){"auto", "cuda", "cpu", NULL}, .placeholder = "NAME",
     .help = "Where filters run: auto, cuda or cpu"},
    {"devices", SETTING_TEXT, FIELD(devices), "all", .placeholder = "LIST",
     .help = "The GPUs to use: all, or numbers such as 0,2"},
    {"gpu-decoding", SETTING_CHOICE, FIELD(gpu_decoding), "auto",
     .choices = (const char *const[]){"auto", "always", "never", NULL}, .placeholder = "WHEN",
     .help = "When the GPU decodes the files that it can: auto, always or never"},
    {"max-launch-ms", SETTING_MILLISECONDS, FIELD(max_launch_ms), "auto", 0.01, 10000,
     .placeholder = "MS", .help = "The time budget of one GPU launch"},
    {"max-body", SETTING_SIZE, FIELD(max_body), "256M", 1, TEBI, .placeholder = "SIZE",
     .help = "The largest request body, or item of a batch"},
    {"max-batch", SETTING_SIZE, FIELD(max_batch), "16G", 1, 64 * TEBI, .placeholder = "SIZE",
     .help = "The largest batch, as it is sent and once it is unpacked"},
    {"spool-dir", SETTING_PATH, FIELD(spool_dir), NULL, .placeholder = "FOLDER",
     .help = "Where large batches wait, in place of the temporary folder"},
    {"max-pixels", SETTING_SIZE, FIELD(max_pixels), "256M", 1, TEBI, .placeholder = "SIZE",
     .help = "The most pixels in an input, intermediate or result"},
    {"max-frames", SETTING_COUNT, FIELD(max_frames), "10000", 1, 1000000, .placeholder = "N",
     .help = "The most frames or pages in a file that is processed whole"},
    {"max-total-pixels", SETTING_SIZE, FIELD(max_total_pixels), "4G", 1, TEBI,
     .placeholder = "SIZE", .help = "The most pixels in all its frames, or in its result's"},
    {"host-memory", SETTING_SIZE, FIELD(host_memory), "auto", MEBI, 64 * TEBI,
     .placeholder = "SIZE", .help = "The cap on memory for bodies and pixels"},
    {"device-memory", SETTING_SIZE, FIELD(device_memory), "auto", MEBI, 64 * TEBI,
     .placeholder = "SIZE", .help = "The GPU memory to take"},
    {"timeout", SETTING_SECONDS, FIELD(timeout_seconds), "60", 0.001, 86400,
     .placeholder = "SECONDS", .help = "The time allowed for a request once it is uploaded"},
    {"max-queue", SETTING_COUNT, FIELD(max_queue), "1024", 1, 1000000, .placeholder = "N",
     .help = "The most requests accepted and not yet finished"},
    {"threads", SETTING_COUNT, FIELD(threads), "auto", 1, 1024, .placeholder = "N",
     .help = "Threads for codecs and filters on the CPU"},
    {"http-threads", SETTING_COUNT, FIELD(http_threads), "auto", 1, 64, .placeholder = "N",
     .help = "Threads that receive requests and send replies"},
    {"allow-anonymous", SETTING_SWITCH, FIELD(allow_anonymous), "false",
     .help = "Serve anyone on a TCP address beyond loopback"},
    {"token-file", SETTING_PATH, FIELD(token_file), NULL, .placeholder = "FILE",
     .help = "Bearer tokens, one a line; requests must then give one", .reloads = true},
    {"tls-cert", SETTING_PATH, FIELD(tls_cert), NULL, .placeholder = "FILE",
     .help = "The certificate and its chain in PEM, for serving HTTPS", .reloads = true},
    {"tls-key", SETTING_PATH, FIELD(tls_key), NULL, .placeholder = "FILE",
     .help = "The certificate's private key in PEM", .reloads = true},
    {"allow-origin", SETTING_TEXT, FIELD(allow_origin), NULL, .placeholder = "LIST",
     .help = "The web origins whose pages may call prismd", .reloads = true},
    {"allow-host", SETTING_TEXT, FIELD(allow_host), NULL, .placeholder = "LIST",
     .help = "The host names that prismd answers to without tokens", .reloads = true},
    {"source-root", SETTING_PATH, FIELD(source_root), NULL, .placeholder = "FOLDER",
     .help = "The folder of local:// sources", .reloads = true},
    {"allow-source", SETTING_TEXT, FIELD(allow_source), NULL, .placeholder = "LIST",
     .help = "The URL prefixes that sources may have", .reloads = true},
    {"max-source", SETTING_SIZE, FIELD(max_source), "256M", 1, TEBI, .placeholder = "SIZE",
     .help = "The largest source", .reloads = true},
    {"source-timeout", SETTING_SECONDS, FIELD(source_timeout_seconds), "10", 0.001, 86400,
     .placeholder = "SECONDS", .help = "The time allowed for fetching a source", .reloads = true},
    {"max-redirects", SETTING_COUNT, FIELD(max_redirects), "10", 0, 100, .placeholder = "N",
     .help = "The most redirects on the way to a source", .reloads = true},
    {"max-fetches", SETTING_COUNT, FIELD(max_fetches), "1024", 1, 16384, .placeholder = "N",
     .help = "The most fetches at once over the network, and likewise of files"},
    {"source-ca-file", SETTING_PATH, FIELD(source_ca_file), NULL, .placeholder = "FILE",
     .help = "Authorities in PEM that origins may use, beside the system's", .reloads = true},
    {"user-agent", SETTING_TEXT, FIELD(user_agent), NULL, .placeholder = "TEXT",
     .help = "How prismd names itself to origins, in place of prismd/VERSION", .reloads = true},
    {"s3-endpoint", SETTING_TEXT, FIELD(s3_endpoint), NULL, .placeholder = "URL",
     .help = "The server of s3:// URLs, in place of Amazon's", .reloads = true},
    {"s3-region", SETTING_TEXT, FIELD(s3_region), NULL, .placeholder = "NAME",
     .help = "The buckets' region, in place of AWS_REGION", .reloads = true},
    {"s3-credentials", SETTING_PATH, FIELD(s3_credentials), NULL, .placeholder = "FILE",
     .help = "The keys for S3, in place of the AWS variables", .reloads = true},
    {"cache-max-age", SETTING_SECONDS, FIELD(cache_max_age_seconds), "3600", 0, 1e9,
     .placeholder = "SECONDS", .help = "How long caches may keep the result of a source",
     .reloads = true},
    {"nats", SETTING_TEXT, FIELD(nats.servers), NULL, .placeholder = "LIST",
     .help = "The servers of the broker that keeps jobs, as nats://HOST:PORT or tls://HOST:PORT"},
    {"nats-credentials", SETTING_PATH, FIELD(nats.credentials), NULL, .placeholder = "FILE",
     .help = "A user and password, a token, an NKey, or a .creds file"},
    {"nats-ca-file", SETTING_PATH, FIELD(nats.ca_file), NULL, .placeholder = "FILE",
     .help = "The authority of the broker's certificate in PEM"},
    {"nats-cert", SETTING_PATH, FIELD(nats.cert), NULL, .placeholder = "FILE",
     .help = "The certificate in PEM that prismd shows to the broker"},
    {"nats-key", SETTING_PATH, FIELD(nats.key), NULL, .placeholder = "FILE",
     .help = "That certificate's private key in PEM"},
    {"nats-name", SETTING_TEXT, FIELD(nats.name), "prismd", .placeholder = "NAME",
     .help = "What the names of the streams and subjects start with"},
    {"nats-replicas", SETTING_COUNT, FIELD(nats.replicas), "1", 1, 5, .placeholder = "N",
     .help = "The copies of each stream that prismd creates"},
    {"nats-keep", SETTING_SECONDS, FIELD(nats.keep_seconds), "604800", 1, 1e9,
     .placeholder = "SECONDS", .help = "How long outcomes stay, in a stream that prismd creates"},
    {"nats-ack-wait", SETTING_SECONDS, FIELD(nats.ack_wait_seconds), "30", 0.5, 86400,
     .placeholder = "SECONDS",
     .help = "How long a silent worker keeps its jobs, in a consumer that prismd creates"},
    {"nats-work", SETTING_SWITCH, FIELD(nats.works), "true",
     .help = "Take jobs from the broker; with false, only submit them"},
    {"nats-max-jobs", SETTING_COUNT, FIELD(nats.max_jobs), "256", 1, 16384, .placeholder = "N",
     .help = "The most jobs that this worker holds at once"},
    {"nats-tries", SETTING_COUNT, FIELD(nats.tries), "8", 1, 1000, .placeholder = "N",
     .help = "How often a job is tried before a failure is recorded"},
    {"nats-retry-wait", SETTING_SECONDS, FIELD(nats.retry_wait_seconds), "2", 0.001, 600,
     .placeholder = "SECONDS", .help = "The pause before a job's second try; it then doubles"},
    {"destination-root", SETTING_PATH, FIELD(destination_root), NULL, .placeholder = "FOLDER",
     .help = "The folder of local:// destinations", .reloads = true},
    {"allow-destination", SETTING_TEXT, FIELD(allow_destination), NULL, .placeholder = "LIST",
     .help = "The URL prefixes that destinations may have", .reloads = true},
    {"destination-timeout", SETTING_SECONDS, FIELD(destination_timeout_seconds), "60", 0.001, 86400,
     .placeholder = "SECONDS", .help = "The time allowed for sending a result", .reloads = true},
    {"sign-key", SETTING_TEXT, FIELD(sign_key), NULL, .placeholder = "LIST",
     .help = "Keys in hex for signed URLs; imgproxy's must then be signed", .reloads = true},
    {"sign-salt", SETTING_TEXT, FIELD(sign_salt), NULL, .placeholder = "LIST",
     .help = "A salt in hex for each key", .reloads = true},
    {"sign-key-file", SETTING_PATH, FIELD(sign_key_file), NULL, .placeholder = "FILE",
     .help = "Holds the keys, in place of sign-key", .reloads = true},
    {"sign-salt-file", SETTING_PATH, FIELD(sign_salt_file), NULL, .placeholder = "FILE",
     .help = "Holds the salts, in place of sign-salt", .reloads = true},
    {"sign-size", SETTING_COUNT, FIELD(sign_size), "32", 1, 32, .placeholder = "BYTES",
     .help = "How much of the HMAC a signature holds", .reloads = true},
    {"sign-trusted", SETTING_TEXT, FIELD(sign_trusted), NULL, .placeholder = "LIST",
     .help = "Secret words that pass as the signature of imgproxy's URLs", .reloads = true},
    {"imgproxy-prefix", SETTING_TEXT, FIELD(imgproxy.prefix), "/imgproxy", .placeholder = "PATH",
     .help = "What comes before the signature in imgproxy's URLs; / for nothing", .reloads = true},
    {"imgproxy-base-url", SETTING_TEXT, FIELD(imgproxy.base_url), NULL, .placeholder = "URL",
     .help = "Goes before each source that does not start with it", .reloads = true},
    {"imgproxy-replace", SETTING_TEXT, FIELD(imgproxy.replace), NULL, .placeholder = "RULES",
     .help = "Rewrites how sources start: PATTERN=REPLACEMENT;...", .reloads = true},
    {"imgproxy-separator", SETTING_TEXT, FIELD(imgproxy.separator), ":", .placeholder = "TEXT",
     .help = "Parts the arguments of an option", .reloads = true},
    {"imgproxy-only-presets", SETTING_SWITCH, FIELD(imgproxy.only_presets), "false",
     .help = "URLs name presets in place of options", .reloads = true},
    {"imgproxy-file-names", SETTING_SWITCH, FIELD(imgproxy.file_names), "false",
     .help = "A file name follows each base64 source, and is ignored", .reloads = true},
    {"imgproxy-allow-limits", SETTING_SWITCH, FIELD(imgproxy.allow_limits), "false",
     .help = "URLs may set max_src_resolution and the other limits", .reloads = true},
    {"imgproxy-allow-options", SETTING_TEXT, FIELD(imgproxy.allow_options), NULL,
     .placeholder = "LIST", .help = "The only options that URLs may have", .reloads = true},
    {"imgproxy-preferred-formats", SETTING_TEXT, FIELD(imgproxy.preferred_formats), "jpeg,png,gif",
     .placeholder = "LIST", .help = "The formats of results, if nothing else chooses one",
     .reloads = true},
    {"imgproxy-auto-formats", SETTING_TEXT, FIELD(imgproxy.auto_formats), NULL,
     .placeholder = "LIST",
     .help = "webp, avif or both, for clients that accept them, if a URL names no format",
     .reloads = true},
    {"imgproxy-enforce-formats", SETTING_TEXT, FIELD(imgproxy.enforce_formats), NULL,
     .placeholder = "LIST", .help = "Likewise, even if the URL names a format", .reloads = true},
    {"imgproxy-client-hints", SETTING_SWITCH, FIELD(imgproxy.client_hints), "false",
     .help = "The headers DPR and Width set defaults for dpr and width", .reloads = true},
    {"imgproxy-output", SETTING_TEXT, FIELD(imgproxy.output), NULL, .placeholder = "KEYS",
     .help = "The output keys optimize, progressive, effort and FORMAT.KEY, as in a query",
     .reloads = true},
    {"imgproxy-max-age", SETTING_SECONDS, FIELD(imgproxy.max_age_seconds), "31536000", 0, 1e9,
     .placeholder = "SECONDS", .help = "How long caches may keep the results of imgproxy's URLs",
     .reloads = true},
    {"imgproxy-fallback-image", SETTING_PATH, FIELD(imgproxy.fallback_image), NULL,
     .placeholder = "FILE", .help = "Is processed in place of a source that cannot be had",
     .reloads = true},
    {"imgproxy-fallback-status", SETTING_COUNT, FIELD(imgproxy.fallback_status), "200", 0, 599,
     .placeholder = "STATUS", .help = "The status of that reply; 0 for the failure's own",
     .reloads = true},
    {"imgproxy-fallback-max-age", SETTING_SECONDS, FIELD(imgproxy.fallback_max_age_seconds), "60",
     0, 1e9, .placeholder = "SECONDS", .help = "How long caches may keep that reply",
     .reloads = true},
    {"imaginary-prefix", SETTING_TEXT, FIELD(imaginary_prefix), "/imaginary", .placeholder = "PATH",
     .help = "What comes before the operation in imaginary's API; / for nothing", .reloads = true},
    {"imaginary-sign-key", SETTING_TEXT, FIELD(imaginary_sign_key), NULL, .placeholder = "TEXT",
     .help = "The key of imaginary's signed URLs", .reloads = true},
    {"filters-dir", SETTING_PATH, FIELD(filters_dir), NULL, .placeholder = "FOLDER",
     .help = "The site's filters, in place of filters.d beside the settings file", .reloads = true},
    {"log-level", SETTING_CHOICE, FIELD(log_level), "info",
     .choices = (const char *const[]){"error", "warning", "info", "debug", NULL},
     .placeholder = "LEVEL", .help = "error, warning, info or debug", .reloads = true},
    {"access-log", SETTING_CHOICE, FIELD(access_log), "off",
     .choices = (const char *const[]){"off", "text", "json", NULL}, .placeholder = "FORMAT",
     .help = "A line for each request on standard output: off, text or json", .reloads = true},
};

typedef struct {
    const char *suffix;
    double factor;
} Unit;

static const Unit no_units[] = {{"", 1}, {0}};
static const Unit size_units[] = {
    {"", 1},      {"B", 1},      {"K", KIBI}, {"KB", KIBI}, {"KiB", KIBI}, {"M", MEBI},
    {"MB", MEBI}, {"MiB", MEBI}, {"G", GIBI}, {"GB", GIBI}, {"GiB", GIBI}, {0},
};
static const Unit second_units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"min", 60}, {0}};
static const Unit millisecond_units[] = {{"", 1}, {"ms", 1}, {0}};

static const struct {
    const Unit *units;
    const char *description;
} number_kinds[] = {
    [SETTING_COUNT] = {no_units, "a whole number"},
    [SETTING_SIZE] = {size_units, "a size such as 65536, 512K, 64M or 1.5G"},
    [SETTING_SECONDS] = {second_units, "a time such as 30, 2.5s, 500ms or 2min"},
    [SETTING_MILLISECONDS] = {millisecond_units, "milliseconds such as 25 or 0.5"},
};

/* NAN if the text is not a number followed by one of the units. */
static double read_number(const char *text, const Unit *units) {
    char *suffix = NULL;
    double number = g_ascii_strtod(text, &suffix);
    if (suffix == text)
        return NAN;
    suffix += strspn(suffix, " \t");
    for (const Unit *unit = units; unit->suffix; unit++) {
        if (g_ascii_strcasecmp(suffix, unit->suffix) == 0)
            return number * unit->factor;
    }
    return NAN;
}

/* As a user would write it. */
static char *format_bound(const Setting *setting, double bound) {
    static const char *const suffixes[] = {"", "K", "M", "G"};
    size_t step = 0;
    for (; setting->kind == SETTING_SIZE && bound >= KIBI && step + 1 < G_N_ELEMENTS(suffixes);
         step++)
        bound /= KIBI;
    return g_strdup_printf("%.15g%s", bound, suffixes[step]);
}

static bool parse_number(const Setting *setting, const char *value, double *number,
                         GError **error) {
    bool takes_auto = g_str_equal(setting->initial, "auto");
    *number = 0;
    if (takes_auto && g_ascii_strcasecmp(value, "auto") == 0)
        return true;

    const char *or_auto = takes_auto ? ", or auto" : "";
    *number = read_number(value, number_kinds[setting->kind].units);
    if (isnan(*number) || (setting->kind == SETTING_COUNT && *number > floor(*number)))
        return fail(error, ERROR_BAD_SETTING, "%s takes %s%s, not \"%s\"", setting->name,
                    number_kinds[setting->kind].description, or_auto, value);
    if (*number >= setting->minimum && *number <= setting->maximum)
        return true;
    g_autofree char *minimum = format_bound(setting, setting->minimum);
    g_autofree char *maximum = format_bound(setting, setting->maximum);
    return fail(error, ERROR_BAD_SETTING, "%s must be from %s to %s%s, not \"%s\"", setting->name,
                minimum, maximum, or_auto, value);
}

static bool assign_switch(const Setting *setting, bool *field, const char *value, GError **error) {
    return read_switch(value, field) ||
           fail(error, ERROR_BAD_SETTING, "%s takes true or false, not \"%s\"", setting->name,
                value);
}

static bool assign_choice(const Setting *setting, int32_t *field, const char *value,
                          GError **error) {
    int32_t index = find_word(setting->choices, value);
    if (index < 0) {
        g_autofree char *choices = g_strjoinv(", ", (char **)setting->choices);
        return fail(error, ERROR_BAD_SETTING, "%s takes one of %s, not \"%s\"", setting->name,
                    choices, value);
    }
    *field = index;
    return true;
}

static bool assign_number(const Setting *setting, void *field, const char *value, GError **error) {
    double number = 0;
    if (!parse_number(setting, value, &number, error))
        return false;
    if (setting->kind == SETTING_COUNT)
        *(int32_t *)field = (int32_t)number;
    else if (setting->kind == SETTING_SIZE)
        *(uint64_t *)field = (uint64_t)number;
    else
        *(double *)field = number;
    return true;
}

static bool setting_is_text(const Setting *setting) {
    return setting->kind == SETTING_TEXT || setting->kind == SETTING_PATH;
}

bool setting_assign(const Setting *setting, Settings *settings, const char *value, GError **error) {
    void *field = (char *)settings + setting->offset;
    if (!*value)
        return fail(error, ERROR_BAD_SETTING, "%s has no value; give one, or leave the setting out",
                    setting->name);
    switch (setting->kind) {
    case SETTING_TEXT:
    case SETTING_PATH:
        g_free(*(char **)field);
        *(char **)field = g_strdup(value);
        return true;
    case SETTING_SWITCH:
        return assign_switch(setting, field, value, error);
    case SETTING_CHOICE:
        return assign_choice(setting, field, value, error);
    default:
        return assign_number(setting, field, value, error);
    }
}

bool setting_differs(const Setting *setting, const Settings *one, const Settings *other) {
    static const size_t field_bytes[] = {
        [SETTING_SWITCH] = sizeof(bool),    [SETTING_CHOICE] = sizeof(int32_t),
        [SETTING_COUNT] = sizeof(int32_t),  [SETTING_SIZE] = sizeof(uint64_t),
        [SETTING_SECONDS] = sizeof(double), [SETTING_MILLISECONDS] = sizeof(double),
    };
    const void *left = (const char *)one + setting->offset;
    const void *right = (const char *)other + setting->offset;
    if (setting_is_text(setting))
        return g_strcmp0(*(char *const *)left, *(char *const *)right) != 0;
    return memcmp(left, right, field_bytes[setting->kind]) != 0;
}

const Setting *setting_find(const char *name, GError **error) {
    g_autofree char *plain = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
    const char *names[SETTINGS_TABLE_LENGTH];
    for (size_t index = 0; index < SETTINGS_TABLE_LENGTH; index++) {
        names[index] = settings_table[index].name;
        if (g_str_equal(plain, names[index]))
            return &settings_table[index];
    }
    const char *nearest = suggest_nearest(plain, names, SETTINGS_TABLE_LENGTH);
    if (nearest)
        fail(error, ERROR_BAD_SETTING, "unknown setting \"%.80s\"; did you mean \"%s\"?", name,
             nearest);
    else
        fail(error, ERROR_BAD_SETTING, "unknown setting \"%.80s\"; prismd --help lists them", name);
    return NULL;
}

char *settings_read_prefix(const char *name, const char *text, GError **error) {
    if (text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-._~/")]) {
        fail(error, ERROR_BAD_SETTING,
             "%s takes a path such as /images, or / for none, not \"%.80s\"", name, text);
        return NULL;
    }
    char *prefix = g_strconcat("/", text + strspn(text, "/"), NULL);
    while (g_str_has_suffix(prefix, "/"))
        prefix[strlen(prefix) - 1] = '\0';
    return prefix;
}

static void clear_definition(void *element) {
    Definition *definition = element;
    g_free(definition->name);
    g_free(definition->text);
}

static GArray *section_new(void) {
    GArray *section = g_array_new(false, false, sizeof(Definition));
    g_array_set_clear_func(section, clear_definition);
    return section;
}

Settings *settings_new(void) {
    Settings *settings = g_new0(Settings, 1);
    settings->presets = section_new();
    settings->watermarks = section_new();
    settings->imgproxy.presets = section_new();
    for (size_t index = 0; index < SETTINGS_TABLE_LENGTH; index++) {
        const Setting *setting = &settings_table[index];
        if (setting->initial)
            setting_assign(setting, settings, setting->initial, NULL);
    }
    return settings;
}

void settings_free(Settings *settings) {
    if (!settings)
        return;
    for (size_t index = 0; index < SETTINGS_TABLE_LENGTH; index++) {
        if (setting_is_text(&settings_table[index]))
            g_free(G_STRUCT_MEMBER(char *, settings, settings_table[index].offset));
    }
    g_array_unref(settings->presets);
    g_array_unref(settings->watermarks);
    g_array_unref(settings->imgproxy.presets);
    g_free(settings);
}
