#include "search/designs.h"

#include "data/cells/numbers.h"
#include "search/distil/teacher.h"

#include <stddef.h>

enum { MOST_TEACHERS = 3, OPENING = 4, SCREENED = 'v', STUDENT = '*', FOREST = 't', NETWORK = 'n' };

enum type { WHOLE, SWITCH, FLOAT, DOUBLE };

/* Files hold the letters, so they keep their meaning. A model file is not trusted, hence the
 * ranges. */
#define FIELD(letter, field, type, low, high)                                                      \
    { letter, type, offsetof(struct design, field), low, high }
static const struct field {
    char letter;
    enum type type;
    size_t offset;
    double low, high;
} FIELDS[] = {
    FIELD('d', depth, WHOLE, 1, 8),
    FIELD('w', width, WHOLE, 0, 4096),
    FIELD('m', embedding, WHOLE, 0, 16),
    FIELD('a', activation, WHOLE, 0, ACTIVATION_SILU),
    FIELD('h', dense_head, SWITCH, 0, 1),
    FIELD('p', probe, SWITCH, 0, 1),
    FIELD('H', handicap, DOUBLE, 0, 2),
    FIELD('k', detail, WHOLE, 0, 16),
    FIELD('l', length, DOUBLE, 1e-6, 1e18),
    FIELD('s', size_share, DOUBLE, 0, 1),
    FIELD('o', recipe.optimizer, WHOLE, 0, OPTIMIZER_MUON),
    FIELD('u', recipe.dropout, FLOAT, 0, 0.9),
    FIELD('y', recipe.weight_decay, FLOAT, 0, 10),
    FIELD('f', recipe.flip, WHOLE, 0, 1),
    FIELD('x', recipe.embedding.muted, WHOLE, 0, 7),
    FIELD('L', recipe.trees.leaves, WHOLE, 2, 1024),
    FIELD('D', recipe.trees.depth, WHOLE, 1, 64),
    FIELD('O', recipe.trees.oblivious, WHOLE, 0, 1),
    FIELD('B', recipe.trees.bins, WHOLE, 4, 255),
    FIELD('R', recipe.trees.row_share, FLOAT, 0.01, 1),
    FIELD('C', recipe.trees.column_share, FLOAT, 0.01, 1),
    FIELD('T', recipe.trees.tries, FLOAT, 0, 256),
    FIELD('P', recipe.trees.ridge, FLOAT, 1e-3, 1e6),
    FIELD('N', recipe.trees.least_rows, FLOAT, 0.5, 1e6),
};

static double field_of(const struct design *design, const struct field *field) {
    const void *at = (const char *)design + field->offset;
    return field->type == WHOLE    ? *(const int *)at
           : field->type == SWITCH ? *(const bool *)at
           : field->type == FLOAT  ? (double)*(const float *)at
                                   : *(const double *)at;
}

static void set_field(struct design *design, const struct field *field, double value) {
    void *at = (char *)design + field->offset;
    value = CLAMP(value, field->low, field->high);
    if (field->type == WHOLE)
        *(int *)at = (int)value;
    else if (field->type == SWITCH)
        *(bool *)at = value != 0;
    else if (field->type == FLOAT)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

/* False if the space, as it is set, has no such family. */
static bool first_design(const struct search *search, bool forest, struct design *first) {
    struct search_settings settings = search->settings;
    settings.candidates_per_round = settings.random_proposals = false;
    const struct context opening = {search->context.problem, &settings, search->context.space,
                                    .work = search->context.work,
                                    .work_left = search->context.work};
    struct design designs[OPENING] = {0};
    const int count = opening.space->propose(&opening, designs, OPENING);
    for (int i = 0; i < count; i++)
        if (design_is_forest(&designs[i]) == forest) {
            *first = designs[i];
            return true;
        }
    return false;
}

static void write_design(const struct search *search, const struct design *design,
                         struct buffer *text) {
    struct design first;
    if (!first_design(search, design_is_forest(design), &first))
        return;
    buffer_print(text, "%s%c", text->length ? " " : "",
                 design_is_forest(design) ? FOREST : NETWORK);
    for (const struct field *field = FIELDS; field < FIELDS + COUNT_OF(FIELDS); field++)
        if (field_of(design, field) != field_of(&first, field))
            buffer_print(text, "%c%.4g", field->letter, field_of(design, field));
    if (design->view->plan.screened)
        buffer_print(text, "%c1", SCREENED);
}

saep_status designs_write(const struct search *search, const struct ensemble *ensemble,
                          struct buffer *text, saep_error *error) {
    const struct candidate *student = member_of(search, ensemble, 0);
    const struct ensemble *members = student->teacher ? &student->teacher->ensemble : ensemble;
    for (int place = 0; (search->context.space->work || search->context.space->usual_bytes) &&
                        !search->settings.backbone && place < members->size;
         place++) {
        int heavier = 0;
        for (int other = 0; other < members->size; other++)
            heavier += !member_of(search, members, other)->design.base_count &&
                       (members->weights[other] > members->weights[place] ||
                        (members->weights[other] == members->weights[place] && other < place));
        const struct design *design = &member_of(search, members, place)->design;
        if (design->base_count && !heavier) /* its first base stands for a residual forest */
            design = &search->context.candidates[design->bases->candidate].design;
        if (!design->base_count && (!student->teacher || heavier < MOST_TEACHERS))
            write_design(search, design, text);
    }
    if (student->teacher && text->length)
        buffer_print(text, " %c%.0f:%d", STUDENT, student->planned_bytes, student->design.variant);
    return buffer_status(text, error);
}

static const char *read_fields(const struct search *search, const char *at, struct design *design) {
    while (at && *at && *at != ' ') {
        const char letter = *at;
        double value;
        at = number_scan(at + 1, '.', &value);
        for (const struct field *field = FIELDS; at && field < FIELDS + COUNT_OF(FIELDS); field++)
            if (field->letter == letter &&
                (field->letter >= 'a' || field->letter == 'H' || design_is_forest(design)))
                set_field(design, field, value);
        if (letter == SCREENED)
            design->view = &search->context.problem->views[search->context.problem->view_count - 1];
    }
    return at;
}

saep_status designs_read(const struct search *search, struct design *designs, int room, int *count,
                         saep_error *error) {
    int passed = search->designs_read;
    *count = 0;
    for (const char *at = search->settings.designs;
         *count < room && (*at == FOREST || *at == NETWORK); at += *at == ' ') {
        struct design design = {0};
        const bool known = first_design(search, *at == FOREST, &design);
        design.view = search->context.problem->views;
        design.variant = search->designs_read + *count;
        if (!(at = read_fields(search, at + 1, &design)))
            return FAIL(error, SAEP_BAD_MODEL,
                        "--like: the model's record of its designs is damaged");
        if (known && passed-- <= 0)
            designs[(*count)++] = design;
    }
    return SAEP_OK;
}

struct student_plan designs_student(const char *text) {
    const char *at = strchr(text, STUDENT);
    double bytes = 0, shape = 0;
    at = at ? number_scan(at + 1, '.', &bytes) : NULL;
    if (!at || *at != ':' || !number_scan(at + 1, '.', &shape))
        return (struct student_plan){0};
    return (struct student_plan){CLAMP(bytes, 1, 1e9),
                                 .shape = (int)CLAMP(shape, 0, STUDENT_DEEPEST)};
}
