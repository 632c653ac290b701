/* One of the GPU's decoders alone on a rig. */
#pragma once

#include "tests/support/decoder_model.h"
#include "tests/support/rig.h"

/* Takes the lowering's graph. The rig's result is planar. */
static inline Rig *decoder_rig_new(const Backend *gpu, DecoderLowering lowering) {
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.graph = lowering.graph, .results = g_new0(PlanResult, 1), .result_count = 1};
    View output = graph_add_image(plan->graph, SPACE_HOST, lowering.planes.image);
    plan->results->output = output;
    graph_add_step(plan->graph, &(Step){.primitive = PRIMITIVE_DOWNLOAD}, lowering.planes, output,
                   NULL);
    graph_lay_out(plan->graph, gpu);
    return rig_new_for(gpu, plan);
}
