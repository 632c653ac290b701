#include "image/graph.h"

#include "base/arena.h"
#include "image/stream.h"

enum { BEFORE_FIRST_STEP = -1, AFTER_LAST_STEP = INT32_MAX, NO_BUFFER = -1, USUAL_STEP_COUNT = 8 };

typedef struct {
    Space space;
    size_t bytes;
    size_t offset;
    int32_t first_step, last_step; /* live through both */
    uint8_t *data;                 /* once bound or borrowed */
} Buffer;

typedef struct {
    Step step;
    StepWork work;
    View source, operand, target;
    int32_t scratch_buffer;
    GBytes *table;
} Node;

struct Graph {
    GArray *buffers;
    GArray *nodes;
    GSList *constants;
    size_t space_bytes[SPACE_COUNT];
    uint32_t irregularity;
};

static Buffer *buffer_at(const Graph *graph, int32_t index) {
    return &g_array_index(graph->buffers, Buffer, index);
}

static Node *node_at(const Graph *graph, int32_t index) {
    return &g_array_index(graph->nodes, Node, index);
}

Graph *graph_new(void) {
    Graph *graph = g_new0(Graph, 1);
    graph->buffers = g_array_sized_new(false, false, sizeof(Buffer), 2 * USUAL_STEP_COUNT);
    graph->nodes = g_array_sized_new(false, false, sizeof(Node), USUAL_STEP_COUNT);
    return graph;
}

static void drop_steps(Graph *graph) {
    for (int32_t index = 0; index < graph_step_count(graph); index++)
        g_bytes_unref(node_at(graph, index)->table);
    g_array_set_size(graph->nodes, 0);
}

void graph_free(Graph *graph) {
    if (!graph)
        return;
    drop_steps(graph);
    g_array_unref(graph->buffers);
    g_array_unref(graph->nodes);
    g_slist_free_full(graph->constants, g_aligned_free);
    g_free(graph);
}

static int32_t add_buffer(Graph *graph, Space space, size_t bytes, int32_t live_step) {
    Buffer buffer = {space, align_up(bytes, ARENA_ALIGNMENT), 0, live_step, live_step, NULL};
    g_array_append_val(graph->buffers, buffer);
    return (int32_t)graph->buffers->len - 1;
}

View graph_add_image(Graph *graph, Space space, Image shape) {
    shape.data = NULL;
    return (View){add_buffer(graph, space, image_bytes(&shape), BEFORE_FIRST_STEP), 0, shape};
}

View graph_borrow(Graph *graph, Image image) {
    View view = graph_add_image(graph, SPACE_BORROWED, image);
    buffer_at(graph, view.buffer)->data = image.data;
    return view;
}

View graph_add_file(Graph *graph, const uint8_t *data, size_t bytes) {
    Image file = image_of_bytes(bytes);
    file.data = (uint8_t *)data;
    return graph_borrow(graph, file);
}

View graph_add_constant(Graph *graph, Image shape) {
    shape.data =
        g_aligned_alloc(1, align_up(image_bytes(&shape), ARENA_ALIGNMENT), ARENA_ALIGNMENT);
    graph->constants = g_slist_prepend(graph->constants, shape.data);
    return graph_borrow(graph, shape);
}

void graph_keep(Graph *graph, View view) {
    buffer_at(graph, view.buffer)->last_step = AFTER_LAST_STEP;
}

void graph_pin(Graph *graph, View view) {
    graph_keep(graph, view);
    buffer_at(graph, view.buffer)->first_step = BEFORE_FIRST_STEP;
}

View view_planes(View view, int32_t first, int32_t count) {
    view.offset += (size_t)first * view.image.plane_bytes;
    view.image.channels = count;
    return view;
}

void graph_add_step(Graph *graph, const Step *step, View source, View target, GBytes *table) {
    int32_t index = graph_step_count(graph);
    Node node = {.step = *step,
                 .source = source,
                 .operand.buffer = NO_BUFFER,
                 .target = target,
                 .scratch_buffer = NO_BUFFER};
    node.step.source = source.image;
    node.step.target = target.image;
    if (primitive_stage(step->primitive) == STAGE_DECODE &&
        PRIMITIVE_INFO[step->primitive].declines)
        node.step.irregularity = &graph->irregularity;
    if (table) {
        node.table = g_bytes_ref(table);
        node.step.table = g_bytes_get_data(table, &node.step.table_bytes);
    }
    g_array_append_val(graph->nodes, node);

    Buffer *read = buffer_at(graph, source.buffer);
    Buffer *written = buffer_at(graph, target.buffer);
    read->last_step = MAX(read->last_step, index);
    written->last_step = MAX(written->last_step, index);
    if (written->first_step == BEFORE_FIRST_STEP && written->last_step != AFTER_LAST_STEP)
        written->first_step = index;
}

