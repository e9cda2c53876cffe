/* A column for each member, kept or pruned; a block for each layer, above all that it reads. */
#include "base/memory.h"
#include "report/model_figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define COLUMN_WIDTH 108.0
#define BLOCK_WIDTH 92.0
#define BLOCK_HEIGHT 22.0
#define LEVEL_HEIGHT 44.0
#define OUTPUT_Y 44.0
#define DEEPEST_DRAWN 40 /* of a pruned member, for whose depth a file may claim anything */

struct column {
    int round;
    const struct member *member; /* NULL: pruned */
    int depth;                   /* of a pruned member; 0 if unknown */
    int height;                  /* the highest level taken by a layer */
};

/* Level 0 is the input's, so a layer there is not drawn. */
struct place {
    bool wanted;
    int column, level;
};

struct drawing {
    const struct model *model;
    struct column *columns;
    int column_count, levels;
    struct place *places; /* per layer */
    struct panel *panel;
};

static bool was_kept(const struct model *model, size_t round,
                     const struct round_candidate *candidate) {
    for (int i = 0; i < model->member_count; i++)
        if ((size_t)model->members[i].round == round &&
            strcmp(model->members[i].architecture, candidate->architecture) == 0)
            return true;
    return false;
}

/* Keeps the columns in the order of their rounds. */
static void add_column(struct drawing *drawing, struct column column) {
    int at = drawing->column_count++;
    for (; at > 0 && drawing->columns[at - 1].round > column.round; at--)
        drawing->columns[at] = drawing->columns[at - 1];
    drawing->columns[at] = column;
}

static int column_of_round(const struct drawing *drawing, int round) {
    for (int i = 0; i < drawing->column_count; i++)
        if (drawing->columns[i].round == round)
            return i;
    return -1;
}

/* One network of each member, and what it reads: in the linked space, other rounds' layers. */
static void choose_columns(struct drawing *drawing) {
    const struct model *model = drawing->model;
    for (int i = 0; i < model->member_count; i++) {
        add_column(drawing, (struct column){model->members[i].round, &model->members[i], 0, 0});
        drawing->places[model->members[i].heads[0]].wanted = true;
    }
    for (size_t round = 0; round < model->history->round_count; round++) {
        const struct round_candidate *added = round_added(&model->history->rounds[round]);
        const bool embedded = model->network.slots != NULL; /* which a depth does not count */
        if (added && !was_kept(model, round, added))
            add_column(drawing,
                       (struct column){.round = (int)round,
                                       .depth = MIN(added->depth, DEEPEST_DRAWN) + embedded});
    }
    for (int i = model->network.layer_count - 1; i >= 0; i--) {
        const struct layer *layer = &model->network.layers[i];
        if (drawing->places[i].wanted && column_of_round(drawing, layer->round) < 0)
            add_column(drawing, (struct column){.round = layer->round});
        for (int k = 0; drawing->places[i].wanted && k < layer->source_count; k++)
            if (layer->sources[k] != NETWORK_INPUT)
                drawing->places[layer->sources[k]].wanted = true;
    }
}

/* A round may have several members; a layer then goes with the one that reads it. */
static void assign_columns(struct drawing *drawing) {
    const struct network *network = &drawing->model->network;
    for (int i = 0; i < network->layer_count; i++)
        drawing->places[i].column = column_of_round(drawing, network->layers[i].round);
    for (int i = 0; i < drawing->column_count; i++)
        if (drawing->columns[i].member)
            drawing->places[drawing->columns[i].member->heads[0]].column = i;
    for (int i = network->layer_count - 1; i >= 0; i--) {
        const struct layer *layer = &network->layers[i];
        for (int k = 0; drawing->places[i].wanted && k < layer->source_count; k++) {
            const int source = layer->sources[k];
            if (source != NETWORK_INPUT && network->layers[source].round == layer->round)
                drawing->places[source].column = drawing->places[i].column;
        }
    }
}

