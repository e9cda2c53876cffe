#include "search/size.h"

/* The header's numbers grow by a digit here and there as members are added. */
enum { BASE_SLACK = 64, MEMBER_SLACK = 8, TRUNK_SLACK = 1 /* these two for each layer */ };

struct size {
    size_t bytes;
    struct footprint footprint;
};

/* The model borrows everything. Without a design it has no member. */
static saep_status size_of(const struct sizing *sizing, const struct network *network,
                           const struct design *design, struct size *size, saep_error *error) {
    const struct search_settings *settings = sizing->settings;
    int head = network->layer_count - 1;
    struct member member = {settings->rounds, .weight = 1.0 / 3, .heads = &head, .head_count = 1};
    if (design) {
        member.depth = design->depth;
        member.architecture = (char *)design->name;
    }
    const struct model model = {*problem_schema(sizing->problem, sizing->encoded),
                                sizing->encoded->encoding.features,
                                *network,
                                &member,
                                design != NULL,
                                sizing->budget->precision,
                                .backbone = settings_provenance(settings),
                                .rows = sizing->problem->rows};
    *size = (struct size){0};
    if (settings->integer)
        TRY(footprint_of(&model, &size->footprint, error));
    return model_file_bytes(&model, &size->bytes, error);
}

saep_status size_raise(const struct sizing *sizing, const struct network *network,
                       const struct network *trunk, const struct design *design,
                       struct spending *size, saep_error *error) {
    const struct budget *budget = sizing->budget;
    const struct network shared =
        trunk ? *trunk : (struct network){network->input, .slots = network->slots};
    struct size base, whole;
    TRY(size_of(sizing, &shared, NULL, &base, error));
    TRY(size_of(sizing, network, design, &whole, error));
    const struct latency base_latency = latency_of(&budget->costs, &shared, budget->precision);
    const double encoding =
        latency_of_statistics(&budget->costs, &sizing->encoded->encoding.features) +
        latency_of_front_end(&budget->costs, sizing->problem->schema);
    struct latency latency = latency_of(&budget->costs, network, budget->precision);
    latency.microseconds -= base_latency.microseconds;
    latency.bytes_read -= base_latency.bytes_read;
    latency.bytes_held -= base_latency.bytes_held;
    const int slack = design->recipe.tuning.from ? TRUNK_SLACK : MEMBER_SLACK;
    size->bytes = MAX(size->bytes, (double)(whole.bytes - base.bytes) +
                                       slack * (network->layer_count - shared.layer_count));
    size->base_bytes =
        MAX(size->base_bytes, (double)base.bytes + BASE_SLACK + TRUNK_SLACK * shared.layer_count);
    size->base_constants = MAX(size->base_constants, base.footprint.constants);
    const double constants =
        MAX(size->footprint.constants, whole.footprint.constants - base.footprint.constants);
    const double operations = MAX(size->footprint.operations, whole.footprint.operations);
    whole.footprint.shared_operations = base.footprint.operations;
    size->footprint = footprint_join(size->footprint, whole.footprint);
    size->footprint.constants = constants;
    size->footprint.operations = operations;
    size->latency = latency.microseconds >= size->latency.microseconds ? latency : size->latency;
    size->base_latency =
        MAX(size->base_latency, latency_microseconds(&budget->costs, base_latency) + encoding);
    return SAEP_OK;
}
