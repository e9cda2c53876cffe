/* Who decodes Parquet files. */
#ifndef SAEP_IO_TABLES_PARQUET_H
#define SAEP_IO_TABLES_PARQUET_H

#include "base/status.h"

/* As saep_data_set_parquet_opener. */
void parquet_set_opener(saep_parquet_opener opener);

#endif
