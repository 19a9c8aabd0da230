package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/cell"
)

// suspect is a feature that may turn out to hold ids.
type suspect struct {
	evidence
	column   column
	position int // among the features
	leftOut  bool
	// likelyID says that the first rows show ids, so that a gap need not drop its row.
	likelyID bool
	gapLine  int // of the first such gap, or 0
}

// suspects follows such features through the rows of a file. It sees the rows that
// are dropped too, which would otherwise leave gaps in a counter.
type suspects struct {
	selection // with the suspects still among the features
	list      []*suspect
	rows      int
}

// newSuspects picks the features that the sample does not clear. It returns nil if there are none.
func newSuspects(chosen selection) *suspects {
	s := &suspects{selection: chosen}
	s.features = slices.Clone(s.features)
	first, long := slices.IndexFunc(s.columns, func(c column) bool { return !c.blank }), 0
	for k, j := range s.features {
		e := s.columns[j].evidenceIn(s.sample)
		if e.fractions || s.columns[j].kind != cell.AnyKind {
			continue
		}
		if e.most >= longID && e.least >= 0 && e.distinctShare() > 0.5 {
			long++
		}
		if e.kind >= counterName || j == first || e.stepsByOne(0.4) && e.distinctShare() > 0.5 {
			unread := evidence{kind: e.kind, first: j == first}
			s.list = append(s.list, &suspect{evidence: unread, column: s.columns[j], position: k})
		}
	}
	if len(s.list) == 0 {
		return nil
	}
	const allHashes, mostHashes = 1 << 22, 1 << 16
	for _, c := range s.list {
		c.longest = long == 1
		c.maxHashes = min(mostHashes, allHashes/len(s.list))
	}
	return s
}

func (s *suspects) add(mark Decimal, rows ...record) {
	s.rows += len(rows)
	for _, r := range rows {
		for _, c := range s.list {
			c.add(r.cell(c.column.index), cmp.Or(mark, DecimalPoint))
		}
	}
}

// markLikelyIDs sets likelyID by the sample, before all the rows are read. s may be nil.
func (s *suspects) markLikelyIDs(mark Decimal) {
	if s == nil {
		return
	}
	s.add(mark, s.sample...)
	for i, v := range s.verdicts() {
		s.list[i].likelyID = v == isID
	}
	s.forgetRows()
}

// forgivesGap reports whether a row need not be dropped for a gap in column j, which is likely to be left out. s may
// be nil.
func (s *suspects) forgivesGap(j, line int) bool {
	if s == nil {
		return false
	}
	i, found := slices.BinarySearchFunc(s.list, j, func(c *suspect, j int) int { return c.column.index - j })
	if !found || !s.list[i].likelyID {
		return false
	}
	s.list[i].gapLine = cmp.Or(s.list[i].gapLine, line)
	return true
}

// verdicts returns one for each of the list.
func (s *suspects) verdicts() []verdict {
	verdicts, remaining := make([]verdict, len(s.list)), len(s.features)
	for i, c := range s.list {
		verdicts[i] = c.verdict()
		if verdicts[i] >= isInDoubt {
			remaining--
		}
	}
	if remaining > 0 && len(s.features) > 1 {
		return verdicts
	}
	// Nothing else could be what the user means, so only an id's name tells against a column.
	for i, c := range s.list {
		if c.kind < counterName {
			verdicts[i] = isFeature
		}
	}
	return verdicts
}

// judge returns the positions of the ids among the features, and notes for the user. A column in doubt is an error.
func (s *suspects) judge() (ids []int, notes []string, err error) {
	for i, v := range s.verdicts() {
		switch c := s.list[i]; {
		case v == isID:
			c.leftOut = true
			ids, notes = append(ids, c.position), append(notes, c.column.idNote())
		case c.gapLine > 0:
			return nil, nil, s.refusal(c, fmt.Sprintf("looks like ids only in the first rows, and has no number on line %d", c.gapLine))
		case v == isInDoubt && c.stepsByOne(0.5):
			return nil, nil, s.refusal(c, "mostly counts the rows, so it may hold ids")
		case v == isInDoubt:
			return nil, nil, s.refusal(c, "has a different whole number in nearly every row, so it may hold ids")
		case v == isCountingFeature:
			notes = append(notes, fmt.Sprintf("%s counts the rows, and is used as a feature; %s leaves it out",
				c.column.place(), s.ignoreFlag(c)))
		}
	}
	if len(ids) == len(s.features) {
		return nil, nil, s.list[0].column.onlyIDs()
	}
	return ids, notes, nil
}

func (s *suspects) forgetRows() {
	s.rows = 0
	for _, c := range s.list {
		c.evidence = evidence{kind: c.kind, first: c.first, longest: c.longest, maxHashes: c.maxHashes}
	}
}

// checkKept refuses a column that a stream's first rows cleared, if the later rows show it to hold ids.
func (s *suspects) checkKept() error {
	for i, v := range s.verdicts() {
		if c := s.list[i]; !c.leftOut && v >= isInDoubt {
			return s.refusal(c, "has been used as a feature, but by now it looks like row numbers or ids")
		}
	}
	return nil
}

// wronglyLeftOut returns a note for each column that looked like ids only in a stream's first rows.
func (s *suspects) wronglyLeftOut() (notes []string) {
	for i, v := range s.verdicts() {
		if c := s.list[i]; c.leftOut && v < isInDoubt {
			notes = append(notes, fmt.Sprintf("%s was left out, but later rows show that it holds no ids; %s uses it",
				c.column.place(), s.featuresFlag()))
		}
	}
	return notes
}

func (s *suspects) refusal(c *suspect, cause string) error {
	return fmt.Errorf("%s %s; leave it out with %s, or use it with %s",
		c.column.place(), cause, s.ignoreFlag(c), s.featuresFlag())
}

func (s *suspects) ignoreFlag(c *suspect) string {
	return ignoreFlag(s.columns, s.ignored, []int{c.column.index})
}

// featuresFlag names all the features by number, in ranges.
func (s *suspects) featuresFlag() string {
	var ranges []string
	for rest := s.features; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n == 1 {
			ranges = append(ranges, fmt.Sprint(rest[0]+1))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", rest[0]+1, rest[0]+n))
		}
		rest = rest[n:]
	}
	return "--features " + strings.Join(ranges, ",")
}

func (c column) idNote() string {
	return fmt.Sprintf("left out %s, as row numbers or ids; name it in --features to use it", c.place())
}

func (c column) onlyIDs() error {
	return fmt.Errorf("%s holds row numbers or ids, and no other column is left for the features; "+
		"to use it, pass --features %s", c.place(), c.spec())
}
