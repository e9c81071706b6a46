/* The baseline's declarations, written by abi.py. */
/* clang-format off */
#include <stddef.h>
#include <stdint.h>

typedef enum convae_status {
    CONVAE_OK = 0,
    CONVAE_ERROR_ARGUMENT = 1,
    CONVAE_ERROR_MEMORY = 2,
    CONVAE_ERROR_FILE = 3,
    CONVAE_ERROR_FORMAT = 4,
    CONVAE_ERROR_LIMIT = 5,
    CONVAE_ERROR_STATE = 6,
    CONVAE_ERROR_DIVERGED = 7,
    CONVAE_CANCELLED = 8,
} convae_status;
enum {
    CONVAE_NONE = -1
};
typedef struct convae_shape {
    uint32_t channels, rows, columns;
} convae_shape;
const char *convae_last_error(void);
const char *convae_version(void);


typedef struct convae_context convae_context;
typedef enum convae_isa {
    CONVAE_ISA_DEFAULT = 0,
    CONVAE_ISA_BASELINE = 1,
    CONVAE_ISA_AVX2 = 2,
    CONVAE_ISA_AVX512 = 3,
} convae_isa;
typedef enum convae_convolution {
    CONVAE_CONVOLUTION_DEFAULT = 0,
    CONVAE_CONVOLUTION_FASTEST = 1,
    CONVAE_CONVOLUTION_IM2COL = 2,
} convae_convolution;
typedef struct convae_step_profile {
    uint32_t size;
    uint32_t step;
    uint32_t tasks;
    const char *layer;
    const char *pass;
    const char *algorithm;
    double seconds;
    double operations;
} convae_step_profile;
typedef struct convae_context_options {
    uint32_t size;
    uint32_t threads;
    uint32_t isa;
    uint32_t convolution;
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);
    void (*log)(void *user, const char *message);
    void (*profile)(void *user, const convae_step_profile *step);
    void *user;
    uint64_t memory;
} convae_context_options;
typedef struct convae_context_info {
    uint32_t size;
    uint32_t threads;
    const char *isa;
    const char *convolution;
    const char *blas;
    const char *blas_core;
    uint32_t blas_is_narrow;
} convae_context_info;
convae_status convae_context_new(const convae_context_options *options,
                                            convae_context **context);
void convae_context_free(convae_context *context);
convae_status convae_context_get_info(const convae_context *context,
                                                 convae_context_info *info);
convae_status convae_context_measure_peak(const convae_context *context, double *peak);


typedef struct convae_layer convae_layer;
typedef enum convae_border {
    CONVAE_BORDER_CONSTANT = 0,
    CONVAE_BORDER_REFLECT = 1,
    CONVAE_BORDER_EDGE = 2,
    CONVAE_BORDER_WRAP = 3,
} convae_border;
typedef enum convae_sampling {
    CONVAE_SAMPLING_LINEAR = 0,
    CONVAE_SAMPLING_FLOOR = 1,
    CONVAE_SAMPLING_CEIL = 2,
    CONVAE_SAMPLING_ROUND_DOWN = 3,
    CONVAE_SAMPLING_ROUND_UP = 4,
} convae_sampling;
typedef enum convae_align {
    CONVAE_ALIGN_EDGES = 0,
    CONVAE_ALIGN_CORNERS = 1,
    CONVAE_ALIGN_ORIGIN = 2,
} convae_align;
typedef struct convae_layer_options {
    uint32_t size;
    uint32_t units;
    uint32_t window[2];
    uint32_t stride[2];
    uint32_t pad[2];
    uint32_t dilation[2];
    uint32_t extra[2];
    uint32_t groups;
    uint32_t no_bias;
    convae_shape shape;
    float amount;
    const char *name;
    const char *source;
    const uint8_t *table;
    uint32_t table_inputs;
    uint32_t trained;
    uint32_t before[2], after[2];
    uint32_t border;
    float value;
    uint32_t sampling, align;
    float epsilon;
} convae_layer_options;
convae_status convae_layer_new(convae_context *context, const char *kind,
                                          const convae_layer_options *options,
                                          convae_layer **layer);
