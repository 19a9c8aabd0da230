package table

import (
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"time"
)

// Ids and row numbers are no features: in a file that is sorted by class they give the label away.
// This file judges one column by its name and its values.

// verdict is what a column is taken for.
type verdict int

const (
	isFeature verdict = iota
	// isCountingFeature steps by one, but its name, its start or its few rows suggest a real feature.
	isCountingFeature
	isInDoubt
	isID
)

// The rows that it takes to tell ids from chance. The less a name says, the more it takes.
const (
	fewRows    = 4
	someRows   = 10
	enoughRows = 20
)

// evidence sums up the cells of one column, in bounded memory.
type evidence struct {
	kind  nameKind
	first bool // of the table's columns, where ids mostly stand
	// longest says that no other column has such long whole numbers.
	longest bool

	rows              int // with the cell filled
	fractions, words  bool
	last, least, most float64
	rises, falls      int      // from one row to the next
	unitSteps         int      // of those, the ones by 1
	hashes            []uint64 // of the first cells, up to maxHashes
	maxHashes         int
}

var hashSeed = maphash.MakeSeed()

func (e *evidence) add(cell string, mark Decimal) {
	if e.fractions {
		return // That settles it.
	}
	v, ok := parseNumber(cell, mark)
	if !ok {
		v, ok = anyNumber(cell)
	}
	switch {
	case !ok && isMissing(cell):
		return
	case !ok:
		e.words = true
	case v != math.Trunc(v):
		e.fractions = true
	case e.rows == 0:
		e.least, e.most = v, v
	default:
		e.addStep(v - e.last)
		e.least, e.most = min(e.least, v), max(e.most, v)
	}
	e.last = v
	e.rows++
	if len(e.hashes) < e.maxHashes {
		e.hashes = append(e.hashes, maphash.String(hashSeed, cell))
	}
}

func (e *evidence) addStep(by float64) {
	if by > 0 {
		e.rises++
	} else if by < 0 {
		e.falls++
	}
	if math.Abs(by) == 1 {
		e.unitSteps++
	}
}

// runsOneWay reports whether the values only rise or only fall.
func (e *evidence) runsOneWay() bool { return max(e.rises, e.falls) == e.rows-1 }

// stepsByOne reports whether at least this share of the steps are by 1.
func (e *evidence) stepsByOne(share float64) bool {
	return float64(e.unitSteps) >= share*float64(e.rows-1)
}

// counts reports whether the values step by one, up or down and from any start.
// In a longer column there may be gaps, where rows have been taken out since.
func (e *evidence) counts() bool {
	return e.rows >= fewRows && e.runsOneWay() && (e.stepsByOne(1) || e.rows >= someRows && e.stepsByOne(0.5))
}

// numbersTheRows reports whether the values are 0, 1, 2, ... or 1, 2, 3, ...
func (e *evidence) numbersTheRows() bool {
	return (e.least == 0 || e.least == 1) && e.rises == e.rows-1 && e.stepsByOne(1)
}

// distinctShare returns the number of different values for each row.
func (e *evidence) distinctShare() float64 {
	return float64(len(distinct(e.hashes))) / float64(len(e.hashes))
}

// tooDenseForChance reports whether measurements in so narrow a range would be bound to repeat. Among n
// draws from r values, none repeats with a chance of about exp(-n*n/(2*r)): here under 1 in 1000.
// Values that run one way and never by 1, such as doses of 2, 4 and 6, were not drawn at all.
func (e *evidence) tooDenseForChance() bool {
	n := float64(len(e.hashes))
	return n*n >= 14*(e.most-e.least+1) && (e.unitSteps > 0 || !e.runsOneWay())
}

// resemblesIDs judges whole numbers that nearly all differ. They may be a counter with some
// rows out of place or, in the first column, a shuffled counter or long codes.
func (e *evidence) resemblesIDs() bool {
	shuffled := e.distinctShare() == 1 && e.tooDenseForChance()
	return e.stepsByOne(0.9) || e.first && (shuffled || e.longest && e.least >= longID)
}

// areTimes reports whether the values are dates such as 20240131, or Unix times
// from 2000 to 2100 in seconds, milliseconds, microseconds or nanoseconds.
func (e *evidence) areTimes() bool {
	isDate := func(v float64) bool {
		date, err := time.Parse("20060102", strconv.FormatFloat(v, 'f', 0, 64))
		return err == nil && 1900 <= date.Year() && date.Year() <= 2100
	}
	areUnixTimes := func(unit float64) bool { return 946_684_800*unit <= e.least && e.most <= 4_102_444_800*unit }
	return isDate(e.least) && isDate(e.most) || slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, areUnixTimes)
}

func (e *evidence) verdict() verdict {
	if e.fractions || e.rows == 0 || e.words && e.kind < idName {
		return isFeature
	}
	share, enough := e.distinctShare(), e.rows >= enoughRows
	nearlyDistinct := enough && share >= 0.9
	switch {
	case e.kind >= idName && (share == 1 || nearlyDistinct):
		return isID
	case e.kind == rowName && enough && e.stepsByOne(0.9):
		return isInDoubt // Files may have been joined.
	case e.kind >= idName:
		return isFeature
	case e.kind == plainName && enough && e.numbersTheRows(),
		e.kind == noName && e.rows >= someRows && e.numbersTheRows(),
		e.kind >= counterName && e.counts():
		return isID
	case e.kind == maybeIDName && (nearlyDistinct || e.rows >= fewRows && e.runsOneWay() && e.least >= longID),
		e.kind == noName && !e.areTimes() && (e.rows >= someRows && e.counts() || nearlyDistinct && e.resemblesIDs()):
		return isInDoubt
	case e.counts():
		return isCountingFeature
	}
	return isFeature
}

// longID is the least whole number that is long enough to suggest an id.
const longID = 10_000

// evidenceIn sums up c's cells in rows.
func (c column) evidenceIn(rows []record) *evidence {
	e := &evidence{maxHashes: len(rows)}
	for _, r := range rows {
		e.add(r.cell(c.index), DecimalPoint)
	}
	if !e.fractions { // With fractions the name does not matter, and matching it is slow.
		e.kind = kindOf(c)
	}
	return e
}
