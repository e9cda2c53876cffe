/* The optimisers, by the rules of kernels/update.h and train/sgd/tensor.c. */

/* in: the gradient's parts. out: the values.
 * aside: velocities, then squares or, for Muon, the direction that is to be orthogonalised. */
FUNCTION void update(floats memory, operation op, word item, word lanes) {
    const struct op_update u = op->update;
    const struct op_rates now = CONTROL->now;
    const floats state = memory + op->aside + item;
    const bool has_velocity = u.rule != RULE_RMSPROP && u.rule != RULE_PLAIN;
    const bool has_squares = u.rule == RULE_RMSPROP || u.rule == RULE_ADAM;
    struct quad values = load(memory + op->out + item, lanes);
    struct quad velocity = has_velocity ? load(state, lanes) : values;
    struct quad second = has_squares ? load(state + op->items, lanes) : values;
    const struct quad gradients = sum_of_parts(memory, op, item, lanes);
    EACH_LANE {
        const float gradient = gradients.v[k], pull = now.rate * u.sparsity;
        float direction = gradient, value = values.v[k] * (1 - now.rate * now.fade * u.decay);
        if (has_velocity)
            velocity.v[k] = direction =
                u.momentum * velocity.v[k] + (u.rule == RULE_ADAM ? 1 - u.momentum : 1) * gradient;
        if (has_squares) {
            second.v[k] = u.square_decay * second.v[k] + (1 - u.square_decay) * gradient * gradient;
            direction *= (u.rule == RULE_ADAM ? now.correction : 1) / sqrt(second.v[k] + u.epsilon);
        }
        if (u.rule == RULE_NESTEROV)
            second.v[k] = gradient + u.momentum * direction;
        else
            value -= now.rate * u.rate * direction;
        values.v[k] = value - WITHIN(value, -pull, pull);
    }
    store(memory + op->out + item, values, lanes);
    if (has_velocity)
        store(state, velocity, lanes);
    if (has_squares || u.rule == RULE_NESTEROV)
        store(state + op->items, second, lanes);
}

/* in: the values. out: their running mean. */
FUNCTION void blend(floats memory, operation op, word item, word lanes) {
    const float share = CONTROL->now.blend;
    if (share > 0)
        store(memory + op->out + item,
              plus(times(load(memory + op->out + item, lanes), quad_of(1 - share), lanes),
                   times(load(INPUT(0) + item, lanes), quad_of(share), lanes), lanes),
              lanes);
}

/* in: G, its square, and in the first iteration the sum of its squares, which scales x. */
FUNCTION void muon_factor(floats memory, operation op, word item) {
    const struct op_muon m = op->muon;
    const float shrink = op->in[2] ? 1 / (sqrt(*INPUT(2)) + m.epsilon) : 1;
    memory[op->out + item] =
        sqrt(shrink) * ((item % (m.size + 1) == 0 ? m.a : 0) +
                        shrink * (m.b * INPUT(0)[item] + m.c * shrink * INPUT(1)[item]));
}
