/* Reading and printing descriptions, and the messages for faulty ones. */
#include "support/fixture.h"
#include "support/random_network.h"
#include "tensor/shape.h"

#include <stdlib.h>
#include <string.h>

static void assert_prints(const char *written, const char *printed)
{
    convae_network *network = described(written, 0);
    ck_assert_str_eq(info_of(network).description, printed);
    convae_network_free(network);
}

#define TIDY "input 1x12x12\nconv 4 3x5 pad=1 name=Enc\nleaky 0.25\ndeconv tied=Enc bias=no\n"

static const char *const untidy[] = {
    TIDY,
    "input 1x12x12;conv 4 3x5 pad=1 name=Enc;leaky .25;;deconv tied=Enc bias=no;",
    "\xEF\xBB\xBFinput 1x12x12\r\n\r\nconv 4 3x5 pad=1 name=Enc\r\nleaky 25e-2\r\n"
    "deconv tied=Enc bias=no\r\n",
    "# a; b\rinput 1x12x12 # caf\xE9\rconv 4 3x5 pad=1 name=Enc#\rleaky 0.25\rdeconv tied=Enc "
    "bias=no",
    "INPUT 1X12X12; Conv 4 3X5 PAD=1 Name=Enc; LEAKY 0.25; DeConv TIED=ENC BIAS=No",
    " input\t1 x 12 x 12 ; conv  4 3 x5 pad = 1 name= Enc ;\tleaky 0.25\t; deconv tied =Enc "
    "bias=no ",
    "input\xC2\xA0 1\xC3\x97 12\xC3\x97 12; conv 4 3x5 pad=1 name=Enc; leaky 0.25; "
    "deconv tied=Enc bias=false",
    "input 1x12x12; conv name=Enc 4 pad=1x1 3x5 stride=1 dilation=1 groups=1 bias=yes; "
    "leaky 0.25 name=1; deconv bias=no tied=Enc",
};

START_TEST(however_it_is_typed_it_is_the_same_network)
{
    assert_prints(untidy[_i], TIDY);
}
END_TEST

static const char *const printed_as_written[] = {
    "input 784\ndense 30 bias=no\nreshape 30x1x1\nreshape 30\ndense tied=0\n",
    "input 2x9x9\nconv 4 3 stride=2x1 pad=0x1 dilation=2 groups=2\ndeconv 3 2 stride=2 extra=1x0\n",
    "input 2x9x9\nmaxpool 3 stride=1 pad=1\navgpool 2x3\nsubsample 2\nunpool of=2\nupsample 1x2\n",
    "input 3\nleaky\nleaky 0\nleaky 0.12345679\ndropout 0\nnoise binomial 0.3\nnoise gaussian 2\n",
    "input 6x5x5\nconv 16 1 table=lenet5\nconv 2 1 table=1000000000000001,0100000000000010\n",
    "input 3\nrelu name=a\ntanh name=A\nadd with=A name=features.0\n",
    "input 3\nconcat with=input name=\xC3\xA9\n",
    "input 3\nrelu name=1\ntanh name=0\nadd with=1\nglobalavg\nbatchnorm\nrbf 2 trained=yes\n",
};

START_TEST(every_option_survives_printing)
{
    convae_network *network = described(printed_as_written[_i], 0);
    const char *wanted = printed_as_written[_i];
    ck_assert_str_eq(info_of(network).description, wanted);
    for (size_t i = 0; i < info_of(network).layers; i++) {
        wanted = strchr(wanted, '\n') + 1;
        ck_assert_mem_eq(layer_info_of(network, i).text, wanted, strcspn(wanted, "\n"));
    }
    convae_network_free(network);
}
END_TEST

static void assert_reads_back(const convae_network *network)
{
    convae_network *again = described(info_of(network).description, 0);
    ck_assert_str_eq(info_of(again).description, info_of(network).description);
    ck_assert_uint_eq(info_of(again).connections, info_of(network).connections);
    for (size_t i = 0; i < info_of(network).layers; i++) {
        const convae_shape shapes[] = {layer_info_of(again, i).output,
                                       layer_info_of(network, i).output};
        ck_assert(shape_equal(shapes[0], shapes[1]));
    }
    convae_network_free(again);
}

START_TEST(random_networks_read_back)
{
    struct random random = {5};
    for (int round = 0; round < 200; round++) {
        convae_network *network = described(random_description(&random).text, 0);
        assert_reads_back(network);
        convae_network_free(network);
    }
}
END_TEST

