#include "export/onnx/forest.h"

#include "base/memory.h"
#include "export/onnx/tree_walk.h"
#include "net/forest.h"

#include <math.h>

enum { TREE, NODE, FEATURE, LEFT, RIGHT, MISSING_LEFT, NODE_LISTS };
enum { LEAF_TREE, LEAF_NODE, LEAF_UNIT, LEAF_LISTS };

/* The operator's attributes: lists with an item for each node, and for each value of a leaf. */
struct tree_lists {
    const struct network *network;
    const uint32_t *word;
    int64_t *nodes[NODE_LISTS], *leaves[LEAF_LISTS];
    char **modes;
    float *bins;
    size_t node_count, value_count, root, units;
    int64_t tree;
};

/* The trees read bins. For the ensemble operator, a missing value's is NaN. */
static int bins_of(struct onnx_network *writer) {
    struct onnx_graph *graph = writer->graph;
    const int64_t count = writer->network->input.channels;
    OWNED float *floats = NEW(float, 2 * (size_t)count);
    for (int64_t i = 0; floats && i < count; i++) {
        floats[i] = bins_per_slot(writer->network->slots[i]);
        floats[count + i] = missing_bin(writer->network->slots[i]);
    }
    if (!floats)
        return 0;
    const struct onnx_dims each = {1, {count}};
    const int moved = ONNX(graph, "Add", writer->lookup.positions, onnx_float(graph, BIN_OFFSET));
    const int bins =
        ONNX(graph, "Floor", ONNX(graph, "Mul", moved, onnx_floats(graph, floats, each)));
    if (writer->model->portable)
        return bins;
    const int known = ONNX(graph, "Less", bins, onnx_floats(graph, floats + count, each));
    return ONNX(graph, "Where", known, bins, onnx_float(graph, NAN));
}

/* Gives the node's number within its tree. The operator's true side is the left. */
static int64_t list_node(struct tree_lists *list, uint32_t splits) {
    static char LEAF[] = "LEAF", AT_MOST[] = "BRANCH_LEQ", OTHER[] = "BRANCH_NEQ";
    const size_t at = list->node_count++;
    list->nodes[TREE][at] = list->tree;
    list->nodes[NODE][at] = (int64_t)(at - list->root);
    list->modes[at] = LEAF;
    for (size_t unit = 0; !splits && unit < list->units; unit++, list->value_count++) {
        list->leaves[LEAF_TREE][list->value_count] = list->tree;
        list->leaves[LEAF_NODE][list->value_count] = list->nodes[NODE][at];
        list->leaves[LEAF_UNIT][list->value_count] = (int64_t)unit;
    }
    if (!splits)
        return list->nodes[NODE][at];
    const struct tree_split split = split_of_word(*list->word++);
    const bool last = split.bin == missing_bin(list->network->slots[split.feature]);
    list->modes[at] = split.test == TEST_EQUAL && !last ? OTHER : AT_MOST;
    list->bins[at] = (float)split.bin;
    list->nodes[FEATURE][at] = split.feature;
    list->nodes[MISSING_LEFT][at] =
        split.test == TEST_EQUAL ? !last : split.test == TEST_ABOVE_AND_KNOWN || last;
    list->nodes[LEFT][at] = list_node(list, split.left_splits);
    list->nodes[RIGHT][at] = list_node(list, splits - 1 - split.left_splits);
    return list->nodes[NODE][at];
}

static bool add_ensemble(struct onnx_network *writer, const struct layer *layer,
                         struct onnx_forms *out) {
    static const char *const NODE_NAMES[NODE_LISTS] = {
        "nodes_treeids",     "nodes_nodeids",      "nodes_featureids",
        "nodes_truenodeids", "nodes_falsenodeids", "nodes_missing_value_tracks_true"};
    static const char *const LEAF_NAMES[LEAF_LISTS] = {"target_treeids", "target_nodeids",
                                                       "target_ids"};
    struct onnx_graph *graph = writer->graph;
    const size_t nodes = 2 * layer_leaves(layer) - (size_t)layer->trees,
                 values = layer->weight_count;
    OWNED int64_t *integers = NEW(int64_t, NODE_LISTS * nodes + LEAF_LISTS * values);
    OWNED char **modes = NEW(char *, nodes);
    OWNED float *bins = NEW(float, nodes);
    if (!integers || !modes || !bins)
        return false;
    struct tree_lists list = {writer->network, layer->words, .modes = modes, .bins = bins,
                              .units = (size_t)layer->units};
    for (size_t i = 0; i < NODE_LISTS; i++)
        list.nodes[i] = integers + i * nodes;
    for (size_t i = 0; i < LEAF_LISTS; i++)
        list.leaves[i] = integers + NODE_LISTS * nodes + i * values;
    for (; list.tree < layer->trees; list.tree++, list.root = list.node_count)
        list_node(&list, *list.word++);
    for (size_t i = 0; i < NODE_LISTS; i++)
        onnx_set_integers(graph, NODE_NAMES[i], list.nodes[i], nodes);
    for (size_t i = 0; i < LEAF_LISTS; i++)
        onnx_set_integers(graph, LEAF_NAMES[i], list.leaves[i], values);
    onnx_set_texts(graph, "nodes_modes", modes, nodes);
    onnx_set_floats(graph, "nodes_values", bins, nodes);
    onnx_set_floats(graph, "target_weights", layer->weights, values);
    onnx_set_integer(graph, "n_targets", layer->units);
    out->flat = ONNX(graph, "TreeEnsembleRegressor", writer->bins);
    return true;
}

bool onnx_forest(struct onnx_network *writer, const struct layer *layer, struct onnx_forms *out) {
    writer->bins = writer->bins ? writer->bins : bins_of(writer);
    return writer->bins &&
           (writer->model->portable ? onnx_walk_trees : add_ensemble)(writer, layer, out);
}
