/* What config.json and README.md say about a timm model. */
#ifndef SAEP_IO_BACKBONE_CONFIG_H
#define SAEP_IO_BACKBONE_CONFIG_H

#include "net/backbone.h"

enum { COLOURS = 3 };

struct timm_config {
    char architecture[64];
    struct provenance provenance;
    struct shape input;
    double mean[COLOURS], deviation[COLOURS]; /* of pixels / 255 */
};

saep_status timm_config_read(const char *path, struct timm_config *config, saep_error *error);

/* From the front matter, if that names one. */
saep_status card_read_licence(const char *path, struct provenance *provenance, saep_error *error);

#endif