START_TEST(a_mistyped_description_is_refused_by_line_or_reads_back)
{
    static const char slips[] = "0123x=; #,.-\n\r\t\xC3";
    struct random random = {6};
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
        struct description description = random_description(&random);
        const size_t at = random_below(&random, strlen(description.text));
        description.text[at] = slips[random_below(&random, sizeof slips - 1)];
        convae_network *network = nullptr;
        if (convae_network_parse(test_context, description.text, 0, &network) == CONVAE_OK) {
            assert_reads_back(network);
        } else if (strcmp(convae_last_error(), "the description is empty") != 0) {
            ck_assert_mem_eq(convae_last_error(), "line ", strlen("line "));
            refused++;
        }
        convae_network_free(network);
    }
    ck_assert(refused > 100 && refused < 950);
}
END_TEST

#define IMAGE "input 3x4x4; "

static const struct {
    const char *description, *message;
} faults[] = {
    {" \n# nothing\n", "the description is empty"},
    {"conv 4 3", "line 1: expected a description to begin as in 'input 1x28x28', not 'conv'"},
    {"input 28x0; relu", "1x28x28 (channels, rows, columns), not '28x0'"},
    {IMAGE "permute 1x2x2", "the axes 1, 2 and 3 in their new order"},
    {IMAGE "pad before=4 border=reflect", "its 4x4 input is too small to reflect 4 pixels"},
    {IMAGE "pad after=1 border=mirror", "expected constant|reflect|edge|wrap, not 'mirror'"},
    {IMAGE "pad after=1 border=EDGE value=1", "a value only for a constant border"},
    {IMAGE "crop before=2 after=1x2", "taking 3x4 leaves nothing of its 4x4 input"},
    {IMAGE "batchnorm epsilon=0", "the epsilon must be above 0"},
    {IMAGE "branch", "branch lacks its from=NAME"},
    {"input 1x0x3; relu", "not '1x0x3'"},
    {"input 3 relu", "expected a new line or ; after the input, not 'relu'"},
    {"input 3", "at least one layer"},
    {IMAGE "input 3", "only one input"},
    {"input 3\r\n\r\nrelu\rtanh\n\nReLU6",
     "line 6: 'ReLU6' is no kind of layer; the kinds are conv,"},
    {IMAGE "\x1B[2J\xFF", "'?[2J?' is no kind"},
    {IMAGE "noise 0.5", "noise binomial, noise gaussian"},
    {IMAGE "conv 4", "conv lacks its size"},
    {IMAGE "conv 4 3 1", "'1' has no place in conv COUNT SIZE [stride=] [pad=]"},
    {IMAGE "conv 4 3 padding=1", "'padding=' has no place in conv"},
    {IMAGE "dense 4 of=0", "dense COUNT [bias=no] [name=] or dense tied=NAME [bias=no] [name=]"},
    {IMAGE "conv 4 3 pad=1 pad=2", "pad= is given twice"},
    {IMAGE "conv 4 3 pad=-1", "conv's pad: expected a size such as 5 or 3x5, not '-1'"},
    {IMAGE "conv 4 3 pad=", "but nothing follows"},
    {IMAGE "conv 4x4 3", "conv's count: expected a count such as 16, not '4x4'"},
    {IMAGE "dense 4294967297", "not '4294967297'"},
    {IMAGE "conv 4 3 stride=0", "the stride must be at least 1, not 0"},
    {IMAGE "conv 4 3 bias=maybe", "expected yes or no, not 'maybe'"},
    {IMAGE "dropout 0,5", "expected a number such as 0.25, not '0,5'"},
    {IMAGE "dropout nan", "not 'nan'"},
    {IMAGE "dropout 50", "must be below 1"},
    {IMAGE "leaky -0.1", "must be 0 or more"},
    {IMAGE "unpool", "unpool lacks its of=NAME"},
    {IMAGE "conv 4 3 name= pad=1", "expected a name, not 'pad'"},
    {IMAGE "relu name=a,b", "the name 'a,b' must be printable UTF-8"},
    {IMAGE "relu name=caf\xE9", "the name 'caf?' must be printable UTF-8"},
    {IMAGE "relu name=a; tanh name=a", "layer 1 (tanh a): layer 0 already has the name a"},
    {IMAGE "relu name=1; tanh", "layer 1 (tanh): layer 0 already has the name 1"},
    {IMAGE "relu name=input", "belongs to the network's input"},
    {IMAGE "add with=later; relu name=later", "with=later names no earlier layer"},
    {IMAGE "relu name=ab; relu name=AB; add with=Ab", "with=Ab names no earlier layer"},
    {IMAGE "relu; relu; relu\nconv 16 5 name=c3",
     "line 2: layer 3 (conv c3): a 5x5 kernel does not fit its 4x4 input"},
    {IMAGE "conv 1 3 dilation=3 pad=1",
     "once dilated, does not fit its 4x4 input, even with padding"},
    {IMAGE "maxpool 2x5", "a 2x5 window does not fit its 4x4 input"},
    {IMAGE "avgpool 2 pad=2", "pad=2x2 is more than half of a 2x2 pooling window"},
    {IMAGE "conv 4 3 groups=2", "2 groups must divide both its 3 inputs and 4 maps"},
    {IMAGE "conv 16 3 table=lenet5", "its table is for 6 input maps, but it gets 3"},
    {IMAGE "conv 8 3 table=lenet5", "rows for 16 maps, not for 8"},
    {IMAGE "conv 2 3 table=110,01", "rows of one length such as 110,011, not '110,01'"},
    {IMAGE "conv 3 3 table=110,011,101 groups=3", "a table or groups, not both"},
    {IMAGE "deconv 2 3 stride=2 extra=2", "extra=2 must be less than its stride"},
    {IMAGE "deconv 2 1 pad=2", "pad=2x2 leaves no output from its 4x4 input"},
    {IMAGE "conv 2 3; deconv 3 3 tied=0", "a tied deconv takes no count"},
    {IMAGE "dense 2; deconv tied=0", "tied= must name a conv, not 0 (dense)"},
    {IMAGE "dense 2; dense tied=0; dense tied=1", "not 1 (tied dense)"},
    {IMAGE "conv 2 3; maxpool 2; deconv tied=0", "is 2x1x1, but to undo layer 0 it must be 2x2x2"},
    {IMAGE "unpool of=input", "of= must name a pooling layer"},
    {IMAGE "conv 2 1; add with=input", "is 2x4x4 and layer input gives 3x4x4, but their shapes"},
    {IMAGE "maxpool 2; concat with=input", "their rows and columns must match"},
    {IMAGE "reshape 5x2x2", "5x2x2 is 20 values, but its 3x4x4 input has 48"},
};

