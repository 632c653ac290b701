/* The arithmetic primitive. Every run goes through the same instructions, so nothing diverges. */
#pragma once

#include "kernels/floats/runs.h"

PORTABLE Tiling arithmetic_tiling(const Step *step) {
    const Tiling tiling = {TILE_WIDTH, TILE_HEIGHT, step->target.channels};
    return tiling;
}

static inline void arithmetic_describe(const Step *step, StepWork *work) {
    const int32_t planes = step->target.channels;
    add_tiled_pass(work, 0, &step->target, arithmetic_tiling(step),
                   OPERATIONS_FOR_MEMORY + 8 * step->arithmetic.starts[planes] / planes);
}

#define APPLY(expression)                                                                          \
    EACH_LANE (lane) {                                                                             \
        const float one = result[lane], other = argument[lane];                                    \
        (void)one, (void)other;                                                                    \
        result[lane] = (expression);                                                               \
    }                                                                                              \
    return

SPECIALISED void apply_opcode(uint32_t opcode, float *__restrict result,
                              const float *__restrict argument) {
    switch (opcode) {
    case OPCODE_LOAD:
        APPLY(other);
    case OPCODE_ADD:
        APPLY(one + other);
    case OPCODE_SUBTRACT:
        APPLY(one - other);
    case OPCODE_MULTIPLY:
        APPLY(one * other);
    case OPCODE_DIVIDE:
        APPLY(one / other);
    case OPCODE_MINIMUM:
        APPLY((other < one) | (other != other) ? other : one);
    case OPCODE_MAXIMUM:
        APPLY((other > one) | (other != other) ? other : one);
    case OPCODE_GREATER:
        APPLY(one > other ? 1.0f : 0.0f);
    case OPCODE_MASK:
        APPLY(other == 0 ? 0.0f : one);
    case OPCODE_ABSOLUTE:
        APPLY(fabsf(one));
    case OPCODE_SQUARE:
        APPLY(one * one);
    default:
        APPLY(sqrtf(one));
    }
}

#undef APPLY

PORTABLE void arithmetic_unit(const Step *step, uint32_t unit) {
    const Image source = step->source, operand = step->operand, target = step->target;
    const Tile tile = tile_at(&target, arithmetic_tiling(step), unit);
    const Instruction *first =
        (const Instruction *)step->table + step->arithmetic.starts[tile.plane];
    const Instruction *end =
        (const Instruction *)step->table + step->arithmetic.starts[tile.plane + 1];
    float result[RUN] = {0}, slots[ARITHMETIC_SLOTS][RUN] = {{0}};
    EACH_RUN (column, row, tile.width, tile.height) {
        const int32_t x = tile.x + column, y = tile.y + row;
        for (const Instruction *next = first; next < end; next++) {
            const Instruction instruction = *next;
            const int32_t index = instruction.index;
            float argument[RUN];
            if (instruction.origin == FROM_SOURCE)
                run_load(&source, index, x, y, instruction.number, argument);
            else if (instruction.origin == FROM_OPERAND)
                run_load(&operand, index, x, y, instruction.number, argument);
            else if (instruction.origin == FROM_STATISTICS)
                run_fill(argument, statistics_of(&operand, index)->figures[instruction.figure]);
            else if (instruction.origin == FROM_COLUMN)
                EACH_LANE (lane)
                    argument[lane] = (float)(x + lane);
            else
                run_fill(argument, instruction.origin == FROM_ROW ? (float)y : instruction.number);
            /* Constant indices keep the slots in registers. */
            UNROLLED
            for (int32_t slot = 0; slot < ARITHMETIC_SLOTS; slot++) {
                if (slot == index && instruction.origin == FROM_SLOT)
                    run_copy(argument, slots[slot]);
                if (slot == index && instruction.opcode == OPCODE_SAVE)
                    run_copy(slots[slot], result);
            }
            if (instruction.opcode != OPCODE_SAVE)
                apply_opcode(instruction.opcode, result, argument);
        }
        run_store(&target, tile.plane, x, y, result);
    }
}
