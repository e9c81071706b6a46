/* Both sides are sorted by the words and numbers that tell their names apart, and then compared. */
#include "data/pairing.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "core/utf8.h"
#include "data/handle.h"

#include <stdlib.h>
#include <string.h>

struct span {
    const char *start, *end;
};

struct entry {
    const char *name;
    struct span key; /* The name, less its extension and what all on its side begin and end with. */
    size_t place;
};

static size_t span_bytes(struct span span)
{
    return (size_t)(span.end - span.start);
}

enum kind {
    PUNCTUATION,
    DIGIT,
    LETTER,
};

static enum kind kind_of(char character)
{
    if (character >= '0' && character <= '9')
        return DIGIT;
    return strchr("-_. /()", character) ? PUNCTUATION : LETTER;
}

/* A word, or a number without its leading zeros. Past the last, its kind is PUNCTUATION. */
struct token {
    enum kind kind;
    struct span text;
};

static struct token take_token(struct span *rest)
{
    while (rest->start < rest->end && kind_of(*rest->start) == PUNCTUATION)
        rest->start++;
    const enum kind kind = rest->start < rest->end ? kind_of(*rest->start) : PUNCTUATION;
    while (rest->start < rest->end && *rest->start == '0')
        rest->start++;
    const char *start = rest->start;
    while (rest->start < rest->end && kind_of(*rest->start) == kind)
        rest->start++;
    return (struct token){kind, {start, rest->start}};
}

static int order_tokens(struct token a, struct token b)
{
    if (a.kind != b.kind)
        return (int)a.kind - (int)b.kind;
    const size_t x = span_bytes(a.text), y = span_bytes(b.text);
    const int by_length = (x > y) - (x < y);
    const int by_text = utf8_order_alike(a.text.start, b.text.start, size_min(x, y));
    return by_text == 0 || (a.kind == DIGIT && by_length != 0) ? by_length : by_text;
}

struct likeness {
    int order;
    size_t tokens; /* That are alike from the start. */
};

static struct likeness liken(struct span a, struct span b)
{
    for (size_t tokens = 0;; tokens++) {
        const struct token ours = take_token(&a);
        const int order = order_tokens(ours, take_token(&b));
        if (order != 0 || ours.kind == PUNCTUATION)
            return (struct likeness){order, tokens};
    }
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    const int order = liken(x->key, y->key).order;
    return order != 0 ? order : strcmp(x->name, y->name);
}

/* An ending such as _noisy would sort a_b before a. Neither cut goes through a number. */
static void cut_shared_ending(struct entry *entries, size_t count)
{
    struct span shared = entries[0].key;
    for (size_t i = 1; i < count; i++) {
        const char *ours = shared.end, *theirs = entries[i].key.end;
        for (; ours > shared.start && theirs > entries[i].key.start && ours[-1] == theirs[-1];
             ours--)
            theirs--;
        shared.start = ours;
    }
    while (shared.start < shared.end && kind_of(*shared.start) == DIGIT)
        shared.start++;
    for (size_t i = 0; i < count; i++)
        entries[i].key.end -= span_bytes(shared);
}

static void cut_shared_beginning(struct entry *entries, size_t count)
{
    struct span shared = entries[0].key;
    for (size_t i = 1; i < count; i++) {
        const char *ours = shared.start, *theirs = entries[i].key.start;
        for (; ours < shared.end && theirs < entries[i].key.end && *ours == *theirs; ours++)
            theirs++;
        shared.end = ours;
    }
    while (shared.start < shared.end && kind_of(shared.end[-1]) == DIGIT)
        shared.end--;
    for (size_t i = 0; i < count; i++)
        entries[i].key.start += span_bytes(shared);
}

/* The start of a key that tells it from all others on its side. What follows may be anything. */
static struct span telling_part(const struct entry *entries, size_t count, size_t at)
{
    const struct span key = entries[at].key;
    const size_t shared = size_max(at > 0 ? liken(key, entries[at - 1].key).tokens : 0,
                                   at + 1 < count ? liken(key, entries[at + 1].key).tokens : 0);
    struct span rest = key;
    for (size_t i = 0; i <= shared; i++)
        take_token(&rest);
    return (struct span){key.start, rest.start};
}

