/* The changes to a canvas's colour. Each waits for the next map step. */
#include "ops/canvas.h"

void canvas_to_grey(Canvas *canvas) {
    if (canvas->channels < 3)
        return;
    if (canvas->type == SAMPLE_F32) {
        canvas_floats_to_grey(canvas);
        return;
    }
    canvas_add_stage(canvas, MAP_LUMA);
    canvas->channels -= 2;
}

/* Needs no stage, since a map step reads grey as three equal colours. */
void canvas_to_colour(Canvas *canvas) {
    if (canvas->channels < 3)
        canvas->channels += 2;
}

void canvas_apply_formula(Canvas *canvas, const Formula *formula) {
    Pending *pending = &canvas->pending;
    if (formula->matrix_count == 0 && formula->curve.shape == CURVE_NONE)
        return;
    g_assert(pending->formula_count < PENDING_MAX_FORMULAS);
    canvas_add_stage(canvas, MAP_FORMULA);
    pending->formulas[pending->formula_count++] = *formula;
}

/* The curve that ends the pending stages, if it is a table of 8-bit samples; otherwise NULL. */
static Curve *final_levels(Pending *pending) {
    if (pending->stage_count == 0)
        return NULL;
    const MapStage *last = &pending->stages[pending->stage_count - 1];
    if (last->kind != MAP_FORMULA || last->top != UINT8_MAX)
        return NULL;
    Curve *curve = &pending->formulas[pending->formula_count - 1].curve;
    return curve->shape == CURVE_NONE ? NULL : curve;
}

void canvas_invert(Canvas *canvas) {
    Curve *curve = final_levels(&canvas->pending);
    if (curve)
        curve->inverted = !curve->inverted;
    else
        canvas_add_stage(canvas, MAP_INVERT);
}

void canvas_threshold(Canvas *canvas, double level) {
    MapStage *stage = canvas_add_stage(canvas, MAP_THRESHOLD);
    const uint32_t scale = stage->top / UINT8_MAX;
    stage->level = (uint32_t)ceil(MAX(level, 0) * scale);
}

void canvas_look_up(Canvas *canvas, View tables) {
    /* A step has only one operand. */
    if (canvas->pending.looks_up)
        canvas_flush(canvas);
    canvas_add_stage(canvas, MAP_LOOK_UP);
    canvas->pending.looks_up = true;
    canvas->pending.tables = tables;
}

void canvas_to_linear(Canvas *canvas) {
    canvas->before_linear.type = canvas->type;
    canvas->before_linear.stage_count = canvas->pending.stage_count;
    canvas->type = SAMPLE_U16;
    canvas_apply_formula(canvas, &(Formula){.curve.shape = CURVE_SRGB_TO_LINEAR});
}

void canvas_from_linear(Canvas *canvas) {
    Pending *pending = &canvas->pending;
    if (pending->stage_count == 0) {
        canvas_apply_formula(canvas, &(Formula){.curve.shape = CURVE_LINEAR_TO_SRGB});
    } else {
        /* No step has needed linear light, so the way there is taken back. */
        pending->stage_count = canvas->before_linear.stage_count;
        pending->formula_count--;
    }
    canvas->type = canvas->before_linear.type;
}

void canvas_to_srgb(Canvas *canvas, double exponent, const double matrix[3][3]) {
    const Curve to_linear = {exponent > 0 ? CURVE_POWER : CURVE_SRGB_TO_LINEAR, exponent, false};
    Formula formula = {.curve.shape = CURVE_LINEAR_TO_SRGB, .is_mild = true};
    if (canvas->type == SAMPLE_U8)
        formula.intake = to_linear;
    else
        canvas_apply_formula(canvas, &(Formula){.curve = to_linear});
    ColourMatrix mixing = {0};
    for (int32_t row = 0; row < MAP_COLOURS; row++)
        memcpy(mixing.rows[row], matrix[row], sizeof matrix[row]);
    formula_add_matrix(&formula, mixing);
    canvas_apply_formula(canvas, &formula);
}

void canvas_flatten(Canvas *canvas, const uint8_t background[3]) {
    if (!canvas_has_alpha(canvas))
        return;
    if (canvas->type == SAMPLE_F32) {
        canvas_flatten_floats(canvas, background);
        return;
    }
    MapStage *stage = canvas_add_stage(canvas, MAP_FLATTEN);
    for (int32_t colour = 0; colour < MAP_COLOURS; colour++)
        stage->background[colour] = (uint16_t)(background[colour] * (stage->top / UINT8_MAX));
    canvas->channels = colour_is_grey(background) ? canvas->channels - 1 : 3;
}
