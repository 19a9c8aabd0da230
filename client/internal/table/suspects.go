package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// suspect is a feature that may turn out to hold ids.
type suspect struct {
	evidence
	column  int
	leftOut bool
	// likelyID says that the first rows show ids, so that a cell which is no number need not stop the reading.
	likelyID    bool
	excusedLine int // of the first such cell, or 0
}

// suspects follows such features through the rows of a file. It sees the rows that
// are dropped too, which would otherwise leave gaps in a counter.
type suspects struct {
	list     []*suspect
	columns  []column
	features []int // with the suspects among them
	ignored  []int
	rows     int
}

// newSuspects picks the features that a sample of rows does not clear. It returns nil if there are none.
func newSuspects(columns []column, chosen selection, rows []record) *suspects {
	s := &suspects{columns: columns, features: slices.Clone(chosen.features), ignored: chosen.ignored}
	first, long := slices.IndexFunc(columns, func(c column) bool { return !c.blank }), 0
	for _, j := range s.features {
		e := evidenceOf(rows, j, plainName)
		if e.fractions {
			continue
		}
		if e.most >= longID && e.least >= 0 && e.distinctShare() > 0.5 {
			long++
		}
		kind := columns[j].kind()
		if kind >= counterName || j == first || e.stepsByOne(0.4) && e.distinctShare() > 0.5 {
			s.list = append(s.list, &suspect{evidence: evidence{kind: kind, first: j == first}, column: j})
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

func (s *suspects) add(r record, mark Decimal) {
	s.rows++
	if mark == AnyDecimal {
		mark = DecimalPoint
	}
	for _, c := range s.list {
		c.add(r.cell(c.column), mark)
	}
}

func (s *suspects) addSample(rows []record, mark Decimal) {
	for _, r := range rows {
		s.add(r, mark)
	}
}

// markLikelyIDs prepares to judge by all the rows, having seen the first.
func (s *suspects) markLikelyIDs(sample []record, mark Decimal) {
	s.addSample(sample, mark)
	for i, v := range s.verdicts() {
		s.list[i].likelyID = v == isID
	}
	s.restart(nil)
}

// excuses reports whether r may have no number in column j, because that is likely to be left out. s may be nil.
func (s *suspects) excuses(r record, j int) bool {
	if s == nil {
		return false
	}
	i, found := slices.BinarySearchFunc(s.list, j, func(c *suspect, j int) int { return c.column - j })
	if !found || !s.list[i].likelyID || isValue(r.cells[j]) {
		return false
	}
	s.list[i].excusedLine = cmp.Or(s.list[i].excusedLine, r.line)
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

// judge returns the columns to leave out and the notes that say so, or an error if one is in doubt.
func (s *suspects) judge() (ids []int, notes []string, err error) {
	for i, v := range s.verdicts() {
		j := s.list[i].column
		if line := s.list[i].excusedLine; line > 0 && v != isID {
			cause := fmt.Sprintf("looks like ids only in the first rows, and has no number on line %d", line)
			return nil, nil, s.refusal(j, cause)
		}
		switch v {
		case isInDoubt:
			sign := "has a different whole number in nearly every row"
			if s.list[i].stepsByOne(0.5) {
				sign = "mostly counts the rows"
			}
			return nil, nil, s.refusal(j, sign+", so it may hold ids")
		case isID:
			ids, notes = append(ids, j), append(notes, idNote(s.columns, j))
		case isCountingFeature:
			notes = append(notes, fmt.Sprintf("%s counts the rows, and is used as a feature; %s leaves it out",
				s.columns[j].place(j), s.ignoreFlag(j)))
		case isFeature:
		}
	}
	if len(ids) == len(s.features) {
		return nil, nil, onlyIDs(s.columns, ids[0])
	}
	return ids, notes, nil
}

// restart forgets the rows so far, and notes which columns they led to leave out.
func (s *suspects) restart(ids []int) {
	s.rows = 0
	for _, c := range s.list {
		_, c.leftOut = slices.BinarySearch(ids, c.column)
		c.evidence = evidence{kind: c.kind, first: c.first, longest: c.longest, maxHashes: c.maxHashes}
	}
}

// checkKept refuses a column that was kept on the strength of a stream's first rows, if more show it to hold ids.
func (s *suspects) checkKept() error {
	for i, v := range s.verdicts() {
		if c := s.list[i]; !c.leftOut && v >= isInDoubt {
			return s.refusal(c.column, "has been used as a feature, but by now it looks like row numbers or ids")
		}
	}
	return nil
}

// regrets returns a note for each column that was left out on the strength of a stream's first rows, wrongly.
func (s *suspects) regrets() (notes []string) {
	for i, v := range s.verdicts() {
		if c := s.list[i]; c.leftOut && v < isInDoubt {
			notes = append(notes, fmt.Sprintf("%s was left out, but later rows show that it holds no ids; %s uses it",
				s.columns[c.column].place(c.column), s.featuresFlag()))
		}
	}
	return notes
}

func (s *suspects) refusal(j int, cause string) error {
	return fmt.Errorf("%s %s; leave it out with %s, or use it with %s",
		s.columns[j].place(j), cause, s.ignoreFlag(j), s.featuresFlag())
}

func (s *suspects) ignoreFlag(j int) string {
	return "--ignore " + strings.Join(specsOf(s.columns, append(slices.Clone(s.ignored), j)), ",")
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

func idNote(columns []column, j int) string {
	return fmt.Sprintf("left out %s, as row numbers or ids; name it in --features to use it", columns[j].place(j))
}

func onlyIDs(columns []column, j int) error {
	return fmt.Errorf("%s holds row numbers or ids, and no other column is left for the features; "+
		"to use it, pass --features %s", columns[j].place(j), columns[j].spec(j))
}
