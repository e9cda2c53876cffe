#include "cursor.h"
#include "logarithm.h"

static float size_of(float value) {
    return value < 0.0f ? -value : value;
}

/* -log(the sum of distance^-16) / 16, with the terms kept relative to the least distance so far. */
static float remoteness(struct cursor *at, const float *in, size_t inputs, size_t units) {
    float least = 3e38f, sum = 0.0f;
    for (size_t unit = 0; unit < units; unit++) {
        const float scale = NEXT_SCALE(at);
        float distance = 0.0f;
        for (size_t i = 0; i < inputs; i++)
            distance += size_of(scale * WEIGHT(at->weight[i * units + unit]) - in[i]);
        distance =
            size_of(BIAS(at->bias[unit])) * (distance + size_of(BIAS(at->bias[units]))) + 1e-6f;
        float share = distance < least ? distance / least : least / distance;
        for (int squarings = 0; squarings < 4; squarings++)
            share = share < 1e-9f ? 0.0f : share * share;
        sum = distance < least ? sum * share + 1.0f : sum + share;
        least = distance < least ? distance : least;
    }
    return logarithm(least) - logarithm(sum) / 16.0f;
}

/* units; the source's place, height, width and channels */
static void prototypes(struct cursor *at, const float *work, float *out) {
    const word *step = at->step;
    const size_t units = step[0], inputs = step[4], first_scale = at->scale;
    for (size_t point = 0; point < (size_t)step[2] * step[3]; point++) {
        at->scale = first_scale;
        out[point] = remoteness(at, work + step[1] + point * inputs, inputs, units);
    }
    at->weight += inputs * units;
    at->bias += units + 1;
    at->step += 5;
}
