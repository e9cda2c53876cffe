/* Small random models that between them have every kind of input, layer and link. */
#ifndef SAEP_TESTS_SAMPLE_MODELS_H
#define SAEP_TESTS_SAMPLE_MODELS_H

#include "predict/synthetic.h"

enum sample { SAMPLE_TABLE, SAMPLE_REGRESSION, SAMPLE_LINKED, SAMPLE_PICTURE, SAMPLE_COUNT };

/* With a history. Any failure ends the program. */
struct model *sample_model(enum sample sample, enum precision precision);

/* As a file that held this JSON would give it. */
void history_from_text(const char *text, struct history **history);

#endif
