/* Writes lines from a thread of its own, so that a reader who stalls holds nobody up. */
#pragma once

#include <glib.h>

typedef struct LineWriter LineWriter;

/* `name` is a lasting string, for the warning that lines were lost. Returns NULL, with errno set,
 * if no thread can start. */
LineWriter *line_writer_new(int descriptor, const char *name);
/* Gives the lines that are left a second to be written. */
void line_writer_free(LineWriter *writer);

/* The line ends with its only line feed. It is dropped if too many wait. Any thread may call this.
 */
void line_writer_add(LineWriter *writer, const GString *line);
