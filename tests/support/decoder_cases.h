/* Compares a GPU decoder with the format's library. Its logic runs on the CPU; with
 * TEST_BACKEND=cuda the kernels run instead, batched and sliced. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { BATCH_FILES = 32 };

typedef enum { MUST_DECODE, MAY_HAND_BACK, MUST_HAND_BACK } Expectation;

/* Set up and tear down a group of tests. */
int cases_open(void **state);
int cases_close(void **state);
gboolean cases_run_on_gpu(void);

/* On the GPU, the verdict may wait for cases_finish. */
void cases_add(const char *name, GByteArray *file, int32_t reduction, Expectation expectation);
/* Returns how many files have been decoded since the last call. */
int32_t cases_finish(void);

/* Calls `visit` for each file of the corpus with this suffix that the decoder takes. Skips the test
 * if there is no corpus. */
void cases_visit_corpus(const char *suffix, void (*visit)(const char *path, GByteArray *file));
