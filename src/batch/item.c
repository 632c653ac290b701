#include "batch/item.h"

#include "batch/contents_reader.h"
#include "batch/names.h"
#include "format/kinds.h"

#include <string.h>

static bool load(BatchItem *item, Contents *contents, Encoded *input, GError **error) {
    const Member *member = item->member;
    *input = (Encoded){contents_borrow(contents, member), member->size};
    if (input->data)
        return true;
    input->data = item->buffer = host_pool_take(contents->body->batches->pool, member->size);
    return item->buffer
               ? contents_read(contents, member, item->buffer, error)
               : fail(error, ERROR_OVERLOADED, "the machine is out of memory; try again shortly");
}

/* A caption may start with "GIF89a", but every image has a zero byte. Other data may start with any
 * bytes, so it takes a whole header to overrule such a name. */
static bool is_image(const BatchKeys *keys, const char *path, Encoded input) {
    if (!batch_keys_include(keys, path))
        return false;
    if (path_names_an_image(path))
        return true;
    if (format_by_content(input) == FORMAT_NPY)
        return globs_name_arrays(keys->includes);
    if (!format_recognises(input) || !memchr(input.data, 0, input.size))
        return false;
    ImageHeader header;
    g_autoptr(GError) flaw = NULL;
    return !path_names_data(path) || codec_read_header(input, &header, &flaw);
}

static void plan(BatchItem *item, Engine *engine, const BatchKeys *keys, Pipeline *pipeline,
                 Encoded input) {
    item->is_image = is_image(keys, item->member->path, input);
    if (item->is_image) {
        item->job = job_new_measuring(engine, keys->only_measures ? NULL : pipeline_ref(pipeline),
                                      keys->measures, input, &item->error);
        return;
    }
    if (keys->only_measures)
        return;
    item->outputs = g_new0(Output, 1);
    item->outputs->bytes = extent_of(input.data, input.size);
    item->output_count = 1;
}

bool batch_item_prepare(BatchItem *item, Contents *contents, const BatchKeys *keys,
                        Pipeline *pipeline, GError **error) {
    Encoded input;
    if (contents_check(contents, item->member, &item->error)) {
        if (load(item, contents, &input, &item->error)) {
            plan(item, contents->body->batches->options.engine, keys, pipeline, input);
        } else if (item->error->code != ERROR_DAMAGED_IMAGE) {
            g_propagate_error(error, g_steal_pointer(&item->error));
            return false;
        }
    }
    item->is_finished = !item->job;
    return true;
}

void batch_item_settle(BatchItem *item) {
    if (!item->job || item->outputs || item->measures || item->error)
        return;
    const JobOutcome *outcome = job_outcome(item->job);
    if (outcome->error) {
        item->error = g_error_copy(outcome->error);
        return;
    }
    item->measures = g_strdup(outcome->measures);
    item->output_count = outcome->result_count;
    item->outputs = g_new(Output, (size_t)item->output_count);
    for (int32_t index = 0; index < item->output_count; index++) {
        Output *output = &item->outputs[index];
        output->image = outcome->results[index];
        GBytes *body = g_steal_pointer(&output->image.body);
        output->bytes = extent_of(g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    }
}

static void release_memory(BatchItem *item, Batches *batches) {
    g_clear_pointer(&item->job, job_free);
    if (item->buffer)
        host_pool_give(batches->pool, g_steal_pointer(&item->buffer), item->member->size);
    if (item->is_charged)
        budget_refund(batches->bodies, item->input_bytes);
    item->is_charged = false;
}

bool batch_item_park(BatchItem *item, Spool *spool, GError **error) {
    batch_item_settle(item);
    for (int32_t index = 0; (item->job || item->buffer) && index < item->output_count; index++) {
        Extent *bytes = &item->outputs[index].bytes;
        const Extent parked = {.spool = spool, .offset = spool->size, .size = bytes->size};
        if (!spool_append(spool, bytes->data, bytes->size, error))
            return false;
        *bytes = parked;
    }
    release_memory(item, spool->batches);
    return true;
}

void batch_item_free(BatchItem *item, Batches *batches) {
    if (!item)
        return;
    release_memory(item, batches);
    g_clear_error(&item->error);
    g_free(item->measures);
    g_free(item->outputs);
    g_free(item);
}
