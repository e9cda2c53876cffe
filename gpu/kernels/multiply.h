/* Matrix products and 3 x 3 convolutions, forward and backward. in: a, b, optional biases.
 * A group takes a tile through local memory, and each thread keeps 4 x 4 sums in registers. The
 * next tile is on its way from memory while the present one is multiplied. */

enum {
    SPAN = LANES_WIDE,
    MOST_ROWS = TILE_AREA / THIN_COLUMNS,
    MOST_COLUMNS = 2 * THIN_COLUMNS,
    TILE_TURNS = MOST_ROWS * TILE_DEPTH / SPAN / GROUP_THREADS,
    PITCH = MOST_ROWS + MOST_COLUMNS + 4, /* keeps a tile's depths in different banks */
    ALL_TAPS = 0x1ff
};

/* An element of a matrix is at the sum of two offsets. It is 0 unless their masks share a tap,
 * which is how both a picture's border and the matrix's own edges come about. */
struct side {
    word offset, mask;
};

/* b's columns follow a's rows, at MOST_ROWS, and its depths follow a's. */
struct tile {
    float values[TILE_DEPTH][PITCH];
    struct side outers[MOST_ROWS + MOST_COLUMNS], depths[2 * TILE_DEPTH];
};

FUNCTION struct side locate(operation op, struct axis axis, word index, word count) {
    const word height = op->picture.height, width = op->picture.width;
    const word channels = op->picture.channels;
    struct side side = {index * axis.stride, ALL_TAPS};
    if (axis.form == AXIS_PIXELS) {
        const word x = index % width, y = index / width % height;
        side.offset = index * channels;
        side.mask &= ~((y == 0 ? 0007U : 0) | (y == height - 1 ? 0700U : 0) | (x == 0 ? 0111U : 0) |
                       (x == width - 1 ? 0444U : 0));
    } else if (axis.form != AXIS_STRIDED) {
        const word tap = index / channels, channel = index % channels;
        side.offset =
            channel + (axis.form == AXIS_TAPS ? ((tap / 3 - 1) * width + tap % 3 - 1) * channels
                                              : (8 - tap) * op->product.columns * channels);
        side.mask = 1U << tap % 9;
    }
    if (index >= count)
        side.mask = 0;
    return side;
}

/* A thread's share of an operand's tile: SPAN neighbours in memory for each turn, so that
 * neighbouring threads fetch neighbouring words. */
struct share {
    word outer, depth, outer_turn, depth_turn, turns, by_depth;
};

FUNCTION struct share share_of(word by_depth, word first, word size) {
    const word line = (by_depth ? TILE_DEPTH : size) / SPAN, lines = GROUP_THREADS / line;
    const word along = THREAD % line * SPAN, down = THREAD / line;
    const word quads = size * TILE_DEPTH / SPAN;
    const struct share share = {first + (by_depth ? down : along),
                                by_depth ? along : down,
                                by_depth ? lines : 0,
                                by_depth ? 0 : lines,
                                (quads + GROUP_THREADS - 1 - THREAD) / GROUP_THREADS,
                                by_depth};
    return share;
}

/* `which` is 0 for a, and 1 for b. */
FUNCTION struct quad fetch(floats memory, operation op, LOCAL const struct tile *tile, word which,
                           struct share share, word turn) {
    LOCAL const struct side *outer = tile->outers + share.outer + turn * share.outer_turn;
    LOCAL const struct side *depth =
        tile->depths + which * TILE_DEPTH + share.depth + turn * share.depth_turn;
    struct quad quad = quad_of(0);
    if ((which ? op->product.b.lanes : op->product.a.lanes) == SPAN)
        return outer->mask & depth->mask
                   ? load(memory + (word)(op->in[which] + outer->offset + depth->offset), SPAN)
                   : quad;
    UNROLL
    for (word k = 0; k < SPAN; k++) {
        const struct side one = outer[share.by_depth ? 0 : k],
                          other = depth[share.by_depth ? k : 0];
        if (one.mask & other.mask)
            quad.v[k] = memory[op->in[which] + one.offset + other.offset];
    }
    return quad;
}

FUNCTION void lay_down(LOCAL struct tile *tile, struct share share, word turn, struct quad quad) {
    LOCAL float *to =
        &tile->values[share.depth + turn * share.depth_turn][share.outer + turn * share.outer_turn];
    const float4 whole = {quad.v[0], quad.v[1], quad.v[2], quad.v[3]};
    if (share.by_depth) {
        UNROLL
        for (word k = 0; k < SPAN; k++)
            to[k * PITCH] = quad.v[k];
    } else {
        *(LOCAL float4 *)to = whole;
    }
}

