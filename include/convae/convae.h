/* libconvae: train and run convolutional networks and auto-encoders on the CPU. */
#ifndef CONVAE_CONVAE_H
#define CONVAE_CONVAE_H

#include <convae/base.h>
#include <convae/classifier.h>
#include <convae/context.h>
#include <convae/curve.h>
#include <convae/dataset.h>
#include <convae/denoiser.h>
#include <convae/graph.h>
#include <convae/inspector.h>
#include <convae/layer.h>
#include <convae/model.h>
#include <convae/network.h>
#include <convae/onnx.h>
#include <convae/picture.h>
#include <convae/reader.h>
#include <convae/report.h>
#include <convae/stack.h>
#include <convae/tensor.h>
#include <convae/trainer.h>

#endif