convae_status convae_layer_parse(convae_context *context, const char *text,
                                            convae_layer **layer);
void convae_layer_free(convae_layer *layer);


typedef struct convae_tensor convae_tensor;
convae_status convae_tensor_new(convae_context *context, size_t samples,
                                           const convae_shape *shape, convae_tensor **tensor);
convae_status convae_tensor_wrap(convae_context *context, size_t samples,
                                            const convae_shape *shape, float *values,
                                            convae_tensor **tensor);
void convae_tensor_free(convae_tensor *tensor);
float *convae_tensor_values(const convae_tensor *tensor);
const convae_shape *convae_tensor_shape(const convae_tensor *tensor);
size_t convae_tensor_samples(const convae_tensor *tensor);


typedef struct convae_network convae_network;
typedef struct convae_network_info {
    uint32_t size;
    uint32_t layers;
    uint32_t arrays;
    uint32_t classes;
    convae_shape input, output;
    uint64_t parameters;
    uint64_t connections;
    const char *description;
    const char *job;
    uint32_t input_rank, output_rank;
    uint32_t channels_last;
} convae_network_info;
typedef struct convae_layer_info {
    uint32_t size;
    uint32_t frozen;
    const char *name;
    const char *kind;
    const char *text;
    convae_shape output;
    uint32_t rank;
    uint64_t parameters, connections;
} convae_layer_info;
typedef struct convae_array_info {
    uint32_t size;
    uint32_t layer;
    const char *name;
    uint64_t values;
    uint32_t dimensions[4];
    uint32_t rank;
    uint32_t trainable;
} convae_array_info;
convae_status convae_network_new(convae_context *context, const convae_shape *input,
                                            convae_layer *const *layers, size_t count,
                                            uint64_t seed, convae_network **network);
convae_status convae_network_parse(convae_context *context, const char *description,
                                              uint64_t seed, convae_network **network);
const char *convae_builtin_name(size_t index);
convae_status convae_network_copy(const convae_network *network, convae_network **copy);
convae_status convae_network_slide(const convae_network *network, uint32_t rows,
                                              uint32_t columns, convae_network **slid);
convae_status convae_network_get_step(const convae_network *network, double *down,
                                                 double *across);
void convae_network_free(convae_network *network);
convae_status convae_network_get_info(const convae_network *network,
                                                 convae_network_info *info);
convae_status convae_network_get_layer_info(const convae_network *network, size_t index,
                                                       convae_layer_info *info);
convae_status convae_network_get_array_info(const convae_network *network, size_t index,
                                                       convae_array_info *info);
convae_status convae_network_get_array(const convae_network *network, const char *name,
                                                  float *values, size_t count);
convae_status convae_network_set_array(convae_network *network, const char *name,
                                                  const float *values, size_t count);
convae_status convae_network_freeze(convae_network *network, const char *layer,
                                               int frozen);
convae_status convae_network_get_preprocessing(const convae_network *network,
                                                          float *scales, float *offsets,
                                                          size_t channels);
convae_status convae_network_set_preprocessing(convae_network *network,
                                                          const float *scales, const float *offsets,
                                                          size_t channels);
convae_status convae_network_set_class_names(convae_network *network,
                                                        const char *const *names, size_t count);
const char *convae_network_class_name(const convae_network *network, size_t index);
convae_status convae_network_get_output_shape(const convae_network *network,
                                                         const char *layer, convae_shape *shape,
                                                         uint32_t *rank);
convae_status convae_network_predict(const convae_network *network,
                                                const convae_tensor *inputs, const char *layer,
                                                convae_tensor *outputs);
convae_status convae_network_classify(const convae_network *network,
                                                 const convae_tensor *inputs, int32_t *classes,
                                                 float *confidences);


