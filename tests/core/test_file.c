/* Reading files, and replacing them whole or not at all. */
#include "core/file.h"
#include "core/memory.h"
#include "support/sandbox.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static convae_status write_new(const char *path)
{
    const struct file_part parts[] = {{"new", 3}, {nullptr, 0}, {" content", 8}};
    return file_replace(sandbox, path, parts, COUNT_OF(parts));
}

static void assert_holds(const char *path, const char *text)
{
    size_t length;
    char *content = read_file(path, &length);
    ck_assert_str_eq(content, text);
    free(content);
    glob_t found;
    ck_assert_int_eq(glob(".convae*", 0, nullptr, &found), GLOB_NOMATCH);
    globfree(&found);
}

static mode_t mode_of(const char *path)
{
    struct stat facts = {};
    ck_assert_int_eq(lstat(path, &facts), 0);
    return facts.st_mode;
}

START_TEST(permissions_come_from_the_umask_or_the_old_file)
{
    umask(027);
    ASSERT_OK(write_new("file"));
    ck_assert_uint_eq(mode_of("file") & 0777, 0640);
    chmod("file", 0604);
    ASSERT_OK(write_new("file"));
    ck_assert_uint_eq(mode_of("file") & 0777, 0604);
    assert_holds("file", "new content");
}
END_TEST

START_TEST(the_old_file_is_never_written_to)
{
    write_text("file", "old");
    ck_assert_int_eq(link("file", "held"), 0);
    ASSERT_OK(write_new("file"));
    assert_holds("held", "old");
    assert_holds("file", "new content");
}
END_TEST

START_TEST(links_are_followed_even_to_a_missing_file)
{
    write_text("runs/other", "");
    ck_assert(symlink("runs/latest", "link") == 0 && symlink("seventh", "runs/latest") == 0);
    ASSERT_OK(write_new("link"));
    ck_assert(S_ISLNK(mode_of("link")) && S_ISLNK(mode_of("runs/latest")));
    assert_holds("runs/seventh", "new content");
    ck_assert_int_eq(symlink("loop", "loop"), 0);
    ASSERT_FAILS(write_new("loop"), CONVAE_ERROR_FILE, "cannot write loop");
}
END_TEST

START_TEST(a_failed_write_keeps_the_old_file_and_the_process)
{
    write_text("file", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    const convae_status status = write_new("file");
    setrlimit(RLIMIT_FSIZE, &usual);
    ASSERT_FAILS(status, CONVAE_ERROR_FILE, "cannot write file");
    assert_holds("file", "old");
}
END_TEST

START_TEST(pipes_and_descriptors_are_written_through)
{
    ck_assert_int_eq(mkfifo("pipe", 0600), 0);
    ASSERT_OK(file_check_replaceable(sandbox, "pipe"));
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    ASSERT_OK(write_new("pipe"));
    char bytes[32] = "";
    ck_assert(read(reader, bytes, sizeof bytes) == 11 && S_ISFIFO(mode_of("pipe")));

    write_text("log", "old, ");
    snprintf(bytes, sizeof bytes, "/dev/fd/%d", open("log", O_WRONLY | O_APPEND));
    ck_assert_int_eq(symlink(bytes, "stdout"), 0);
    ASSERT_OK(write_new("stdout"));
    assert_holds("log", "old, new content");
}
END_TEST

START_TEST(a_file_that_is_reached_through_proc_is_replaced)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d/file", open(".", O_RDONLY));
    write_text("file", "old");
    ASSERT_OK(write_new(_i ? path : "/proc/self/cwd/file"));
    assert_holds("file", "new content");
}
END_TEST

START_TEST(the_check_fails_as_writing_would)
{
    write_text("folder/file", "old");
    ASSERT_OK(convae_path_check_writable(sandbox, "folder/file"));
    ASSERT_OK(convae_path_check_writable(sandbox, "fresh"));
    ck_assert_int_ne(access("fresh", F_OK), 0);
    assert_holds("folder/file", "old");
    const char *const refused[] = {"", "folder", "fresh/", "missing/file", "folder/file/inner"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        ASSERT_FAILS(convae_path_check_writable(sandbox, refused[i]), CONVAE_ERROR_FILE,
                     refused[i]);
        ASSERT_FAILS(write_new(refused[i]), CONVAE_ERROR_FILE, refused[i]);
    }
}
END_TEST

START_TEST(reading_stops_at_the_limit)
{
    write_text("file", "12345");
    char *bytes;
    size_t length;
    ASSERT_FAILS(file_read_all(sandbox, "file", 4, &bytes, &length), CONVAE_ERROR_LIMIT, "of 4");
    ASSERT_OK(file_read_all(sandbox, "file", 5, &bytes, &length));
    ck_assert_str_eq(bytes, "12345");
    memory_free(sandbox, bytes);
}
END_TEST

START_TEST(text_is_read_whole_but_a_binary_file_is_not)
{
    static char spaces[3 << 20];
    char *text;
    write_file("file", memset(spaces, ' ', sizeof spaces), sizeof spaces);
    ASSERT_OK(file_read_text(sandbox, "file", sizeof spaces, "binary", &text));
    ck_assert_uint_eq(strspn(text, " "), sizeof spaces);
    memory_free(sandbox, text);
    /* Reading on would end at the limit. */
    ASSERT_FAILS(file_read_text(sandbox, "/dev/zero", sizeof spaces, "binary", &text),
                 CONVAE_ERROR_FORMAT, "is binary");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, permissions_come_from_the_umask_or_the_old_file);
    tcase_add_test(tests, the_old_file_is_never_written_to);
    tcase_add_test(tests, links_are_followed_even_to_a_missing_file);
    tcase_add_test(tests, a_failed_write_keeps_the_old_file_and_the_process);
    tcase_add_test(tests, pipes_and_descriptors_are_written_through);
    tcase_add_loop_test(tests, a_file_that_is_reached_through_proc_is_replaced, 0, 2);
    tcase_add_test(tests, the_check_fails_as_writing_would);
    tcase_add_test(tests, reading_stops_at_the_limit);
    tcase_add_test(tests, text_is_read_whole_but_a_binary_file_is_not);
}
