#include "export/onnx/tree_walk.h"

#include "base/memory.h"
#include "export/onnx/quantised.h"
#include "net/forest.h"

/* The splits of all trees are numbered first and the leaves after them, so a child's number is
 * above its parent's. Each list ends with a spare split, whose children are 0, for the rows that
 * have reached a leaf. */
struct walk {
    const struct network *network;
    const uint32_t *word;
    int32_t *features, *children; /* the right child, then the left */
    uint8_t *least, *most;        /* of the bins that go right */
    int32_t next_split, next_leaf;
    int depth;
};

static int32_t list_node(struct walk *walk, uint32_t splits, int depth) {
    walk->depth = MAX(walk->depth, depth);
    if (!splits)
        return walk->next_leaf++;
    const size_t at = (size_t)walk->next_split++;
    const struct tree_split split = split_of_word(*walk->word++);
    const uint8_t missing = missing_bin(walk->network->slots[split.feature]);
    walk->features[at] = (int32_t)split.feature;
    walk->least[at] = (uint8_t)(split.bin + (split.test != TEST_EQUAL));
    walk->most[at] = split.test == TEST_EQUAL
                         ? (uint8_t)split.bin
                         : (uint8_t)MAX(0, missing - (split.test == TEST_ABOVE_AND_KNOWN));
    walk->children[2 * at + 1] = list_node(walk, split.left_splits, depth + 1);
    walk->children[2 * at] = list_node(walk, splits - 1 - split.left_splits, depth + 1);
    return (int32_t)at;
}

/* Stored narrow, to keep the file small. */
static int widened(struct onnx_graph *graph, const void *values, enum onnx_type type,
                   int64_t count) {
    const int stored = onnx_tensor(graph, values, type, (struct onnx_dims){1, {count}});
    return onnx_cast(graph, stored, type == ONNX_UINT8 ? ONNX_FLOAT : ONNX_INT64);
}

/* From nodes[N][trees] at the roots to the leaves' indexes. */
static int descend(struct onnx_graph *graph, const struct walk *walk, int bins, int nodes) {
    const int64_t count = (int64_t)walk->next_split + 1;
    const int spare = onnx_integer(graph, walk->next_split);
    const int features = widened(graph, walk->features, ONNX_INT32, count);
    const int children = widened(graph, walk->children, ONNX_INT32, 2 * count);
    const int least = widened(graph, walk->least, ONNX_UINT8, count);
    const int most = widened(graph, walk->most, ONNX_UINT8, count);
    for (int level = 0; level < walk->depth; level++) {
        const int splits = ONNX(graph, "Min", nodes, spare);
        const int wanted = ONNX(graph, "Gather", features, splits);
        onnx_set_integer(graph, "axis", 1);
        const int found = ONNX(graph, "GatherElements", bins, wanted);
        const int below = ONNX(graph, "Less", found, ONNX(graph, "Gather", least, splits));
        const int above = ONNX(graph, "Greater", found, ONNX(graph, "Gather", most, splits));
        const int left = onnx_cast(graph, ONNX(graph, "Or", below, above), ONNX_INT64);
        const int places = ONNX(graph, "Add", ONNX(graph, "Add", splits, splits), left);
        nodes = ONNX(graph, "Max", nodes, ONNX(graph, "Gather", children, places));
    }
    return ONNX(graph, "Sub", nodes, spare);
}

bool onnx_walk_trees(struct onnx_network *writer, const struct layer *layer,
                     struct onnx_forms *out) {
    struct onnx_graph *graph = writer->graph;
    const size_t trees = (size_t)layer->trees, splits = layer_leaves(layer) - trees;
    OWNED int32_t *roots = NEW(int32_t, trees + 3 * (splits + 1));
    OWNED uint8_t *bounds = NEW(uint8_t, 2 * (splits + 1));
    OWNED float *values = NEW(float, layer->weight_count);
    if (!roots || !bounds || !values)
        return false;
    struct walk walk = {writer->network,
                        layer->words,
                        .features = roots + trees,
                        .children = roots + trees + splits + 1,
                        .least = bounds,
                        .most = bounds + splits + 1,
                        .next_leaf = (int32_t)splits};
    for (size_t tree = 0, i = 0; tree < trees; tree++) {
        roots[tree] = list_node(&walk, *walk.word++, 0);
        for (; i < ((size_t)walk.next_leaf - splits) * (size_t)layer->units; i++)
            values[i] = layer->weights[i] / (writer->scales ? writer->scales[tree] : 1);
    }
    /* A column of zeros gives the roots a row for each of the batch's. */
    const int column = onnx_columns(graph, writer->bins, (int64_t[]){0}, 1);
    const int zeros =
        onnx_cast(graph, ONNX(graph, "Less", column, onnx_float(graph, 0)), ONNX_INT64);
    const int starts = ONNX(graph, "Add", zeros, widened(graph, roots, ONNX_INT32, layer->trees));
    const int leaves = descend(graph, &walk, writer->bins, starts);
    const int table = onnx_steps(writer, values, (int64_t)layer_leaves(layer), layer->units);
    const int reached = onnx_rescale(writer, ONNX(graph, "Gather", table, leaves), layer->trees);
    const int axis = onnx_list(graph, (int64_t[]){1}, 1);
    onnx_set_integer(graph, "keepdims", 0);
    out->flat = ONNX(graph, "ReduceSum", reached, axis);
    return table != 0;
}
