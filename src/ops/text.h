#pragma once

#include "ops/operation.h"

/* Refuses a call of text whose font or characters are not installed. Waits for the sandbox. */
bool text_check_fonts(const Value *values, GError **error);
