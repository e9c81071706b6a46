/* Whether a folder is a split depends on those beside it. Inside a split, no name counts. */
#include "data/split_folders.h"

#include "core/context.h"
#include "core/memory.h"
#include "core/sizes.h"

#include <string.h>

/* Its images lie side by side in the sorted list. */
struct subfolder {
    struct range images;
    size_t bytes, depth; /* Of its path within the list's folder. */
    bool is_flat;        /* Some images lie right in it. */
    struct folder_words words;
};

/* Moves `child`, which starts from zero, to the next folder in `parent`. */
static bool next_child(const struct image_list *list, const struct subfolder *parent,
                       struct subfolder *child)
{
    for (size_t i = size_max(child->images.end, parent->images.first); i < parent->images.end;
         i++) {
        const char *path = image_list_name(list, i), *rest = path + parent->bytes;
        struct folder_name name;
        if (!naming_take_folder(&rest, "/", &name))
            continue;
        *child = (struct subfolder){{i, i},
                                    (size_t)(rest - path),
                                    parent->depth + 1,
                                    .words = naming_read_folder(name.text)};
        for (; i < parent->images.end && strncmp(image_list_name(list, i), path, child->bytes) == 0;
             i++)
            child->is_flat |= !strchr(image_list_name(list, i) + child->bytes, '/');
        child->images.end = i;
        return true;
    }
    return false;
}

/* Folders side by side, but for those of unlabelled images. */
struct level {
    size_t folders, flat; /* Without validation's, which say nothing of how classes are laid out. */
    size_t plain_and_deep;
    size_t of_role[FOLDER_ROLES];
    bool has_bare_test;
    bool has_pair; /* As train/ and val/, or seg_train/ and seg_test/. */
};

static struct level survey(const struct image_list *list, const struct subfolder *parent)
{
    struct level level = {};
    uint64_t families[FOLDER_ROLES] = {}; /* Of each role's bare name, or else of its first. */
    for (struct subfolder child = {}; next_child(list, parent, &child);) {
        const struct folder_words words = child.words;
        if (words.role == FOLDER_PLAIN && words.unlabelled)
            continue;
        level.folders += words.role != FOLDER_VALIDATION;
        level.flat += words.role != FOLDER_VALIDATION && child.is_flat;
        level.plain_and_deep += words.role == FOLDER_PLAIN && !child.is_flat;
        level.has_bare_test |= words.role == FOLDER_TEST && words.family == 0;
        if (level.of_role[words.role]++ == 0 || words.family == 0)
            families[words.role] = words.family;
        for (enum folder_role other = FOLDER_TRAIN; other < FOLDER_ROLES; other++)
            level.has_pair |= words.role != FOLDER_PLAIN && other != words.role &&
                              level.of_role[other] > 0 && families[other] == words.family;
    }
    return level;
}

enum verdict {
    IS_CLASS,
    IS_SPLIT,
    IS_UNCLEAR,
};

/* For a folder with a split's word, on a level without a pair. */
static enum verdict judge_unpaired(const struct level *level, const struct subfolder *folder)
{
    const bool is_bare = folder->words.family == 0;
    if (level->folders == 1 || (is_bare && folder->words.role == FOLDER_TEST))
        return IS_SPLIT;
    /* As train_v2/ and test_v1/, but also bullet_train/ and test_tube/. */
    if (level->of_role[FOLDER_PLAIN] == 0 && level->of_role[FOLDER_TRAIN] > 0 &&
        level->of_role[FOLDER_TEST] > 0)
        return level->flat == level->folders && !level->has_bare_test ? IS_UNCLEAR : IS_SPLIT;
    if (!is_bare && (folder->is_flat || level->plain_and_deep > 0))
        return IS_CLASS;
    if (!is_bare)
        return level->of_role[FOLDER_PLAIN] < 2 ? IS_SPLIT : IS_UNCLEAR;
    /* What is left is train/. Classes are laid out alike, and beside a split there is little. */
    const size_t alike = (folder->is_flat ? level->flat : level->folders - level->flat) - 1;
    if (folder->is_flat)
        return alike == 0 ? IS_SPLIT : alike == 1 ? IS_UNCLEAR : IS_CLASS;
    return alike < 2 ? IS_SPLIT : IS_UNCLEAR;
}

static enum named_split split_of_role(enum folder_role role)
{
    return role == FOLDER_TRAIN ? NAMED_TRAIN : role == FOLDER_TEST ? NAMED_TEST : NAMED_NO_SPLIT;
}

static enum verdict judge(const struct image_list *list, const struct level *level,
                          const struct subfolder *folder)
{
    if (split_of_role(folder->words.role) == NAMED_NO_SPLIT)
        return IS_CLASS;
    if (level->has_pair)
        return IS_SPLIT;
    if (survey(list, folder).has_pair)
        return IS_CLASS;
    /* The list's own folder may be a split, or merely have such a name. */
    const enum verdict verdict = judge_unpaired(level, folder);
    const bool could_be_class = verdict == IS_UNCLEAR || (folder->is_flat && level->folders > 1);
    return list->split != NAMED_NO_SPLIT && could_be_class ? IS_CLASS : verdict;
}