void graph_add_operand(Graph *graph, View operand) {
    int32_t index = graph_step_count(graph) - 1;
    Node *node = node_at(graph, index);
    node->operand = operand;
    node->step.operand = operand.image;
    Buffer *read = buffer_at(graph, operand.buffer);
    read->last_step = MAX(read->last_step, index);
}

static bool collide(const Buffer *one, const Buffer *other) {
    return one->space == other->space && one->first_step <= other->last_step &&
           other->first_step <= one->last_step && one->offset < other->offset + other->bytes &&
           other->offset < one->offset + one->bytes;
}

/* At the lowest offset that is clear of the buffers placed before it. */
static void place_buffer(Graph *graph, int32_t index) {
    Buffer *buffer = buffer_at(graph, index);
    for (bool moved = true; moved;) {
        moved = false;
        for (int32_t earlier = 0; earlier < index; earlier++) {
            const Buffer *other = buffer_at(graph, earlier);
            if (collide(buffer, other)) {
                buffer->offset = other->offset + other->bytes;
                moved = true;
            }
        }
    }
    size_t *space_bytes = &graph->space_bytes[buffer->space];
    *space_bytes = MAX(*space_bytes, buffer->offset + buffer->bytes);
}

void graph_lay_out(Graph *graph, const Backend *backend) {
    for (int32_t index = 0; index < graph_step_count(graph); index++) {
        Node *node = node_at(graph, index);
        backend->describe(&node->step, &node->work);
        if (node->work.scratch_bytes > 0)
            node->scratch_buffer =
                add_buffer(graph, SPACE_WORKSPACE, node->work.scratch_bytes, index);
    }
    for (int32_t index = 0; index < (int32_t)graph->buffers->len; index++)
        place_buffer(graph, index);
}

size_t graph_space_bytes(const Graph *graph, Space space) {
    return graph->space_bytes[space];
}

Image graph_image(const Graph *graph, View view) {
    view.image.data = buffer_at(graph, view.buffer)->data + view.offset;
    return view.image;
}

void graph_bind(Graph *graph, uint8_t *host, uint8_t *workspace) {
    for (int32_t index = 0; index < (int32_t)graph->buffers->len; index++) {
        Buffer *buffer = buffer_at(graph, index);
        if (buffer->space != SPACE_BORROWED)
            buffer->data = (buffer->space == SPACE_HOST ? host : workspace) + buffer->offset;
    }
    for (int32_t index = 0; index < graph_step_count(graph); index++) {
        Node *node = node_at(graph, index);
        node->step.source = graph_image(graph, node->source);
        node->step.target = graph_image(graph, node->target);
        if (node->operand.buffer != NO_BUFFER)
            node->step.operand = graph_image(graph, node->operand);
        if (node->scratch_buffer != NO_BUFFER)
            node->step.scratch = buffer_at(graph, node->scratch_buffer)->data;
    }
}

void graph_restart(Graph *graph) {
    drop_steps(graph);
    for (int32_t index = 0; index < (int32_t)graph->buffers->len; index++) {
        Buffer *buffer = buffer_at(graph, index);
        if (buffer->last_step == AFTER_LAST_STEP)
            buffer->first_step = BEFORE_FIRST_STEP;
        else
            buffer->bytes = buffer->offset = 0;
    }
}

uint32_t graph_irregularity(const Graph *graph) {
    return graph->irregularity;
}

bool graph_has_serial_pass(const Graph *graph) {
    for (int32_t index = 0; index < graph_step_count(graph); index++) {
        const StepWork *work = graph_step_work(graph, index);
        for (const Pass *pass = work->passes; pass < work->passes + work->pass_count; pass++) {
            if (pass->serial)
                return true;
        }
    }
    return false;
}

int32_t graph_step_count(const Graph *graph) {
    return (int32_t)graph->nodes->len;
}

const Step *graph_step(const Graph *graph, int32_t index) {
    return &node_at(graph, index)->step;
}

const StepWork *graph_step_work(const Graph *graph, int32_t index) {
    return &node_at(graph, index)->work;
}
