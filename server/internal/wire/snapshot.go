package wire

import (
	"cmp"
	"math/bits"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/evaluate"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Snapshot is a model as it stood after some update. It never changes.
type Snapshot struct {
	*Model
	// Progress is its checkpoint, without the model. Unless it is Learn's, it has only the update.
	Progress *pb.Checkpoint
}

// origin is a model, or what a request says of the file that its rows are from.
type origin interface {
	GetLabelName() string
	GetWeightName() string
	GetFirstIndex() int32
	GetIgnoredIndices() []string
}

func setOrigin(m *pb.Model, o origin) {
	m.LabelName, m.WeightName, m.FirstIndex, m.IgnoredIndices = o.GetLabelName(), o.GetWeightName(), o.GetFirstIndex(), o.GetIgnoredIndices()
}

// Snapshot takes over m, which the job's run has made.
func (j *Job) Snapshot(m run.Model, progress *pb.Checkpoint) *Snapshot {
	header := &pb.Model{Degree: int32(m.Map.Degree), LabelCase: pb.LabelCase(m.Case), Training: &pb.Training{Settings: j.settingsOf(m)}}
	if setOrigin(header, j.model); j.Origin != nil {
		setOrigin(header, j.Origin)
	}
	return &Snapshot{&Model{m, evaluate.NewPredictor(m.Weights), header}, progress}
}

// Put checks a model that is to be named.
func (c Checker) Put(m *pb.Model) (*Snapshot, error) {
	model, err := c.model(m, true)
	if err != nil {
		return nil, err
	}
	return &Snapshot{model, &pb.Checkpoint{Updates: model.State.Earlier.Updates}}, nil
}

// Resumed checks the checkpoint that a stream of Learn goes on from, or that a store has kept.
func (c Checker) Resumed(checkpoint *pb.Checkpoint) (*Snapshot, error) {
	t := checkpoint.GetTally()
	if min(checkpoint.GetUpdates(), checkpoint.GetRows(), t.GetRows(), t.GetErrors()) < 0 || len(checkpoint.GetRecent()) > len(run.Recent{}) {
		return nil, fault.Invalid("setup.checkpoint", "it is not one that Learn has sent")
	}
	model, err := c.model(checkpoint.GetModel(), true)
	return &Snapshot{model, &pb.Checkpoint{
		Updates: checkpoint.GetUpdates(), Rows: checkpoint.GetRows(), Tally: t, Recent: checkpoint.GetRecent(), Columns: checkpoint.GetColumns(),
	}}, err
}

// Checkpoint returns the whole of a snapshot.
func (s *Snapshot) Checkpoint() *pb.Checkpoint {
	whole := proto.CloneOf(s.Progress)
	whole.Model = s.Message()
	return whole
}

// Message returns the model as it would be saved.
func (m *Model) Message() *pb.Model {
	training := trainingOf(m.Model, m.header.GetTraining().GetSettings())
	if proto.Size(training) == 0 {
		training = nil
	}
	message := modelOf(m.Schema, m.Weights, training)
	setOrigin(message, m.header)
	return message
}

// Header returns the part of that which says what rows the model takes.
func (m *Model) Header() *pb.Model {
	message := modelOf(m.Schema, nil, m.header.GetTraining())
	for _, e := range message.GetEncodings() {
		e.Vocabulary, e.VocabularyBuckets = nil, nil
	}
	if message.Radial = nil; m.Large() {
		message.Sparse = &pb.Sparse{}
	}
	setOrigin(message, m.header)
	return message
}

// LearnsLike reports whether two snapshots of one model have the same classes and settings. If not, the running weights
// may have changed between them with no update.
func (s *Snapshot) LearnsLike(other *Snapshot) bool {
	return len(s.Classes) == len(other.Classes) &&
		proto.Equal(s.header.GetTraining().GetSettings(), other.header.GetTraining().GetSettings())
}

// WithClass returns a snapshot whose model has one more class.
func (s *Snapshot) WithClass(name string) (*Snapshot, error) {
	m := s.Model.WithClass(name)
	if len(m.Classes) > data.MaxClasses {
		return nil, fault.TooLarge("part", "the label %s would make %d classes; the limit is %d", fault.Quote(name), len(m.Classes), data.MaxClasses)
	}
	return &Snapshot{&Model{m, evaluate.NewPredictor(m.Weights), s.header}, s.Progress}, run.CheckSize("part", m.Labeling, m.Map.Len())
}

// ProgressOf returns the checkpoint of a result of Learn, without its model or its row.
func ProgressOf(r run.Result) *pb.Checkpoint {
	return &pb.Checkpoint{Updates: r.Updates, Tally: TallyOf(r.Tally), Recent: r.Recent[:], Columns: reportsOf(r.Reports)}
}

// Restore has a new run go on with the counts of a snapshot.
func (s *Snapshot) Restore(o *run.Online) {
	p := s.Progress
	o.Earlier = p.GetUpdates()
	copy(o.Recent[:], p.GetRecent())
	t, own := cmp.Or(p.GetTally(), &pb.Tally{}), &o.Tally
	own.Rows, own.Errors, own.Unlabelled, own.Skipped = t.GetRows(), t.GetErrors(), t.GetUnlabelled(), t.GetSkipped()
	own.Weight.Add(*cmp.Or(t.Weight, new(float64(own.Rows))))
	own.Cost.Add(*cmp.Or(t.WeightedErrors, new(float64(own.Errors))))
	own.Weighted = own.Weighted || t.Weight != nil
	for _, errors := range o.Recent {
		own.RecentErrors += int64(bits.OnesCount8(errors))
	}
	if columns := p.GetColumns(); columns != nil {
		o.Reports = nil
		for _, c := range columns {
			o.Reports = append(o.Reports, feature.Report{
				Name: c.GetName(), Kind: cell.Kind(c.GetKind()), Features: int(c.GetFeatures()), Gaps: c.GetGaps(), Unseen: c.GetUnseen(),
			})
		}
	}
}
