#include "io/tables/teacher_file.h"

#include "base/memory.h"
#include "io/tables/score_sheet.h"
#include "task/task.h"

static saep_status match_rows(const struct raw *training, struct score_sheet *sheet,
                              saep_error *error) {
    const size_t rows = raw_rows(training), own = sheet->table->rows;
    sheet->join = (struct join){
        {training->table, sheet->table}, {"the data", "the teacher"}, .numbers_need_name = true};
    if (training->table)
        TRY(join_find(&sheet->join, error));
    if (sheet->join.missing || (own != rows && own != rows + 1)) /* one more may be a header */
        return FAIL(error, SAEP_BAD_DATA,
                    "it predicts %zu of the data's %zu rows; it needs one prediction for each",
                    sheet->join.missing ? rows - sheet->join.missing : own, rows);
    return SAEP_OK;
}

static saep_status read_votes(const struct score_sheet *sheet, float *soft, saep_error *error) {
    const size_t rows = sheet->terms->rows.count;
    const size_t classes = (size_t)sheet->terms->schema->class_count;
    int32_t *votes = NEW(int32_t, rows);
    const saep_status status =
        votes ? score_sheet_read_votes(sheet, votes, error) : FAIL_MEMORY(error);
    for (size_t row = 0; status == SAEP_OK && row < rows; row++)
        soft[row * classes + (size_t)votes[row]] = 1;
    free(votes);
    return status;
}

static saep_status read_soft(struct score_sheet *sheet, float *soft, saep_error *error) {
    const int classes = sheet->terms->schema->class_count;
    TRY(score_sheet_open(sheet, error));
    if (sheet->votes)
        return read_votes(sheet, soft, error);
    enum score_kind kind;
    TRY(score_sheet_read(sheet, soft, &kind, error));
    if (classes && kind == SCORES_LOGITS)
        logits_to_probabilities(soft, sheet->terms->rows.count, classes, 1);
    return SAEP_OK;
}

saep_status teacher_file_read(const struct table *predictions, const struct raw *training,
                              const struct schema *schema, struct dataset *dataset,
                              saep_error *error) {
    struct score_terms terms = {schema, .labels = raw_rows(training),
                                .rows = {dataset->source_rows, dataset->rows}};
    struct score_sheet sheet = {.terms = &terms, .table = predictions};
    float *soft =
        dataset_allocate(dataset, dataset->rows * (size_t)schema_outputs(schema), sizeof *soft);
    saep_status status =
        soft && matcher_add_all(&terms.classes, schema->classes, (size_t)schema->class_count)
            ? match_rows(training, &sheet, error)
            : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = read_soft(&sheet, soft, error);
    dataset->targets.soft = soft;
    score_sheet_close(&sheet);
    matcher_free(&terms.classes);
    return status;
}
