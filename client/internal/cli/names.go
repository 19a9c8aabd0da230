package cli

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// nameFlags says what a daemon is to keep a model as.
type nameFlags struct {
	name            string
	replace, detach bool
}

func (f *nameFlags) nameGroup(usage string) group {
	g := newGroup("A name, which others can predict with and watch (it needs --server)")
	g.Func("name", usage, notEmpty(&f.name))
	g.BoolVar(&f.replace, "replace", false, "take the name over if it is in use")
	return g
}

// notEmpty sets a flag that would otherwise be passed over if a shell variable were not set.
func notEmpty(to *string) func(string) error {
	return func(text string) error {
		if *to = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

// checkName refuses a name without a daemon to keep it. It may be "".
func (a *app) checkName(name string) error {
	if a.places.name = name; name != "" {
		return a.needDaemon()
	}
	return nil
}

func (a *app) needDaemon() error {
	if a.server.address == "" {
		return badInput("names are kept by a daemon; start perceptrond, and pass --server localhost:50051")
	}
	return nil
}

// namedHeader returns what says which rows the model under a name takes. If it need not exist and does not, that is nil.
func (a *app) namedHeader(ctx context.Context, name string, needed bool) (header *pb.Model, _ error) {
	err := a.call(ctx, func(ctx context.Context, c *client.Client) (err error) {
		_, header, err = c.GetModel(ctx, &pb.GetModelRequest{Name: name, HeaderOnly: true})
		if status.Code(err) == codes.NotFound && !needed {
			return nil
		}
		return err
	})
	if err == nil && header == nil && needed {
		return nil, fmt.Errorf("%s: its run has no weights yet", name)
	}
	return header, err
}

// message returns what a named model is to remember of o.
func (o origin) message() *pb.Origin {
	return &pb.Origin{LabelName: o.labelName, WeightName: o.weightName, FirstIndex: int32(o.firstIndex), IgnoredIndices: o.ignored}
}
