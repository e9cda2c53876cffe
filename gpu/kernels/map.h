/* Everything that needs no local memory: a thread works out one item of its group's op. */

#define CASE(kind, function)                                                                       \
    case kind:                                                                                     \
        function(memory, op, item);                                                                \
        break

KERNEL void map(floats memory, word owners) {
    const operation op = own_op(memory, owners);
    const word item = (GROUP - op->first_group) * GROUP_THREADS + THREAD;
    if (item >= op->items || !LIVE_ROWS)
        return;
    switch (op->kind) {
        CASE(OP_PIXELS, gather_pixels);
        CASE(OP_POSITIONS, gather_positions);
        CASE(OP_ACTIVATE, activate);
        CASE(OP_SUM, add_up);
        CASE(OP_POOL, pool);
        CASE(OP_POOL_GRADIENT, pool_gradient);
        CASE(OP_MEAN, mean);
        CASE(OP_MEAN_GRADIENT, mean_gradient);
        CASE(OP_NORM_CHUNKS, norm_chunks);
        CASE(OP_NORM_SLICES, norm_slices);
        CASE(OP_NORM, normalise);
        CASE(OP_NORM_GRADIENT, norm_gradient);
        CASE(OP_EMBED, embed);
        CASE(OP_EMBED_GRADIENT, embed_gradient);
        CASE(OP_SHAPE_GRADIENT, shape_gradient);
        CASE(OP_SCALE_GRADIENT, scale_gradient);
        CASE(OP_TABLES, make_tables);
        CASE(OP_SOFTMAX_GRADIENT, softmax_gradient);
        CASE(OP_SQUARED_GRADIENT, squared_gradient);
        CASE(OP_EMIT, emit);
        CASE(OP_UPDATE, update);
        CASE(OP_SQUARES, column_squares);
        CASE(OP_MUON_FACTOR, muon_factor);
    }
}
