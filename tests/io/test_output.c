/* Outputs are atomic, and preserve the target's permissions and symbolic links. */
#include "support/testing.h"

#include <agency/io.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static ag_output *open_with_text(const char *path, const char *text) {
    ag_output *output = ag_output_open(path, nullptr);
    assert_non_null(output);
    fputs(text, ag_output_stream(output));
    fflush(ag_output_stream(output));
    return output;
}

static void assert_file_contains(const char *path, const char *expected) {
    char text[32] = "";
    FILE *file = fopen(path, "r");
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    assert_string_equal(text, expected);
}

static void only_a_commit_replaces_the_file(void **unused) {
    char directory[] = "/tmp/agency-output-XXXXXX";
    assert_int_equal(chdir(mkdtemp(directory)), 0);
    assert_int_equal(symlink("file", "link"), 0);
    assert_int_equal(ag_output_commit(open_with_text("link", "first"), nullptr), AG_OK);
    assert_int_equal(chmod("file", 0600), 0);

    ag_output_discard(open_with_text("link", "second"));
    ag_output *third = open_with_text("link", "third");
    assert_file_contains("file", "first");
    assert_int_equal(ag_output_commit(third, nullptr), AG_OK);
    assert_file_contains("file", "third");

    struct stat info;
    assert_true(lstat("link", &info) == 0 && S_ISLNK(info.st_mode));
    assert_true(stat("file", &info) == 0 && (info.st_mode & 0777) == 0600);
    assert_null(ag_output_open("", nullptr));
    assert_null(ag_output_open("file/below", nullptr));
    /* rmdir succeeds only if no partial file remains. */
    assert_int_equal(unlink("link") | unlink("file") | rmdir(directory), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_commit_replaces_the_file)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
