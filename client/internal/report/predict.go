package report

import (
	"fmt"
	"io"
	"math"
	"slices"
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
	keys   []string // of the kept columns
	// Of the rows so far, unknown counts those whose label is not one of the model's classes. They are errors too.
	rows, labelled, errors, unknown int64
	confusion                       confusion
	classIndex                      map[string]int
}

// NewPredictPrinter returns a printer. For a named model it says which update has answered.
func NewPredictPrinter(format Format, out io.Writer, source Source, model *pb.Model, named bool) *PredictPrinter {
	p := &PredictPrinter{out: out, source: source, model: model, classIndex: map[string]int{}}
	p.confusion = confusion{model.GetClasses(), map[cell]int64{}}
	for k, class := range model.GetClasses() {
		p.classIndex[class] = k
	}
	own, c := []string{"row", "line", "class", "score", "distance"}, newColumns()
	if named {
		own = append(own, "update")
	}
	for _, name := range source.Kept {
		p.grid.add(clipName(name), numberWidth)
		for slices.Contains(own, name) || name == "label" || name == "event" || slices.Contains(p.keys, name) {
			name = "kept_" + name
		}
		p.keys = append(p.keys, name)
		c.index[name], c.header = len(c.header), append(c.header, escapeFormula(name))
	}
	c.add(own...)
	p.grid.add("row", 7)
	p.grid.add("class", widest(model.GetClasses(), nameWidth))
	p.grid.add("score", numberWidth)
	p.grid.add("distance", numberWidth)
	if named {
		p.grid.add("update", 7)
	}
	if source.Label != "" {
		c.add("label")
		p.grid.add("label", p.grid.widths[len(p.keys)+1])
	}
	if format != Text {
		p.record = newRecord(format, out, c)
	}
	return p
}

// AddClass takes one that the model has gained.
func (p *PredictPrinter) AddClass(class string) {
	c, unknown := &p.confusion, len(p.confusion.classes)
	for predicted := range unknown {
		if n := c.counts[cell{unknown, predicted}]; n > 0 {
			c.counts[cell{unknown + 1, predicted}] = n
			delete(c.counts, cell{unknown, predicted})
		}
	}
	p.classIndex[class], c.classes = unknown, append(slices.Clip(c.classes), class)
}

// PredictedRow is what a file says of a row.
type PredictedRow struct {
	Line  int
	Label string   // or ""
	Class int      // of the label, among the model's; or -1
	Kept  []string // the cells of Source.Kept
}

// Print takes the prediction for the next row.
func (p *PredictPrinter) Print(prediction *pb.Prediction, of PredictedRow) error {
	label := of.Label
	row, wrong := p.rows, label != "" && !p.tally(prediction, of.Class)
	p.rows++
	if r := p.record; r != nil {
		r.begin("prediction")
		for k, key := range p.keys {
			r.userText(key, of.Kept[k])
		}
		r.int("row", row)
		r.text("class", prediction.GetLabel())
		r.float("score", prediction.GetScore())
		ifSet(r.float, "distance", prediction.Distance)
		r.int("line", int64(of.Line))
		ifSet(r.int, "update", prediction.Update)
		if label != "" {
			r.text("label", label)
		}
		return r.end()
	}
	score, distance := brief(prediction.GetScore()), briefIfSet(prediction.Distance)
	var cells []string
	for _, text := range of.Kept {
		cells = append(cells, clipName(text))
	}
	cells = append(cells, fmt.Sprint(row), clipName(prediction.GetLabel()), score, distance)
	if prediction.Update != nil {
		cells = append(cells, fmt.Sprint(prediction.GetUpdate()))
	}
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
		class = len(p.confusion.classes)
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
		r.nested("classes", p.confusion.classes)
		r.confusion(p.confusion)
		r.int("unknown_labels", p.unknown)
	}
	return r.end()
}

// Summary writes how the predictions fared, for a person.
func (p *PredictPrinter) Summary(out io.Writer) error {
	s := summary{large: p.model.IsLarge()}
	s.WriteString("\n")
	classes := p.confusion.classes
	s.data(p.source, p.rows, classes, features{names: p.model.GetFeatureNames(), width: p.model.GetFeatures(), firstIndex: p.model.GetFirstIndex()})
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
