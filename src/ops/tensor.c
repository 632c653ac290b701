#include "ops/tensor.h"

#include "ops/expression.h"

/* Samples of 9 to 15 bits were widened as they were decoded. */
static View in_own_levels(Canvas *canvas, View planes) {
    const double share = (double)canvas->white / UINT16_MAX;
    return planes.image.type == SAMPLE_U16 && canvas->white > UINT8_MAX && share < 1
               ? compute(canvas, SOURCE_TIMES(share), planes, NO_VIEW, SAMPLE_U16)
               : planes;
}

View canvas_host_tensor(Canvas *canvas, const TensorForm *form) {
    const bool floats = type_is_float(form->dtype);
    canvas_finish(canvas, canvas->channels, floats ? canvas->type : form->dtype);
    const View planes =
        floats ? canvas_planes(canvas) : in_own_levels(canvas, canvas_planes(canvas));
    Step step = {.primitive = PRIMITIVE_TENSOR};
    const double level = 1.0 / image_max_sample(&planes.image);
    for (int32_t channel = 0; floats && channel < canvas->channels; channel++) {
        step.tensor.scale[channel] = level / form->deviation[channel];
        step.tensor.offset[channel] = -form->mean[channel] / form->deviation[channel];
    }
    Graph *graph = canvas->graph;
    const Image shape = tensor_shape(&planes.image, form->dtype, form->interleaved);
    const View tensor =
        graph_add_image(graph, canvas->on_device ? SPACE_WORKSPACE : SPACE_HOST, shape);
    graph_add_step(graph, &step, planes, tensor, NULL);
    return canvas_download(canvas, tensor);
}
