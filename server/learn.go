package server

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/stream"
	"github.com/perceptron/perceptron/internal/train"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (s *service) Learn(rpc pb.PerceptronService_LearnServer) error {
	c, err := s.admit(rpc.Context())
	if err != nil {
		return err
	}
	defer c.end()
	return send(c, rpc, func(out *stream.Batcher) error {
		l := &lesson{call: c, out: out}
		return l.finish(l.follow(rpc))
	})
}

// lesson is one call of Learn.
type lesson struct {
	*call
	out   *stream.Batcher
	setup *pb.LearnSetup
	// report is nil until the number of features is known.
	report *reporter
	rows   int
	// checkpointed is the rows that the client has had a checkpoint of.
	checkpointed int
}

// catchUpDelay is the longest that a thinned stream leaves its client without the latest model.
const catchUpDelay = 90 * time.Millisecond

func (l *lesson) follow(rpc pb.PerceptronService_LearnServer) error {
	// Rows may be far apart, but the setup must come.
	wake, armed := time.NewTimer(cmp.Or(l.config.StallTimeout, math.MaxInt64)), false
	defer wake.Stop()
	for request, err := range receive(l.ctx, rpc.Recv, wake.C) {
		switch {
		case err != nil:
			return err
		case request == nil && l.setup == nil:
			return fault.New(fault.KindStalled, "no setup has come for %v (perceptrond --stall-timeout)", l.config.StallTimeout)
		case request == nil:
			if armed, err = l.catchUp(); err != nil {
				return err
			}
			if armed {
				wake.Reset(catchUpDelay)
			}
			continue
		case !armed:
			armed = true
			wake.Reset(catchUpDelay)
		}
		if (l.setup == nil) == (request.GetSetup() == nil) {
			return fault.Invalid("setup", "the first message must have it, and no other may")
		}
		l.setup = cmp.Or(l.setup, request.GetSetup())
		part := request.GetPart()
		if known := len(l.setup.GetFeatureNames()) > 0 || l.setup.GetModel() != nil; l.report == nil && (known || part != nil) {
			if err := l.start(part); err != nil {
				return err
			}
		}
		if part != nil || request.GetSetup() == nil {
			if err := l.learn(part); err != nil {
				return err
			}
		}
	}
	if l.report == nil {
		return fault.Invalid("part", "there are no rows")
	}
	return nil
}

// catchUp sends what thinning has kept from the client, and reports whether the rate still holds an update back.
func (l *lesson) catchUp() (heldBack bool, _ error) {
	r := l.report
	if r == nil {
		return false, nil
	}
	if err := r.sendHeldBack(); err != nil {
		return false, err
	}
	toldByUpdates := r.stream.GetEvery() == 1 && r.stream.MaxEventsPerSecond == nil && !r.settings.Average && r.settings.Scaler == nil
	if toldByUpdates || l.checkpointed == l.rows {
		return r.heldBack != nil, nil
	}
	l.checkpointed = l.rows
	result, err := l.result()
	if err != nil {
		return false, err
	}
	return r.heldBack != nil, r.checkpoint(result)
}

func (l *lesson) start(part *pb.Dataset) (err error) {
	if err := checkLabelCase("setup.label_case", l.setup.GetLabelCase()); err != nil {
		return err
	}
	j := &job{call: l.call, rpc: learnRPC, echo: withDefaults(learnRPC, l.setup.GetSettings(), l.setup.GetModel())}
	var from kernel.Classifier
	if l.setup.GetModel() != nil {
		j.shape, from, err = l.modelShape(j.echo)
	} else {
		j.shape, err = l.freshShape(part, j.echo.GetDegree())
	}
	if err != nil {
		return err
	}
	if err := j.configure(l.setup.GetModel(), from, l.setup.GetStream(), nil); err != nil {
		return blameModel(err, inherited(learnRPC, l.setup.GetSettings(), l.setup.GetModel()))
	}
	if j.digest = digestOf(l.setup.GetModel()); l.setup.GetModel() == nil {
		j.digest = new(dataset.Digest)
	}
	if err := l.lease.Take("part", 8*float64(max(lessonValues, len(j.lift.Names)))); err != nil {
		return err
	}
	r := newReporter(j, l.out)
	l.cleanups = append(l.cleanups, r.close)
	if r.online, err = train.NewOnline(j.Labeling, len(j.lift.Names), j.settings, r); err == nil {
		l.report = r
	}
	return err
}

func (l *lesson) modelShape(settings *pb.Settings) (shape, kernel.Classifier, error) {
	s, from, err := l.continueFrom(l.setup.GetModel(), settings, "setup.positive", l.setup.GetPositive())
	if err != nil {
		return shape{}, nil, err
	}
	if names := l.setup.GetFeatureNames(); len(names) > 0 && !slices.Equal(names, s.lift.Inputs) {
		return shape{}, nil, fault.Invalid("setup.feature_names", "the rows must have the model's features, %s, in that order", fault.QuoteList(s.lift.Inputs))
	}
	s.Case = cmp.Or(label.Case(l.setup.GetLabelCase()), s.Case)
	for _, class := range l.setup.GetClasses() {
		if s.Find(class) < 0 {
			return shape{}, nil, s.Unknown("setup.classes", fault.NoRow, class)
		}
	}
	return s, from, nil
}