START_TEST(a_fault_is_named)
{
    convae_network *network = nullptr;
    ASSERT_FAILS(convae_network_parse(test_context, faults[_i].description, 0, &network),
                 CONVAE_ERROR_FORMAT, faults[_i].message);
    ck_assert_ptr_null(network);
}
END_TEST

static void assert_past_limit(const char *description, const char *message)
{
    convae_network *network = nullptr;
    ASSERT_FAILS(convae_network_parse(test_context, description, 0, &network), CONVAE_ERROR_LIMIT,
                 message);
}

static char *repeated(const char *start, const char *piece, size_t times)
{
    char *text = malloc(strlen(start) + times * strlen(piece) + 1);
    ck_assert_ptr_nonnull(text);
    char *end = stpcpy(text, start);
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, piece);
    return text;
}

START_TEST(limits_hold)
{
    assert_past_limit("input 4294967295x4294967295x4294967295; relu", "values in a sample");
    assert_past_limit(IMAGE "upsample 1000000", "an output of 3x4000000x4000000 is past the limit");
    assert_past_limit(IMAGE "conv 1 2 pad=500000 dilation=1000000", "padding to 3x1000004x1000004");
    assert_past_limit(IMAGE "conv 1 1 stride=2000000", "the stride, 2000000, is past the limit");
    assert_past_limit("input 100000; dense 100000", "10000000000 more weights");

    char *texts[] = {
        repeated("input 3", "; relu", 4097),
        repeated("input 3; relu name=", "n", 256),
        repeated("input 3; relu", "        ", 1 << 21),
        repeated("input 3", "; relu", 4096),
    };
    assert_past_limit(texts[0], "4097 layers are past the limit of 4096");
    assert_past_limit(texts[1], "a name of 256 bytes");
    assert_past_limit(texts[2], "past the limit of 16777216 bytes");
    convae_network_free(described(texts[3], 0));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    use_context(tests);
    tcase_add_loop_test(tests, however_it_is_typed_it_is_the_same_network, 0, COUNT_OF(untidy));
    tcase_add_loop_test(tests, every_option_survives_printing, 0, COUNT_OF(printed_as_written));
    tcase_add_test(tests, random_networks_read_back);
    tcase_add_test(tests, a_mistyped_description_is_refused_by_line_or_reads_back);
    tcase_add_loop_test(tests, a_fault_is_named, 0, COUNT_OF(faults));
    tcase_add_test(tests, limits_hold);
}
