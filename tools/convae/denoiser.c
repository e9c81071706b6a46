/* The denoiser job. */
#include "gallery.h"
#include "jobs.h"
#include "output.h"

#include <inttypes.h>

static convae_denoiser_options options_of(const struct call *call)
{
    return (convae_denoiser_options){sizeof(convae_denoiser_options), call->maps, call->noise,
                                     call->train_options.seed};
}

static convae_status train(struct call *call, const convae_train_options *options)
{
    const convae_denoiser_options design = options_of(call);
    return call->network ? convae_denoiser_fit(call->network, call->data, &design, options)
                         : convae_denoiser_train(call->data, &design, options, &call->network);
}

static outcome eval(struct call *call)
{
    const convae_denoiser_options options = options_of(call);
    convae_denoiser_evaluation result = {.size = sizeof result};
    TRY(checked(convae_denoiser_evaluate(call->network, call->data, &options, &result)));
    if (call->json)
        return print_json(json_pack("{sI so so so}", "samples", (json_int_t)result.samples, "loss",
                                    number_json(result.loss), "psnr", number_json(result.psnr),
                                    "noisy_psnr", number_json(result.noisy_psnr)));
    print_line("samples  %" PRIu64, result.samples);
    print_line("loss     %.5g", result.loss);
    print_line("psnr     %.2f dB, from %.2f", result.psnr, result.noisy_psnr);
    return SUCCESS;
}

static outcome clean(const struct call *call, size_t sample, const char *path)
{
    TRY(checked(convae_denoiser_draw(call->network, call->data, sample, path)));
    const char *file = convae_dataset_file(call->data, sample);
    if (call->json)
        return print_json(
            json_pack("{so* so}", "file", name_json(file), "output", name_json(path)));
    print_file(file);
    print_line("%s", path);
    return SUCCESS;
}

static outcome predict(struct call *call)
{
    if (!call->output)
        return wrong_call(call, "-o must name a folder for the cleaned images");
    TRY(call_open_data(call, CONVAE_SPLIT_TEST));
    return gallery_fill(call, clean);
}

const struct job denoiser_job = {"denoiser", TAKES_NOISE | TAKES_TARGETS, .train = train,
                                 .eval = eval, .predict = predict};