typedef struct convae_dataset convae_dataset;
typedef enum convae_split {
    CONVAE_SPLIT_TRAIN = 0,
    CONVAE_SPLIT_TEST = 1,
} convae_split;
typedef enum convae_type {
    CONVAE_TYPE_FLOAT32 = 0,
    CONVAE_TYPE_UINT8 = 1,
    CONVAE_TYPE_UINT16 = 2,
} convae_type;
typedef struct convae_dataset_options {
    uint32_t size;
    uint32_t split;
    const char *labels;
    const char *targets;
    uint64_t least_side;
    uint32_t share, shares;
    const convae_network *network;
} convae_dataset_options;
typedef struct convae_dataset_info {
    uint32_t size;
    uint32_t type;
    uint64_t samples;
    uint64_t labelled;
    convae_shape shape;
    uint32_t classes;
    uint32_t has_targets;
} convae_dataset_info;
convae_status convae_dataset_open(convae_context *context, const char *path,
                                             const convae_dataset_options *options,
                                             convae_dataset **dataset);
convae_status convae_dataset_wrap(convae_context *context, size_t samples,
                                             const convae_shape *shape, uint32_t type,
                                             const void *values, const int32_t *labels,
                                             convae_dataset **dataset);
void convae_dataset_free(convae_dataset *dataset);
int convae_dataset_came_from(const convae_dataset *dataset, const char *path);
convae_status convae_dataset_with_targets(const convae_dataset *inputs,
                                                     const convae_dataset *targets,
                                                     convae_dataset **paired);
convae_status convae_dataset_with_labels(const convae_dataset *dataset,
                                                    const int32_t *labels,
                                                    convae_dataset **labelled);
convae_status convae_dataset_with_texts(const convae_dataset *images,
                                                   const char *const *texts,
                                                   convae_dataset **labelled);
convae_status convae_dataset_pick_labelled(const convae_dataset *dataset, size_t count,
                                                      uint64_t seed, convae_dataset **picked);
convae_status convae_dataset_keep_labels(const convae_dataset *dataset, size_t count,
                                                    uint64_t seed, convae_dataset **kept);
convae_status convae_dataset_join(const convae_dataset *first,
                                             const convae_dataset *second, convae_dataset **joined);
convae_status convae_dataset_get_info(const convae_dataset *dataset,
                                                 convae_dataset_info *info);
convae_status convae_dataset_get_shape(const convae_dataset *dataset, size_t sample,
                                                  convae_shape *shape);
const char *convae_dataset_text(const convae_dataset *dataset, size_t sample);
const char *convae_dataset_file(const convae_dataset *dataset, size_t sample);
convae_status convae_dataset_read(const convae_dataset *dataset, size_t first,
                                             convae_tensor *batch, int32_t *labels);
convae_status convae_network_predict_dataset(const convae_network *network,
                                                        const convae_dataset *dataset,
                                                        const char *layer, convae_tensor *outputs);
convae_status convae_network_classify_dataset(const convae_network *network,
                                                         const convae_dataset *dataset,
                                                         int32_t *classes, float *confidences,
                                                         float *gaps);
convae_status convae_tensor_save_libsvm(const convae_tensor *tensor,
                                                   const convae_dataset *labelled,
                                                   const char *path);
convae_status convae_tensor_save(const convae_tensor *tensor, uint32_t rank,
                                            const char *path);


