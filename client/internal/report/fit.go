package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// contest is the candidates of Fit.
type contest struct {
	*pb.Plan
	train  []string   // the words of the command, before a candidate's flags
	flags  [][]string // of each candidate
	common []string   // to them all
	grid   grid
}

func newContest(plan *pb.Plan, train []string) contest {
	c := contest{Plan: plan, train: train}
	for _, s := range plan.GetCandidates() {
		c.flags = append(c.flags, flagsOf(s))
	}
	c.common = slices.Clone(c.flags[0])
	for _, own := range c.flags {
		c.common = slices.DeleteFunc(c.common, func(flag string) bool { return len(c.flags) == 1 || !slices.Contains(own, flag) })
	}
	c.grid.add("errors", len(humanize.Comma(plan.GetRows())))
	c.grid.add("share", len("0.123%"))
	return c
}

// flagsOf returns those that give train a candidate's settings, each with its value.
func flagsOf(s *pb.Settings) (flags []string) {
	add := func(applies bool, flag string) {
		if applies {
			flags = append(flags, "--"+flag)
		}
	}
	add(s.GetRule() != 0, "rule "+flagWord(s.GetRule()))
	add(s.GetOrder() != 0, "order "+flagWord(s.GetOrder()))
	add(s.GetAverage(), "average")
	add(s.GetMinScore() != 0, "min-score "+precise(s.GetMinScore()))
	add(s.GetInit() != 0, "init "+enumWord(s.GetInit()))
	add(s.GetNoBias(), "no-bias")
	add(s.GetStandardize(), "standardize")
	add(s.Degree != nil, fmt.Sprint("degree ", s.GetDegree()))
	add(s.Radial != nil, fmt.Sprint("radial ", s.GetRadial()))
	add(s.RadialWidth != nil, "radial-width "+precise(s.GetRadialWidth()))
	add(s.Rate != nil, "rate "+precise(s.GetRate()))
	add(s.GetSchedule() != 0, "schedule "+enumWord(s.GetSchedule()))
	add(s.MaxEpochs != nil, fmt.Sprint("epochs ", s.GetMaxEpochs()))
	add(s.MaxUpdates != nil, fmt.Sprint("updates ", s.GetMaxUpdates()))
	return flags
}

// command returns the train command that gives the winner, for a POSIX shell.
func (c *contest) command(choice *pb.Choice) string {
	return strings.Join(append([]string{shellescape.QuoteCommand(c.train)}, c.flags[choice.GetCandidate()]...), " ")
}

func (c *contest) heading() string {
	text := fmt.Sprintf("Cross-validating %s on %d folds of %s",
		plural(int64(len(c.flags)), "candidate"), c.GetFolds(), plural(c.GetRows(), "row"))
	if len(c.common) > 0 {
		text += ", each with " + strings.Join(c.common, " ")
	}
	return text + ".\n\n" + strings.TrimSuffix(c.grid.header(), "\n") + "  candidate\n"
}

func (c *contest) line(score *pb.Score) string {
	own := slices.DeleteFunc(slices.Clone(c.flags[score.GetCandidate()]), func(flag string) bool { return slices.Contains(c.common, flag) })
	row, end := c.grid.row(humanize.Comma(score.GetErrors()), percent(c.share(score))), ByWeight(score.WeightedErrors)
	if score.Errors == nil {
		row, end = c.grid.row("-", "-"), " (failed: "+Printable(score.GetFailure())+")"
	}
	return strings.TrimSuffix(row, "\n") + "  " + cmp.Or(strings.Join(own, " "), "no further flags") + end + "\n"
}

func (c *contest) share(score *pb.Score) float64 {
	return float64(score.GetErrors()) / float64(c.GetRows())
}

func (s *summary) choice(c *pb.Choice) {
	s.fact("expected", "%s errors, and between %s and %s with 95%% confidence; the choice is allowed for",
		percent(c.GetExpectedError()), percent(c.GetExpectedErrorLow()), percent(c.GetExpectedErrorHigh()))
	if c.ExpectedWeightedError != nil {
		s.fact("", "by weight, %s", percent(c.GetExpectedWeightedError()))
	}
	classes := slices.DeleteFunc(slices.Clone(c.GetByClass()), func(class *pb.ClassShare) bool { return class.Share == nil })
	s.list("", len(classes), func(k int) string {
		return percent(classes[k].GetShare()) + " in class " + clipName(classes[k].GetLabel())
	})
}

// fitColumns are those that CSV has for the records of Fit.
var fitColumns = []string{
	"candidate", "flags", "error_rate", "failure", "expected_error", "expected_error_low", "expected_error_high",
	"expected_weighted_error", "baseline_error", "command",
}

func (r *runRecords) plan() error {
	var candidates []string
	for _, flags := range r.contest.flags {
		candidates = append(candidates, strings.Join(flags, " "))
	}
	r.begin("plan")
	r.int("rows", r.contest.GetRows())
	r.int("folds", int64(r.contest.GetFolds()))
	r.nested("candidates", candidates)
	return r.end()
}

func (r *runRecords) score(s *pb.Score) error {
	r.begin("score")
	r.int("candidate", int64(s.GetCandidate()))
	r.text("flags", strings.Join(r.contest.flags[s.GetCandidate()], " "))
	if s.Errors == nil {
		r.text("failure", s.GetFailure())
		return r.end()
	}
	r.int("errors", s.GetErrors())
	r.float("error_rate", r.contest.share(s))
	r.weightedErrors("", s.WeightedErrors, nil)
	return r.end()
}

func (r *runRecords) choice(c *pb.Choice) {
	type classShare struct {
		Class string   `json:"class"`
		Share *float64 `json:"expected_error,omitempty"`
	}
	var classes []classShare
	for _, class := range c.GetByClass() {
		classes = append(classes, classShare{class.GetLabel(), class.Share})
	}
	r.int("candidate", int64(c.GetCandidate()))
	r.float("expected_error", c.GetExpectedError())
	r.float("expected_error_low", c.GetExpectedErrorLow())
	r.float("expected_error_high", c.GetExpectedErrorHigh())
	ifSet(r.float, "expected_weighted_error", c.ExpectedWeightedError)
	r.float("baseline_error", c.GetBaselineError())
	r.nested("expected_by_class", classes)
	if !r.options.Watching {
		r.text("command", r.contest.command(c))
	}
}
