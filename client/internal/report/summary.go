package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	pageWidth     = 100
	nameWidth     = 40
	summaryMargin = 12
	// listedItems keeps the summary of a very wide model to a few screens.
	listedItems = 130
	// briefItems takes its place for a large model, whose lists would all be that long.
	briefItems = 20
)

// summary is a headline, and facts under it with their names in a margin.
type summary struct {
	strings.Builder
	large bool // whether the model is
}

func (s *summary) headline(format string, args ...any) {
	fmt.Fprintf(s, format+"\n\n", args...)
}

func (s *summary) fact(name, format string, args ...any) {
	fmt.Fprintf(s, "  %-*s%s\n", summaryMargin-2, name, fmt.Sprintf(format, args...))
}

// list writes n items, as many to a line as fit. It calls item only for those that it shows.
func (s *summary) list(name string, n int, item func(i int) string) {
	var line string
	most := listedItems
	if s.large {
		most = briefItems
	}
	for i := range min(n, most+1) {
		next := item(i)
		if i == most {
			next = fmt.Sprintf("and %s more; --output jsonl has them all", humanize.Comma(int64(n-i)))
		} else if i < n-1 {
			next += ","
		}
		if line != "" && summaryMargin+displayWidth(line+" "+next) > pageWidth {
			s.fact(name, "%s", line)
			name, line = "", ""
		}
		line = strings.TrimPrefix(line+" "+next, " ")
	}
	s.fact(name, "%s", line)
}

// data says what was learned from.
func (s *summary) data(source Source, rows int64, classes []string, f features) {
	if rows > 0 {
		s.fact("data", "%s, %s", Printable(source.Name), plural(rows, "row"))
	}
	if source.Label != "" {
		s.fact("label", "%s", Clip(source.Label, 2*nameWidth))
	}
	if len(classes) == 2 {
		s.fact("classes", "%s (negative), %s (positive)", clipName(classes[0]), clipName(classes[1]))
	} else {
		s.list("classes", len(classes), func(k int) string { return clipName(classes[k]) })
	}
	s.features(f)
}

// byFeature lists each of values with the name of its feature.
func (s *summary) byFeature(name string, features []string, values []float64) {
	s.list(name, len(values), func(j int) string { return clipName(features[j]) + " = " + precise(values[j]) })
}

// bumps says what the features have been lifted to, if radial is not nil.
func (s *summary) bumps(radial *pb.Radial, names []string) {
	if radial == nil {
		return
	}
	unit := ""
	if radial.GetScale() != nil {
		unit = " deviations"
	}
	s.fact("radial", "%s of width %s%s", plural(int64(len(names)), "bump"), brief(radial.GetWidth()), unit)
}

func (s *summary) weights(f features, model *pb.Model) {
	if model.GetRadial() != nil && len(f.names) > briefItems {
		s.fact("weights", "one for each bump; --output jsonl and --save have them")
		return
	} else if s.large || f.columns != nil && len(f.names) > 2*briefItems {
		s.strongestWeights(f, model)
		return
	}
	classes := model.GetClassWeights()
	if len(classes) == 0 {
		s.byFeature("weights", f.names, model.GetWeights())
		s.fact("bias", "%s", precise(model.GetBias()))
	} else if len(classes)*(len(f.names)+8) > 4*listedItems {
		s.fact("weights", "%s for each class; --output jsonl and --save have them", humanize.Comma(int64(len(f.names))))
		return
	}
	for _, class := range classes {
		s.fact("class", "%s, with bias %s", clipName(class.GetLabel()), precise(class.GetBias()))
		s.byFeature("", f.names, class.GetWeights())
	}
}

func (s *summary) optional(name string, v *float64) {
	if v != nil {
		s.fact(name, "%s", brief(*v))
	}
}

func (s *summary) writeTo(out io.Writer) error {
	_, err := io.WriteString(out, s.String())
	return err
}
