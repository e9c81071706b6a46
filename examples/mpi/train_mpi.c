/*
 * Several processes train one network, each reading only its share of the data. MPI's all-reduce
 * sums their gradients.
 *
 *     mpicc train_mpi.c $(pkg-config --cflags --libs convae) -o train_mpi
 *     mpirun -n 2 ./train_mpi lenet5 mnist/ 32 2 model.safetensors
 */
#include <convae/convae.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A rank that only exited could leave the others waiting for it. */
static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int sum(void *user, float *values, size_t count)
{
    const MPI_Comm *ranks = user;
    return count > INT_MAX || MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM,
                                            *ranks) != MPI_SUCCESS;
}

static int print_epoch(void *user, const convae_progress *progress)
{
    (void)user;
    if (progress->epoch_ended)
        printf("epoch %u: loss %.4f\n", progress->epoch, progress->loss);
    return 0;
}

int main(int argc, char **argv)
{
    /* The library has threads of its own, but calls `sum` on this one. */
    int support, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    const long batch = argc == 6 ? strtol(argv[3], NULL, 10) : 0;
    const long epochs = argc == 6 ? strtol(argv[4], NULL, 10) : 0;
    if (batch < 1 || batch > INT_MAX || epochs < 1) {
        if (rank == 0)
            fprintf(stderr, "usage: train_mpi NET DATA BATCH_PER_RANK EPOCHS MODEL\n");
        MPI_Finalize();
        return 2;
    }

    /* One rank to a core. With one to a machine, the default would use all of its cores. */
    const convae_context_options one_thread = {.size = sizeof one_thread, .threads = 1};
    const convae_dataset_options share = {
        .size = sizeof share, .share = (uint32_t)rank, .shares = (uint32_t)ranks};
    convae_context *context;
    convae_network *network;
    convae_dataset *data;
    check(convae_context_new(&one_thread, &context));
    if (rank == 0)
        check(convae_path_check_writable(context, argv[5]));
    check(convae_network_open(context, argv[1], 0, &network));
    check(convae_dataset_open(context, argv[2], &share, &data));

    const convae_train_options options = {
        .size = sizeof options,
        .batch = (uint32_t)batch,
        .epochs = (uint64_t)epochs,
        .rank = (uint32_t)rank,
        .ranks = (uint32_t)ranks,
        .sum = sum,
        .user = &world,
        .progress = rank == 0 ? print_epoch : NULL,
    };
    convae_trainer *trainer;
    check(convae_trainer_new(network, &options, &trainer));
    check(convae_trainer_fit(trainer, data));
    if (rank == 0)
        check(convae_network_save(network, argv[5]));

    convae_trainer_free(trainer);
    convae_dataset_free(data);
    convae_network_free(network);
    convae_context_free(context);
    MPI_Finalize();
    return 0;
}