FUNCTION void finish(floats memory, operation op, word at, word column, struct quad sums,
                     word lanes) {
    if (column >= op->product.columns)
        return;
    if (op->in[2])
        sums = plus(sums, load(INPUT(2) + column, lanes), lanes);
    EACH_LANE sums.v[k] = op->product.relu ? relu(sums.v[k]) : sums.v[k];
    put(memory, op, at + column, sums, lanes);
}

KERNEL void multiply(floats memory, word owners) {
    SHARED struct tile tile;
    SHARED struct op own_copy;
    const operation op = own_op(memory, owners, &own_copy);
    const word rows = op->product.rows, columns = op->product.columns;
    const word tile_columns = op->product.tile_columns, tile_rows = TILE_AREA / tile_columns;
    const word across = (columns + tile_columns - 1) / tile_columns;
    const word down = (rows + tile_rows - 1) / tile_rows;
    const word number = GROUP - op->first_group, part = number / (across * down);
    const word top = number / across % down * tile_rows, left = number % across * tile_columns;
    const word begin = part * op->product.part_depth;
    const word end = LIVE_ROWS ? LESSER(begin + op->product.part_depth, op->product.depth) : 0;
    const struct share a = share_of(op->product.a.by_depth, 0, tile_rows);
    const struct share b = share_of(op->product.b.by_depth, MOST_ROWS, tile_columns);
    const word own_row = THREAD / (tile_columns / SPAN) * SPAN;
    const word own_column = THREAD % (tile_columns / SPAN) * SPAN;
    struct quad sums[SPAN] = {{{0}}}, of_a[TILE_TURNS] = {{{0}}}, of_b = {{0}};

    tile.outers[THREAD] = locate(op, op->product.a.outer, top + THREAD, rows);
    if (THREAD < tile_columns)
        tile.outers[MOST_ROWS + THREAD] = locate(op, op->product.b.outer, left + THREAD, columns);
    /* Each turn fetches from `deep` on, and multiplies what the turn before it fetched. */
    for (word deep = begin; end && deep < end + TILE_DEPTH; deep += TILE_DEPTH) {
        if (THREAD < 2 * TILE_DEPTH)
            tile.depths[THREAD] =
                locate(op, THREAD < TILE_DEPTH ? op->product.a.depth : op->product.b.depth,
                       deep + THREAD % TILE_DEPTH, end);
        if (deep > begin) {
            UNROLL
            for (word turn = 0; turn < TILE_TURNS; turn++)
                if (turn < a.turns)
                    lay_down(&tile, a, turn, of_a[turn]);
            if (b.turns)
                lay_down(&tile, b, 0, of_b);
        }
        BARRIER();
        if (deep < end) {
            UNROLL
            for (word turn = 0; turn < TILE_TURNS; turn++)
                if (turn < a.turns)
                    of_a[turn] = fetch(memory, op, &tile, 0, a, turn);
            if (b.turns)
                of_b = fetch(memory, op, &tile, 1, b, 0);
        }
        if (deep > begin && top + own_row < rows) {
            UNROLL
            for (word k = 0; k < TILE_DEPTH; k++) {
                const float4 x = *(LOCAL const float4 *)&tile.values[k][own_row];
                const float4 y = *(LOCAL const float4 *)&tile.values[k][MOST_ROWS + own_column];
                const float xs[] = {x.x, x.y, x.z, x.w}, ys[] = {y.x, y.y, y.z, y.w};
                UNROLL
                for (word i = 0; i < SPAN * SPAN; i++)
                    sums[i / SPAN].v[i % SPAN] += xs[i / SPAN] * ys[i % SPAN];
            }
        }
        BARRIER();
    }
    UNROLL
    for (word i = 0; i < SPAN; i++) {
        const word at = part * op->part_stride + (top + own_row + i) * columns;
        if (!end || top + own_row + i >= rows)
            continue;
        if (op->lanes == SPAN) {
            finish(memory, op, at, left + own_column, sums[i], SPAN);
            continue;
        }
        UNROLL
        for (word k = 0; k < SPAN; k++)
            finish(memory, op, at, left + own_column + k, quad_of(sums[i].v[k]), 1);
    }
}
