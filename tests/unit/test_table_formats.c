/* Every way of saving a table gives the same rows, and a broken file says where it broke. */
#include "base/files.h"
#include "base/random.h"
#include "io/bytes/text.h"
#include "io/tables/arrow.h"
#include "packing.h"
#include "table_checks.h"

#include <math.h>
#include <stdio.h>

static const char clean[] = "x: number 1.5 - 1200\nname: category é b é\ny: classes no yes no\n";

static void dialects_match_their_clean_twin(void **state) {
    (void)state;
    static const char *const twins[] = {
        "x,name,y\n1.5,é,no\n,b,yes\n1200,é,no\n",
        "x,name,y\r\n1.5,é,no\r\nNA,b,yes\r\n1.2e3,é,no",
        "x,name,y\r1.5,é,no\r?,b,yes\r1200,é,no\r",
        "\xef\xbb\xbfx\tname\ty\n1.5\té\tno\n#N/A\tb\tyes\n1200\té\tno\n",
        "x;name;y\n1,5;é;no\nnull;b;yes\n1.200,00 €;é;no\n",
        "sep=|\nx|name|y\n1.5|é|no\nNaN|b|yes\n$1,200|é|no\n",
        " x   name y\n1.5 é\tno \nN/A  b yes\n1200 é no\n",
        "\"x\", \"name\", \"y\"\n\"1.5\", \"é\", \"no\"\n\"\", b , yes\n\"1,200\", é, no\n",
        "Sales by name\nExported,today\n\nx,name,y\n1.5,é,no\n\n,b,yes\n,,\n1200,é,no\n,,\n,,\n",
        "Sales,,\n,,\nx,name,y,,\n1.5,é,no,,\n,b,yes,,\n1200,é,no,,\n",
        "x,name,y\n1.5,é,no,\n,b,yes,\n1200,é,no,\n",
        ",x,name,y\n7,1.5,é,no\n3,,b,yes\n5,1200,é,no\n",
        "\"x\" \"name\" \"y\"\n\"1\" 1.5 é no\n\"2\" NA b yes\n\"3\" 1200 é no\n",
        "# x,name,y\n1.5,é,no\nnan,b,yes\n1200,é,no\n",
        ("% note\n@RELATION r\n@attribute x real\n@attribute 'name' {é,b}\n@attribute y {no,yes}\n"
         "@data\n1.5,é,no\n% note\n?, 'b', yes\n{0 1200}\n"),
        ("@relation r\n@attribute x real % note\n@attribute name string\n@attribute y {no,yes}\n"
         "@data\n1.5,é,no % note\n? b yes % note\n{0 1200, 1 é} % note\n")};
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        const struct account *account = account_of_text(twins[i], NULL);
        EXPECT(account, clean, NULL);
        assert_string_equal(account->values, clean);
    }
}

static void text_is_decoded_as_the_option_says(void **state) {
    (void)state;
    const char *polish = "x,miasto,y\n1,Radom,a\n2,\xa3\xf3\x64\x9f,b\n";
    EXPECT(account_of_text(polish, WITH(.encoding = "windows-1250")), "category Radom Łódź", NULL);
    EXPECT(account_of_text(polish, NULL), "", "line 3 has bytes that are not valid");
    EXPECT(account_of_text("x,y\r1,a\r2,\xe9", NULL), "", "line 3 has bytes");
    EXPECT(account_of_text(polish, WITH(.encoding = "ASCII")), "", "line 3 has bytes");
    EXPECT(account_of_text(polish, WITH(.encoding = "runes")), "", "--encoding 'runes' is not");
    EXPECT(account_of_text("x\n1\n2\n", &(struct read_settings){.labels = scratch_text(
                                                                    "y", "\xe4\xe0\n\xed\xe5\n"),
                                                                .encoding = "CP1251"}),
           "classes да не", NULL);

    const uint16_t arff[] = u"\ufeff@attribute x real\n@attribute y {😀,é}\n@data\n1,😀\n2,é\n";
    const char *wide = scratch_file("wide", arff, sizeof arff - 2);
    EXPECT(account_of_file(wide, WITH(.encoding = "UTF-16")), "y: classes 😀 é\n", NULL);
    EXPECT(account_of_file(wide, NULL), "", "--encoding");

    /* Characters of two bytes fall across the edges of what is decoded at a time. */
    struct buffer text = {0};
    buffer_text(&text, "x,y\n");
    for (int row = 0; row < 30000; row++)
        buffer_text(&text, row % 2 ? "1,\x93\x8c\x8b\x9e\n" : "2,\x91\xe5\x8d\xe3\n");
    const struct read_settings *japanese = WITH(.encoding = "Shift_JIS");
    EXPECT(account_of_text(text.bytes, japanese), "", "classes: 大阪 (15000), 東京 (15000)");
    buffer_text(&text, "3,\x93");
    EXPECT(account_of_text(text.bytes, japanese), "", "line 30002 has bytes");
    buffer_free(&text);
}