struct mark {
    enum named_split split;
    bool is_spare; /* In a folder of unlabelled images, outside any split. */
};

struct marking {
    const struct image_list *list;
    struct mark *marks;            /* One for each image. */
    size_t counts[NAMED_TEST + 1]; /* Of the images in each split. */
    size_t depths[NAMED_TEST + 1]; /* Of each split's folder. */
    bool has_loose;                /* Some images are neither in a split nor spare. */
};

static void mark_folder(struct marking *work, const struct subfolder *folder, struct mark mark)
{
    for (size_t i = folder->images.first; i < folder->images.end; i++)
        work->marks[i] = mark;
    if (mark.split != NAMED_NO_SPLIT) {
        work->counts[mark.split] += range_length(folder->images);
        work->depths[mark.split] = folder->depth;
    }
}

static convae_status mark_within(struct marking *work, const struct subfolder *parent)
{
    const struct image_list *list = work->list;
    const struct level level = survey(list, parent);
    for (struct subfolder child = {}; next_child(list, parent, &child);) {
        const enum verdict verdict = judge(list, &level, &child);
        if (verdict == IS_UNCLEAR)
            return FAIL(CONVAE_ERROR_FORMAT,
                        "%.*s could be a split, or a class like the folders beside it: give that "
                        "folder itself as the data, or put all the classes in a folder named "
                        "train or test",
                        (int)(list->folder_bytes + child.bytes), list->paths[child.images.first]);
        if (verdict == IS_SPLIT)
            mark_folder(work, &child, (struct mark){.split = split_of_role(child.words.role)});
        else if (child.words.unlabelled)
            mark_folder(work, &child, (struct mark){.is_spare = true});
        if (verdict == IS_CLASS && !level.has_pair)
            TRY(mark_within(work, &child));
    }
    return CONVAE_OK;
}

/* Images outside any split stand in for one that is missing, and spare ones do as a last resort. */
static bool is_kept(const struct marking *work, size_t image, enum named_split wanted)
{
    const struct mark mark = work->marks[image];
    if (mark.is_spare && work->counts[NAMED_TRAIN] > 0)
        return wanted == NAMED_TRAIN || (work->counts[wanted] == 0 && !work->has_loose);
    return mark.split == (work->counts[wanted] > 0 ? wanted : NAMED_NO_SPLIT);
}

static convae_status keep_marked(struct image_list *list, const struct marking *work,
                                 const char *folder, enum named_split wanted)
{
    const char *word = wanted == NAMED_TEST ? "test" : "train";
    size_t count = 0;
    while (count < list->count && !is_kept(work, count, wanted))
        count++;
    if (count == list->count)
        return FAIL(CONVAE_ERROR_FORMAT, "%s has no %s split; to use %s, name its folder", folder,
                    word, list->paths[0]);
    count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (is_kept(work, i, wanted))
            list->paths[count++] = list->paths[i];
        else
            memory_free(list->context, (void *)list->paths[i]);
    }
    if (count < list->count)
        context_log(list->context, "%s: taking the %zu images of its %s split, of %zu in all",
                    folder, count, word, list->count);
    list->count = count;
    list->split = work->counts[wanted] > 0 ? wanted : list->split;
    list->split_depth = work->depths[wanted];
    return CONVAE_OK;
}

convae_status split_folders_keep(struct image_list *list, const char *folder, convae_split split)
{
    struct marking work = {.list = list,
                           .marks = memory_new(list->context, list->count, sizeof *work.marks)};
    if (!work.marks)
        return CONVAE_ERROR_MEMORY;
    convae_status status = mark_within(&work, &(struct subfolder){.images = {0, list->count}});
    for (size_t i = 0; i < list->count; i++)
        work.has_loose |= work.marks[i].split == NAMED_NO_SPLIT && !work.marks[i].is_spare;
    if (status == CONVAE_OK)
        status =
            keep_marked(list, &work, folder, split == CONVAE_SPLIT_TEST ? NAMED_TEST : NAMED_TRAIN);
    memory_free(list->context, work.marks);
    return status;
}

/*
 * The path may start anywhere, so the innermost split counts, and a bare name before any other.
 * A folder right inside a split is a class, as in test/train/.
 */
enum named_split split_of_path(const char *path)
{
    struct folder_words found = {}, outer = {};
    for (struct folder_name name; naming_take_folder(&path, "/\\", &name);) {
        const struct folder_words words = naming_read_folder(name.text);
        const bool is_bare = words.family == 0;
        const bool is_class = outer.role != FOLDER_PLAIN && (outer.family == 0 || !is_bare);
        if (split_of_role(words.role) != NAMED_NO_SPLIT && !is_class &&
            (is_bare || found.role == FOLDER_PLAIN || found.family != 0))
            found = words;
        outer = words;
    }
    return split_of_role(found.role);
}