static struct token take_number(struct span *rest)
{
    struct token token = take_token(rest);
    while (token.kind == LETTER)
        token = take_token(rest);
    return token;
}

static bool numbers_agree(struct span a, struct span b)
{
    for (;;) {
        const struct token ours = take_number(&a), theirs = take_number(&b);
        if (ours.kind != DIGIT || theirs.kind != DIGIT)
            return true;
        if (order_tokens(ours, theirs) != 0)
            return false;
    }
}

static convae_status check_pairs(const struct entry *inputs, const struct entry *targets,
                                 size_t count)
{
    /* The targets most like an input lie on both sides of where it would be sorted among them. */
    for (size_t i = 0, next = 0; i < count; i++) {
        const struct span key = inputs[i].key;
        while (next + 1 < count && liken(targets[next].key, key).order < 0)
            next++;
        const size_t most = size_max(liken(key, targets[next].key).tokens,
                                     liken(key, targets[next - (next > 0)].key).tokens);
        if (liken(key, targets[i].key).tokens < most ||
            !numbers_agree(telling_part(inputs, count, i), telling_part(targets, count, i)))
            return FAIL(CONVAE_ERROR_FORMAT,
                        "by the order of their names, %s would get the target %s: name or number "
                        "each image as its target is",
                        inputs[i].name, targets[i].name);
    }
    return CONVAE_OK;
}

/* Keys begin with the names' folders, or after them. Returns whether any name has a folder. */
static bool sort_side(struct entry *entries, size_t count, bool with_folders)
{
    bool has_folders = false;
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i].name, *slash = strrchr(name, '/');
        has_folders |= slash != nullptr;
        entries[i].key = (struct span){slash && !with_folders ? slash + 1 : name,
                                       name + strlen(name) - image_extension_bytes(name)};
    }
    cut_shared_ending(entries, count);
    cut_shared_beginning(entries, count);
    qsort(entries, count, sizeof *entries, compare_entries);
    return has_folders;
}

/* As day1/a and day2/b with a and b: the files match, and only one side is sorted into folders. */
static bool pair_by_files(struct entry *inputs, struct entry *targets, size_t count)
{
    const bool inputs_have_folders = sort_side(inputs, count, false);
    bool match = sort_side(targets, count, false) != inputs_have_folders;
    for (size_t i = 0; match && i < count; i++)
        match = liken(inputs[i].key, targets[i].key).order == 0 &&
                (i == 0 || liken(inputs[i].key, inputs[i - 1].key).order != 0);
    return match;
}

static convae_status pair(struct entry *inputs, struct entry *targets, size_t count)
{
    if (pair_by_files(inputs, targets, count))
        return CONVAE_OK;
    sort_side(inputs, count, true);
    sort_side(targets, count, true);
    return check_pairs(inputs, targets, count);
}

convae_status pairing_order_targets(const convae_dataset *inputs, struct image_list *targets)
{
    const size_t count = targets->count;
    if (inputs->count != count || count == 1 || !convae_dataset_file(inputs, 0))
        return CONVAE_OK;
    struct entry *ours = memory_new_raw(targets->context, count, 2 * sizeof *ours);
    if (!ours)
        return CONVAE_ERROR_MEMORY;
    struct entry *theirs = ours + count;
    for (size_t i = 0; i < count; i++) {
        ours[i] = (struct entry){convae_dataset_file(inputs, i), .place = i};
        theirs[i] = (struct entry){image_list_name(targets, i), .place = i};
    }
    const convae_status status = pair(ours, theirs, count);
    for (size_t i = 0; i < count; i++)
        targets->paths[ours[i].place] = theirs[i].name - targets->folder_bytes;
    memory_free(targets->context, ours);
    return status;
}
