package report

import (
	"fmt"
	"io"
	"math"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CapacityPrinter prints the events of Capacity, in order.
type CapacityPrinter interface {
	Print(*pb.CapacityEvent) error
}

// NewCapacityPrinter returns a printer.
func NewCapacityPrinter(format Format, out io.Writer) CapacityPrinter {
	if format == Text {
		return &capacityText{out: out}
	}
	return capacityRecords{newRecord(format, out, columnsNamed("points", "dim", "count", "fraction", "log10"))}
}

type capacityRecords struct{ *record }

func (r capacityRecords) Print(event *pb.CapacityEvent) error {
	point := event.GetPoint()
	if point == nil {
		return nil
	}
	r.begin("point")
	r.int("points", point.GetPoints())
	r.int("dim", point.GetDimension())
	if point.Count != nil {
		r.text("count", point.GetCount())
	}
	r.float("fraction", point.GetFraction())
	r.float("log10", point.GetLog10())
	return r.end()
}

type capacityText struct {
	out  io.Writer
	grid grid
}

func (t *capacityText) Print(event *pb.CapacityEvent) error {
	point := event.GetPoint()
	if point == nil {
		return nil
	}
	var text string
	if t.grid.titles == nil {
		t.grid.add("points P", 0)
		t.grid.add("weights N", 0)
		t.grid.add("fraction C", 14)
		t.grid.add("log10 C", 16)
		t.grid.add("separable labelings L", 30)
		text = t.grid.header()
	}
	text += t.grid.row(fmt.Sprint(point.GetPoints()), fmt.Sprint(point.GetDimension()),
		fraction(point), fmt.Sprintf("%.10g", point.GetLog10()), count(point))
	_, err := io.WriteString(t.out, text)
	return err
}

// fraction falls back on the logarithm where C has lost its digits.
func fraction(point *pb.CapacityPoint) string {
	if point.GetLog10() > -300 {
		return brief(point.GetFraction())
	}
	return powerOfTen(point.GetLog10())
}

func count(point *pb.CapacityPoint) string {
	switch digits := point.GetCount(); {
	case point.Count == nil:
		return "about " + powerOfTen(point.GetLog10()+float64(point.GetPoints())*math.Log10(2))
	case len(digits) > 30:
		return fmt.Sprintf("%s… (%s)", digits[:12], plural(int64(len(digits)), "digit"))
	default:
		return digits
	}
}

func powerOfTen(log10 float64) string {
	exponent := math.Floor(log10)
	return fmt.Sprintf("%.3ge%+.0f", math.Pow(10, log10-exponent), exponent)
}
