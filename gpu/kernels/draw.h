/* The first launch of a step, or of a block of a sweep: one group for each job picks its rows.
 * in: the job's rows. out: struct drawn for each. aside: the epoch's order. */

enum { SWAPS = GROUP_THREADS / 2 };

FUNCTION int random_shift(wide key, word counter, word most, word size) {
    most = LESSER(most, size - 1);
    return (int)keyed_below(key, counter, 2 * most + 1) - (int)most;
}

FUNCTION void draw_row(floats memory, operation op, word index, word place) {
    GLOBAL const word *slices = AT(word, op->slices);
    GLOBAL struct drawn *drawn = AT(struct drawn, op->out) + index;
    const word first = slices[op->rows + slices[index]];
    const wide key =
        keyed(keyed(~joined(op->draw.seed[0], op->draw.seed[1]), CONTROL->step), first);
    const word counter = (index - first) * (op->draw.moves + op->draw.lucks);
    drawn->row = AT(word, op->in[0])[place];
    drawn->place = place;
    drawn->position = index - first;
    drawn->key[0] = (word)key;
    drawn->key[1] = (word)(key >> 32);
    drawn->down = random_shift(~key, counter, op->draw.shift, op->picture.height);
    drawn->across = random_shift(~key, counter + 1, op->draw.shift, op->picture.width);
    drawn->flip = op->draw.flip && (keyed(~key, counter + 2) & 1);
    for (word i = 0; i < op->draw.lucks; i++)
        drawn->luck[i] = (word)(keyed(~key, counter + op->draw.moves + i) >> 32);
}

FUNCTION void advance(floats memory, operation op, word next, word shuffles) {
    GLOBAL struct control *control = CONTROL;
    if (op->kind == OP_TAKE) {
        control->sweeping = LESSER(op->rows, control->rows - control->rows_done);
        control->rows_done += control->sweeping;
    } else if (control->steps_done < control->steps) {
        control->learning = op->rows;
        control->now = control->schedule[control->steps_done++];
        control->step++;
        control->next = next;
        control->shuffles = shuffles;
    } else {
        control->learning = 0;
    }
}

/* Fisher and Yates's shuffle, SWAPS swaps at a time: a thread takes one of the places that they
 * touch, and undoes them from the last to find whose value ends up there. */
KERNEL void draw(floats memory, word owners) {
    SHARED word chosen[SWAPS];
    SHARED struct op own_copy;
    const operation op = own_op(memory, owners, &own_copy);
    GLOBAL const struct control *control = CONTROL;
    GLOBAL word *order = AT(word, op->aside);
    const word count = op->draw.count;
    const word batch = op->kind == OP_DRAW && control->steps_done < control->steps ? op->rows : 0;
    const wide key = scramble(joined(op->draw.seed[0], op->draw.seed[1]));
    word next = control->next, shuffles = control->shuffles;
    for (word filled = 0; filled < batch;) {
        for (word left = next == 0 ? count : 0; left > 1;) {
            const word swaps = LESSER(left - 1, (word)SWAPS);
            if (THREAD < swaps)
                chosen[THREAD] = keyed_below(
                    key, (wide)shuffles * (count - 1) + count - left + THREAD, left - THREAD);
            BARRIER();
            const word own = LESSER(THREAD / 2, swaps - 1);
            const word to = THREAD % 2 ? chosen[own] : left - 1 - own;
            word from = to;
            UNROLL
            for (int swap = SWAPS - 1; swap >= 0; swap--) {
                const word last = left - 1 - swap;
                if ((word)swap < swaps)
                    from = from == last ? chosen[swap] : from == chosen[swap] ? last : from;
            }
            const word value = order[from];
            BARRIER();
            order[to] = value;
            left -= swaps;
        }
        BARRIER();
        const word taken = LESSER(batch - filled, count - next);
        for (word i = THREAD; i < taken; i += GROUP_THREADS)
            draw_row(memory, op, filled + i, order[next + i]);
        shuffles += next == 0;
        next = (next + taken) % count;
        filled += taken;
        BARRIER();
    }
    /* A sweep's last block is filled up with its last row. */
    if (op->kind == OP_TAKE && control->rows_done < control->rows)
        for (word i = THREAD; i < op->rows; i += GROUP_THREADS)
            draw_row(memory, op, i, LESSER(control->rows_done + i, control->rows - 1));
    BARRIER();
    if (THREAD == 0)
        advance(memory, op, next, shuffles);
}