typedef struct convae_trainer convae_trainer;
typedef enum convae_optimizer {
    CONVAE_OPTIMIZER_DEFAULT = 0,
    CONVAE_OPTIMIZER_SGD = 1,
    CONVAE_OPTIMIZER_ADAMW = 2,
    CONVAE_OPTIMIZER_MUON = 3,
    CONVAE_OPTIMIZER_SDLM = 4,
} convae_optimizer;
typedef enum convae_loss {
    CONVAE_LOSS_DEFAULT = 0,
    CONVAE_LOSS_CROSS_ENTROPY = 1,
    CONVAE_LOSS_MAP = 2,
    CONVAE_LOSS_MLE = 3,
    CONVAE_LOSS_MSE = 4,
    CONVAE_LOSS_L1 = 5,
    CONVAE_LOSS_BCE = 6,
} convae_loss;
typedef enum convae_schedule {
    CONVAE_SCHEDULE_DEFAULT = 0,
    CONVAE_SCHEDULE_CONSTANT = 1,
    CONVAE_SCHEDULE_ANNEALED = 2,
    CONVAE_SCHEDULE_ONE_CYCLE = 3,
    CONVAE_SCHEDULE_STEPPED = 4,
} convae_schedule;
typedef enum convae_augment {
    CONVAE_AUGMENT_DEFAULT = 0,
    CONVAE_AUGMENT_NONE = 1,
    CONVAE_AUGMENT_SHIFT = 2,
    CONVAE_AUGMENT_AFFINE = 3,
} convae_augment;
typedef struct convae_progress {
    uint32_t size;
    uint32_t stage, stages;
    uint32_t epoch, epochs;
    uint32_t epoch_ended;
    uint64_t step, steps;
    uint64_t samples;
    double seconds;
    double learning_rate;
    double loss;
    double validation_loss, validation_error_percent;
} convae_progress;
typedef struct convae_train_options {
    uint32_t size;
    uint32_t optimizer;
    uint32_t loss;
    uint32_t schedule;
    uint32_t augment;
    uint32_t batch;
    uint64_t seed;
    uint64_t epochs;
    uint64_t steps;
    double minutes;
    double learning_rate;
    double momentum;
    double weight_decay;
    double validation;
    int (*progress)(void *user, const convae_progress *progress);
    void *user;
    double label_smoothing;
    double shift, rotation, scale, squeeze, shear;
    uint32_t rank, ranks;
    int (*sum)(void *user, float *values, size_t count);
    const char *checkpoint;
    double checkpoint_seconds;
    double minutes_spent;
} convae_train_options;
typedef struct convae_evaluation {
    uint32_t size;
    uint64_t samples;
    double loss;
    double error_percent;
} convae_evaluation;
convae_status convae_trainer_new(convae_network *network,
                                            const convae_train_options *options,
                                            convae_trainer **trainer);
void convae_trainer_free(convae_trainer *trainer);
convae_status convae_trainer_fit(convae_trainer *trainer, const convae_dataset *data);
convae_status convae_trainer_step(convae_trainer *trainer, const convae_tensor *inputs,
                                             const int32_t *labels, const convae_tensor *targets,
                                             double *loss);
convae_status convae_trainer_compute_gradients(convae_trainer *trainer,
                                                          const convae_tensor *inputs,
                                                          const int32_t *labels,
                                                          const convae_tensor *targets,
                                                          double *loss);
convae_status convae_trainer_forward(convae_trainer *trainer,
                                                const convae_tensor *inputs,
                                                convae_tensor *outputs);
convae_status convae_trainer_backward(convae_trainer *trainer,
                                                 const convae_tensor *output_gradients);
convae_status convae_trainer_update(convae_trainer *trainer);
convae_status convae_trainer_set_learning_rate(convae_trainer *trainer, double rate);
convae_status convae_trainer_get_gradient(const convae_trainer *trainer,
                                                     const char *name, float *values, size_t count);
convae_status convae_trainer_set_gradient(convae_trainer *trainer, const char *name,
                                                     const float *values, size_t count);
convae_status convae_trainer_estimate_curvature(convae_trainer *trainer,
                                                           const convae_tensor *inputs);
convae_status convae_trainer_get_curvature(const convae_trainer *trainer,
                                                      const char *name, float *values,
                                                      size_t count);
convae_status convae_network_evaluate(const convae_network *network,
                                                 const convae_dataset *data, uint32_t loss,
                                                 convae_evaluation *evaluation);


typedef enum convae_choice {
    CONVAE_CHOICE_DEFAULT = 0,
    CONVAE_CHOICE_YES = 1,
    CONVAE_CHOICE_NO = 2,
} convae_choice;
typedef struct convae_classifier_options {
    uint32_t size;
    uint32_t maps;
    uint32_t side;
    uint32_t mirror;
    uint32_t stack;
    uint32_t guesses;
} convae_classifier_options;
convae_status convae_classifier_train(const convae_dataset *data,
                                                 const convae_classifier_options *design,
                                                 const convae_train_options *training,
                                                 convae_network **classifier);
convae_status convae_classifier_fit(convae_network *classifier,
                                               const convae_dataset *data,
                                               const convae_classifier_options *design,
                                               const convae_train_options *training);


typedef struct convae_curve convae_curve;
convae_status convae_curve_new(convae_context *context, convae_curve **curve);
void convae_curve_free(convae_curve *curve);
convae_status convae_curve_add(convae_curve *curve, const convae_progress *progress);
convae_status convae_curve_draw(const convae_curve *curve, const char *path);


