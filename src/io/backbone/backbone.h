/* Reads a timm model from a folder as its hub serves it: config.json, model.safetensors and, if it
 * is there, README.md. */
#ifndef SAEP_IO_BACKBONE_BACKBONE_H
#define SAEP_IO_BACKBONE_BACKBONE_H

#include "net/backbone.h"

#define BACKBONE_DOWNLOAD "hf download timm/resnet18.a1_in1k --local-dir FOLDER"

/* `folder` may also be the path of the weights or of config.json. `backbone` is overwritten, and
 * empty after a failure. */
saep_status backbone_read(const char *folder, struct backbone *backbone, saep_error *error);

#endif
