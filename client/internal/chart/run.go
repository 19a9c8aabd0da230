package chart

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot/plotter"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/trail"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// View is what a picture of a run shows.
type View int

// The views.
const (
	AnyView  View = iota // Boundary for two features, and otherwise Mistakes
	Boundary             // among the rows
	Mistakes             // by epoch
	Weights              // the path in weight space
	Bounds               // the squared norm between the theorem's limits
)

var (
	errLarge   = errors.New("the model is large, with too many features, weights or classes to draw")
	errEncoded = errors.New("a boundary takes two columns of numbers without gaps; choose two with --features")
)

// Run follows the events of Train or Pocket, and then draws them.
type Run struct {
	view     View
	format   Format
	rows     Rows
	started  *pb.Started
	lift     *feature.Map
	space    *featureSpace
	running  client.Latest // sees no pocket events, so that it keeps the running weights
	steps    *trail.Trail[step]
	final    *step
	epochs   *trail.Trail[*pb.Epoch]
	tallies  *trail.Trail[*pb.Tally] // of a model that is learning
	pockets  *trail.Trail[stair]
	norms    plotter.XYs // the squared norm of the weights, by update
	refining *trail.Trail[proofStep]
	proof    proofStep // the last
	// meanWeight is that of the training rows, or 0 if the run has no weights.
	meanWeight float64
}

// stair is an improvement of the pocket.
type stair struct{ epoch, errors, weightedErrors float64 }

// proofStep is where --refine stands: the cost of its best weights, and its lower bound.
type proofStep struct{ cost, bound float64 }

// step is the weights after an update.
type step struct {
	title   string
	update  int64
	weights linear.Classifier
	cause   *plotter.XY
}

// NewRun returns a picture of a run on rows.
func NewRun(view View, format Format, rows Rows) *Run {
	steps := 40
	if format == GIF {
		steps = 100
	} else if view == Weights {
		steps = 2000
	}
	return &Run{
		view: view, format: format, rows: rows,
		steps: trail.New[step](steps), epochs: trail.New[*pb.Epoch](2000), pockets: trail.New[stair](2000),
		tallies: trail.New[*pb.Tally](2000), refining: trail.New[proofStep](2000),
	}
}

// Observe takes the next event. At the first, it fails if the view does not suit the run.
func (r *Run) Observe(event *pb.Event) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Rows:
		r.rows = RowsOf(kind.Rows.GetTable())
	case *pb.Event_Tally:
		r.tallies.Add(kind.Tally)
	case *pb.Event_Started:
		if err := r.start(kind.Started); err != nil {
			return err
		}
		r.step(event)
	case *pb.Event_Update:
		if kind.Update.GetTally() != nil {
			r.tallies.Add(kind.Update.GetTally())
		}
		r.step(event)
		r.noteNorm(kind.Update)
	case *pb.Event_Epoch:
		r.epochs.Add(kind.Epoch)
	case *pb.Event_Pocket:
		p := kind.Pocket
		if r.proof.cost = report.Cost(p.GetErrors(), p.WeightedErrors); p.GetRefined() {
			r.refining.Add(r.proof)
		} else {
			r.pockets.Add(stair{float64(p.GetEpoch()), float64(p.GetErrors()), p.GetWeightedErrors()})
		}
	case *pb.Event_Bound:
		r.proof.bound = float64(kind.Bound.GetLowerBound())
		r.refining.Add(r.proof)
	case *pb.Event_Result:
		result := kind.Result
		r.meanWeight = result.GetTraining().GetWeight() / float64(r.started.GetRows())
		r.final = &step{title: report.Outcome(result), update: result.GetUpdates(), weights: classifier(result.GetModel())}
	}
	return nil
}

func (r *Run) start(s *pb.Started) (err error) {
	r.started = s
	weights := int(s.GetFeatures())
	if !s.GetSettings().GetNoBias() {
		weights++
	}
	flat := r.rows.areFeatures(s.GetEncodings())
	if r.view == AnyView {
		r.view = Mistakes
		if flat && len(r.rows.Features) == 2 || r.format == GIF {
			r.view = Boundary
		}
	}
	switch {
	case s.GetRows() == 0 && (r.view != Mistakes || r.format == GIF):
		return errors.New("a model that is learning keeps no rows, so only its error rates can be drawn, to a .png or an .svg")
	case r.drawsWeights() && r.rows.Labels == nil: // The server has sent a watcher none.
		return errors.New("a boundary or a path takes at most two features that are numbers; draw the mistakes, with --view mistakes")
	case r.view == Boundary && !flat:
		return errEncoded
	case r.format == GIF && !r.drawsWeights():
		return errors.New("only the boundary and the weights can be animated")
	case s.GetLarge() && r.drawsWeights():
		return fmt.Errorf("%w; draw the mistakes to a .png or an .svg, with --view mistakes", errLarge)
	case r.view == Weights && (weights != 2 || len(s.GetClasses()) != 2):
		return errors.New("weight space takes two classes and two weights: " +
			"one feature and the bias, or two features and --no-bias")
	case r.view == Boundary && len(r.rows.Features) != 2:
		return fmt.Errorf("a boundary takes two features, but there are %d; choose two with --features",
			len(r.rows.Features))
	case !flat && r.view == Weights:
		return errEncoded
	case r.drawsWeights():
		r.lift, err = liftOf(r.rows.Features, s.GetSettings().GetDegree(), s.GetCentre(), s.GetRadial())
	}
	if err == nil && r.view == Boundary {
		r.space, err = newFeatureSpace(r.presentRows(), labelingOf(r.started), r.lift)
	}
	return err
}

func (r *Run) presentRows() Rows {
	return r.rows.present(labelingOf(r.started), r.started.GetTraining().GetSettings().GetClassWeight())
}

func (r *Run) drawsWeights() bool { return r.view == Boundary || r.view == Weights }

// step takes the start or an update.
func (r *Run) step(event *pb.Event) {
	if !r.drawsWeights() {
		return
	}
	r.running.Observe(event)
	update := event.GetUpdate()
	s := step{update: update.GetUpdate(), weights: classifier(r.running.Model())}
	if update != nil && update.Row != nil && r.view == Boundary {
		s.cause = new(r.rows.point(int(update.GetRow())))
	}
	r.steps.Add(s)
}

func classifier(m *pb.Model) (c linear.Classifier) {
	for _, class := range m.GetClassWeights() {
		c = append(c, linear.Hyperplane{W: class.GetWeights(), B: class.GetBias()})
	}
	if c == nil {
		return linear.Classifier{{W: m.GetWeights(), B: m.GetBias()}}
	}
	return c
}

// Write draws a run that has ended.
func (r *Run) Write(out io.Writer) error {
	if r.started.GetRows() == 0 {
		return r.errorRates().write(out, r.format)
	}
	if r.view == Mistakes {
		return r.mistakes().write(out, r.format)
	}
	if r.view == Bounds {
		return r.bounds().write(out, r.format)
	}
	steps := append(r.steps.Items(), *r.final)
	fading := len(steps)
	if r.format == GIF {
		fading = 8
	}
	frame := func(title string, steps []step) *figure { return r.space.boundary(title, steps, fading) }
	if r.view == Weights {
		space, err := newWeightSpace(r.presentRows(), labelingOf(r.started), r.lift, r.started, steps)
		if err != nil {
			return err
		}
		frame = space.path
	}
	if r.format != GIF {
		return frame(r.final.title, steps).write(out, r.format)
	}
	return animate(out, len(steps), func(i int) *figure {
		return frame(cmp.Or(steps[i].title, "update "+humanize.Comma(steps[i].update)), steps[:i+1])
	})
}