static void assign_levels(struct drawing *drawing) {
    const struct network *network = &drawing->model->network;
    for (int i = 0; i < network->layer_count; i++) {
        struct place *place = &drawing->places[i];
        if (!place->wanted)
            continue;
        int below = drawing->columns[place->column].height;
        for (int k = 0; k < network->layers[i].source_count; k++)
            if (network->layers[i].sources[k] != NETWORK_INPUT)
                below = MAX(below, drawing->places[network->layers[i].sources[k]].level);
        place->level = drawing->columns[place->column].height = below + 1;
    }
    for (int i = 0; i < drawing->column_count; i++)
        drawing->levels =
            MAX(drawing->levels, MAX(drawing->columns[i].height, drawing->columns[i].depth + 1));
}

static struct point centre(const struct drawing *drawing, int column, int level) {
    const double margin = (drawing->panel->width - drawing->column_count * COLUMN_WIDTH) / 2;
    return (struct point){margin + (column + 0.5) * COLUMN_WIDTH,
                          OUTPUT_Y + 24 + (drawing->levels + 1 - level) * LEVEL_HEIGHT};
}

static const char *column_colour(const struct drawing *drawing, int column) {
    return palette(round_style((size_t)drawing->columns[column].round));
}

static void draw_block(struct panel *panel, struct point at, double width, struct stroke edge,
                       const char *label) {
    /* First in the page's own colour, to hide the lines that pass behind. */
    for (int tinted = 0; tinted < 2; tinted++) {
        buffer_print(&panel->body,
                     "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%g\" rx=\"5\"",
                     at.x - width / 2, at.y - BLOCK_HEIGHT / 2, width, BLOCK_HEIGHT);
        if (tinted) {
            buffer_print(&panel->body, " fill=\"%s\" fill-opacity=\"%g\"", edge.colour,
                         edge.dashed ? 0 : 0.2 * edge.opacity);
            draw_stroke_attributes(panel, edge);
        }
        buffer_text(&panel->body, tinted ? "/>\n" : " class=\"paper\" fill=\"#fff\"/>\n");
    }
    draw_text(panel, at,
              (struct text_style){.anchor = ANCHOR_MIDDLE, .room = width - 4, .faint = edge.dashed},
              "%s", label);
}

static void draw_connection(const struct drawing *drawing, struct place source,
                            struct place target) {
    const struct point from = centre(drawing, source.column, source.level);
    const struct point to = centre(drawing, target.column, target.level);
    const bool across = source.column != target.column, skips = target.level > source.level + 1;
    const double half = BLOCK_HEIGHT / 2, side = to.x - BLOCK_WIDTH / 2;
    struct buffer *out = &drawing->panel->body;
    if (skips && !across)
        buffer_print(out, "<path d=\"M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f\"", side, from.y,
                     side - 11, from.y, side - 11, to.y, side, to.y);
    else
        buffer_print(out, "<path d=\"M%.1f %.1fL%.1f %.1f\"", from.x, from.y - half, to.x,
                     to.y + half);
    buffer_text(out, " fill=\"none\"");
    draw_stroke_attributes(drawing->panel,
                           (struct stroke){column_colour(drawing, target.column), across ? 1 : 1.5,
                                           across ? 0.6 : 1, false});
    buffer_text(out, "/>\n");
}

static void draw_connections(const struct drawing *drawing) {
    const struct network *network = &drawing->model->network;
    for (int i = 0; i < network->layer_count; i++) {
        const struct place target = drawing->places[i], input = {.column = target.column};
        for (int k = 0; target.wanted && k < network->layers[i].source_count; k++) {
            const int source = network->layers[i].sources[k];
            draw_connection(drawing, source == NETWORK_INPUT ? input : drawing->places[source],
                            target);
        }
    }
}

static void draw_layer(const struct drawing *drawing, int index) {
    const struct layer *layer = &drawing->model->network.layers[index];
    const struct place place = drawing->places[index];
    const struct member *member = drawing->columns[place.column].member;
    const char *kind = layer->kind == LAYER_CONVOLUTION ? "conv" : layer_kind_name(layer->kind);
    char label[48];
    (void)snprintf(label, sizeof label, layer->weight_count ? "%s %d" : "%s",
                   member && member->heads[0] == index ? "output" : kind, layer->shape.channels);
    if (layer->trees)
        (void)snprintf(label, sizeof label, "%d trees", layer->trees);
    draw_block(drawing->panel, centre(drawing, place.column, place.level), BLOCK_WIDTH,
               (struct stroke){column_colour(drawing, place.column), 1.5, 1, false}, label);
}

