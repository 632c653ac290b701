#include "cuda/staging.h"

#include <string.h>

enum { STAGING_BYTES = 8 << 20, STAGING_ALIGNMENT = 16, NO_ROOM = 0 };

typedef struct {
    const uint32_t *stored;
    uint32_t *destination;
} Report;

typedef struct {
    const uint32_t *stored;
    SerialTurn *turn;
} TurnReport;

bool staging_init(Staging *staging, GError **error) {
    staging->positions = g_hash_table_new(NULL, NULL);
    staging->reports = g_array_new(false, false, sizeof(Report));
    staging->turns = g_array_new(false, false, sizeof(TurnReport));
    staging_reset(staging);
    return cuda_check(cudaMallocHost((void **)&staging->host, STAGING_BYTES),
                      "allocate pinned memory", error) &&
           cuda_check(cudaMalloc((void **)&staging->device, STAGING_BYTES),
                      "allocate a lane's memory (lower device-memory)", error);
}

void staging_clear(Staging *staging, bool lost) {
    if (!lost) {
        cudaFreeHost(staging->host);
        cudaFree(staging->device);
    }
    if (staging->positions) {
        g_hash_table_unref(staging->positions);
        g_array_unref(staging->reports);
        g_array_unref(staging->turns);
    }
}

void staging_reset(Staging *staging) {
    staging->used = STAGING_ALIGNMENT; /* so that no position is NO_ROOM */
    g_hash_table_remove_all(staging->positions);
    g_array_set_size(staging->reports, 0);
    g_array_set_size(staging->turns, 0);
}

void staging_collect_reports(Staging *staging) {
    for (guint index = 0; index < staging->reports->len; index++) {
        const Report *report = &g_array_index(staging->reports, Report, index);
        if (*report->destination == 0)
            *report->destination = *report->stored;
    }
    for (guint index = 0; index < staging->turns->len; index++) {
        const TurnReport *report = &g_array_index(staging->turns, TurnReport, index);
        report->turn->is_unfinished = *report->stored != 0;
    }
}

static size_t reserve(Staging *staging, size_t bytes) {
    if (bytes > STAGING_BYTES - staging->used)
        return NO_ROOM;
    size_t position = staging->used;
    staging->used += align_up(bytes, STAGING_ALIGNMENT);
    return position;
}

static size_t known_position(const Staging *staging, const void *address) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(staging->positions, address));
}

static size_t add_copy(Staging *staging, const void *address, size_t bytes) {
    size_t position = reserve(staging, bytes);
    if (position != NO_ROOM) {
        memcpy(staging->host + position, address, bytes);
        g_hash_table_insert(staging->positions, (void *)address, GSIZE_TO_POINTER(position));
    }
    return position;
}

static size_t add_table(Staging *staging, const Step *step) {
    const CudaPrimitive *primitive = cuda_primitive(step->primitive);
    if (!primitive->pack_table) {
        size_t known = known_position(staging, step->table);
        return known ? known : add_copy(staging, step->table, step->table_bytes);
    }
    size_t position = reserve(staging, primitive->pack_table(step, NULL));
    if (position != NO_ROOM)
        primitive->pack_table(step, staging->host + position);
    return position;
}

/* A serial pass would copy its table for every turn, so an earlier pass keeps what it needs. */
static size_t add_step(Staging *staging, const Slice *slice) {
    const Step *step = slice->step;
    size_t position = known_position(staging, step);
    if (position)
        return position;
    const bool has_table = step->table && !slice->turn;
    size_t table = has_table ? add_table(staging, step) : NO_ROOM;
    size_t word = step->irregularity ? reserve(staging, sizeof *step->irregularity) : NO_ROOM;
    if ((has_table && table == NO_ROOM) || (step->irregularity && word == NO_ROOM) ||
        (position = add_copy(staging, step, sizeof *step)) == NO_ROOM)
        return NO_ROOM;

    Step *copy = (Step *)(staging->host + position);
    copy->table = has_table ? staging->device + table : NULL;
    if (step->irregularity) {
        /* Kernels store straight into the pinned side, so nothing has to be copied back. */
        copy->irregularity = memset(staging->host + word, 0, sizeof *copy->irregularity);
        Report report = {copy->irregularity, step->irregularity};
        g_array_append_val(staging->reports, report);
    }
    return position;
}

SliceBatch staging_add(Staging *staging, const Slice *slices, int32_t count) {
    const size_t entry_bytes = (size_t)count * sizeof(BatchSlice);
    const size_t turn_bytes = slices->turn ? (size_t)count * sizeof(uint32_t) : 0;
    size_t position = reserve(staging, entry_bytes + turn_bytes);
    SliceBatch batch = {.slices = (const BatchSlice *)(staging->device + position),
                        .steps = staging->device};
    if (position != NO_ROOM && slices->turn) {
        batch.turn_cycles = slices->turn->cycles;
        batch.unfinished = memset(staging->host + position + entry_bytes, 0, turn_bytes);
    }
    BatchSlice *entries = (BatchSlice *)(staging->host + position);
    uint32_t blocks = 0;
    for (const Slice *slice = slices; position != NO_ROOM && slice < slices + count; slice++) {
        size_t step = add_step(staging, slice);
        if (step == NO_ROOM)
            break;
        if (batch.unfinished) {
            TurnReport report = {batch.unfinished + batch.slice_count, slice->turn};
            g_array_append_val(staging->turns, report);
        }
        entries[batch.slice_count++] = (BatchSlice){.end_block = blocks + slice->unit_count,
                                                    .unit_at_zero = slice->first_unit - blocks,
                                                    .step_position = (uint32_t)step,
                                                    .pass = slice->pass};
        blocks += slice->unit_count;
    }
    return batch;
}
