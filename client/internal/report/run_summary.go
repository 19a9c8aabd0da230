package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var limits = map[pb.Stop]string{
	pb.Stop_STOP_MAX_EPOCHS:  "epoch",
	pb.Stop_STOP_MAX_UPDATES: "update",
	pb.Stop_STOP_TIME_LIMIT:  "time",
}

// summarize sums up a run that has ended.
func (t *runText) summarize(s *summary, result *pb.Result) {
	source, started, choice := t.source, t.started, result.GetChoice()
	rows, spent := started.GetRows(), plural(result.GetEpochs(), "epoch")+" and "+plural(result.GetUpdates(), "update")
	switch converged := result.GetStop() == pb.Stop_STOP_CONVERGED; {
	case choice != nil:
		s.headline("Expect errors on %s of new rows; always answering %s makes %s.",
			percent(choice.GetExpectedError()), clipName(result.GetTraining().GetBaselineLabel()), percent(choice.GetBaselineError()))
	case isLearn(started):
		rows = result.GetTally().GetRows()
		s.headline("Learned from %s, with %s.", plural(rows, "row"), plural(result.GetUpdates(), "update"))
	case converged && result.GetRunning() != nil:
		s.headline("The running weights converged after %s. The result is their mean.", spent)
	case converged:
		s.headline("Converged after %s.", spent)
	default:
		s.headline("Stopped at the %s limit after %s, without converging.", limits[result.GetStop()], spent)
	}
	f := featuresOf(source, started).after(result)
	s.dataAndSettings(source, started, f, rows)
	if row := result.RoundingRow; row != nil {
		s.fact("rounding", "row %d is right by less than the rounding errors, so exact arithmetic might go on", *row)
	}
	if cycle := result.GetCycle(); cycle != nil {
		s.fact("cycle", "%s", DescribeCycle(cycle))
	}
	if t.options.Pocket {
		s.pocket(started, result)
	}
	if running := result.GetRunning(); running != nil && choice == nil {
		s.fact("average", "all that follows is for the mean of the weights after every visit")
		if running.Errors != nil {
			s.fact("running", "the last weights themselves make %s", errorCount(running.GetErrors(), running.WeightedErrors))
		}
	}
	if tally := result.GetTally(); tally != nil {
		s.fact("errors", "%s, each row predicted before it was learned from", outOf(tally.GetErrors(), rows))
		s.weightedErrors(tally.WeightedErrors, tally.Weight)
		s.otherRows(tally)
	} else if choice != nil {
		s.choice(choice)
		s.evaluation("training", result.GetTraining(), false)
	} else {
		s.evaluation("errors", result.GetTraining(), result.GetErrors() > 0 || result.GetHeldOut() != nil)
	}
	if result.GetHeldOut() != nil {
		s.evaluation("held out", result.GetHeldOut(), true)
	}
	if choice == nil {
		s.optional("loss", result.Loss)
		s.optional("margin", result.Margin)
	}
	if choice != nil && started.GetSettings().GetDegree() > 1 {
		s.fact("weights", "one for each monomial; --output jsonl and --save have them")
	} else {
		s.weights(f, result.GetModel())
	}
	if choice != nil && !t.options.Watching {
		s.WriteString("\nThe same model, bit for bit:\n  " + Printable(t.contest.command(choice)) + "\n")
	} else if trials := result.GetTrials(); trials != nil {
		s.trials(trials, started.GetSettings().GetSeed(), t.byFold)
	}
}

// DescribeCycle says what a cycle shows.
func DescribeCycle(c *pb.Cycle) string {
	return fmt.Sprintf("epochs %s and %s ended with the same weights, so this run can never converge",
		humanize.Comma(c.GetFromEpoch()), humanize.Comma(c.GetToEpoch()))
}

