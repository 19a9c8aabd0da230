// The API's messages, with their schemas and enums.
export * from "./gen/perceptron/v1/capacity_pb.js";
export * from "./gen/perceptron/v1/dataset_pb.js";
export * from "./gen/perceptron/v1/evaluation_pb.js";
export * from "./gen/perceptron/v1/fit_pb.js";
export * from "./gen/perceptron/v1/learn_pb.js";
export * from "./gen/perceptron/v1/model_pb.js";
export * from "./gen/perceptron/v1/names_pb.js";
export * from "./gen/perceptron/v1/separate_pb.js";
export * from "./gen/perceptron/v1/service_pb.js";
export * from "./gen/perceptron/v1/settings_pb.js";
export * from "./gen/perceptron/v1/training_pb.js";
export * from "./gen/perceptron/v1/trials_pb.js";
export * from "./gen/perceptron/v1/watch_pb.js";
