/* Losses and optimisers. A loss reads: outputs, labels or values, optional weights, offsets and
 * soft targets. */

FUNCTION float output_of(floats memory, operation op, word row, word k) {
    const float own = INPUT(0)[row * op->loss.width + k];
    if (!op->in[3])
        return own;
    return INPUT(3)[DRAWN(row)->place * op->loss.width + k] + op->loss.share * own;
}

/* The first row also leaves an output for the host, which watches for divergence. */
FUNCTION float row_weight(floats memory, operation op, word row) {
    if (row == 0)
        CONTROL->probe = INPUT(0)[0];
    return op->loss.scale * (op->in[2] ? INPUT(2)[DRAWN(row)->row] : 1);
}

FUNCTION float softened(floats memory, operation op, word row, word k, float hard) {
    if (op->loss.soft_share == 0)
        return hard;
    return hard + op->loss.soft_share * (INPUT(4)[DRAWN(row)->row * op->loss.width + k] - hard);
}

FUNCTION void squared_gradient(floats memory, operation op, word row) {
    const float miss =
        output_of(memory, op, row, 0) - softened(memory, op, row, 0, INPUT(1)[DRAWN(row)->row]);
    put(memory, op, row, row_weight(memory, op, row) * miss);
}

FUNCTION void softmax_gradient(floats memory, operation op, word row) {
    const word label = AT(word, op->in[1])[DRAWN(row)->row], classes = op->loss.width;
    const float weight = row_weight(memory, op, row);
    float largest = output_of(memory, op, row, 0), total = 0;
    for (word k = 1; k < classes; k++)
        largest = fmax(largest, output_of(memory, op, row, k));
    for (word k = 0; k < classes; k++)
        total += exp(output_of(memory, op, row, k) - largest);
    for (word k = 0; k < classes; k++) {
        const float wanted =
            op->loss.smoothing / classes +
            (1 - op->loss.smoothing) * softened(memory, op, row, k, k == label ? 1 : 0);
        const float given = exp(output_of(memory, op, row, k) - largest) / total;
        put(memory, op, row * classes + k, weight * (given - wanted));
    }
}

/* From a block's outputs to their places among all held rows. */
FUNCTION void emit(floats memory, operation op, word item) {
    const word width = op->loss.width;
    if (item / width < LIVE_ROWS)
        memory[op->out + DRAWN(item / width)->place * width + item % width] = INPUT(0)[item];
}

/* The rules of kernels/update.h. in: the gradient's parts. out: the values.
 * aside: velocities, then squares or, for Muon, the direction that is to be orthogonalised. */
FUNCTION void update(floats memory, operation op, word item) {
    const struct op_update u = op->update;
    const struct op_rates now = CONTROL->now;
    const floats velocity = memory + op->aside + item, second = velocity + op->items;
    const float gradient = sum_of_parts(memory, op, item);
    float direction = gradient;
    if (u.rule != RULE_RMSPROP && u.rule != RULE_PLAIN)
        *velocity = direction =
            u.momentum * *velocity + (u.rule == RULE_ADAM ? 1 - u.momentum : 1) * gradient;
    if (u.rule == RULE_RMSPROP || u.rule == RULE_ADAM) {
        *second = u.square_decay * *second + (1 - u.square_decay) * gradient * gradient;
        direction *= (u.rule == RULE_ADAM ? now.correction : 1) / sqrt(*second + u.epsilon);
    }
    float value = memory[op->out + item] * (1 - now.rate * now.fade * u.decay);
    if (u.rule == RULE_NESTEROV)
        *second = gradient + u.momentum * direction;
    else
        value -= now.rate * u.rate * direction;
    const float pull = now.rate * u.sparsity;
    memory[op->out + item] = value - WITHIN(value, -pull, pull);
}

/* The sum of squares of each column of a square matrix. */
FUNCTION void column_squares(floats memory, operation op, word item) {
    float sum = 0;
    for (word at = item; at < op->items * op->items; at += op->items)
        sum += INPUT(0)[at] * INPUT(0)[at];
    memory[op->out + item] = sum;
}

/* in: G, its square, and in the first iteration its columns' squares, whose sum scales x. */
FUNCTION void muon_factor(floats memory, operation op, word item) {
    const struct op_muon m = op->muon;
    const float shrink = op->in[2] ? 1 / (sqrt(sum_of(INPUT(2), m.size, 1)) + m.epsilon) : 1;
    memory[op->out + item] =
        sqrt(shrink) * ((item % (m.size + 1) == 0 ? m.a : 0) +
                        shrink * (m.b * INPUT(0)[item] + m.c * shrink * INPUT(1)[item]));
}