func (s *summary) cutShort(source Source, latest *client.Latest, watching bool) {
	started, how := latest.Started(), "Cut short"
	if watching {
		how = "Stopped watching"
	}
	s.headline("%s. The weights are %s.", how, Provenance(latest))
	f := featuresOf(source, started)
	s.dataAndSettings(source, started, f, started.GetRows())
	if p := latest.Pocket(); p != nil {
		s.fact("errors", "%s%s", outOf(p.GetErrors(), started.GetRows()), ByWeight(p.WeightedErrors))
	}
	if latest.LowerBound() > 0 {
		s.fact("proof", "every hyperplane makes %s", atLeast(latest.LowerBound(), started))
	}
	s.weights(f, latest.Model())
}

// Provenance says which weights a run that was cut short has left.
func Provenance(latest *client.Latest) string {
	update := humanize.Comma(latest.Update())
	switch {
	case latest.Pocket().GetRefined():
		return "the best received, which --refine found"
	case latest.Pocket() != nil:
		return "the best received, from update " + update
	case latest.Started().GetSettings().GetAverage() && len(latest.Model().GetTraining().GetSums()) > 0:
		return "the latest mean received, from update " + update
	case latest.Started().GetSettings().GetAverage():
		return "the running ones from update " + update + ", and not their mean"
	default:
		return "the latest received, from update " + update
	}
}

func (s *summary) dataAndSettings(source Source, started *pb.Started, inputs features, rows int64) {
	if source.SkipsZero != nil && source.SkipsZero() {
		inputs.firstIndex = 1
	}
	if len(started.GetInputNames()) > 0 {
		inputs.names = started.GetInputNames()
	}
	s.data(source, rows, started.GetClasses(), inputs)
	held := started.GetHeldOutRows()
	if source.Test != "" {
		s.fact("test", "%s, %s", Printable(source.Test), plural(held, "row"))
	} else if held > 0 {
		s.fact("holdout", "another %s, drawn with seed %d", plural(held, "row"), started.GetSettings().GetSeed())
	}
	settings := describeSettings(started.GetSettings())
	s.list("settings", len(settings), func(i int) string { return settings[i] })
	s.bumps(started.GetRadial(), started.GetFeatureNames())
	s.weighting(source, started)
	switch b := started.GetBounds(); {
	case b == nil:
	case b.UpdateBound == nil && b.Margin != nil:
		s.fact("bound", "none holds in float64; M = %s, g = %s", briefIfSet(b.MaxSquaredNorm), brief(b.GetMargin()))
	case b.UpdateBound == nil:
		s.fact("bound", "none was found; M = %s", briefIfSet(b.MaxSquaredNorm))
	default:
		s.fact("bound", "at most %s; M = %s, g = %s",
			mostUpdates(b.GetUpdateBound()), briefIfSet(b.MaxSquaredNorm), briefIfSet(b.Margin))
	}
}

func mostUpdates(bound float64) string {
	if bound < 1e15 {
		return plural(int64(bound), "update")
	}
	return brief(bound*(1+1e-4)) + " updates"
}

func (s *summary) pocket(started *pb.Started, result *pb.Result) {
	switch update := result.PocketUpdate; {
	case update == nil:
		s.fact("pocket", "weights that --refine found")
	case *update == 0:
		s.fact("pocket", "the starting weights")
	default:
		s.fact("pocket", "the weights after update %s", humanize.Comma(*update))
	}
	typed, fewer := "", "fewer errors"
	if result.GetDecimals() {
		typed = " on the decimals as typed"
	}
	if started.GetWeighted() {
		fewer = "errors of less weight"
	}
	switch {
	case result.GetOptimal():
		s.fact("proof", "optimal: no hyperplane makes %s%s", fewer, typed)
	case result.LowerBound != nil && result.GetLowerBound() == 0:
		s.fact("proof", "not proved optimal, and no lower bound was found")
	case result.LowerBound != nil && result.GetStop() == pb.Stop_STOP_TIME_LIMIT:
		s.fact("proof", "not proved optimal in the time: every hyperplane makes %s", atLeast(result.GetLowerBound(), started))
	case result.LowerBound != nil:
		s.fact("proof", "not proved optimal: every hyperplane makes %s; --effort works harder", atLeast(result.GetLowerBound(), started))
	case result.GetErrors() > 0 && len(started.GetClasses()) == 2 && !started.GetWeighted() && !started.GetLarge():
		s.fact("", "fewer errors may be possible; --refine looks for them")
	}
}