typedef struct convae_denoiser_options {
    uint32_t size;
    uint32_t maps;
    double noise;
    uint64_t seed;
} convae_denoiser_options;
typedef struct convae_denoiser_evaluation {
    uint32_t size;
    uint64_t samples;
    double loss;
    double psnr, noisy_psnr;
} convae_denoiser_evaluation;
convae_status convae_denoiser_train(const convae_dataset *data,
                                               const convae_denoiser_options *design,
                                               const convae_train_options *training,
                                               convae_network **denoiser);
convae_status convae_denoiser_fit(convae_network *denoiser, const convae_dataset *data,
                                             const convae_denoiser_options *design,
                                             const convae_train_options *training);
convae_status convae_denoiser_clean(const convae_network *denoiser,
                                               const convae_dataset *data, size_t sample,
                                               convae_tensor *cleaned);
convae_status convae_denoiser_draw(const convae_network *denoiser,
                                              const convae_dataset *data, size_t sample,
                                              const char *path);
convae_status convae_denoiser_evaluate(const convae_network *denoiser,
                                                  const convae_dataset *data,
                                                  const convae_denoiser_options *options,
                                                  convae_denoiser_evaluation *evaluation);


typedef struct convae_readings convae_readings;
typedef struct convae_graph {
    uint32_t size;
    uint32_t pieces;
    const char *alphabet;
    const float *scores;
    const uint32_t *cuts;
} convae_graph;
typedef struct convae_grammar {
    uint32_t size;
    uint32_t shortest, longest;
    uint32_t allowed_count;
    const char *const *allowed;
    const char *allowed_file;
} convae_grammar;
convae_status convae_graph_read(convae_context *context, const convae_graph *graph,
                                           const convae_grammar *grammar,
                                           convae_readings **readings);
convae_status convae_graph_loss(convae_context *context, const convae_graph *graph,
                                           const char *text, double *loss, float *gradients);
const char *convae_readings_text(const convae_readings *readings, size_t index);
double convae_readings_confidence(const convae_readings *readings, size_t index);
void convae_readings_free(convae_readings *readings);


typedef struct convae_inspector_options {
    uint32_t size;
    uint32_t maps;
    uint32_t side;
    double false_alarms;
} convae_inspector_options;
typedef struct convae_inspection {
    uint32_t size;
    uint32_t anomalous;
    double score;
    double threshold;
} convae_inspection;
typedef struct convae_inspector_evaluation {
    uint32_t size;
    uint64_t samples, good;
    double loss;
    double auroc;
    double false_alarm_percent, detected_percent;
} convae_inspector_evaluation;
convae_status convae_inspector_train(const convae_dataset *data,
                                                const convae_inspector_options *design,
                                                const convae_train_options *training,
                                                convae_network **inspector);
convae_status convae_inspector_fit(convae_network *inspector, const convae_dataset *data,
                                              const convae_inspector_options *design,
                                              const convae_train_options *training);
convae_status convae_inspector_inspect(const convae_network *inspector,
                                                  const convae_dataset *data, size_t sample,
                                                  convae_tensor *heat,
                                                  convae_inspection *inspection);
convae_status convae_inspector_draw(const convae_network *inspector,
                                               const convae_dataset *data, size_t sample,
                                               const char *path, convae_inspection *inspection);
convae_status convae_inspector_evaluate(const convae_network *inspector,
                                                   const convae_dataset *data,
                                                   convae_inspector_evaluation *evaluation);


convae_status convae_network_load(convae_context *context, const char *path,
                                             convae_network **network);
convae_status convae_network_open(convae_context *context, const char *name,
                                             uint64_t seed, convae_network **network);
convae_status convae_network_save(const convae_network *network, const char *path);
convae_status convae_path_check_writable(convae_context *context, const char *path);


convae_status convae_network_export_onnx(const convae_network *network,
                                                    const char *path);
convae_status convae_network_import_onnx(convae_context *context, const char *path,
                                                    convae_network **network);


