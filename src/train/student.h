/* A network in training: its weights, its optimiser's state and its lanes. */
#ifndef SAEP_TRAIN_STUDENT_H
#define SAEP_TRAIN_STUDENT_H

#include "train/embedding.h"
#include "train/lane.h"

struct learner {
    struct tensor weights, biases;
    struct embedding embedding; /* of an embedding layer, in place of those two */
    size_t gradient_count;      /* in the kernels' layout */
    float *kept;                /* weights, then biases */
};

struct student {
    const struct job *job;
    struct kernels kernels;
    struct network network;
    struct learner *learners; /* these three are per layer */
    bool *trainable;
    float **packed;
    struct lane *lanes;
};

/* Free it even if this fails. */
saep_status student_create(const struct job *job, struct student *student, saep_error *error);
void student_free(struct student *student);

/* The first lane's gradient of a layer's weights, in their own layout. */
float *student_gradient(const struct student *student, int layer);

/* Sums the lanes' gradients in order and takes a step, for one layer. Layers may go at once. */
void student_update(const struct student *student, int layer, struct moment moment);

/* After the network's weights were set from outside, and before a lane uses them. */
void student_repack(const struct student *student);

/* Setting the weights aside, and returning to them once training is over. */
void student_keep(const struct student *student);
void student_restore(const struct student *student);

#endif
