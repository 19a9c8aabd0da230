package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func kindWord(kind pb.ColumnKind) string {
	return strings.ToLower(strings.TrimPrefix(kind.String(), "COLUMN_KIND_"))
}

// DescribeColumns says what the columns of a table have become, in a phrase for each kind.
func DescribeColumns(columns []*pb.ColumnReport) (phrases []string) {
	for kind := pb.ColumnKind_COLUMN_KIND_NUMBERS; kind <= pb.ColumnKind_COLUMN_KIND_EMPTY; kind++ {
		if items := describeKind(columns, kind, false); items != nil {
			phrases = append(phrases, strings.Join(items, ", "))
		}
	}
	return phrases
}

// describeKind lists the columns of a kind, the first with its name. The features of hashed ones say nothing of
// their values, and so are not counted.
func describeKind(columns []*pb.ColumnReport, kind pb.ColumnKind, hashed bool) (items []string) {
	title := map[pb.ColumnKind]string{
		pb.ColumnKind_COLUMN_KIND_TIMES: "times, in days", pb.ColumnKind_COLUMN_KIND_IDS: "left out as ids",
		pb.ColumnKind_COLUMN_KIND_EMPTY: "left out as empty",
	}
	count := 0
	for _, c := range columns {
		if c.GetKind() != kind {
			continue
		} else if count++; count > 2*briefItems {
			continue
		}
		var facts []string
		if !hashed && (kind == pb.ColumnKind_COLUMN_KIND_CATEGORIES || kind == pb.ColumnKind_COLUMN_KIND_WORDS) {
			facts = append(facts, humanize.Comma(int64(c.GetFeatures())))
		}
		if c.GetGaps() > 0 {
			facts = append(facts, plural(c.GetGaps(), "gap"))
		}
		item := clipName(c.GetName())
		if facts != nil {
			item += " (" + strings.Join(facts, ", with ") + ")"
		}
		if items == nil {
			item = cmp.Or(title[kind], kindWord(kind)) + ": " + item
		}
		items = append(items, item)
	}
	if count > len(items) {
		items = append(items, "and "+humanize.Comma(int64(count-len(items)))+" more")
	}
	return items
}

func (s *summary) columns(columns []*pb.ColumnReport, hashed bool) {
	name, features := "columns", int64(0)
	for kind := pb.ColumnKind_COLUMN_KIND_NUMBERS; kind <= pb.ColumnKind_COLUMN_KIND_EMPTY; kind++ {
		if items := describeKind(columns, kind, hashed); items != nil {
			s.list(name, len(items), func(i int) string { return items[i] })
			name = ""
		}
	}
	for _, c := range columns {
		features += int64(c.GetFeatures())
	}
	if hashed {
		s.fact("features", "%s, into which categories and words are hashed", humanize.Comma(features))
	} else {
		s.fact("features", "%s", humanize.Comma(features))
	}
}

func (r *record) columns(columns []*pb.ColumnReport) {
	if columns == nil {
		return
	}
	r.objects("columns", len(columns), func(j int) {
		c := columns[j]
		r.text("name", c.GetName())
		r.text("kind", kindWord(c.GetKind()))
		r.int("features", int64(c.GetFeatures()))
		r.int("gaps", c.GetGaps())
		r.int("unseen", c.GetUnseen())
	})
}

// ColumnNotes returns what a user should know of the server's choices, with the ways to change them.
func ColumnNotes(columns []*pb.ColumnReport) (notes []string) {
	for _, c := range columns {
		name := fault.Quote(c.GetName())
		if c.GetKind() == pb.ColumnKind_COLUMN_KIND_IDS {
			notes = append(notes, fmt.Sprintf("left out column %s, as ids; name it in --categorical to use it", name))
		}
		if c.GetMerged() > 0 {
			notes = append(notes, fmt.Sprintf("in column %s, took %s for another that differs only in case; "+
				"--categorical keeps them apart", name, plural(c.GetMerged(), "spelling")))
		}
	}
	return append(notes, unseenNote(columns)...)
}

// PredictionNotes is like ColumnNotes for the counts of unseen values and of new gaps.
func PredictionNotes(columns []*pb.ColumnReport) []string {
	return append(unseenNote(columns), countNote(columns, (*pb.ColumnReport).GetGaps,
		"where training had no gap, one is the median of a number and adds nothing for a category")...)
}

func unseenNote(columns []*pb.ColumnReport) []string {
	return countNote(columns, (*pb.ColumnReport).GetUnseen, "a value that was never seen in training adds nothing")
}

// countNote returns a note with the count of each column that has one, or no note.
func countNote(columns []*pb.ColumnReport, count func(*pb.ColumnReport) int64, what string) []string {
	var items []string
	for _, c := range columns {
		if count(c) > 0 {
			items = append(items, humanize.Comma(count(c))+" in "+fault.Quote(c.GetName()))
		}
	}
	if items == nil {
		return nil
	} else if len(items) > briefItems {
		items = append(items[:briefItems], "and more")
	}
	return []string{what + ": " + strings.Join(items, ", ")}
}