static void quotes_hold_anything(void **state) {
    (void)state;
    EXPECT(account_of_text("a,y\n\"x,\"\"q\"\"\r\nz\",1\n5\" pipe,0\n\"5\" wide,1\n", NULL),
           "a: category x,\"q\"\nz 5\" pipe \"5\" wide\n", NULL);
    EXPECT(account_of_text("@attribute x real\n@attribute a string\n@attribute y {p,q}\n@data\n"
                           "1 'b, c' p\n2,5 %,q\n3,it's,p\n",
                           NULL),
           "x: number 1 2 3\na: category b, c 5 % it's\n", NULL);
}

static void headers_are_told_from_data(void **state) {
    (void)state;
    EXPECT(account_of_text("1.5,a,no\n2,b,yes\n", &(struct read_settings){.roles.target = "3"}),
           "column_1: number 1.5 2\ncolumn_2: category a b\ncolumn_3: classes no yes", "no header");
    EXPECT(account_of_text("2019,2020,y\n1,2,a\n3,4,b\n", NULL), "2019: number 1 3\n", NULL);
    EXPECT(account_of_text("0,1,2\n5,6,1\n7,9,0\n", &(struct read_settings){.roles.target = "2"}),
           "0: number 5 7\n1: number 6 9\n2: classes 1 0", NULL);
    EXPECT(account_of_text("a,a,,y\n1,2,3,p\n4,5,6,q\n", NULL),
           "a: number 1 4\na.1: number 2 5\ncolumn_3: number 3 6", NULL);
    EXPECT(account_of_text("a,b\nc,d\n",
                           &(struct read_settings){.roles.target = "last", .header = HEADER_NO}),
           "column_2: classes b d", NULL);
}

static void rival_separators_are_weighed(void **state) {
    (void)state;
    EXPECT(account_of_text("a;b,x,y\np;q,1,u\nr;s,2,v\n", NULL), "a;b: category p;q r;s", NULL);
    EXPECT(account_of_text("a, cm;b, cm;y\n1,5;2,5;u\n3,5;4,5;v\n", NULL), "b, cm: number 2.5 4.5",
           NULL);
}

static void ambiguous_numbers_are_named(void **state) {
    (void)state;
    const char *text = "x;y\n1,234;a\n2,500;b\n";
    EXPECT(account_of_text(text, NULL), "number 1.234 2.5",
           "'1,234' was read with a decimal comma");
    EXPECT(account_of_text(text, WITH(.decimal = DECIMAL_POINT)), "number 1234 2500", NULL);
    EXPECT(account_of_text("x;z;y\n1.234;0,5;a\n2.500;1;b\n", NULL), "number 1234 2500", NULL);
    EXPECT(account_of_text("x,y\n1.234,a\n2.500,b\n", NULL), "number 1.234 2.5", NULL);
}

