package report

import (
	"fmt"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

var limits = map[pb.Stop]string{
	pb.Stop_STOP_MAX_EPOCHS:  "epoch",
	pb.Stop_STOP_MAX_UPDATES: "update",
	pb.Stop_STOP_TIME_LIMIT:  "time",
}

// run sums up a run of Train or Pocket.
func (s *summary) run(source Source, started *pb.Started, result *pb.Result) {
	spent := plural(result.GetEpochs(), "epoch") + " and " + plural(result.GetUpdates(), "update")
	if result.GetStop() == pb.Stop_STOP_CONVERGED {
		s.headline("Converged after %s.", spent)
	} else {
		s.headline("Stopped at the %s limit after %s, without converging.", limits[result.GetStop()], spent)
	}
	s.data(source, started.GetRows(), started.GetClasses(), started.GetFeatureNames())
	settings := describeSettings(started.GetSettings())
	s.list("settings", len(settings), func(i int) string { return settings[i] })
	if result.PocketUpdate != nil {
		if update := result.GetPocketUpdate(); update == 0 {
			s.fact("pocket", "the starting weights")
		} else {
			s.fact("pocket", "the weights after update %s", commas(update))
		}
	}
	s.fact("errors", "%s", outOf(result.GetErrors(), started.GetRows()))
	if result.Loss != nil {
		s.fact("loss", "%s", brief(result.GetLoss()))
	}
	if result.Margin != nil {
		s.fact("margin", "%s", brief(result.GetMargin()))
	}
	s.weights(started.GetFeatureNames(), result.GetWeights(), result.GetBias())
}

func describeSettings(settings *pb.Settings) []string {
	words := []string{
		"rate " + brief(settings.GetRate()),
		enumWord(settings.GetOrder()) + " order",
		enumWord(settings.GetInit()) + " start",
	}
	if settings.GetOrder() != pb.Order_ORDER_CYCLIC || settings.GetInit() == pb.Init_INIT_RANDOM {
		words = append(words, fmt.Sprint("seed ", settings.GetSeed()))
	}
	if settings.GetNoBias() {
		words = append(words, "no bias")
	}
	return words
}
