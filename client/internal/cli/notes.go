package cli

import (
	"slices"

	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// note says where an event shows that a run is not quite what its flags suggest.
func (r *runCommand) note(event *pb.Event, layout table.Layout) {
	if started := event.GetStarted(); started != nil {
		s := started.GetSettings()
		if leftUncentred(layout, started) {
			r.say("--standardize scales these sparse rows and does not centre them, which would fill in their zeros")
		}
		r.noteColumns(started.GetColumns())
		if r.printing.Command == nil {
			r.noteBumps(s.Radial, int(started.GetFeatures()))
		}
		if r.fraction == nil && r.folds == nil {
			r.noteSeed(&r.settings, s)
			if r.repeat != nil && *r.repeat > 1 && !s.IsRandom() {
				r.say("nothing in this run is random, so all the repeats are the same; try --order shuffle")
			}
		}
	}
	var made interface {
		GetFolds() int32
		GetRarestClass() string
	} = event.GetPlan()
	if trials := event.GetResult().GetTrials(); trials != nil {
		made = trials
	}
	if class := made.GetRarestClass(); class != "" {
		unit := "rows"
		if r.data.options.Group != "" {
			unit = "groups"
		}
		r.say("the class %s has too few %s for %d folds, so there are %d", fault.Quote(class), unit, *r.folds, made.GetFolds())
	}
}

// leftUncentred reports whether a run with a bias standardizes sparse rows without moving their means to 0.
func leftUncentred(layout table.Layout, started *pb.Started) bool {
	s := started.GetSettings()
	centred := slices.ContainsFunc(started.GetTraining().GetScaling().GetCentre(), func(c float64) bool { return c != 0 })
	return layout.Sparse && s.GetStandardize() && !s.GetNoBias() && !centred &&
		(layout.Wide || started.GetRows()*int64(layout.Width) > data.MaxCentredValues)
}

func (a *app) noteBumps(wanted *int32, made int) {
	if wanted != nil && made < int(*wanted) {
		a.say("--radial: there is a bump for each different training row, which makes %d and not %d", made, *wanted)
	}
}

// noteSeed takes the settings that were given, and those of a run that splits no rows.
func (a *app) noteSeed(given, resolved *pb.Settings) {
	if given.Seed != nil && !resolved.IsRandom() {
		a.say("--seed has no effect, since nothing in this run is random")
	}
}

// hint points to other settings after a run that has done badly.
func (r *runCommand) hint(s *pb.Settings, result *pb.Result) {
	const fit = "`perceptron fit`, which compares settings on rows that it holds out"
	switch {
	case result.GetChoice() != nil || s.GetRefine():
	case result.GetBadlyScaled():
		r.say("the features are badly scaled or far from zero, which slows the perceptron; try --standardize, or " + fit)
	case s.GetAverage() && s.GetMinScore() > 0: // Those are what fit would try.
	case isPoor(result.GetTraining()) || isPoor(result.GetHeldOut()) || isPoor(result.GetTrials().GetCrossValidated()):
		r.say("these weights make over half as many errors as always giving one answer; try " + fit)
	}
}

// isPoor reports whether there are over half as many errors as the baseline makes, among enough rows and classes to say
// so. A weighted run may make those on purpose, so a quarter of the weight must be wrong too.
func isPoor(e *pb.Evaluation) bool {
	const fewestRows = 20
	return e.GetRows() >= fewestRows && e.GetBaselineErrors() > 0 &&
		2*e.GetErrors() > e.GetBaselineErrors() && 4*e.GetWeightedErrors() >= e.GetWeight()
}
