package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// PredictPrinter prints predictions, and sums up those whose rows have labels.
type PredictPrinter struct {
	out    io.Writer
	record *record // nil for text
	grid   grid
	source Source
	model  *pb.Model
	// Of the rows so far, unknown counts those whose label is not one of the model's classes. They are errors too.
	rows, labelled, errors, unknown int64
	confusion                       confusion
	classIndex                      map[string]int
}

// NewPredictPrinter returns a printer.
func NewPredictPrinter(format Format, out io.Writer, source Source, model *pb.Model) *PredictPrinter {
	p := &PredictPrinter{out: out, source: source, model: model, classIndex: map[string]int{}}
	p.confusion = confusion{model.GetClasses(), map[cell]int64{}}
	for k, class := range model.GetClasses() {
		p.classIndex[class] = k
	}
	c := newColumns("row", "line", "class", "score", "distance")
	p.grid.add("row", 7)
	p.grid.add("class", widest(model.GetClasses(), nameWidth))
	p.grid.add("score", numberWidth)
	p.grid.add("distance", numberWidth)
	if source.Label != "" {
		c.add("label")
		p.grid.add("label", p.grid.widths[1])
	}
	if format != Text {
		p.record = newRecord(format, out, c)
	}
	return p
}

// Print takes the prediction for the next row. If the row has a label, class is its index among
// the model's, or -1.
func (p *PredictPrinter) Print(prediction *pb.Prediction, line int, label string, class int) error {
	row, wrong := p.rows, label != "" && !p.tally(prediction, class)
	p.rows++
	if r := p.record; r != nil {
		r.begin("prediction")
		r.int("row", row)
		r.text("class", prediction.GetLabel())
		r.float("score", prediction.GetScore())
		ifSet(r.float, "distance", prediction.Distance)
		r.int("line", int64(line))
		if label != "" {
			r.text("label", label)
		}
		return r.end()
	}
	score, distance := brief(prediction.GetScore()), briefIfSet(prediction.Distance)
	cells := []string{fmt.Sprint(row), clipName(prediction.GetLabel()), score, distance}
	if label != "" {
		cells = append(cells, clipName(label))
	}
	text := p.grid.row(cells...)
	if wrong {
		text = strings.TrimSuffix(text, "\n") + "  error\n"
	}
	if row == 0 {
		text = p.grid.header() + text
	}
	_, err := io.WriteString(p.out, text)
	return err
}

// tally counts the prediction for a row with a label, and reports whether it is right.
func (p *PredictPrinter) tally(prediction *pb.Prediction, class int) bool {
	if class < 0 {
		class = len(p.model.GetClasses())
		p.unknown++
	}
	predicted := p.classIndex[prediction.GetLabel()]
	p.confusion.counts[cell{class, predicted}]++
	p.labelled++
	if predicted != class {
		p.errors++
	}
	return predicted == class
}

// Result ends JSONL output.
func (p *PredictPrinter) Result() error {
	r := p.record
	r.begin("result")
	r.int("rows", p.rows)
	if p.labelled > 0 {
		r.int("labelled", p.labelled)
		r.int("errors", p.errors)
		r.float("accuracy", float64(p.labelled-p.errors)/float64(p.labelled))
		r.nested("classes", p.model.GetClasses())
		r.confusion(p.confusion)
		r.int("unknown_labels", p.unknown)
	}
	return r.end()
}

// Summary writes how the predictions fared, for a person.
func (p *PredictPrinter) Summary(out io.Writer) error {
	s := summary{large: isLarge(p.model)}
	s.WriteString("\n")
	classes := p.model.GetClasses()
	s.data(p.source, p.rows, classes, features{p.model.GetFeatureNames(), p.model.GetFeatures(), p.model.GetFirstIndex()})
	if p.labelled == 0 {
		return s.writeTo(out)
	}
	s.fact("errors", "%s", outOf(p.errors, p.labelled))
	s.fact("accuracy", "%s%%", precise(math.Floor(1e4*float64(p.labelled-p.errors)/float64(p.labelled))/100))
	if s.large && len(classes) > shownClasses {
		s.commonestErrors(p.confusion)
	} else {
		s.confusionMatrix(p.confusion, p.labelled, p.unknown > 0)
	}
	return s.writeTo(out)
}