func atLeast(bound int64, started *pb.Started) string {
	if started.GetWeighted() {
		return "errors of at least " + humanize.Comma(bound) + " by weight"
	}
	return "at least " + plural(bound, "error")
}

func (s *summary) evaluation(name string, e *pb.Evaluation, inDetail bool) {
	errors := outOf(e.GetErrors(), e.GetRows())
	if !inDetail {
		s.fact(name, "%s", errors)
		s.weightedErrors(e.WeightedErrors, e.Weight)
		return
	}
	baseline := "always answering " + clipName(e.GetBaselineLabel()) + " makes " + humanize.Comma(e.GetBaselineErrors())
	if e.WeightedErrors == nil {
		s.fact(name, "%s; %s", errors, baseline)
		s.classErrors(e)
	} else {
		// A weighted run may rightly make more errors than the baseline, to make fewer costly ones.
		s.fact(name, "%s", errors)
		s.weightedErrors(e.WeightedErrors, e.Weight)
		s.classErrors(e)
		s.fact("", "%s, but that count ignores the weights", baseline)
	}
}

func (s *summary) classErrors(e *pb.Evaluation) {
	classes := e.GetByClass()
	if s.large && len(classes) > briefItems { // Those that are shown should be the worst.
		classes = slices.Clone(classes)
		slices.SortStableFunc(classes, func(a, b *pb.ClassErrors) int { return cmp.Compare(b.GetErrors(), a.GetErrors()) })
	}
	s.list("", len(classes), func(k int) string {
		c := classes[k]
		return humanize.Comma(c.GetErrors()) + " of " + humanize.Comma(c.GetRows()) + " in class " + clipName(c.GetLabel())
	})
}

func describeSettings(s *pb.Settings) []string {
	var words []string
	add := func(applies bool, word string) {
		if applies {
			words = append(words, word)
		}
	}
	add(s.GetRule() != pb.Rule_RULE_FIXED, flagWord(s.GetRule())+" rule")
	add(true, "rate "+brief(s.GetRate()))
	add(s.GetSchedule() != pb.Schedule_SCHEDULE_CONSTANT, enumWord(s.GetSchedule())+" schedule")
	add(s.GetMinScore() != 0, "least score "+brief(s.GetMinScore()))
	add(true, flagWord(s.GetOrder())+" order")
	add(true, enumWord(s.GetInit())+" start")
	add(s.IsRandom(), fmt.Sprint("seed ", s.GetSeed()))
	add(s.GetNoBias(), "no bias")
	add(s.GetDegree() > 1, fmt.Sprint("degree ", s.GetDegree()))
	add(s.GetStandardize(), "standardized")
	add(s.GetRatchet(), "ratchet")
	add(s.GetRefine(), "effort "+brief(s.GetEffort()))
	return words
}

// Outcome says in a few words how a run ended.
func Outcome(result *pb.Result) string {
	errors, updates := errorCount(result.GetErrors(), result.WeightedErrors), plural(result.GetUpdates(), "update")
	switch {
	case result.GetRunning() != nil:
		return fmt.Sprintf("The mean over %s: %s", updates, errors)
	case result.GetStop() == pb.Stop_STOP_CONVERGED:
		return "Converged after " + updates
	case result.GetOptimal():
		return errors + ", proved the fewest"
	case result.GetLowerBound() > 0:
		return fmt.Sprintf("%s; proved at least %s", errors, humanize.Comma(result.GetLowerBound()))
	case result.PocketUpdate != nil || result.LowerBound != nil:
		return fmt.Sprintf("The pocket after %s: %s", updates, errors)
	}
	return fmt.Sprintf("Not converged after %s: %s", updates, errors)
}
