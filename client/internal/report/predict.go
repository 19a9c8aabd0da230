package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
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
	rows   int64
	// confusion[a][b] counts the rows of class a that were predicted to be of class b. Its last row
	// is for labels that are not the model's.
	confusion [][]int64
}

// NewPredictPrinter returns a printer.
func NewPredictPrinter(format Format, out io.Writer, source Source, model *pb.Model) *PredictPrinter {
	p := &PredictPrinter{out: out, source: source, model: model}
	names := []string{"row", "line", "class", "score", "distance"}
	p.grid.add("row", 7)
	p.grid.add("class", min(nameWidth, widest(model.GetClasses())))
	p.grid.add("score", numberWidth)
	p.grid.add("distance", numberWidth)
	if source.Label != "" {
		names = append(names, "label")
		p.grid.add("label", p.grid.widths[1])
	}
	if format != Text {
		p.record = newRecord(format, out, columnsNamed(names...))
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
		r.optionalFloat("distance", prediction.Distance)
		if r.int("line", int64(line)); label != "" {
			r.text("label", label)
		}
		return r.end()
	}
	cells := []string{fmt.Sprint(row), Clip(prediction.GetLabel(), nameWidth), brief(prediction.GetScore()), briefIfSet(prediction.Distance)}
	if label != "" {
		cells = append(cells, Clip(label, nameWidth))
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

// tally reports whether the prediction is right.
func (p *PredictPrinter) tally(prediction *pb.Prediction, class int) bool {
	classes := p.model.GetClasses()
	for len(p.confusion) <= len(classes) {
		p.confusion = append(p.confusion, make([]int64, len(classes)))
	}
	if class < 0 {
		class = len(classes)
	}
	predicted := slices.Index(classes, prediction.GetLabel())
	p.confusion[class][predicted]++
	return predicted == class
}

// totals returns the rows with labels, the errors, and the labels that the model lacks.
func (p *PredictPrinter) totals() (labelled, errors, unknown int64) {
	for class, counts := range p.confusion {
		for predicted, n := range counts {
			if labelled += n; predicted != class {
				errors += n
			}
			if class == len(counts) {
				unknown += n
			}
		}
	}
	return labelled, errors, unknown
}

// Result ends JSONL output.
func (p *PredictPrinter) Result() error {
	r := p.record
	r.begin("result")
	r.int("rows", p.rows)
	if labelled, errors, unknown := p.totals(); labelled > 0 {
		classes := p.model.GetClasses()
		r.int("labelled", labelled)
		r.int("errors", errors)
		r.float("accuracy", float64(labelled-errors)/float64(labelled))
		r.nested("classes", classes)
		r.nested("confusion", p.confusion[:len(classes)])
		r.int("unknown_labels", unknown)
	}
	return r.end()
}

// Summary writes how the predictions fared, for a person.
func (p *PredictPrinter) Summary(out io.Writer) error {
	var s summary
	s.WriteString("\n")
	classes := p.model.GetClasses()
	s.data(p.source, p.rows, classes, p.model.GetFeatureNames())
	labelled, errors, unknown := p.totals()
	if labelled == 0 {
		return s.writeTo(out)
	}
	s.fact("errors", "%s", outOf(errors, labelled))
	s.fact("accuracy", "%s%%", strconv.FormatFloat(math.Floor(1e4*float64(labelled-errors)/float64(labelled))/100, 'f', -1, 64))
	var g grid
	g.add(`label \ predicted`, min(nameWidth, widest(classes))+2)
	for _, class := range classes {
		g.add(Clip(class, numberWidth+4), len(fmt.Sprint(labelled)))
	}
	s.WriteString("\n  " + g.header())
	for k, class := range append(slices.Clone(classes), "(not the model's)") {
		if k == len(classes) && unknown == 0 {
			break
		}
		cells := []string{Clip(class, nameWidth)}
		for _, n := range p.confusion[k] {
			cells = append(cells, fmt.Sprint(n))
		}
		s.WriteString("  " + g.row(cells...))
	}
	return s.writeTo(out)
}