func (l *lesson) freshShape(part *pb.Dataset, degree int32) (shape, error) {
	labeling, err := l.labeling()
	if err != nil {
		return shape{}, err
	}
	names := l.setup.GetFeatureNames()
	if len(names) == 0 {
		features := int(part.GetPacked().GetFeatures())
		if rows := part.GetRows(); len(rows) > 0 {
			features = len(rows[0].GetX())
		}
		if features < 1 {
			return shape{}, fault.InvalidRow("part", 0, "a row needs at least one feature")
		}
		if err := l.lease.CheckFeatures("part", float64(features)); err != nil {
			return shape{}, err
		}
		names = dataset.DefaultNames(features)
	}
	if err := dataset.CheckNames("setup.feature_names", names); err != nil {
		return shape{}, err
	}
	return l.newShape(labeling, names, "settings.degree", degree)
}

func (l *lesson) labeling() (dataset.Labeling, error) {
	const field = "setup.classes"
	given, positive, labelCase := l.setup.GetClasses(), l.setup.GetPositive(), label.Case(l.setup.GetLabelCase())
	if len(given) == 0 && positive != "" {
		classes, err := dataset.SortClasses("setup.positive", []string{positive}, labelCase)
		if err != nil {
			return dataset.Labeling{}, err
		}
		return label.OneAgainstRest(classes[0], labelCase), nil
	}
	classes, err := dataset.SortClasses(field, given, labelCase)
	if err != nil {
		return dataset.Labeling{}, err
	}
	if len(classes) < 2 || len(classes) > dataset.MaxClasses {
		return dataset.Labeling{}, fault.Invalid(field, "%d different classes; name 2 to %d, or set one against the rest with setup.positive", len(classes), dataset.MaxClasses)
	}
	return label.Labeling{Classes: classes, Case: labelCase}.Choose("setup.positive", positive)
}

// lessonValues bounds the lifted values that are held at once.
const lessonValues = 1 << 14

// learn learns from the rows of part, up to the first that is bad.
func (l *lesson) learn(part *pb.Dataset) error {
	source, err := checkPart(part)
	if err != nil {
		return err
	}
	if len(part.GetFeatureNames()) > 0 {
		return fault.Invalid("part.feature_names", "the setup names the features")
	}
	r := l.report
	features := len(r.lift.Names)
	capacity := min(rowCount(part), max(1, lessonValues/features))
	x, classes := kernel.NewMatrix(features, capacity), []int32{}
	var hashes []uint64
	flush := func() error {
		task := dataset.NewTask(x, r.Labeling, classes)
		before, _ := r.online.Tally()
		err := r.online.Learn(l.ctx, task)
		if after, _ := r.online.Tally(); r.digest != nil {
			*r.digest += dataset.DigestOf(task.Rows[:after-before], classes, hashes)
		}
		x, classes, hashes = kernel.NewMatrix(features, capacity), nil, hashes[:0]
		return err
	}
	var lifted []float64
	err = eachRow(part, source, l.rows, func(row dataset.Row) error {
		class, err := r.classOf(row, source, l.rows)
		if err != nil {
			return err
		}
		lifted = r.lift.Row(lifted, row.X)
		if j := x.Append(lifted); j >= len(row.X) || j >= 0 && kernel.Finite(row.X[j]) {
			return r.lift.Overflow(l.rows, j)
		} else if j >= 0 {
			return dataset.NotFinite(source, l.rows, row.X, j)
		}
		hashes = append(hashes, dataset.HashOf(row.X))
		if l.rows, classes = l.rows+1, append(classes, class); len(classes) == capacity {
			return flush()
		}
		return nil
	})
	if len(classes) > 0 {
		err = cmp.Or(flush(), err)
	}
	return err
}

// classOf checks a row's length and its label.
func (s shape) classOf(row dataset.Row, field string, number int) (int32, error) {
	if len(row.X) != len(s.lift.Inputs) {
		return 0, fault.InvalidRow(field, number, "x has length %d, but there are %d features", len(row.X), len(s.lift.Inputs))
	}
	if err := row.Label.Check(field, number); err != nil {
		return 0, err
	}
	class := s.Find(row.Label.String())
	if class < 0 {
		return 0, s.Unknown(field, number, row.Label.String())
	}
	return int32(class), nil
}

// finish sends the model, even after a failure.
func (l *lesson) finish(failure error) error {
	if l.report == nil {
		return failure
	}
	result, err := l.result()
	if err != nil {
		return cmp.Or(failure, err)
	}
	if failure != nil {
		result.Stop = pb.Stop_STOP_FAILED
	}
	return cmp.Or(failure, l.report.finished(result))
}

// result returns the result so far.
func (l *lesson) result() (*pb.Result, error) {
	learned, err := l.report.online.Result()
	if err != nil {
		return nil, err
	}
	result := l.report.result(learned)
	result.Tally = tally(l.report.online)
	return result, nil
}

func tally(online *train.Online) *pb.Tally {
	rows, errors := online.Tally()
	return &pb.Tally{Rows: &rows, Errors: &errors, ErrorRate: ifFinite(float64(errors) / float64(rows))}
}
