package server_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// withField adds a whole number to message, under a field number of the test's choosing.
func withField[M proto.Message](message M, number protowire.Number) M {
	message.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), 1))
	return message
}

// newer gives message a field that only a later release would know.
func newer[M proto.Message](message M) M { return withField(message, 999) }

func TestAFieldThatTheServerDoesNotKnowIsRefused(t *testing.T) {
	c, ctx, and := start(t), t.Context(), &pb.Dataset{Example: "and"}
	refusal := func(message string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			info := requireRefusal(t, err, codes.InvalidArgument, "knows no field 999 of perceptron.v1."+message+";")
			assert.Equal(t, "INVALID_FIELD", info.GetReason())
		}
	}
	trained, err := c.Train(ctx, &pb.TrainRequest{Dataset: and})
	require.NoError(t, err)
	model := newer(trained.GetModel())
	newerRows := &pb.Dataset{Rows: []*pb.Row{{X: []float64{0, 1}}, newer(&pb.Row{X: []float64{1, 1}})}}

	refusal("Settings")(c.Train(ctx, &pb.TrainRequest{Dataset: and, Settings: newer(&pb.Settings{})}))
	refusal("Model")(c.Train(ctx, &pb.TrainRequest{Dataset: and, Model: model}))
	refusal("Resume")(c.Pocket(ctx, &pb.PocketRequest{Dataset: and, Resume: newer(&pb.Resume{})}))
	refusal("Model")(c.Learn(ctx, &pb.LearnSetup{Model: model, Settings: &pb.Settings{}}, nil))
	refusal("Row")(c.Predict(ctx, model, newerRows))
	refusal("Row")(c.Upload(ctx, newerRows))
	rpc := pb.NewPerceptronServiceClient(listen(t))
	refusal("SeparateRequest")(rpc.Separate(ctx, newer(&pb.SeparateRequest{Dataset: and})))

	_, err = rpc.Separate(ctx, withField(&pb.SeparateRequest{}, 1))
	requireRefusal(t, err, codes.InvalidArgument, "field 1 of perceptron.v1.SeparateRequest is not encoded as a message")
}

func TestTheLibraryPassesOnTheUnknownFieldsOfARequest(t *testing.T) {
	_, err := start(t).Train(t.Context(), newer(&pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}}))
	requireRefusal(t, err, codes.InvalidArgument, "knows no field 999 of perceptron.v1.TrainRequest")
}

func TestPredictAndResumeTakeWhatANewerServerMade(t *testing.T) {
	c, and := start(t), &pb.Dataset{Example: "and"}
	events := trainEvents(t, c, `{"dataset":{"example":"and"}}`)
	predictions, err := c.Predict(t.Context(), newer(proto.CloneOf(resultOf(events).GetModel())), and)
	require.NoError(t, err)
	assert.Equal(t, "1", predictions[3].GetLabel())

	// The first epoch has two updates.
	resume := &pb.Resume{LastWeights: newer(events[2]), LastEpoch: newer(events[3].GetEpoch())}
	newer(resume.GetLastWeights().GetUpdate())
	rest, err := collect(c.TrainEvents(t.Context(), &pb.TrainRequest{Dataset: and, Resume: resume}))
	require.NoError(t, err)
	requireSame(t, events[4], rest[1])
}

func TestHealthAndReflectionTakeNewerClients(t *testing.T) {
	conn := listen(t)
	health, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), newer(&grpc_health_v1.HealthCheckRequest{}))
	require.NoError(t, err)
	assert.Equal(t, grpc_health_v1.HealthCheckResponse_SERVING, health.GetStatus())

	call, err := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, call.Send(newer(&grpc_reflection_v1.ServerReflectionRequest{
		MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{},
	})))
	services, err := call.Recv()
	require.NoError(t, err)
	assert.Contains(t, services.String(), "perceptron.v1.PerceptronService")
}
