package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	pageWidth = 100
	nameWidth = 40
	// listedItems keeps the summary of a very wide model to a few screens.
	listedItems = 130
)

// summary is a headline, and facts under it with their names in a margin.
type summary struct {
	strings.Builder
}

const summaryMargin = 12

func (s *summary) headline(format string, args ...any) {
	fmt.Fprintf(s, format+"\n\n", args...)
}

func (s *summary) fact(name, format string, args ...any) {
	fmt.Fprintf(s, "  %-*s%s\n", summaryMargin-2, name, fmt.Sprintf(format, args...))
}

// list writes n items, as many to a line as fit.
func (s *summary) list(name string, n int, item func(i int) string) {
	var line string
	for i := range min(n, listedItems+1) {
		next := item(i)
		if i == listedItems {
			next = fmt.Sprintf("and %s more; --output jsonl has them all", commas(int64(n-i)))
		} else if i < n-1 {
			next += ","
		}
		if line != "" && summaryMargin+utf8.RuneCountInString(line+" "+next) > pageWidth {
			s.fact(name, "%s", line)
			name, line = "", ""
		}
		line = strings.TrimPrefix(line+" "+next, " ")
	}
	s.fact(name, "%s", line)
}

// data says what was learned from.
func (s *summary) data(source Source, rows int64, classes, features []string) {
	s.fact("data", "%s, %s", Printable(source.Name), plural(rows, "row"))
	if source.Label != "" {
		s.fact("label", "%s", clip(source.Label, 2*nameWidth))
	}
	s.fact("classes", "%s (negative), %s (positive)", clip(classes[0], nameWidth), clip(classes[1], nameWidth))
	s.list("features", len(features), func(j int) string { return clip(features[j], nameWidth) })
}

func (s *summary) weights(features []string, weights []float64, bias float64) {
	s.list("weights", len(weights), func(j int) string { return clip(features[j], nameWidth) + " = " + precise(weights[j]) })
	s.fact("bias", "%s", precise(bias))
}

func (s *summary) writeTo(out io.Writer) error {
	_, err := io.WriteString(out, s.String())
	return err
}
