package report

import (
	"math"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// classWeighting returns the class weights in force, with the numbers that "balanced" came to.
func classWeighting(started *pb.Started) []*pb.LabelWeight {
	return started.GetTraining().GetSettings().GetClassWeight().GetByLabel()
}

// weighting says how the rows count, if not all alike.
func (s *summary) weighting(source Source, started *pb.Started) {
	name := "weighting"
	if source.Weight != "" {
		s.fact(name, "each row by its %s", clipName(source.Weight))
		name = ""
	}
	if classes := classWeighting(started); len(classes) > 0 {
		s.list(name, len(classes), func(k int) string {
			return "class " + clipName(classes[k].GetLabel()) + " by " + brief(classes[k].GetWeight())
		})
	}
	if absent := started.GetAbsentRows(); absent > 0 && source.Paired {
		s.fact("absent", "%s, of other classes or of weight 0", plural(absent, "more row"))
	} else if absent > 0 {
		s.fact("absent", "%s of weight 0", plural(absent, "more row"))
	}
}

// errorCount writes "3 errors", or in a weighted run "3 errors (7.5 by weight)".
func errorCount(errors int64, weighted *float64) string {
	return plural(errors, "error") + ByWeight(weighted)
}

// ByWeight writes " (7.5 by weight)" to follow a count of errors, or nothing if weighted is nil.
func ByWeight(weighted *float64) string {
	if weighted == nil {
		return ""
	}
	return " (" + amount(*weighted) + " by weight)"
}

// weightedErrors gives the errors' share of the total weight, if the run has one.
func (s *summary) weightedErrors(errors, total *float64) {
	switch {
	case errors == nil || total == nil:
	case *errors == 0 || *errors == *total:
		s.fact("", "by weight, %s of %s", amount(*errors), amount(*total))
	default:
		s.fact("", "by weight, %s of %s (%.3g%%)", amount(*errors), amount(*total), *errors / *total * 100)
	}
}

// amount writes a sum of weights, like a count of rows where it is as large as one.
func amount(v float64) string {
	if v >= 1e3 && v < 1e15 {
		return humanize.Commaf(math.Round(10*v) / 10)
	}
	return brief(v)
}

// weighting adds the class weights and the absent rows to the record of a weighted run's start.
func (r *runRecords) weighting(started *pb.Started) {
	if !isWeighted(r.source, started) {
		return
	}
	r.bool("weighted", true)
	if r.source.Weight != "" {
		r.text("row_weight", r.source.Weight)
	}
	byLabel := map[string]float64{}
	for _, class := range classWeighting(started) {
		byLabel[class.GetLabel()] = class.GetWeight()
	}
	if len(byLabel) > 0 {
		r.nested("class_weight", byLabel)
	}
	if !isLearn(started) {
		r.int("absent_rows", started.GetAbsentRows())
	}
}

// weightedErrors adds the weight of some rows' errors, and of all those rows, where they are set.
func (r *record) weightedErrors(prefix string, errors, total *float64) {
	if errors != nil {
		r.float(prefix+"weighted_errors", *errors)
	}
	if total != nil {
		r.float(prefix+"total_weight", *total)
	}
}

// weightedRate returns the errors' share of the weight so far, or nil if there is none.
func weightedRate(tally *pb.Tally) *float64 {
	if total := tally.GetWeight(); total > 0 && !math.IsInf(total, 0) {
		return new(tally.GetWeightedErrors() / total)
	}
	return nil
}

// Cost returns what the pocket keeps least: the weight of the errors, or without weights their number.
func Cost(errors int64, weighted *float64) float64 {
	if weighted != nil {
		return *weighted
	}
	return float64(errors)
}
