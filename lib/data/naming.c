/* Reading the words in the names of data files. */
#include "data/naming.h"

#include "core/random.h"
#include "core/utf8.h"

#include <stdio.h>
#include <string.h>

struct word {
    const char *start;
    size_t length;
};

static bool next_word(struct word *word)
{
    static const char punctuation[] = "-_. ";
    word->start += word->length;
    word->start += strspn(word->start, punctuation);
    word->length = strcspn(word->start, punctuation);
    return word->length > 0;
}

/* `choices` have spaces between them. */
static bool is_among(struct word word, const char *choices)
{
    for (struct word choice = {choices, 0}; next_word(&choice);) {
        if (choice.length == word.length &&
            utf8_starts_alike(word.start, choice.start, word.length))
            return true;
    }
    return false;
}

bool naming_is_among(const char *word, const char *choices)
{
    return is_among((struct word){word, strlen(word)}, choices);
}

#define IDX_WORDS "idx idx1 idx2 idx3 idx4 ubyte"

/* The last word but for "gz" gives the format. */
static void read_ending(const char *name, struct naming *naming)
{
    struct word ending = {name, 0};
    for (struct word word = {name, 0}; next_word(&word);) {
        naming->gzipped = is_among(word, "gz");
        if (!naming->gzipped)
            ending = word;
    }
    naming->format = FORMAT_NONE;
    if (is_among(ending, IDX_WORDS))
        naming->format = FORMAT_IDX;
    else if (is_among(ending, "npy"))
        naming->format = FORMAT_NPY;
    else if (is_among(ending, "bin") && !naming->gzipped)
        naming->format = FORMAT_CIFAR;
}

static uint64_t add_to_family(uint64_t family, struct word word)
{
    /* The two cases of a letter differ in one bit, which digits all have. */
    for (size_t i = 0; i < word.length; i++)
        family = random_derive(family, (uint8_t)word.start[i] | ('a' - 'A'));
    return family;
}

static void read_word(struct word word, struct naming *naming)
{
    if (is_among(word, TRAIN_WORDS)) {
        naming->split = NAMED_TRAIN;
    } else if (is_among(word, TEST_WORDS)) {
        naming->split = NAMED_TEST;
    } else if (is_among(word, "labels label y idx1")) {
        naming->labels = true;
    } else if (naming->format == FORMAT_CIFAR && strspn(word.start, "0123456789") == word.length) {
        for (size_t i = 0; i < word.length; i++)
            naming->batch = naming->batch * 10 + (uint32_t)(word.start[i] - '0');
    } else if (naming->format == FORMAT_CIFAR && is_among(word, "batch")) {
        /* data_batch_1.bin does not say that it is for training. */
        naming->split = naming->split == NAMED_NO_SPLIT ? NAMED_TRAIN : naming->split;
    } else if (!is_among(word, "images image imgs data x gz " IDX_WORDS)) {
        naming->family = add_to_family(naming->family, word);
    }
}

struct naming naming_add(struct naming outer, const char *name)
{
    read_ending(name, &outer);
    for (struct word word = {name, 0}; next_word(&word);)
        read_word(word, &outer);
    return outer;
}

#define VALIDATION_WORDS "val valid validation dev eval holdout test1"
#define UNLABELLED_WORDS "unlabelled unlabeled"

/* Also ends a word where a capital follows a small letter: in PublicTest, but not in HoldOut. */
static bool next_folder_word(struct word *word)
{
    if (!next_word(word))
        return false;
    if (is_among(*word, VALIDATION_WORDS " " UNLABELLED_WORDS))
        return true;
    for (size_t i = 1; i < word->length; i++) {
        const char before = word->start[i - 1], letter = word->start[i];
        if (before >= 'a' && before <= 'z' && letter >= 'A' && letter <= 'Z')
            word->length = i;
    }
    return true;
}

struct folder_words naming_read_folder(const char *name)
{
    struct folder_words words = {};
    for (struct word word = {name, 0}; next_folder_word(&word);) {
        if (is_among(word, TRAIN_WORDS))
            words.role = FOLDER_TRAIN;
        else if (is_among(word, TEST_WORDS))
            words.role = FOLDER_TEST;
        else if (is_among(word, VALIDATION_WORDS))
            words.role = words.role == FOLDER_PLAIN ? FOLDER_VALIDATION : words.role;
        else if (is_among(word, UNLABELLED_WORDS))
            words.unlabelled = true;
        else if (!is_among(word, WRAPPING_WORDS " set split"))
            words.family = add_to_family(words.family, word);
    }
    /* unlabelled_bottle/ is a class. */
    words.unlabelled &= words.family == 0;
    return words;
}

bool naming_take_folder(const char **path, const char *slashes, struct folder_name *name)
{
    const char *slash = strpbrk(*path, slashes);
    snprintf(name->text, sizeof name->text, "%.*s", slash ? (int)(slash - *path) : 0, *path);
    *path = slash ? slash + 1 : *path;
    return slash;
}

bool naming_is_unlabelled(const char *path)
{
    struct folder_name name;
    while (naming_take_folder(&path, "/", &name)) {
        if (naming_read_folder(name.text).unlabelled)
            return true;
    }
    return false;
}
