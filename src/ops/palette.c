#include "ops/palette.h"

#include "image/stream.h"

static View keep_on_host(const Canvas *canvas, View view) {
    view = canvas_download(canvas, view);
    graph_keep(canvas->graph, view);
    return view;
}

IndexedViews canvas_index(Canvas *canvas, Indexing indexing, bool wants_indices) {
    Graph *graph = canvas->graph;
    const View planes = canvas_planes(canvas);
    const View palette = graph_add_image(graph, SPACE_WORKSPACE, image_of_bytes(sizeof(Palette)));
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_PALETTE, .indexing = indexing}, planes,
                   palette, NULL);
    if (!wants_indices)
        return (IndexedViews){.palette = keep_on_host(canvas, palette)};
    const View indices =
        graph_add_image(graph, SPACE_WORKSPACE,
                        image_planar(planes.image.width, planes.image.height, 1, SAMPLE_U8));
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_DITHER, .indexing = indexing}, planes,
                   indices, NULL);
    graph_add_operand(graph, palette);
    IndexedViews views = {.palette = keep_on_host(canvas, palette)};
    views.indices = keep_on_host(canvas, indices);
    return views;
}
