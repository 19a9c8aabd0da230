package wire

import (
	"cmp"
	"regexp"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// NamedRequest is a request to Train, Pocket or Fit.
type NamedRequest interface {
	proto.Message
	GetDataset() *pb.Dataset
	GetHoldout() *pb.Holdout
	GetStream() *pb.StreamOptions
	GetResume() *pb.Resume
	GetName() string
	GetReplace() bool
	GetDetach() bool
	GetCallId() string
	GetOrigin() *pb.Origin
}

// Recipe is all that decides a run: its request, and the rows and the model that stand in it as uploads.
type Recipe struct {
	Request    NamedRequest
	Data, Test *data.Set // the second may be nil
	From       *Model    // or nil
}

// with returns a shallow copy of a request in which some fields have other messages, or are unset if those are nil.
func with(request NamedRequest, fields map[protoreflect.Name]proto.Message) NamedRequest {
	changed := request.ProtoReflect().New()
	for field, value := range request.ProtoReflect().Range {
		changed.Set(field, value)
	}
	for name, message := range fields {
		if field := changed.Descriptor().Fields().ByName(name); message == nil || !message.ProtoReflect().IsValid() {
			changed.Clear(field)
		} else {
			changed.Set(field, protoreflect.ValueOfMessage(message.ProtoReflect()))
		}
	}
	return changed.Interface().(NamedRequest)
}

// Recipe builds the data sets and the model of a request, and checks nothing else.
func (c Checker) Recipe(request NamedRequest) (r Recipe, err error) {
	upload := func(id string, d *pb.Dataset) *pb.Dataset {
		return &pb.Dataset{Id: id, Positive: d.GetPositive(), Classes: d.GetClasses(), LabelCase: d.GetLabelCase()}
	}
	fields := map[protoreflect.Name]proto.Message{"dataset": upload("dataset", request.GetDataset()), "stream": nil, "resume": nil}
	r.Data, err = c.dataset("dataset", request.GetDataset())
	if h := request.GetHoldout(); err == nil && h.GetTest() != nil {
		fields["holdout"] = &pb.Holdout{Fraction: h.Fraction, Test: upload("test", h.GetTest())}
		r.Test, err = c.dataset("holdout.test", h.GetTest())
	}
	if t, ok := request.(trainingRequest); ok && err == nil && t.GetModel() != nil {
		fields["model"] = &pb.Model{Id: "from"}
		r.From, err = c.model(t.GetModel(), true)
	}
	r.Request = with(request, fields)
	return r, err
}

// Follow returns the recipe's request with a client's choice of events, and a checker that finds its uploads.
func (r Recipe) Follow(c Checker, stream *pb.StreamOptions, resume *pb.Resume) (NamedRequest, Checker) {
	c.UploadedModel = func(string) (*Model, error) { return r.From, nil }
	c.UploadedSet = func(id string) (*data.Set, error) {
		return map[string]*data.Set{"dataset": r.Data, "test": r.Test}[id], nil
	}
	return with(r.Request, map[protoreflect.Name]proto.Message{"stream": stream, "resume": resume}), c
}

const mostNameBytes = 128

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]*$`) })

// CheckName refuses a name that nothing can have.
func CheckName(name string) error {
	if len(name) > mostNameBytes || !namePattern().MatchString(name) {
		return fault.Invalid("name", "%s is not 1 to %d bytes of letters, digits, \".\", \"_\" and \"-\", from a letter or a digit on",
			fault.Quote(name), mostNameBytes)
	}
	return nil
}

func checkID(field fault.Place, id string) error {
	if len(id) > mostNameBytes {
		return fault.Invalid(field, "it has %d bytes; the limit is %d", len(id), mostNameBytes)
	}
	return nil
}

const needsName = "it goes with ${name}, which is not set"

// CheckNaming checks the fields of a request that have to do with its name.
func CheckNaming(r NamedRequest) error {
	switch silent := proto.Equal(r.GetStream(), &pb.StreamOptions{Every: new(int64(0))}); {
	case r.GetName() == "" && r.GetReplace():
		return fault.Invalid("replace", needsName)
	case r.GetName() == "" && r.GetDetach():
		return fault.Invalid("detach", needsName)
	case r.GetName() == "" && r.GetCallId() != "":
		return fault.Invalid("call_id", needsName)
	case r.GetName() == "" && r.GetOrigin() != nil:
		return fault.Invalid("origin", needsName)
	case r.GetName() == "":
		return nil
	case r.GetDetach() && (r.GetResume() != nil || r.GetStream() != nil && !silent):
		return fault.Invalid("detach", "it sends no events; choose those of Watch")
	}
	return cmp.Or(CheckName(r.GetName()), checkID("call_id", r.GetCallId()))
}

// CheckLearnNaming is like CheckNaming, and also checks where the stream is to resume.
func CheckLearnNaming(s *pb.LearnSetup) error {
	switch named := s.GetName() != ""; {
	case s.GetFirstRow() < 0:
		return fault.Invalid("setup.first_row", "%d is negative", s.GetFirstRow())
	case !named && s.GetReplace():
		return fault.Invalid("setup.replace", needsName)
	case !named && s.GetProducer() != "":
		return fault.Invalid("setup.producer", needsName)
	case !named && s.GetCallId() != "":
		return fault.Invalid("setup.call_id", needsName)
	case !named && s.GetOrigin() != nil:
		return fault.Invalid("setup.origin", needsName)
	case !named:
		return nil
	case s.GetCheckpoint() != nil:
		return fault.Invalid("setup.checkpoint", "a name has its state in the store; leave it out")
	}
	return cmp.Or(CheckName(s.GetName()), checkID("setup.call_id", s.GetCallId()), checkID("setup.producer", s.GetProducer()))
}