/* What is gone of a pruned member: from above the layers that others still read, to its output. */
static void draw_pruned(const struct drawing *drawing, int index) {
    const struct column *column = &drawing->columns[index];
    const struct stroke dashes = {column_colour(drawing, index), 1.2, 0.9, true};
    const int top = MAX(column->depth, column->height) + 1;
    draw_line(drawing->panel, centre(drawing, index, column->height), centre(drawing, index, top),
              dashes);
    for (int level = column->height + 1; level <= top; level++)
        draw_block(drawing->panel, centre(drawing, index, level), BLOCK_WIDTH, dashes,
                   level == top ? "output" : "");
}

static void draw_column(const struct drawing *drawing, int index) {
    const struct column *column = &drawing->columns[index];
    const struct point foot = centre(drawing, index, 0);
    const struct text_style plain = {.anchor = ANCHOR_MIDDLE, .faint = !column->member};
    draw_text(drawing->panel, (struct point){foot.x, foot.y + 25}, plain, "round %d",
              column->round);
    const struct point below = {foot.x, foot.y + 40};
    if (!column->member) {
        draw_text(drawing->panel, below, plain, "pruned");
        draw_pruned(drawing, index);
        return;
    }
    if (column->member->head_count > 1)
        draw_text(drawing->panel, below, plain, "%d networks", column->member->head_count);
    const double weight = column->member->weight;
    draw_line(
        drawing->panel, centre(drawing, index, column->height), (struct point){foot.x, OUTPUT_Y},
        (struct stroke){column_colour(drawing, index), 1 + 5 * CLAMP(weight, 0, 1), 1, false});
    draw_text(drawing->panel, (struct point){foot.x + 7, OUTPUT_Y + 28}, (struct text_style){0},
              "× %.2f", weight);
}

static void draw_ends(const struct drawing *drawing) {
    const struct schema *schema = &drawing->model->schema;
    const struct stroke edge = {INK, 1, 0.5, false};
    const double width = drawing->panel->width - (COLUMN_WIDTH - BLOCK_WIDTH);
    const double middle = drawing->panel->width / 2;
    char label[80];
    if (schema->signal.length)
        (void)snprintf(label, sizeof label, "input: %d × %zu samples", schema->signal.length,
                       schema->input_count);
    else if (schema->image.channels)
        (void)snprintf(label, sizeof label, "input: %d × %d × %d pixels", schema->image.height,
                       schema->image.width, schema->image.channels);
    else
        (void)snprintf(label, sizeof label, "input: %zu column%s", schema->input_count,
                       schema->input_count == 1 ? "" : "s");
    draw_block(drawing->panel, (struct point){middle, centre(drawing, 0, 0).y}, width, edge, label);
    (void)snprintf(label, sizeof label,
                   schema->class_count ? "weighted sum: %d classes" : "weighted sum: one value",
                   schema->class_count);
    draw_block(drawing->panel, (struct point){middle, OUTPUT_Y}, width, edge, label);
}

void ensemble_drawing(const struct model *model, struct chart *chart) {
    buffer_text(&chart->caption, "A block is a layer, with its number of units, coloured by the "
                                 "round that trained it; lines lead up from the layers that it "
                                 "reads. Dashed blocks were pruned and are not in the file.");
    const size_t layers = (size_t)model->network.layer_count;
    const size_t most_columns = (size_t)model->member_count + model->history->round_count + layers;
    OWNED struct column *columns = NEW(struct column, most_columns);
    OWNED struct place *places = NEW(struct place, layers);
    struct panel *panel = chart_panel(chart, "Members and their layers");
    struct drawing drawing = {model, columns, .places = places, .panel = panel};
    panel->body.failed |= !columns || !places;
    if (panel->body.failed)
        return;
    choose_columns(&drawing);
    assign_columns(&drawing);
    assign_levels(&drawing);
    panel->width = fmax(drawing.column_count * COLUMN_WIDTH, PANEL_WIDTH);
    panel->height = centre(&drawing, 0, 0).y + 50;
    draw_connections(&drawing);
    for (int i = 0; i < drawing.column_count; i++)
        draw_column(&drawing, i);
    for (int i = 0; i < model->network.layer_count; i++)
        if (places[i].wanted)
            draw_layer(&drawing, i);
    draw_ends(&drawing);
}
