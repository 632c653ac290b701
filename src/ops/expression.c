#include "ops/expression.h"

static void emit(Program *program, Instruction instruction) {
    g_assert(program->count < PROGRAM_MAX_INSTRUCTIONS);
    program->instructions[program->count++] = instruction;
}

static void emit_leaf(Program *program, Opcode opcode, const Term *leaf) {
    const Image *image =
        leaf->origin == FROM_SOURCE ? &program->source.image : &program->operand.image;
    const int32_t plane =
        MIN(leaf->plane == OWN_PLANE ? program->planes : leaf->plane, image->channels - 1);
    const double white = leaf->origin == FROM_NUMBER ? 1 : image_max_sample(image);
    emit(program, (Instruction){(uint8_t)opcode, (uint8_t)leaf->origin, (uint8_t)plane,
                                (uint8_t)leaf->figure, (float)(leaf->number / white)});
}

/* Leaves the term's value in the accumulator, and the slots below `slot` as they were. */
static void emit_term(Program *program, const Term *term, uint8_t slot) {
    if (!term->left) {
        emit_leaf(program, OPCODE_LOAD, term);
    } else if (!term->right) {
        emit_term(program, term->left, slot);
        emit(program, (Instruction){.opcode = (uint8_t)term->opcode});
    } else if (!term->right->left) {
        emit_term(program, term->left, slot);
        emit_leaf(program, term->opcode, term->right);
    } else {
        g_assert(slot < ARITHMETIC_SLOTS);
        emit_term(program, term->right, slot);
        emit(program, (Instruction){OPCODE_SAVE, .index = slot});
        emit_term(program, term->left, slot + 1);
        emit(program, (Instruction){(uint8_t)term->opcode, FROM_SLOT, .index = slot});
    }
}

void program_add_plane(Program *program, const Term *term) {
    emit_term(program, term, 0);
    program->arithmetic.starts[++program->planes] = program->count;
}

View program_run(Canvas *canvas, const Program *program, SampleType type) {
    const Image *source = &program->source.image;
    g_auto(PreparedStep) prepared = {
        {.primitive = PRIMITIVE_ARITHMETIC, .arithmetic = program->arithmetic},
        g_bytes_new(program->instructions, (size_t)program->count * sizeof(Instruction))};
    return canvas_run_on(canvas, &prepared, program->source, program->operand,
                         image_planar(source->width, source->height, program->planes, type));
}

View compute(Canvas *canvas, const Term *term, View source, View operand, SampleType type) {
    Program program = {.source = source, .operand = operand};
    while (program.planes < MAX(source.image.channels, operand.image.channels))
        program_add_plane(&program, term);
    return program_run(canvas, &program, type);
}
