/* Arithmetic on the samples of one or two images, written as a tree of terms. A term lasts as long
 * as the block in which it is written. A right branch that is no leaf takes one of the
 * ARITHMETIC_SLOTS while its left one is worked out. */
#pragma once

#include "ops/canvas.h"

/* The target's plane, or the last of an image that has fewer. */
enum { OWN_PLANE = -1 };

typedef struct Term {
    Opcode opcode;
    const struct Term *left, *right; /* a leaf has neither, and a function of one term no `right` */
    Origin origin;
    int32_t plane;
    Figure figure;
    double number; /* or the factor of a sample, for which 1 stands for white */
} Term;

#define LEAF(...) (&(const Term){OPCODE_LOAD, __VA_ARGS__})
#define BRANCH(opcode, one, other) (&(const Term){opcode, .left = (one), .right = (other)})

#define NUMBER(value) LEAF(.origin = FROM_NUMBER, .number = (value))
#define SOURCE_PLANE(index) LEAF(.origin = FROM_SOURCE, .plane = (index), .number = 1)
#define SOURCE_TIMES(factor) LEAF(.origin = FROM_SOURCE, .plane = OWN_PLANE, .number = (factor))
#define SOURCE SOURCE_TIMES(1)
#define OPERAND_PLANE(index) LEAF(.origin = FROM_OPERAND, .plane = (index), .number = 1)
#define OPERAND_TIMES(factor) LEAF(.origin = FROM_OPERAND, .plane = OWN_PLANE, .number = (factor))
#define OPERAND OPERAND_TIMES(1)
/* FROM_COLUMN or FROM_ROW. */
#define POSITION(axis) LEAF(.origin = (axis))
/* For an operand from canvas_statistics. */
#define FIGURE(which, index) LEAF(.origin = FROM_STATISTICS, .plane = (index), .figure = (which))

#define SUM(one, other) BRANCH(OPCODE_ADD, one, other)
#define DIFFERENCE(one, other) BRANCH(OPCODE_SUBTRACT, one, other)
#define PRODUCT(one, other) BRANCH(OPCODE_MULTIPLY, one, other)
#define QUOTIENT(one, other) BRANCH(OPCODE_DIVIDE, one, other)
#define MINIMUM(one, other) BRANCH(OPCODE_MINIMUM, one, other)
#define MAXIMUM(one, other) BRANCH(OPCODE_MAXIMUM, one, other)
#define GREATER(one, other) BRANCH(OPCODE_GREATER, one, other)
#define MASKED(term, mask) BRANCH(OPCODE_MASK, term, mask)
#define ABSOLUTE(term) BRANCH(OPCODE_ABSOLUTE, term, NULL)
#define SQUARE(term) BRANCH(OPCODE_SQUARE, term, NULL)
#define ROOT(term) BRANCH(OPCODE_ROOT, term, NULL)
/* NaN in place of an infinity. */
#define FINITE(term) SUM(DIFFERENCE(term, term), term)
#define CLIPPED(term) MINIMUM(MAXIMUM(term, NUMBER(0)), NUMBER(1))

enum { PROGRAM_MAX_INSTRUCTIONS = 96 };

/* For planes that each have a term of their own. Starts with only the first two set. */
typedef struct {
    View source, operand; /* the second may be NO_VIEW */
    int32_t planes, count;
    Arithmetic arithmetic;
    Instruction instructions[PROGRAM_MAX_INSTRUCTIONS];
} Program;

void program_add_plane(Program *program, const Term *term);
View program_run(Canvas *canvas, const Program *program, SampleType type);

/* One term for all the planes that either image has. */
View compute(Canvas *canvas, const Term *term, View source, View operand, SampleType type);
