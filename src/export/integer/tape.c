/* Writing a program's constants, and planning its arena. */
#include "data/signals/fourier.h"
#include "export/integer/compiler.h"

static const char TOO_WIDE[] = "its values span too many digits for 16 bits";

/* A word that names a room, and may name a step too. */
struct use {
    size_t word;
    int room, code;
};

static double fitted(struct compiler *compiler, double value, double most) {
    value = round(value);
    if (value >= -most - 1 && value <= most)
        return value;
    if (!compiler->counting && !compiler->refusal)
        compiler->refusal = TOO_WIDE;
    return 0;
}

void put_word(struct compiler *compiler, double value) {
    const int32_t word = (int32_t)fitted(compiler, value, INT32_MAX);
    compiler->program->end.word++;
    if (!compiler->counting)
        buffer_add(&compiler->program->words, &word, sizeof word);
}

void put_half(struct compiler *compiler, double value) {
    const int16_t half = (int16_t)fitted(compiler, value, INT16_MAX);
    compiler->program->end.half++;
    if (!compiler->counting)
        buffer_add(&compiler->program->halves, &half, sizeof half);
}

void put_byte(struct compiler *compiler, double value) {
    const int8_t byte = (int8_t)fitted(compiler, value, INT8_MAX);
    compiler->program->end.byte++;
    if (!compiler->counting)
        buffer_add(&compiler->program->bytes, &byte, sizeof byte);
}

void put_words(struct compiler *compiler, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        put_word(compiler, values[i]);
}

void put_ratio(struct compiler *compiler, double ratio) {
    int shift = 0;
    while (shift < 31 && ldexp(ratio, shift) < 0.9995)
        shift++;
    const double code = 32 * round(ldexp(ratio, shift + 10)) + shift;
    put_half(compiler, !(ratio >= 0 && ratio <= MOST_RATIO) ? NAN
                       : code > INT16_MAX                   ? code - 65536
                                                            : code);
}

void put_cosines(struct compiler *compiler, size_t frame) {
    float cosines[MOST_FRAME];
    fourier_cosines(frame, cosines);
    for (size_t k = 0; k <= frame / 4; k++)
        put_half(compiler, 32768.0 * cosines[k] - 1);
}

bool put_blanks(struct compiler *compiler, struct mark counts) {
    struct mark *end = &compiler->program->end;
    if (compiler->counting)
        *end = (struct mark){end->word + counts.word, end->half + counts.half,
                             end->byte + counts.byte};
    return compiler->counting;
}

int new_room(struct compiler *compiler, size_t size) {
    buffer_add(&compiler->rooms, &(struct room){size, .donor = NOWHERE}, sizeof(struct room));
    return compiler->rooms.failed ? NOWHERE
                                  : (int)(compiler->rooms.length / sizeof(struct room)) - 1;
}

void allow_overlap(struct compiler *compiler, int room, int donor, size_t lead) {
    if (compiler->rooms.failed)
        return;
    room_at(compiler, room)->donor = donor;
    room_at(compiler, room)->lead = lead;
}

static void put_use(struct compiler *compiler, int room, int code) {
    if (room >= 0 && !compiler->rooms.failed) {
        struct room *own = room_at(compiler, room);
        own->born = own->born ? own->born : compiler->steps;
        own->last = compiler->steps;
        buffer_add(&compiler->uses, &(struct use){compiler->program->end.word, room, code},
                   sizeof(struct use));
    }
    put_word(compiler, code ? 32 * room + code : room);
}

void put_step(struct compiler *compiler, enum code code, int room) {
    compiler->steps++;
    compiler->program->codes |= 1U << code;
    put_use(compiler, room, (int)code);
}

void put_place(struct compiler *compiler, int room) {
    put_use(compiler, room, 0);
}

/* How far after the start of room `low` room `high` may begin. */
static size_t clearance(const struct room *rooms, int low, int high) {
    const bool given = rooms[low].donor == high && rooms[high].last == rooms[low].born;
    return given ? MIN(rooms[low].lead, rooms[low].size) : rooms[low].size;
}

/* The lowest offset that suits the `placed` rooms that follow it, going round. */
static size_t find_offset(const struct room *rooms, int count, int index, int placed) {
    const struct room *own = &rooms[index];
    size_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = index + 1; i <= index + placed; i++) {
            const int at = i < count ? i : i - count;
            const struct room *other = &rooms[at];
            if (other->born > own->last || own->born > other->last)
                continue;
            const size_t end = other->offset + clearance(rooms, at, index);
            if (offset < end && other->offset < offset + clearance(rooms, index, at)) {
                offset = end;
                moved = true;
            }
        }
    }
    return offset;
}

/* Places the rooms backwards from `first`, going round, and gives the arena's size. */
static size_t lay_out(struct room *rooms, int count, int first) {
    size_t arena = 0;
    for (int placed = 0; placed < count; placed++) {
        const int index = (first + count - placed) % count;
        rooms[index].offset = find_offset(rooms, count, index, placed);
        arena = MAX(arena, rooms[index].offset + rooms[index].size);
    }
    return arena;
}

/* Backwards from the end suits overlaps. But in a deep network the largest room may then lie high,
 * so the other try begins with the last of those that write over that one in turn. */
static size_t lay_out_best(struct room *rooms, int count) {
    int first = 0;
    for (int i = 1; i < count; i++)
        first = rooms[i].size > rooms[first].size ? i : first;
    for (int i = first + 1; i < count; i++)
        first = clearance(rooms, i, first) < rooms[i].size ? i : first;
    const size_t from_largest = lay_out(rooms, count, first),
                 from_end = lay_out(rooms, count, count - 1);
    return from_largest < from_end ? lay_out(rooms, count, first) : from_end;
}

void place_rooms(struct compiler *compiler) {
    struct program *program = compiler->program;
    if ((compiler->failed |=
         compiler->rooms.failed || compiler->uses.failed || program->words.failed))
        return;
    const int count = (int)(compiler->rooms.length / sizeof(struct room));
    program->arena = count ? lay_out_best(room_at(compiler, 0), count) : 0;
    if (program->arena >= INT32_MAX / 32)
        compiler->refusal = "its layers are too large";
    for (size_t i = 0; !compiler->counting && i < compiler->uses.length / sizeof(struct use); i++) {
        const struct use use = ((const struct use *)compiler->uses.bytes)[i];
        const size_t offset = room_at(compiler, use.room)->offset;
        ((int32_t *)program->words.bytes)[use.word] =
            (int32_t)(use.code ? 32 * offset + (size_t)use.code : offset);
    }
}
