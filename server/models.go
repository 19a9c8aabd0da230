package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) latestWeights(ctx context.Context, name string) (*wire.Snapshot, error) {
	if err := wire.CheckName(name); err != nil {
		return nil, err
	}
	view, err := s.names.Latest(ctx, name)
	if err != nil {
		return nil, err
	} else if view.Snapshot == nil {
		return nil, fault.At("name", fault.New(fault.KindNoWeights, "its run has no weights yet"))
	}
	return view.Snapshot, nil
}

func (s *service) ListModels(ctx context.Context, _ *pb.ListModelsRequest) (*pb.ListModelsResponse, error) {
	entries, err := s.names.Store.List(ctx)
	response := &pb.ListModelsResponse{}
	for _, e := range entries {
		named := registry.Public(e)
		const mostBytes = 128 // so that the most names fit a message
		named.Producers, named.Failure = nil, strings.ToValidUTF8(named.Failure[:min(len(named.Failure), mostBytes)], "")
		response.Models = append(response.Models, named)
	}
	slices.SortFunc(response.Models, func(a, b *pb.NamedModel) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return response, err
}

func (s *service) GetModel(request *pb.GetModelRequest, rpc pb.PerceptronService_GetModelServer) error {
	return s.admit(rpc.Context(), s.config.MaxRunTime, func(c *call) error {
		if err := wire.CheckName(request.GetName()); err != nil {
			return err
		}
		stored, err := s.names.Store.Get(c.ctx, request.GetName())
		if err != nil {
			return err
		}
		view, err := s.names.Latest(c.ctx, request.GetName())
		if err != nil {
			return err
		}
		var model *pb.Model
		if view.Snapshot != nil && request.GetHeaderOnly() {
			model = view.Snapshot.Header()
		} else if view.Snapshot != nil {
			model = view.Snapshot.Message()
		}
		if err := c.checker.Lease.Take("name", 2*float64(proto.Size(model))); err != nil {
			return err
		}
		encoded, err := proto.Marshal(model)
		response := &pb.GetModelResponse{Named: registry.Public(view.Entry)}
		response.Named.Producers = registry.Public(stored).GetProducers()
		for more := true; more && err == nil; more = len(encoded) > 0 {
			n := min(len(encoded), 1<<20)
			response.Part, encoded = encoded[:n], encoded[n:]
			err, response = s.sendPart(c, rpc, response), &pb.GetModelResponse{}
		}
		return err
	})
}

// sendPart gives up on a client that reads nothing. Only the handler's return frees a send that is stuck.
func (s *service) sendPart(c *call, rpc pb.PerceptronService_GetModelServer, response *pb.GetModelResponse) error {
	sent, patience := make(chan error, 1), s.config.StallTimeout
	go func() { sent <- rpc.Send(response) }()
	select {
	case err := <-sent:
		return err
	case <-time.After(cmp.Or(patience, math.MaxInt64)):
		return fault.New(fault.KindStalled, "the client has made no room for more of the model in %v${--stall-timeout}", patience)
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

func (s *service) PutModel(ctx context.Context, request *pb.PutModelRequest) (response *pb.PutModelResponse, err error) {
	err = s.admit(ctx, s.config.MaxRunTime, func(c *call) error {
		if err := wire.CheckName(request.GetName()); err != nil {
			return err
		}
		snapshot, err := c.checker.Put(request.GetModel())
		if err != nil {
			return err
		}
		blobs := registry.NoRecipe()
		blobs[store.State] = registry.Cut(snapshot.Checkpoint())
		e, err := s.names.Override(c.ctx, request.GetName(), func(e *store.Entry) (store.Blobs, error) {
			if e.ID != "" && !request.GetReplace() {
				return nil, errTaken
			}
			e.ID, e.Named = rand.Text(), registry.Describe(&pb.NamedModel{Writer: pb.Writer_WRITER_PUT, State: pb.State_STATE_FINISHED}, snapshot)
			return blobs, nil
		})
		if err == nil {
			response = &pb.PutModelResponse{Named: registry.Public(e)}
		}
		return err
	})
	return response, err
}

// overrideKnown changes a name that exists. It creates no store.
func (s *service) overrideKnown(ctx context.Context, name string, change func(*store.Entry) error) (store.Entry, error) {
	if err := wire.CheckName(name); err != nil {
		return store.Entry{}, err
	} else if e, err := s.names.Store.Get(ctx, name); err != nil {
		return e, err
	}
	return s.names.Override(ctx, name, func(e *store.Entry) (store.Blobs, error) { return nil, change(e) })
}

func (s *service) DeleteModel(ctx context.Context, request *pb.DeleteModelRequest) (_ *pb.DeleteModelResponse, err error) {
	switch {
	case request.GetName() == "":
		err = forget[*wire.Model](s.uploads, request.GetId())
	case request.GetId() != "":
		err = fault.Invalid("name", "there is an id too; leave one out")
	default:
		_, err = s.overrideKnown(ctx, request.GetName(), func(e *store.Entry) error {
			e.ID = ""
			return nil
		})
	}
	return &pb.DeleteModelResponse{}, err
}

func (s *service) CancelRun(ctx context.Context, request *pb.CancelRunRequest) (*pb.CancelRunResponse, error) {
	e, err := s.overrideKnown(ctx, request.GetName(), func(e *store.Entry) error {
		if state := e.Named.GetState(); state != pb.State_STATE_RUNNING && state != pb.State_STATE_INTERRUPTED {
			return fault.Invalid("name", "nothing is at work on it")
		}
		e.Named.State = pb.State_STATE_CANCELLED
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &pb.CancelRunResponse{Named: registry.Public(e)}, nil
}
