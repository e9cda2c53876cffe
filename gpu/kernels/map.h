/* Everything that needs no sums across threads: a thread works out a few items of its group's op.
 */

#define EACH_ITEM(lanes, call)                                                                     \
    _Pragma("unroll 1") for (word item = first * (lanes), turn = 0;                                \
                             turn < op->turns && item < op->items;                                 \
                             turn++, item += GROUP_THREADS * (lanes)) call

#define SINGLY(kind, function)                                                                     \
    case kind:                                                                                     \
        EACH_ITEM(1, function(memory, op, item));                                                  \
        break

/* An OpenCL driver compiles while the user waits, so it gets one copy of each function, not two. */
#ifdef __CUDACC__
#define IN_LANES(kind, function)                                                                   \
    case kind:                                                                                     \
        if (op->lanes == 1)                                                                        \
            EACH_ITEM(1, function(memory, op, item, 1));                                           \
        else                                                                                       \
            EACH_ITEM(LANES_WIDE, function(memory, op, item, LANES_WIDE));                         \
        break
#else
#define IN_LANES(kind, function)                                                                   \
    case kind:                                                                                     \
        EACH_ITEM(op->lanes, function(memory, op, item, op->lanes));                               \
        break
#endif

KERNEL void map(floats memory, word owners) {
    SHARED struct op own_copy;
    const operation op = own_op(memory, owners, &own_copy);
    const word first = (GROUP - op->first_group) * op->turns * GROUP_THREADS + THREAD;
    if (!LIVE_ROWS)
        return;
    switch (op->kind) {
        IN_LANES(OP_ACTIVATE, activate);
        IN_LANES(OP_SUM, add_up);
        IN_LANES(OP_COLUMN_SUMS, column_sums);
        IN_LANES(OP_SPREAD, spread);
        IN_LANES(OP_UNFOLD, unfold);
        IN_LANES(OP_FOLD, fold);
        IN_LANES(OP_POOL, pool);
        IN_LANES(OP_POOL_GRADIENT, pool_gradient);
        IN_LANES(OP_DEPTHWISE, depthwise);
        IN_LANES(OP_DEPTHWISE_GRADIENT, depthwise_gradient);
        IN_LANES(OP_DEPTHWISE_WEIGHTS, depthwise_weights);
        IN_LANES(OP_NORM_CHUNKS, norm_chunks);
        IN_LANES(OP_NORM_SLICES, norm_slices);
        IN_LANES(OP_NORM, normalise);
        IN_LANES(OP_NORM_GRADIENT, norm_gradient);
        IN_LANES(OP_UPDATE, update);
        IN_LANES(OP_BLEND, blend);
        SINGLY(OP_PIXELS, gather_pixels);
        SINGLY(OP_FLOATS, gather_floats);
        SINGLY(OP_WARP, gather_warped);
        SINGLY(OP_EMBED, embed);
        SINGLY(OP_EMBED_GRADIENT, embed_gradient);
        SINGLY(OP_SHAPE_GRADIENT, shape_gradient);
        SINGLY(OP_SCALE_GRADIENT, scale_gradient);
        SINGLY(OP_TABLES, make_tables);
        SINGLY(OP_SOFTMAX_GRADIENT, softmax_gradient);
    case OP_SQUARED_GRADIENT:
    case OP_QUANTILE_GRADIENT:
        SINGLY(OP_POISSON_GRADIENT, number_gradient);
        SINGLY(OP_SEVERAL_GRADIENT, several_gradient);
        SINGLY(OP_EMIT, emit);
        SINGLY(OP_MUON_FACTOR, muon_factor);
    }
}
