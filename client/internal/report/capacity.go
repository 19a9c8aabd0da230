package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CapacityPrinter prints the events of Capacity, in order.
type CapacityPrinter interface {
	Print(*pb.CapacityEvent) error
}

// NewCapacityPrinter returns a printer of the answer to request.
func NewCapacityPrinter(format Format, out io.Writer, source Source, request *pb.CapacityRequest) CapacityPrinter {
	if format == Text {
		return &capacityText{out: out, source: source, request: request}
	}
	return newCapacityRecords(format, out, request)
}

// isCensus reports whether request counts the labelings of the user's own points.
func isCensus(request *pb.CapacityRequest) bool {
	return request.GetDataset() != nil && request.Trials == nil
}

func share(e *pb.Experiment, trials int64) float64 { return float64(trials) / float64(e.GetTrials()) }

type capacityText struct {
	out     io.Writer
	source  Source
	request *pb.CapacityRequest
	grid    grid
	point   *pb.CapacityPoint // the last
}

func (t *capacityText) Print(event *pb.CapacityEvent) error {
	var s summary
	switch kind := event.GetKind().(type) {
	case *pb.CapacityEvent_Point:
		t.point = kind.Point
		if !isCensus(t.request) {
			s.WriteString(t.row(kind.Point))
		}
	case *pb.CapacityEvent_Trial:
		s.trial(kind.Trial)
	case *pb.CapacityEvent_Result:
		if t.request.GetDataset() != nil {
			s.census(t.source, t.point, kind.Result)
		}
	}
	return s.writeTo(t.out)
}

func (t *capacityText) row(point *pb.CapacityPoint) string {
	var cells []string
	first := t.grid.titles == nil
	add := func(title string, width int, cell string) {
		cells = append(cells, cell)
		if first {
			t.grid.add(title, width)
		}
	}
	add("points P", 0, fmt.Sprint(point.GetPoints()))
	add("weights N", 0, fmt.Sprint(point.GetDimension()))
	add("fraction C", 14, fraction(point))
	if e := point.GetExperiment(); e == nil {
		add("log10 C", 16, fmt.Sprintf("%.10g", point.GetLog10()))
		add("separable labelings L", 30, count(point))
	} else {
		add("separable", 0, fmt.Sprintf("%.4f", share(e, e.GetSeparable())))
		add("95% interval", 16, fmt.Sprintf("%.4f to %.4f", e.GetLow(), e.GetHigh()))
		add("undecided", 0, fmt.Sprint(e.GetUndecided()))
		if e.Learned != nil {
			add("learned", 0, fmt.Sprintf("%.4f", share(e, e.GetLearned())))
			add("median updates", 0, briefIfSet(e.MedianUpdates))
		}
	}
	if first {
		return t.grid.header() + t.grid.row(cells...)
	}
	return t.grid.row(cells...)
}

func (s *summary) trial(t *pb.Trial) {
	weights := make([]string, len(t.GetWeights()))
	for j, w := range t.GetWeights() {
		weights[j] = brief(w)
	}
	line := fmt.Sprintf("trial %d: %s", t.GetTrial(), strings.ReplaceAll(enumWord(t.GetVerdict()), "_", " "))
	if t.Bias != nil {
		line += fmt.Sprintf(" by (%s), bias %s", strings.Join(weights, ", "), brief(t.GetBias()))
	}
	s.WriteString(Clip(line, pageWidth) + "\n")
}

func (s *summary) census(source Source, point *pb.CapacityPoint, result *pb.CapacityResult) {
	if e := point.GetExperiment(); e != nil {
		s.headline("\nOf %s of these points, %s were separable.",
			plural(e.GetTrials(), "random labeling"), humanize.Comma(e.GetSeparable()))
	} else if result.GetUndecided() > 0 {
		s.headline("At least %s of the 2^%d labelings of these points are separable.",
			digits(result.GetCount()), point.GetPoints())
	} else {
		s.headline("%s of the 2^%d labelings of these points are separable.", digits(result.GetCount()), point.GetPoints())
	}
	s.fact("data", "%s, %s", Printable(source.Name), plural(point.GetPoints(), "row"))
	if source.Label != "" {
		s.fact("left out", "the label, %s; --no-label makes it a coordinate", clipName(source.Label))
	}
	s.fact("weights", "%d", point.GetDimension())
	s.fact("Cover", "%s for points in general position", count(point))
	if result.GetGeneralPosition() {
		s.fact("position", "general")
	} else if result.GeneralPosition != nil {
		s.fact("position", "not general")
	}
	if result.GetUndecided() > 0 {
		s.fact("proof", "the count may be too low: %s of some of the points stayed undecided",
			plural(result.GetUndecided(), "labeling"))
	}
	if result.GetDecimals() {
		s.fact("values", "the decimals as typed, not their float64 values")
	}
}

// fraction falls back on the logarithm where C has lost its digits.
func fraction(point *pb.CapacityPoint) string {
	if point.GetLog10() > -300 {
		return brief(point.GetFraction())
	}
	return powerOfTen(point.GetLog10())
}

func count(point *pb.CapacityPoint) string {
	if point.Count == nil {
		return "about " + powerOfTen(point.GetLog10()+float64(point.GetPoints())*math.Log10(2))
	}
	return digits(point.GetCount())
}

func digits(number string) string {
	if len(number) > 30 {
		return fmt.Sprintf("%s… (%s)", number[:12], plural(int64(len(number)), "digit"))
	}
	return number
}

func powerOfTen(log10 float64) string {
	exponent := math.Floor(log10)
	return fmt.Sprintf("%.3ge%+.0f", math.Pow(10, log10-exponent), exponent)
}
