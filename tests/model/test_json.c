/* Parsing JSON, when it is damaged and when memory runs out. */
#include "model/json.h"
#include "model/safetensors.h"
#include "support/sandbox.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static convae_status parse(const char *text, json_t **value)
{
    return parse_json(sandbox, text, strlen(text), 0, "the text", value);
}

static const struct {
    const char *text, *words;
} damaged[] = {
    {"", "not one whole JSON value"},
    {"{\"a\":1", "not one whole JSON value"},
    {"[1],[2]", "not one whole JSON value"},
    {"[1]]", "not one whole JSON value"},
    {"\"open", "not one whole JSON value"},
    {"[1,x]", "damaged at byte 4"},
    {"{\"a\":1,\"a\":2}", "damaged at byte 10: duplicate object key"},
};

START_TEST(damage_is_placed_in_the_callers_text)
{
    json_t *value = nullptr;
    ASSERT_FAILS(parse(damaged[_i].text, &value), CONVAE_ERROR_FORMAT, damaged[_i].words);
    ck_assert_ptr_null(value);
}
END_TEST

/* Allocations from number `first` up to `end` fail. */
static struct failing {
    size_t made, first, end;
} failing;

static void *allocate(size_t bytes)
{
    const size_t number = failing.made++;
    if (number < failing.first || number >= failing.end)
        return malloc(bytes);
    errno = ENOMEM;
    return nullptr;
}

static void parse_short_of_memory(const char *text, size_t failures)
{
    json_t *expected = json_loads(text, 0, nullptr);
    ck_assert_ptr_nonnull(expected);
    json_set_alloc_funcs(allocate, free);
    bool has_failed = true;
    for (size_t first = 0; has_failed; first++) {
        failing = (struct failing){0, first, first + failures};
        json_t *value = nullptr;
        const convae_status status = parse(text, &value);
        has_failed = failing.made > first;
        if (status == CONVAE_OK)
            ck_assert(json_equal(value, expected));
        else
            ck_assert(has_failed && status == CONVAE_ERROR_MEMORY);
        json_decref(value);
    }
    json_set_alloc_funcs(malloc, free);
    json_decref(expected);
}

/* Tokens of every length end where jansson's buffer is full, at some point. */
START_TEST(a_lack_of_memory_never_changes_a_value)
{
    char text[256];
    for (int length = 1; length < 140; length++) {
        if (_i & 1)
            snprintf(text, sizeof text, "[\"%0*d\",7]", length, 1);
        else
            snprintf(text, sizeof text, "[1.%0*d,7]", length, 1);
        parse_short_of_memory(text, _i & 2 ? 1000 : 1);
    }
}
END_TEST

START_TEST(only_a_header_with_our_keys_may_be_long)
{
    static struct {
        uint64_t length;
        char text[9 << 20];
    } stored;
    stored.length = sizeof stored.text;
    const char *start = _i ? "{\"convae.classes\":?" : "{\"other\":?";
    memcpy(stored.text, start, strlen(start) + 1);
    write_file("model", &stored, sizeof stored);
    struct safetensors file;
    ASSERT_FAILS(safetensors_open(sandbox, "model", &file),
                 _i ? CONVAE_ERROR_FORMAT : CONVAE_ERROR_LIMIT,
                 _i ? "damaged at byte 19" : "none of convae's keys");
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_loop_test(tests, damage_is_placed_in_the_callers_text, 0, COUNT_OF(damaged));
    tcase_add_loop_test(tests, a_lack_of_memory_never_changes_a_value, 0, 4);
    tcase_add_loop_test(tests, only_a_header_with_our_keys_may_be_long, 0, 2);
}
