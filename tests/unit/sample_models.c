#include "sample_models.h"

#include "model/history.h"
#include "model/packed_json.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const HEADERS[SAMPLE_COUNT] = {
    "\"rows\":\"344\",\"precision\":\"f32\",\"task\":\"multiclass\",\"target\":\"kind%3B\","
    "\"classes\":\"a%7Cb|"
    "gr\xc3\xbcn|z\","
    "\"inputs\":\"n,|mass;c|%22isle%22|Biscoe|Dream|Torgersen island;d/|seen;n|unused;c|empty\","
    "\"features\":\"9 4 5 13m<2 9d<2 5w<2 7h<2 1<4\","
    "\"layers\":\"e4 d20r d3 e3 d8s d3 e12@2 d16u d16r d3\","
    "\"members\":\"0 1 2 5|two folds;2 2 9|deep\"",

    "\"precision\":\"f32\",\"task\":\"regression\",\"inputs\":\"n|x;n|y\",\"features\":\"30 2\","
    "\"layers\":\"e20 d40r d13r d1 e1@1 d1\",\"members\":\"0 2 3|wide;1 0 5|linear\"",

    "\"precision\":\"f32\",\"task\":\"binary\",\"classes\":\"0|1\",\"inputs\":\"i|pixels\","
    "\"image\":\"5x7x1\","
    "\"layers\":\"d70r d2 d33r<0@1 d50r<1<3 d2 d16s<0@2 d5r<0<1<6 d2<1<2\","
    "\"members\":\"0 1 1|first;1 2 4|second;2 2 7|third\"",

    "\"precision\":\"f32\",\"task\":\"multiclass\",\"classes\":\"0|1|2|3\",\"inputs\":\"i|pixels\","
    "\"image\":\"7x6x3\","
    "\"layers\":\"c8r c8u a<1<2 p c5r g d4 p<0@1 c4s d9r<1<6 d4\","
    "\"members\":\"0 3 6|residual;1 2 10|dense head\"",
};

static const char HISTORY[] =
    "{\"rounds\": [{\"candidates\": [{\"architecture\": \"dense 20 relu\", \"depth\": 1,"
    " \"objective\": 0.123456789}], \"added\": 0, \"scores\": [-1.5e-300, 0.0], \"pruned\": null,"
    " \"reason\": \"dense  20 stays \"}], \"options\": {\"alpha\": \"0.123456789\"},"
    " \"held_out\": {\"rows\": 300, \"accuracy\": 0.75, \"auc\": null,"
    " \"confusion\": [[1, 2], [3, 4]], \"interval\": {\"accuracy\": [0.5, 1.0]}},"
    " \"pairs\": [[0.0, 0.25, 0.5], [0.25, 0.0, 0.125], [0.5, 0.125, 0.0]]}";

void history_from_text(const char *text, struct history **history) {
    json_t *object = json_loads(text, 0, NULL);
    struct buffer packed = {0};
    if (!object || packed_json_write(object, false, &packed, NULL) != SAEP_OK ||
        history_unpack(packed.bytes, packed.length, history, NULL) != SAEP_OK)
        abort();
    buffer_free(&packed);
    json_decref(object);
}

struct model *sample_model(enum sample sample, enum precision precision) {
    struct model *model;
    saep_error error;
    if (synthetic_from_header(HEADERS[sample], sample, &model, &error) != SAEP_OK ||
        network_round(&model->network, precision, &error) != SAEP_OK) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    model->precision = precision;
    history_from_text(HISTORY, &model->history);
    return model;
}
