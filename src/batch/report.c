/* The manifest is written by hand, because a jansson document would cost more than the rest of a
 * small item, and could not be spooled. */
#include "batch/report.h"

#include "base/problem.h"
#include "batch/names.h"

#include <string.h>

static const Problem SUCCESS = {.status = 200}, DROPPED = {424, .code = "sample_dropped"};

static bool reserve(Report *report, const char *name) {
    return g_hash_table_add(report->taken_names, name_key(name, strlen(name)));
}

void report_init(Report *report, Contents *contents, const char *manifest_name,
                 const Container *container, Ring *ring) {
    Batches *batches = contents->body->batches;
    *report = (Report){
        .contents = contents,
        .manifest_name = manifest_name,
        .writer = {container, ring, g_string_new(NULL), .directory.batches = batches},
        .taken_names = g_hash_table_new(NULL, NULL),
        .moved_folder = g_string_new(NULL),
        .name = g_string_new(NULL),
        .line = g_string_new("{\"items\": ["),
        .manifest.batches = batches,
    };
    /* Up front, so that no result takes the name of a later member. */
    reserve(report, manifest_name);
    name_reserve_folders(manifest_name, report->taken_names);
    for (uint32_t index = 0; index < contents->members->len; index++)
        name_reserve_folders(contents_member(contents, index)->path, report->taken_names);
    for (uint32_t index = 0; index < contents->members->len; index++) {
        Member *member = contents_member(contents, index);
        member->owns_path = reserve(report, member->path);
    }
}

void report_clear(Report *report) {
    g_string_free(report->writer.header, true);
    spool_clear(&report->writer.directory);
    g_hash_table_unref(report->taken_names);
    g_string_free(report->moved_folder, true);
    g_string_free(report->name, true);
    g_string_free(report->line, true);
    spool_clear(&report->manifest);
}

/* `text` is UTF-8, or NULL. */
static void put_text(GString *line, const char *before, const char *text) {
    g_string_append(line, before);
    if (!text) {
        g_string_append(line, "null");
        return;
    }
    g_string_append_c(line, '"');
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || *text == '"' || *text == '\\')
            g_string_append_printf(line, "\\u%04x", (unsigned)*text);
        else
            g_string_append_c(line, *text);
    }
    g_string_append_c(line, '"');
}

static void put_number(GString *line, const char *before, uint64_t number) {
    char digits[sizeof "18446744073709551615"], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    g_string_append_len(g_string_append(line, before), first, digits + sizeof digits - first);
}

/* Files give way to folders, but the manifest keeps its name. */
static void move_out_of_manifest(Report *report) {
    const size_t length = strlen(report->manifest_name);
    if (!g_str_has_prefix(report->name->str, report->manifest_name) ||
        report->name->str[length] != '/')
        return;
    if (report->moved_folder->len == 0)
        name_choose(&(Naming){.path = report->manifest_name, .number = report->count},
                    report->taken_names, report->moved_folder);
    g_string_prepend(g_string_erase(report->name, 0, (gssize)length), report->moved_folder->str);
}

static bool add_output(Report *report, const BatchItem *item, const Output *output,
                       GError **error) {
    const JobResult *image = &output->image;
    const Naming naming = {item->member->path, item->member->owns_path, image->name,
                           item->is_image ? format_extension(image->format) : NULL, report->count};
    name_choose(&naming, report->taken_names, report->name);
    move_out_of_manifest(report);

    GString *line = report->line;
    put_text(line,
             output == item->outputs ? "{\"rendition\": " : ", {\"rendition\": ", image->name);
    put_text(line, ", \"name\": ", report->name->str);
    if (item->is_image) {
        put_text(line, ", \"format\": ", FORMATS[image->format].name);
        put_number(line, ", \"width\": ", (uint64_t)image->width);
        put_number(line, ", \"height\": ", (uint64_t)image->height);
        put_number(line, ", \"frames\": ", (uint64_t)image->frames);
    } else {
        g_string_append(line,
                        ", \"format\": null, \"width\": null, \"height\": null, \"frames\": null");
    }
    g_string_append(line, ", \"dropped\": [");
    g_string_append(line, dropped_list(image->dropped, "\"").text);
    g_string_append_c(line, ']');
    put_number(line, ", \"bytes\": ", output->bytes.size);
    g_string_append_c(line, '}');

    const Entry entry = {report->name->str, item->member->modified, output->bytes};
    return report->writer.container->add(&report->writer, &entry, error);
}

static bool keep_line(Report *report, const char *ending, GError **error) {
    GString *line = g_string_append(report->line, ending);
    const bool kept = spool_append(&report->manifest, line->str, line->len, error);
    g_string_truncate(line, 0);
    return kept;
}

static ItemOutcome outcome_of(const Report *report, const BatchItem *item) {
    if (item->error)
        return ITEM_FAILED;
    if (contents_member(report->contents, item->member->sample_end)->sample_failed)
        return ITEM_DROPPED;
    return item->is_image ? ITEM_PROCESSED : ITEM_PASSED;
}

bool report_add(Report *report, const BatchItem *item, GError **error) {
    Batches *batches = report->manifest.batches;
    const ItemOutcome outcome = outcome_of(report, item);
    Problem problem = SUCCESS;
    g_autofree char *detail = NULL;
    if (outcome == ITEM_FAILED) {
        problem = *problem_for(item->error);
        detail = g_utf8_make_valid(item->error->message, -1);
    } else if (outcome == ITEM_DROPPED) {
        problem = DROPPED;
        detail = g_strdup("another member of this sample failed, and on-error is drop-sample");
    }
    batches->outcomes[outcome]++;

    GString *line = report->line;
    put_text(line, report->count++ ? ",\n{\"name\": " : "\n{\"name\": ", item->member->name);
    put_number(line, ", \"status\": ", problem.status);
    put_text(line, ", \"code\": ", problem.code);
    put_text(line, ", \"error\": ", detail);
    if (item->measures && !detail)
        g_string_append(g_string_append(line, ", "), item->measures);
    g_string_append(line, ", \"outputs\": [");
    for (int32_t index = 0; !detail && index < item->output_count; index++) {
        if (!add_output(report, item, &item->outputs[index], error))
            return false;
    }
    return keep_line(report, "]}", error);
}

bool report_finish(Report *report, GError **error) {
    if (!keep_line(report, "\n]}\n", error))
        return false;
    Writer *writer = &report->writer;
    const Entry manifest = {report->manifest_name, g_get_real_time() / G_USEC_PER_SEC,
                            spool_extent(&report->manifest)};
    return writer->container->add(writer, &manifest, error) &&
           writer->container->finish(writer, error);
}

void report_break_off(Report *report) {
    Writer *writer = &report->writer;
    if (writer->container->spoil)
        writer->container->spoil(writer);
}
