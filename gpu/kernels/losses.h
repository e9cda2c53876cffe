/* The gradients of src/task/, a thread to a row. in: outputs, answers, optional weights, offsets
 * and soft targets. */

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

FUNCTION void number_gradient(floats memory, operation op, word row) {
    const float output = output_of(memory, op, row, 0), most = op->loss.most_exponent;
    const float aim = softened(memory, op, row, 0, INPUT(1)[DRAWN(row)->row]);
    float slope = output - aim;
    if (op->kind == OP_QUANTILE_GRADIENT)
        slope = (output > aim) - op->loss.level;
    else if (op->kind == OP_POISSON_GRADIENT)
        slope = 2 * fmin(exp(WITHIN(output, -most, most)) - aim, op->loss.steepest * (1 + aim));
    put(memory, op, row, quad_of(row_weight(memory, op, row) * slope), 1);
}

/* The logarithm of the sum of the exponentials of some outputs, in two parts. */
struct odds {
    float largest, total;
};

FUNCTION struct odds odds_of(floats memory, operation op, word row, word first, word count) {
    struct odds odds = {output_of(memory, op, row, first), 0};
    for (word k = 1; k < count; k++)
        odds.largest = fmax(odds.largest, output_of(memory, op, row, first + k));
    for (word k = 0; k < count; k++)
        odds.total += exp(output_of(memory, op, row, first + k) - odds.largest);
    return odds;
}

FUNCTION void softmax_gradient(floats memory, operation op, word row) {
    const word label = AT(word, op->in[1])[DRAWN(row)->row], classes = op->loss.width;
    const float weight = row_weight(memory, op, row);
    const struct odds odds = odds_of(memory, op, row, 0, classes);
    for (word k = 0; k < classes; k++) {
        const float wanted =
            op->loss.smoothing / classes +
            (1 - op->loss.smoothing) * softened(memory, op, row, k, k == label ? 1 : 0);
        const float given = exp(output_of(memory, op, row, k) - odds.largest) / odds.total;
        put(memory, op, row * classes + k, quad_of(weight * (given - wanted)), 1);
    }
}

/* in[5]: the targets' descriptions. A gap has its soft target alone. */
FUNCTION void several_gradient(floats memory, operation op, word row) {
    const float weight = row_weight(memory, op, row) / op->loss.targets;
    for (word i = 0, first = 0; i < op->loss.targets; i++) {
        const struct op_target target = AT(const struct op_target, op->in[5])[i];
        const float answer = INPUT(1)[DRAWN(row)->row * op->loss.targets + i];
        const bool gap = answer != answer;
        const float both = gap ? op->loss.soft_share : 1;
        const word count = target.classes ? target.classes : 1;
        const struct odds odds = odds_of(memory, op, row, first, count);
        for (word k = 0; k < count; k++, first++) {
            const float output = output_of(memory, op, row, first);
            const float aim = softened(memory, op, row, first,
                                       gap              ? 0
                                       : target.classes ? answer == k
                                                        : answer);
            const float slope = target.classes
                                    ? both * exp(output - odds.largest) / odds.total - aim
                                    : both * output - (aim - both * target.centre) / target.spread;
            put(memory, op, row * op->loss.width + first, quad_of(weight * slope), 1);
        }
    }
}

/* From a block's outputs to their places among all held rows. */
FUNCTION void emit(floats memory, operation op, word item) {
    const word width = op->loss.width;
    if (item / width < LIVE_ROWS)
        memory[op->out + DRAWN(item / width)->place * width + item % width] = INPUT(0)[item];
}
