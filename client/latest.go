package client

import (
	"cmp"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Latest keeps the newest model in a run's events, so that a run that is cut short still leaves one. For Pocket it
// keeps the best weights. With averaging it keeps the mean from the last checkpoint or result, or the running weights
// if neither has come. The zero value is ready to use. It is for one goroutine.
//
// From a stream of changes it rebuilds the whole weights, and so it must see every event. An event then costs time in
// its changes, and a wide model takes memory only for the features that have had a weight. A Started
// begins anew, so leave out the one that repeats if you resume such a stream yourself.
type Latest struct {
	started *pb.Started
	weights weighted
	classes []*pb.ClassWeights
	// changed takes the place of weights and classes in a stream of changes.
	changed *changedWeights
	update  int64
	pocket  *pb.Improvement
	bound   int64
	// whole is the model of the last checkpoint or result, unless an update has taken its place.
	whole *pb.Model
}

type weighted interface {
	GetWeights() []float64
	GetBias() float64
	GetClassWeights() []*pb.ClassWeights
}

// Observe records the run's next event, which must not change afterwards.
func (l *Latest) Observe(event *pb.Event) {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		*l = Latest{started: kind.Started, weights: kind.Started, classes: slices.Clone(kind.Started.GetClassWeights())}
		l.update = kind.Started.GetUpdates()
		if kind.Started.GetChanges() {
			l.changed = newChangedWeights(kind.Started)
		}
	case *pb.Event_Update, *pb.Event_Snapshots:
		update := event.LastUpdate(l.started.GetClasses())
		if l.changed != nil && l.pocket == nil {
			l.changed.apply(update)
		}
		// An update does not carry the mean, so with averaging an earlier checkpoint is the better model.
		supersedes := update.GetUpdate() > l.update && !l.started.GetSettings().GetAverage()
		if l.pocket == nil && (l.whole == nil || supersedes) {
			l.take(update.GetUpdate(), update)
		}
	case *pb.Event_Pocket:
		if l.changed != nil {
			if l.pocket == nil { // The pocket's changes count from the start, and not from the updates.
				l.changed = newChangedWeights(l.started)
			}
			l.changed.apply(kind.Pocket)
		}
		l.pocket = kind.Pocket
		l.take(kind.Pocket.GetUpdate(), kind.Pocket)
	case *pb.Event_Bound:
		l.bound = kind.Bound.GetLowerBound()
	case *pb.Event_Checkpoint:
		if model := kind.Checkpoint.GetModel(); model != nil { // That of a name is in the store.
			l.take(kind.Checkpoint.GetUpdates(), model)
			l.whole = model
		}
	case *pb.Event_Result:
		l.take(*cmp.Or(kind.Result.PocketUpdate, new(kind.Result.GetUpdates())), kind.Result)
		l.whole = kind.Result.GetModel()
	}
}

func (l *Latest) take(update int64, w weighted) {
	l.update, l.weights, l.whole = update, w, nil
	if l.changed != nil {
		return
	}
	for _, class := range w.GetClassWeights() {
		if k := slices.Index(l.started.GetClasses(), class.GetLabel()); k >= 0 {
			l.classes[k] = class
		}
	}
}

// Update returns the number of the update that made the weights of [Latest.Model], or 0 for the starting weights.
func (l *Latest) Update() int64 { return l.update }

// Pocket returns the last improvement of the pocket, or nil if there has been none.
func (l *Latest) Pocket() *pb.Improvement { return l.pocket }

// LowerBound returns the last that a run with Settings.Refine has proved, or 0.
func (l *Latest) LowerBound() int64 { return l.bound }

// Started returns the run's first event, or nil if it has not come.
func (l *Latest) Started() *pb.Started { return l.started }

// Model returns the model that is kept, or nil if the run has not started. Put it in a request to continue training.
// In a stream of changes each call builds a new one, in time that grows with the model. [DenseWeights] gives its
// weights, whether it is large or not.
func (l *Latest) Model() *pb.Model {
	s := l.started
	if s == nil {
		return nil
	}
	if l.whole != nil {
		return shallowCopy(l.whole)
	}
	m := &pb.Model{
		FeatureNames: s.GetFeatureNames(), Classes: s.GetClasses(), OneAgainstRest: s.GetOneAgainstRest(),
		Degree: s.GetSettings().GetDegree(), ClassWeights: slices.Clone(l.classes), LabelCase: s.GetLabelCase(),
		Centre: s.GetCentre(), Encodings: s.GetEncodings(), Radial: s.GetRadial(),
	}
	if s.GetTraining() != nil {
		m.Training = shallowCopy(s.GetTraining())
		if m.Training.Scaling.GetMean() != nil && l.update > s.GetUpdates() {
			m.Training = &pb.Training{Settings: shallowCopy(m.Training.Settings), Updates: m.Training.Updates} // That scaling has moved on.
			m.Training.Settings.Standardize = false
		}
		m.Training.Updates += l.update - s.GetUpdates()
	}
	if len(s.GetInputNames()) > 0 {
		m.FeatureNames = s.GetInputNames()
	}
	if isWide(s) {
		m.Features = s.GetFeatures()
	}
	if l.changed != nil {
		l.changed.putIn(m)
	} else if len(l.classes) == 0 {
		m.Weights, m.Bias = l.weights.GetWeights(), new(l.weights.GetBias())
	}
	m.Version = m.OldestVersion()
	return m
}
