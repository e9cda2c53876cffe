#pragma once

/* How far each table has been read. */
struct cursor {
    const word *step;
    const weight_type *weight;
    const bias_type *bias;
    size_t scale, split;
};
