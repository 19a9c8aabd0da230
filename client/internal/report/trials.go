package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// trials sums up the runs of folds and repeats, from the first seed on. byFold may be nil.
func (s *summary) trials(t *pb.TrialSummary, seed uint64, byFold []int64) {
	const fewestCharted = 20
	runs, seeds := t.GetRuns(), t.GetRuns()/int64(max(1, t.GetFolds()))
	with := fmt.Sprint("seed ", seed)
	if seeds > 1 {
		with = fmt.Sprintf("each of the seeds %d to %d", seed, seed+uint64(seeds-1))
	}
	converged := fmt.Sprintf("%s of %s converged", humanize.Comma(t.GetConverged()), plural(runs, "run"))
	s.WriteString("\n")
	if t.GetFolds() > 0 {
		s.headline("Cross-validated on %s, drawn with %s; %s.", plural(int64(t.GetFolds()), "fold"), with, converged)
		s.evaluation("held out", t.GetCrossValidated(), true)
	} else {
		s.headline("Ran with %s; %s.", with, converged)
	}
	if seeds == 1 && len(byFold) > 0 && len(byFold) <= briefItems {
		s.list("by fold", len(byFold), func(k int) string { return humanize.Comma(byFold[k]) })
	}
	count := func(name string, mean float64, spread *pb.Spread, rows int64) {
		share := ""
		if rows > 0 && mean > 0 {
			share = " (" + percent(mean*float64(runs)/float64(rows)) + ")"
		}
		if spread.GetLeast() == spread.GetMost() {
			s.fact(name, "%s in every run%s", humanize.Comma(spread.GetMost()), share)
			return
		}
		s.fact(name, "mean %s%s, deviation %s, from %s to %s",
			amount(mean), share, amount(spread.GetDeviation()), humanize.Comma(spread.GetLeast()), humanize.Comma(spread.GetMost()))
		if runs >= fewestCharted && seeds > 1 {
			s.histogram(spread)
		}
	}
	count("updates", t.GetMeanUpdates(), t.GetUpdates(), 0)
	count("errors", t.GetMeanErrors(), t.GetErrors(), t.GetRows())
	if t.GetHeldOutRows() > 0 && (seeds > 1 || t.GetFolds() == 0) {
		count("held out", t.GetMeanHeldOutErrors(), t.GetHeldOutErrors(), t.GetHeldOutRows())
	}
}

func (s *summary) histogram(spread *pb.Spread) {
	const longestBar = 50
	counts, width := spread.GetHistogram(), spread.GetBinWidth()
	name := func(bin int) string {
		from := spread.GetFirstBin() + int64(bin)*width
		if width == 1 {
			return humanize.Comma(from)
		}
		return humanize.Comma(from) + " to " + humanize.Comma(from+width-1)
	}
	most := slices.Max(counts)
	for bin, n := range counts {
		bar := strings.Repeat("#", int((n*longestBar+most-1)/most))
		line := fmt.Sprintf("%*s  %*s  %s", len(name(len(counts)-1)), name(bin), len(humanize.Comma(most)), humanize.Comma(n), bar)
		s.fact("", "%s", strings.TrimRight(line, " "))
	}
}

// trialColumns are those that CSV has for the records of folds and repeats.
var trialColumns = []string{
	"seed", "fold", "held_out_rows", "held_out_errors", "runs", "mean_updates", "mean_errors", "mean_held_out_errors", "cross_validated_error",
}

func (r *runRecords) trial(t *pb.TrialRun) error {
	r.begin("trial")
	r.number("seed", fmt.Append(nil, t.GetSeed()))
	if t.GetFold() > 0 {
		r.int("fold", int64(t.GetFold()))
	}
	r.bool("converged", t.GetConverged())
	r.int("epochs", t.GetEpochs())
	r.int("updates", t.GetUpdates())
	r.int("rows", t.GetRows())
	r.int("errors", t.GetErrors())
	if t.HeldOutErrors != nil {
		r.int("held_out_rows", t.GetHeldOutRows())
		r.int("held_out_errors", t.GetHeldOutErrors())
	}
	return r.end()
}

func (r *runRecords) trials(t *pb.TrialSummary) {
	count := func(name string, mean *float64, s *pb.Spread) {
		if mean == nil {
			return
		}
		r.float("mean_"+name, *mean)
		r.nested(name+"_spread", struct {
			Deviation float64 `json:"deviation"`
			Least     int64   `json:"least"`
			Most      int64   `json:"most"`
			FirstBin  int64   `json:"first_bin"`
			BinWidth  int64   `json:"bin_width"`
			Histogram []int64 `json:"histogram"`
		}{s.GetDeviation(), s.GetLeast(), s.GetMost(), s.GetFirstBin(), s.GetBinWidth(), s.GetHistogram()})
	}
	r.int("runs", t.GetRuns())
	r.int("converged_runs", t.GetConverged())
	count("updates", t.MeanUpdates, t.GetUpdates())
	count("errors", t.MeanErrors, t.GetErrors())
	count("held_out_errors", t.MeanHeldOutErrors, t.GetHeldOutErrors())
	if e := t.GetCrossValidated(); e != nil {
		r.int("folds", int64(t.GetFolds()))
		r.int("cross_validated_rows", e.GetRows())
		r.int("cross_validated_errors", e.GetErrors())
		r.float("cross_validated_error", float64(e.GetErrors())/float64(e.GetRows()))
		r.evaluation("cross_validated_", e)
	}
}