convae_status convae_network_draw_filters(const convae_network *network,
                                                     const char *layer, const char *path);
convae_status convae_network_draw_maps(const convae_network *network,
                                                  const convae_dataset *data, size_t samples,
                                                  const char *layer, const char *path);
convae_status convae_network_draw_reconstructions(const convae_network *network,
                                                             const convae_dataset *data,
                                                             size_t samples, const char *path);
typedef struct convae_html_options {
    uint32_t size;
    uint32_t loss;
    const char *title;
    const char *subject;
    double noise;
    uint64_t seed;
} convae_html_options;
convae_status convae_network_write_html(const convae_network *network,
                                                   const convae_dataset *data,
                                                   const convae_curve *curve,
                                                   const convae_html_options *options,
                                                   const char *path);


typedef struct convae_reader_options {
    uint32_t size;
    uint32_t maps;
} convae_reader_options;
typedef struct convae_reader_evaluation {
    uint32_t size;
    uint64_t samples;
    double loss;
    double error_percent;
    double character_error_percent;
} convae_reader_evaluation;
convae_status convae_reader_train(const convae_dataset *data,
                                             const convae_reader_options *design,
                                             const convae_train_options *training,
                                             convae_network **reader);
convae_status convae_reader_fit(convae_network *reader, const convae_dataset *data,
                                           const convae_train_options *training);
convae_status convae_reader_read(const convae_network *reader,
                                            const convae_dataset *data,
                                            const convae_grammar *grammar,
                                            convae_readings **readings);
convae_status convae_reader_evaluate(const convae_network *reader,
                                                const convae_dataset *data,
                                                const convae_grammar *grammar,
                                                convae_reader_evaluation *evaluation);


typedef struct convae_report convae_report;
typedef struct convae_rejection {
    uint32_t size;
    double gap;
    double rejected_percent;
    double error_percent;
} convae_rejection;
convae_status convae_report_new(const convae_network *network,
                                           const convae_dataset *data, uint32_t loss,
                                           convae_report **report);
void convae_report_free(convae_report *report);
convae_status convae_report_get_evaluation(const convae_report *report,
                                                      convae_evaluation *evaluation);
convae_status convae_report_get_confusion(const convae_report *report, uint64_t *counts,
                                                     size_t classes);
convae_status convae_report_reject(const convae_report *report, double gap,
                                              convae_rejection *rejection);
convae_status convae_report_find_rejection(const convae_report *report,
                                                      double error_percent,
                                                      convae_rejection *rejection);
convae_status convae_report_draw_mistakes(const convae_report *report, const char *path);
convae_status convae_report_draw_rejection(const convae_report *report,
                                                      const char *path);


typedef struct convae_stack convae_stack;
typedef enum convae_noise {
    CONVAE_NOISE_DEFAULT = 0,
    CONVAE_NOISE_NONE = 1,
    CONVAE_NOISE_BINOMIAL = 2,
    CONVAE_NOISE_GAUSSIAN = 3,
} convae_noise;
typedef struct convae_stack_options {
    uint32_t size;
    uint32_t noise;
    float noise_amount;
    uint32_t untied;
    const char *stages;
    uint64_t seed;
    uint64_t memory;
    uint64_t keep_scale;
} convae_stack_options;
typedef struct convae_stage_info {
    uint32_t size;
    const char *layer;
    convae_shape code;
    double loss_before, loss_after;
    const char *code_layer;
} convae_stage_info;
convae_status convae_stack_new(const convae_network *network,
                                          const convae_stack_options *options,
                                          convae_stack **stack);
void convae_stack_free(convae_stack *stack);
convae_status convae_stack_fit(convae_stack *stack, const convae_dataset *data,
                                          const convae_train_options *options);
convae_status convae_stack_initialise(const convae_stack *stack,
                                                 convae_network *network);
convae_status convae_stack_unroll(const convae_stack *stack, convae_network **network);
convae_status convae_stack_encode(const convae_stack *stack, const convae_dataset *data,
                                             convae_tensor *codes);
size_t convae_stack_stages(const convae_stack *stack);
convae_status convae_stack_get_stage_info(const convae_stack *stack, size_t index,
                                                     convae_stage_info *info);