static void broken_files_say_where(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {"x,y\n", "no rows"},
        {"x,z,y\n1,2,a\n\"a\nb\",3,b\n4,5\n6,7,a\n", "table.csv: line 5 has 2 fields"},
        {"x,y\r\n1,a\r\n2,b,c\r\n3,a\r\n", "line 3 has 3 fields"},
        {"x,y\n1,a,5\n2,b,6\n3,a,7\n", "line 2 has 3 fields"},
        {"x,y\n1,a\n2,\"b\nc\n", "line 3: a quote is never closed"},
        {"\x01\x02\x03\x04\x05 binary", "neither text nor"},
        {"PAR1\x15\x04", "truncated Parquet file"},
        {"PARE\x15\x04 secret PARE", "encrypted Parquet file"},
        {"[[1, 2],\n[3, 4]]", "JSON without an object for each row"},
        {"@relation r\n@attribute x real\n@attribute y {a}\n@data\n1\n", "line 5 has fewer"},
        {"@relation r\n@attribute x relational\n", "line 2: attribute 'x'"},
        {"@relation r\n@attribute y real\n@data\n1, {2}\n", "line 4: the row has a weight"},
        {"@relation r\n@attribute y real\n@data\n{0 1}, {2}\n", "line 4: the row has a weight"},
        {"@relation r\n@attribute y real\n@data\n{3 1}\n", "line 4: a sparse row"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(account_of_text(cases[i][0], NULL), "", cases[i][1]);
    EXPECT(account_of_file(scratch_path("absent"), NULL), "", "error 5: cannot open");
    EXPECT(account_of_text("x,y\n", WITH(.separator = "ab")), "", "error 2: ");
}

static void too_many_columns_are_refused(void **state) {
    (void)state;
    struct buffer text = {0};
    for (int i = 0; i <= MAX_COLUMNS; i++)
        buffer_text(&text, "a,");
    EXPECT(account_of_text(text.bytes, NULL), "", "limit of 100,000 columns");
    buffer_free(&text);
}

/* Several windows' worth, so that records, characters and line ends fall across their edges. */
static void long_files_lose_nothing(void **state) {
    (void)state;
    enum { ROWS = 150000 };
    static const char *const written[] = {"é€😀", "\"a,\r\nb\"", "\"\"\"\"", "plain"};
    static const char *const meant[] = {"é€😀", "a,\nb", "\"", "plain"};
    struct buffer text = {0};
    buffer_text(&text, "x,word,late,y\r\n");
    for (unsigned row = 0; row < ROWS; row++)
        buffer_print(&text, "%u.25,%s,%s,%u\r\n", row, written[hash_mix(1, row) % 4],
                     row < 5000 ? "7" : "text", row % 2);
    const char *path = scratch_text("long.csv", text.bytes);
    for (int threads = 1; threads <= 3; threads += 2) {
        struct run *run;
        struct raw raw;
        char spare[SPELLING_SIZE];
        assert_int_equal(run_start(&(struct run_settings){.threads = threads}, &run, NULL),
                         SAEP_OK);
        assert_int_equal(load_path(path, WITH(), run, &raw, NULL, NULL), SAEP_OK);
        assert_int_equal(raw_rows(&raw), ROWS);
        const struct column *columns = raw.table->columns;
        assert_null(columns[0].codes);
        for (unsigned row = 0; row < ROWS; row++) {
            assert_true(columns[0].numbers[row] == (float)row + 0.25F);
            assert_string_equal(column_text(&columns[1], row, spare), meant[hash_mix(1, row) % 4]);
        }
        EXPECT(account_of_raw(&raw, NULL), "", "categories (2): word, late");
        raw_free(&raw);
        run_end(run);
    }
    buffer_text(&text, "1,2\r\n");
    size_t lines = 0;
    for (const char *at = text.bytes; *at; at++)
        lines += *at == '\n';
    char expected[32];
    (void)snprintf(expected, sizeof expected, "line %zu has", lines);
    EXPECT(account_of_text(text.bytes, NULL), "", expected);
    buffer_free(&text);
}

static const char *npy_file(const char *name, const char *header, const void *items, size_t size) {
    struct buffer file = {0};
    buffer_print(&file, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
    buffer_add(&file, items, size);
    const char *path = scratch_file(name, file.bytes, file.length);
    buffer_free(&file);
    return path;
}

static void arrays_take_labels_from_a_file(void **state) {
    (void)state;
    const char *rows = "{'descr': '>i2', 'fortran_order': False, 'shape': (3, 2), }";
    const char *columns = "{'descr': '>i2', 'fortran_order': True, 'shape': (3, 2), }";
    const char items[] = "\0\1\0\2\xff\xfd\1\0\0\5\0\6";
    struct read_settings settings = {.labels = scratch_text("y.csv", "kind\nbig cat\ndog\ndog\n")};
    EXPECT(account_of_file(npy_file("x", rows, items, 12), &settings),
           "column_1: number 1 -3 5\ncolumn_2: number 2 256 6\nkind: classes big cat dog dog",
           NULL);
    settings.labels = npy_file("y", "{'descr': '|b1', 'shape': (3,)}", "\1\0\1", 3);
    EXPECT(account_of_file(npy_file("x", columns, items, 12), &settings),
           "column_1: number 1 2 -3\ncolumn_2: number 256 5 6\nlabels: classes True False True",
           NULL);
    const float singles[] = {1.5F, 2, NAN, 4, 5, 6};
    const double doubles[] = {1.5, 2, NAN, 4, 5, 6};
    const char *floats = "column_1: number 1.5 - 5\ncolumn_2: number 2 4 6\n";
    EXPECT(
        account_of_file(npy_file("x", "{'descr': '<f4', 'shape': (3, 2)}", singles, sizeof singles),
                        &settings),
        floats, NULL);
    EXPECT(
        account_of_file(npy_file("x", "{'descr': '<f8', 'shape': (3, 2)}", doubles, sizeof doubles),
                        &settings),
        floats, NULL);
    settings.labels = scratch_text("y.csv", "a\nb\n");
    EXPECT(account_of_file(scratch_path("x"), &settings), "", "2 labels for 3 rows");
    EXPECT(account_of_file(npy_file("x", "{'descr': '<f8', 'shape': (9999999999, 9)}", items, 12),
                           NULL),
           "", "truncated");
    EXPECT(account_of_file(npy_file("x", "{'descr': '>i2', 'shape': (2 , 2)}", items, 12), NULL),
           "", "goes on after the 4 values");
    const char *vast = "{'descr': '|u1', 'fortran_order': True, 'shape': (999999999, 99999)}";
    EXPECT(account_of_file(npy_file("x", vast, items, 12), NULL), "", "memory limit");
    EXPECT(account_of_file(npy_file("x", "{'descr': '|O', 'shape': (1,)}", items, 12), NULL), "",
           "pickled");
}

static void folders_hold_two_parts(void **state) {
    (void)state;
    scratch_text("set/README.txt", "About");
    scratch_text("set/train.svm", "1 1:2\n");
    scratch_text("set/contest_train.csv", "x,y\n1,a\n2,b\n3,a\n");
    scratch_text("set/test.csv", "Y,X\nc,4\n");
    struct raw first, test;
    assert_int_equal(load_path(scratch_path("set"), WITH(), NULL, &first, &test, NULL), SAEP_OK);
    assert_int_equal(raw_pool(&first, &test, NULL), SAEP_OK);
    EXPECT(account_of_raw(&first, NULL), "x: number 1 2 3 4\ny: classes a b a c", NULL);
    raw_free(&first);
    raw_free(&test);
    scratch_text("set/test.csv", "x\n4\n");
    assert_int_equal(load_path(scratch_path("set"), WITH(), NULL, &first, &test, NULL), SAEP_OK);
    assert_false(raw_present(&test));
    raw_free(&first);
    scratch_text("set/train2.csv", "x,y\n");
    EXPECT(account_of_file(scratch_path("set"), NULL), "", "several tables");
}

static void workbooks_give_their_cells(void **state) {
    (void)state;
    struct buffer parts, zip = {0};
    assert_int_equal(file_read("fuzz/seeds/xlsx/sheet", &parts, NULL), SAEP_OK);
    pack_workbook((struct span){parts.bytes, parts.length}, &zip);
    const char *path = scratch_file("book", zip.bytes, zip.length);
    EXPECT(account_of_file(path, NULL),
           "size: number 2.5 - -0.001\nday: date 2024-01-31 2024-02-01 12:00:00 2024-03-01\n"
           "kind: category a \"b\", c_x0041_ - size\ny: classes TRUE FALSE FALSE\n",
           NULL);
    EXPECT(account_of_file(path, WITH(.sheet = "2")), "size: number", NULL);
    EXPECT(account_of_file(path, WITH(.sheet = "New")), "", "takes one of Old, Data");
    EXPECT(account_of_file(path, WITH(.sheet = "old")), "", "sheet 'Old': it is lost");
    buffer_free(&parts);
    buffer_free(&zip);
}

static void frames_match_their_csv(void **state) {
    (void)state;
    /* The frame is a slice that starts at its second row. */
    const uint8_t valid = 0x0b, flags = 0x06;
    const int32_t offsets[] = {0, 1, 3, 5, 6}, days[] = {0, 19753, -1, 0};
    const int8_t codes[] = {0, 1, 0, 1};
    const int64_t cents[] = {0, 0, 150, 0, -25, -1, 0, 0};
    const char *views = "\1\0\0\0b\0\0\0\0\0\0\0\0\0\0\0\x0d\0\0\0a lo\0\0\0\0\1\0\0\0";
    const void *buffers[][4] = {{&valid, (const double[]){0, 1.5, 9, 1200}},
                                {NULL, offsets, "-éNAb"},
                                {NULL, days},
                                {NULL, codes},
                                {NULL, cents},
                                {NULL, &flags},
                                {NULL, views, "_a long string", (const int64_t[]){14}}};
    static const char *const fields[][2] = {{"x", "g"},    {"name", "u"},      {"day", "tdD"},
                                            {"kind", "c"}, {"price", "d:9,2"}, {"y", "b"}};
    enum { COLUMNS = COUNT_OF(fields) };
    struct ArrowSchema schemas[COLUMNS], *schema_list[COLUMNS];
    struct ArrowArray arrays[COLUMNS], *array_list[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        schemas[i] = (struct ArrowSchema){.name = fields[i][0], .format = fields[i][1]};
        arrays[i] = (struct ArrowArray){4, -1, .n_buffers = 2, .buffers = buffers[i]};
        schema_list[i] = &schemas[i];
        array_list[i] = &arrays[i];
    }
    schemas[3].dictionary = &(struct ArrowSchema){.format = "vu"};
    arrays[3].dictionary = &(struct ArrowArray){2, .n_buffers = 4, .buffers = buffers[COLUMNS]};
    const struct ArrowSchema schema = {"+s", .n_children = COLUMNS, .children = schema_list};
    const struct ArrowArray frame = {3, .offset = 1, .n_children = COLUMNS, .children = array_list};
    struct raw raw;
    assert_int_equal(load_arrow(&schema, &frame, WITH(), &raw, NULL), SAEP_OK);
    const struct account *twin = account_of_text("x,name,day,kind,price,y\n"
                                                 "1.5,é,2024-01-31,a long string,1.50,True\n"
                                                 ",,1969-12-31,b,-0.25,True\n"
                                                 "1200,b,1970-01-01,a long string,0,False\n",
                                                 NULL);
    EXPECT(twin, "price: number 1.5 -0.25 0", NULL);
    EXPECT(account_of_raw(&raw, NULL), twin->values, NULL);
    raw_free(&raw);
    schemas[0].format = "+l";
    assert_int_equal(load_arrow(&schema, &frame, WITH(), &raw, NULL), SAEP_BAD_DATA);
    raw_free(&raw);
}

static void json_matches_its_clean_twin(void **state) {
    (void)state;
#define FIRST "{\"x\": 1.5, \"name\": \"é\", \"y\": \"no\"}"
#define SECOND "{\"name\":\"b\",\"y\":\"yes\"}"
#define THIRD "{\"y\": \"no\", \"name\": \"\\u00e9\", \"x\": 1.2E3}"
    static const char *const twins[] = {
        FIRST "\n" SECOND "\n" THIRD,
        BYTE_ORDER_MARK FIRST "\r\n\r\n " SECOND "\r\n" BYTE_ORDER_MARK THIRD "\r\n\r\n",
        FIRST "\n{\"x\": null, \"name\": \"b\", \"y\": \"yes\"}\n" THIRD,
        FIRST "\n{\"x\": NaN, \"name\": \"b\", \"y\": \"yes\"}\n" THIRD,
        FIRST "\n{\"x\": \"NA\", \"name\": \"b\", \"y\": \"yes\"}\n" THIRD,
        "[" FIRST "," SECOND "," THIRD "]",
        "[\n" FIRST ",\n{\n\"name\": \"b\",\n\"y\": \"yes\"\n},\n" THIRD "\n]\n",
        "{\n\"x\": \"1.5\",\n\"name\": \"é\",\n\"y\": \"no\"\n}\n" SECOND THIRD};
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        const struct account *account = account_of_text(twins[i], NULL);
        EXPECT(account, clean, NULL);
        assert_string_equal(account->values, clean);
    }
}

static void json_keys_are_columns_in_their_writers_order(void **state) {
    (void)state;
    EXPECT(account_of_text("{\"a\":{\"c\":1},\"y\":1.0}\n"
                           "{\"a\":{\"b\":{\"on\":true},\"c\":2},\"z\":\"{\\\"\",\"y\":2.50}\n"
                           "{\"a\":{\"b\":{\"on\":false}},\"z\":\"1}\",\"y\":1.0}\n",
                           WITH(.roles.task_given = true, .roles.task = TASK_BINARY)),
           "a.b.on: category - True False\na.c: number 1 2 -\nz: category - {\" 1}\n"
           "y: classes 1.0 2.50 1.0\n",
           NULL);
    const char *long_codes = "{\"k\":123456789012345678901,\"tags\":[1],\"y\":\"a\"}\n"
                             "{\"k\":123456789012345678902,\"tags\":[],\"y\":\"b\"}\n";
    EXPECT(account_of_text(long_codes, WITH(.roles.categorical = "k", .roles.ignore = "tags")),
           "k: category 123456789012345678901 123456789012345678902\n", NULL);
    EXPECT(account_of_text(long_codes, NULL), "", "line 1: 'tags' is an array");
    EXPECT(account_of_text("{\"x\":1.234,\"y\":\"a\"}\n{\"x\":\"1,234\",\"y\":\"b\"}\n"
                           "{\"x\":5,\"y\":\"b\"}",
                           WITH(.decimal = DECIMAL_COMMA)),
           "x: number 1.234 1.234 5\n", NULL);
}

static void json_rows_may_lack_a_models_keys(void **state) {
    (void)state;
    const char *training = "x,z,y\n1,2,a\n3,4,b\n";
    EXPECT(account_of_prediction(training, "{\"Z\":3,\"more\":[1]}\n{\"x\":2}\n{}\n", NULL),
           "x: number - 2 -\nz: number 3 - -\n", NULL);
    EXPECT(account_of_prediction(training, "{\"x\":2,\"zz\":3}", NULL), "z: number -\n",
           "no row has these keys, which the model reads, so they count as missing: z");
    EXPECT(account_of_prediction(training, "{\"p\":2}", NULL), "", "are missing: x, z");
}

static void broken_json_says_where(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {FIRST "\n\n{\"x\": 1\n" THIRD, "line 3 is not valid JSON: its object is never closed"},
        {FIRST "\n{\"x\": \"a\n" THIRD, "line 2 is not valid JSON"},
        {FIRST "\n{\"x\": 1 2}\n", "line 2 is not valid JSON: '}' expected near '\"2\"'"},
        {FIRST "\n{\"x\": 1.2.3}\n", "line 2 is not valid JSON"},
        {FIRST "\n{\"x\": None}\n", "line 2 is not valid JSON: invalid token near 'None'"},
        {FIRST "\n{\"x\": 1, \"x\": 2}\n", "line 2 is not valid JSON: duplicate object key"},
        {FIRST "\n{\"a.b\": 1, \"a\": {\"b\": 2}}\n", "line 2 has 'a.b' both"},
        {FIRST "\n7\n", "line 2 ('7'): each row must be a JSON object"},
        {"// rows\n" FIRST, "line 1 ('// rows'): each row must be a JSON object"},
        {"{'x': 1}\n", "line 1 is not valid JSON"},
        {"[" FIRST ",\n{\n\"x\": 1,\n\"y\" 2}]", "line 4 is not valid JSON"},
        {"[" FIRST "," SECOND, "not closed after 2 objects"},
        {"{}\n{}\n", "have no keys"},
        {"{\"x\":{\"0\":1,\"1\":2},\"y\":{\"0\":1,\"1\":2}}", "it is one JSON object"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(account_of_text(cases[i][0], NULL), "", cases[i][1]);
}

/* Several windows' worth, on one line too, with a key that only the last row has. */
static void long_json_loses_nothing(void **state) {
    (void)state;
    enum { ROWS = 9000 };
    for (int array = 0; array < 2; array++) {
        struct buffer text = {0};
        buffer_text(&text, array ? "[" : "");
        for (unsigned row = 0; row < ROWS; row++)
            buffer_print(&text, "{\"x\":%u.25,%s\"y\":\"é\\\"%*u\"}%s", row,
                         row + 1 == ROWS ? "\"late\":7," : "", (int)(hash_mix(1, row) % 1000),
                         row % 2, array ? "," : "\n");
        buffer_text(&text, array ? "]" : "");
        struct raw raw;
        assert_int_equal(
            load_path(scratch_text("long", text.bytes), WITH(), NULL, &raw, NULL, NULL), SAEP_OK);
        const struct column *columns = raw.table->columns;
        assert_int_equal(raw_rows(&raw), ROWS);
        assert_string_equal(columns[1].name, "late");
        for (unsigned row = 0; row < ROWS; row++) {
            assert_true(column_number(&columns[0], row) == row + 0.25);
            assert_int_equal(column_is_missing(&columns[1], row), row + 1 < ROWS);
        }
        raw_free(&raw);
        buffer_free(&text);
    }
}

static void matrices_become_columns(void **state) {
    (void)state;
    struct raw raw;
    const float values[] = {0.1F, 7, 1, NAN, 8, 0, 0.1F, 7, 1};
    assert_int_equal(
        load_matrix(values, sizeof *values, 3, 3, (const char *[]){"x", "code", "y"}, &raw, NULL),
        0);
    EXPECT(account_of_raw(&raw, &(struct roles){.target = "y", .categorical = "code"}),
           "x: number 0.1 - 0.1\ncode: category 7 8 7\ny: classes 1 0 1", NULL);
    raw_free(&raw);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialects_match_their_clean_twin),
        cmocka_unit_test(text_is_decoded_as_the_option_says),
        cmocka_unit_test(quotes_hold_anything),
        cmocka_unit_test(headers_are_told_from_data),
        cmocka_unit_test(rival_separators_are_weighed),
        cmocka_unit_test(ambiguous_numbers_are_named),
        cmocka_unit_test(broken_files_say_where),
        cmocka_unit_test(too_many_columns_are_refused),
        cmocka_unit_test(long_files_lose_nothing),
        cmocka_unit_test(arrays_take_labels_from_a_file),
        cmocka_unit_test(folders_hold_two_parts),
        cmocka_unit_test(workbooks_give_their_cells),
        cmocka_unit_test(frames_match_their_csv),
        cmocka_unit_test(json_matches_its_clean_twin),
        cmocka_unit_test(json_keys_are_columns_in_their_writers_order),
        cmocka_unit_test(json_rows_may_lack_a_models_keys),
        cmocka_unit_test(broken_json_says_where),
        cmocka_unit_test(long_json_loses_nothing),
        cmocka_unit_test(matrices_become_columns)};
    return cmocka_run_group_tests(tests, NULL, scratch_remove);
}
