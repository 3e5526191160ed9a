/* Items and keys in text files. */
#include "harness_test.h"

static outcome scan_column(const char *text, const char *column) {
    return scan("--input", scratch_file("t.csv", text, -1), "--column", column);
}

static void text_is_read_as_people_save_it(void **state G_GNUC_UNUSED) {
    static const char *const same[] = {"1\n-2\n3",
                                       "\uFEFF1\r\n\u22122\r\n3\r\n\r\n",
                                       "1\r-2\r3\r",
                                       "1, -2, 3\n",
                                       "1\t-2\t3",
                                       "\"1\",\n \"-2\",\n\n+3,\n",
                                       "[1 -2 3]",
                                       "1;-2;3",
                                       "Net sales, 2020\n1\n-2\n3\n",
                                       "\n# n\n1\n-2\n3",
                                       "sep=,\nReport\n\"\"\nn\n1\n-2\n3"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        assert_prints(scan("--input", scratch_file("n.CSV", same[i], -1)), "1 -1 2\n");
    static const char *const refused[][2] = {{"1\r\n\r\nx\r\n", "'x' in line 3 of"},
                                             {"1\n2,5\n", "line 2 of"},
                                             {"n\nx\n2\n", "'x' in line 2"},
                                             {"1O\n2\n", "'1O' in line 1"},
                                             {"N/A\n2\n", "'N/A' in line 1"},
                                             {"1\n\"\"\n2\n", "empty entry"},
                                             {"1\t\t2\n", "empty entry"},
                                             {"1,5\t2,5\n", "'1,5' in line 1"},
                                             {"1,234 5,678", "'234 5' in line 1"},
                                             {"1 000\n", "write 1000"},
                                             {"\n", "holds no numbers"},
                                             {"1\n,\n2\n", "',' in line 2 of"},
                                             {"\xFF\xFE"
                                              "1",
                                              "not UTF-8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(scan("--input", scratch_file("n.txt", refused[i][0], -1)), refused[i][1]);

    assert_prints(scan("--input", scratch_file("n.txt", "[1,\n 2]", -1)), "1 3\n");
    assert_prints(scan("--ops", "affine", "--values", "2,3,5,7", "--output", "pairs.csv"), "");
    assert_string_equal(read_text(scratch_path("pairs.csv")), "2,3\n10,22\n");
    assert_prints(scan("--ops", "affine", "--input", "pairs.csv"), "2 3 20 52\n");
    assert_refused(
        scan("--ops", "affine", "--input", scratch_file("gaps.csv", "2,3\n5,\n7,\n", -1)),
        "line 2 of");
}

static void titles_are_the_same_with_and_without_a_column(void **state G_GNUC_UNUSED) {
    static const char *const titles[] = {"",
                                         "net sales\n",
                                         "# made by me\n# n\n",
                                         "# made by me\nn\n",
                                         "sep=;\nn\n",
                                         "Our report, 2020\n\nn\n",
                                         "Report\n\"\"\nn\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        const char *file = scratch_file("n.txt", format("%s1\n2\n3\n", titles[i]), -1);
        assert_prints(scan("--input", file), "1 3 6\n");
        assert_prints(scan("--input", file, "--column", "1"), "1 3 6\n");
    }
    static const char *const refused[][2] = {{"n\nx\n2\n3\n", "'x' in line 2"},
                                             {"n\n\"\"\n2\n3\n", "line 2 of"},
                                             {"\"\"\n2\n3\n", "line 1 of"},
                                             {"n\nabout 2\n3\n", "line 2 of"},
                                             {"#DIV/0!\n2\n3\n", "in line 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        const char *file = scratch_file("n.txt", refused[i][0], -1);
        assert_refused(scan("--input", file), refused[i][1]);
        assert_refused(scan("--input", file, "--column", "1"), refused[i][1]);
    }
}

static void a_column_is_taken_from_a_table(void **state G_GNUC_UNUSED) {
    static const char *const same[] = {"who,Sales\nann,1.5\nbob,2\n",
                                       "\uFEFFwho;sales\r\nann;1,5\r\n;\r\nbob;2\r\n",
                                       "who\tSALES\n\"a, b\"\t1.5\n\nbob\t2",
                                       "Report\n\n\"who\", \"sales\"\n\"a\nb\",\"1.5\"\n,2,\n",
                                       "Report,\nwho,sales\nann,1.5\nbob,2\n",
                                       "who   sales\n ann    1.5\n bob      2\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        const char *table = scratch_file("table.csv", same[i], -1);
        assert_prints(scan("--input", table, "--column", "sales"), "1.5 3.5\n");
        assert_prints(scan("--input", table, "--column", "2"), "1.5 3.5\n");
        assert_refused(scan("--input", table), "--column");
        assert_refused(scan("--input", table, "--column", "cost"), "no column 'cost'");
    }
    static const char *const refused[][2] = {{"a,b\n1,2\n3,x\n", "'x' in line 3"},
                                             {"a,b\n1,x\n3,4\n", "'x' in line 2"},
                                             {"a,b\n1,2\n3,\n", "line 3 of"},
                                             {"a,b\nx,y\n3,4\n", "'y' in line 2"},
                                             {"a,b\nx,1\nTotal,1\n", "labelled as a total"},
                                             {"id,2020\n1,5\n", "may be a title"},
                                             {"1,NA\n3,4\n", "'NA' in line 1"},
                                             {"1,\n3,4\n", "line 1 of"},
                                             {"a,b\n1,2\n3,1,500\n", "more cells"},
                                             {"a;b\n1;1,500\n", "'1,500' in line 2"},
                                             {"a,b\n1,2\n\"3,4\n", "quotation"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(scan_column(refused[i][0], "2"), refused[i][1]);

    const char *table = scratch_file("table.csv", "who,n\nann,1\nann,2\nbob,3\n", -1);
    assert_prints(scan("--input", table, "--column", "n", "--keys", table, "--key-column", "who"),
                  "1 3 3\n");
}

static void tables_are_read_as_numpy_and_pandas_save_them(void **state G_GNUC_UNUSED) {
    static const char *const read[][3] = {{"# a b\n1 2\n3 4\n", "a", "1 4\n"},
                                          {"# a b\n1 2\n3 4\n", "b", "2 6\n"},
                                          {"# a b\n1 2\n3 4\n", "1", "1 4\n"},
                                          {"# a b\n1 2 3\n2 4 5\n", "a", "2 6\n"},
                                          {"# a,b\n1,2\n3,4\n", "a", "1 4\n"},
                                          {"net sales\n1\n3\n", "net sales", "1 4\n"},
                                          {"first name  age\nann 1\nbob 3\n", "2", "1 4\n"},
                                          {",0,1\n0,5,6\n1,7,8\n", "3", "6 14\n"},
                                          {"a;b\n1;2,125\n2;0,5\n", "b", "2.125 2.625\n"},
                                          {"a;b\n1;0,125\n", "b", "0.125\n"},
                                          {"a,b\n1,True\n2,FALSE\n3,true\n", "b", "1 1 2\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(read); i++)
        assert_prints(scan_column(read[i][0], read[i][1]), read[i][2]);
    static const char *const refused[][2] = {{"first name a b\nann 1 2\n", "fewer cells"},
                                             {"a b\n1 2\n3\n", "fewer cells"},
                                             {"a\n1\n\"\"\n3\n", "nothing in column"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(scan_column(refused[i][0], "a"), refused[i][1]);
    assert_contains(scan_column("0,1\n5,6\n", "2").err, "header=False");
    assert_prints(scan("--input", scratch_file("t.txt", "# made by me\n# n\n1\n2\n", -1)), "1 3\n");
    assert_prints(scan("--values", "1,2,3", "--key-column", "city", "--keys",
                       scratch_file("t.csv", "city\nNew York\nNew York\nNew Delhi\n", -1)),
                  "1 3 3\n");
}

static void no_title_is_summed_and_no_value_is_dropped(void **state G_GNUC_UNUSED) {
    static const char *const refused[][3] = {
        {",2023,2024\nx,1,3\ny,2,4\n", "2", "may be a title"},
        {"name,2023,2024\nx,1,3\ny,2,4\n", "2", "may be a title"},
        {"Our report, 2020\n\nann,5\n", "2", "may be a title"},
        {"id,1,2\nx,5,9\n", "3", "may be a title"},
        {",0,1\n0,10,100\n", "1", "the one with that title"},
        {"ann,\nbob,2.0\ncy,3.0\n", "2", "line 1 of"},
        {"ann,,red\nbob,2.0,blue\n", "2", "line 1 of"},
        {"ann,<NA>\nbob,2\n", "2", "'<NA>' in line 1"},
        {"NaT\n2\n", "1", "'NaT' in line 1"},
        {"missing\n2\n", "1", "'missing' in line 1"},
        {"   qty  unit price\n0    1         2.5\n", "qty", "fewer cells"},
        {"a;1.000\nb;2,5\n", "2", "'1.000' in line 1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(scan_column(refused[i][0], refused[i][1]), refused[i][2]);
    static const char *const read[][2] = {{",2023,2024\nx,1,3\ny,2,4\n", "2023"},
                                          {"x,1,2\ny,2,3\n", "2"},
                                          {",a\n1,5\n2,6\n", "1"},
                                          {"Report,\n7,1\n8,2\n", "2"},
                                          {"missing values\n1\n2\n", "1"},
                                          {"   qty  price\n0    1    2.5\n1    2    3.5\n", "qty"},
                                          {"note,n\nlate; resent,1\nok,2\n", "n"},
                                          {"note,n\nok,1\nlate; resent,2\n", "2"},
                                          {"#a,b\n1,5\n2,6\n", "a"},
                                          {"# a b\n1 5\n2 6\n# the end\n", "a"},
                                          {"1\n2\n# the end\n", "1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(read); i++)
        assert_prints(scan_column(read[i][0], read[i][1]), "1 3\n");
}

static void keys_may_be_words(void **state G_GNUC_UNUSED) {
    static const char *const same[] = {"a\na\nb\n", "k\na\na\nb\n",
                                       "city\nNew York\nNew York\nNew Delhi\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        const char *keys = scratch_file("k.txt", same[i], -1);
        assert_prints(scan("--values", "1,2,3", "--keys", keys), "1 3 3\n");
        assert_prints(scan("--values", "1,2,3", "--keys", keys, "--key-column", "1"), "1 3 3\n");
        assert_refused(scan("--values", "1,2", "--keys", keys), "has 3 keys");
    }
    assert_refused(scan("--values", "1,2", "--keys", "1.1,1.10"), "may be two keys");
    assert_refused(scan("--values", "1,2", "--keys", "007,7"), "may be two keys");
    const char *piped = "printf 'a,1\\na,2\\nb,3\\n' | \"$0\" scan --variants cpu-serial --input - "
                        "--column 2 --keys - --key-column 1";
    assert_prints(run("sh", "-c", piped, SCANBENCH), "1 3 3\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_read_as_people_save_it),
        cmocka_unit_test(titles_are_the_same_with_and_without_a_column),
        cmocka_unit_test(a_column_is_taken_from_a_table),
        cmocka_unit_test(tables_are_read_as_numpy_and_pandas_save_them),
        cmocka_unit_test(no_title_is_summed_and_no_value_is_dropped),
        cmocka_unit_test(keys_may_be_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
