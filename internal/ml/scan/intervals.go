package scan

import (
	"math/bits"
)

// The search over boxes of directions takes rows of up to nine integers. On a face of the cube of directions one weight is
// fixed, and the other eight are free. These loops are exact, so they give the same on every CPU.

// FreeAxes is the most weights that vary within a box. A row of a table has one more value.
const FreeAxes = 8

// Spare is the room that the loops need behind their rows, which they may read and write.
const Spare = 32

// boxLoops is a back end's loops for that search. Each takes at least one row.
type boxLoops struct {
	narrow    func(to, from []int32, stride int, buckets, column []int32, shift, sign, side, origin, width, last int32)
	keep      func(rows []int32, stride, n int, packings *[256][8]int32, low, high int32) (kept int, below, above int32)
	totals    func(table, at []int32, face *[8]int32, sums, sizes *[8]float32)
	quantize  func(bytes []uint64, excess, table, at []int32, face, centre, shifts *[8]int32)
	conflicts func(bits, bytes []uint64, keys []int16, row uint64, key int16)
}

// Intervals is room for rows whose scores are known to within a radius. A [Span] says where some of them lie.
type Intervals struct {
	At            []int32 // where the row starts in its table
	Score, Radius []int32
	Worth         []int32 // what an error on it costs
	all           []int32
}

// Span is a part of some [Intervals], with [Spare] room behind it.
type Span struct{ From, Len int }

// Of returns the span's part of a field.
func (s Span) Of(field []int32) []int32 { return field[s.From : s.From+s.Len] }

// NewIntervals returns room for n.
func NewIntervals(n int) *Intervals {
	all := make([]int32, 4*n)
	return &Intervals{all[:n:n], all[n : 2*n : 2*n], all[2*n : 3*n : 3*n], all[3*n:], all}
}

// start returns the memory from a span on, having checked that it has its room.
func (v *Intervals) start(s Span) []int32 {
	_ = v.At[s.From+s.Len+Spare-1]
	return v.all[s.From:]
}

// Cut halves a box. The centre's weight on a column moves by Sign * 2^-Shift, which is also the new half-width. With a
// Sign of 0, nothing moves.
type Cut struct {
	Column      []int32 // indexed by [Intervals.At]
	Shift, Sign int32
}

// Buckets divides scores into Last+1 ranges of the width 2^Width, from Origin on. The first and the last have no outer end.
type Buckets struct{ Origin, Width, Last int32 }

// Narrow copies a span to the index to, with the intervals that its rows have after a cut, and returns the copy. It puts in
// into the bucket of each one's upper end, if side is 1, or of its lower end, if side is -1. into needs [Spare] capacity.
//
// The shift rounds a step by less than 1, in the score and again in the radius. So the radius grows by 2, and a score
// strays by less than 1 more from that of the centre.
func (v *Intervals) Narrow(to int, from Span, cut Cut, side int32, b Buckets, into []int32) Span {
	copied := Span{to, from.Len}
	if from.Len > 0 {
		chosen.narrow(v.start(copied), v.start(from), len(v.At), into[:from.Len+Spare][:from.Len], cut.Column,
			cut.Shift, cut.Sign, side, b.Origin, b.Width, b.Last)
	}
	return copied
}

func narrowGo(to, from []int32, stride int, buckets, column []int32, shift, sign, side, origin, width, last int32) {
	n := len(buckets)
	copy(to[:n], from)
	copy(to[3*stride:][:n], from[3*stride:])
	oldScores, oldRadii, scores, radii := from[stride:][:n], from[2*stride:][:n], to[stride:][:n], to[2*stride:][:n]
	for i, at := range to[:n] {
		step := sign * (column[at] >> (shift & 31))
		scores[i], radii[i] = oldScores[i]+step, oldRadii[i]-max(step, -step)+2
		buckets[i] = min(max((scores[i]+side*radii[i]-origin)>>(width&31), 0), last)
	}
}

// packings has, for each set of lanes, their indices in order.
var packings = func() (all [256][8]int32) {
	for set := range all {
		for rest, k := uint(set), 0; rest != 0; rest, k = rest&(rest-1), k+1 {
			all[set][k] = int32(bits.TrailingZeros(rest))
		}
	}
	return all
}()

// Keep drops from a span the rows that lie wholly below low, or wholly at or above high, and returns the worth of each kind.
func (v *Intervals) Keep(s *Span, low, high int32) (below, above int) {
	if s.Len == 0 {
		return 0, 0
	}
	kept, under, over := chosen.keep(v.start(*s), len(v.At), s.Len, &packings, low, high)
	s.Len = kept
	return int(under), int(over)
}

func keepGo(rows []int32, stride, n int, _ *[256][8]int32, low, high int32) (kept int, below, above int32) {
	at, scores, radii, worth := rows[:n], rows[stride:][:n], rows[2*stride:][:n], rows[3*stride:][:n]
	for i, score := range scores {
		under, over := (score+radii[i]-low)>>31, ^((score - radii[i] - high) >> 31) // Each is 0 or -1.
		below, above = below+worth[i]&under, above+worth[i]&over
		at[kept], scores[kept], radii[kept], worth[kept] = at[i], score, radii[i], worth[i]
		kept += 1 + int(under|over)
	}
	return kept, below, above
}

// Face is a table of rows, as a face of the cube sees them. Free axis k is column k+1, except that column 0 takes the place
// of the fixed one.
type Face struct {
	table   []int32
	swapped [FreeAxes]int32 // -1 at that axis
}

// NewFace returns the face of a table on which the weight of a column is fixed.
func NewFace(table []int32, fixed int) Face {
	f := Face{table: table}
	if fixed > 0 {
		f.swapped[fixed-1] = -1
	}
	return f
}

// Column returns that of a free axis.
func (f *Face) Column(axis int) int { return (axis + 1) &^ int(f.swapped[axis]) }

// AddTotals adds, for each free axis, the values of some rows to sums and their magnitudes to sizes.
func (f *Face) AddTotals(at []int32, sums, sizes *[FreeAxes]float32) {
	if len(at) > 0 {
		chosen.totals(f.table, at, &f.swapped, sums, sizes)
	}
}

func totalsGo(table, at []int32, face *[8]int32, sums, sizes *[8]float32) {
	for _, start := range at {
		row := (*[FreeAxes + 1]int32)(table[start:])
		for k, swapped := range face {
			v := row[k+1]&^swapped | row[0]&swapped
			sums[k], sizes[k] = sums[k]+float32(v), sizes[k]+float32(max(v, -v))
		}
	}
}

// Quantize takes each free axis of some rows to 128 + (value - centre) >> shift, for a shift of at most 31. It packs the eight
// into bytes, and puts in excess the sum of what does not fit them.
func (f *Face) Quantize(bytes []uint64, excess, at []int32, centre, shifts *[FreeAxes]int32) {
	chosen.quantize(bytes[:len(at)], excess[:len(at)], f.table, at, &f.swapped, centre, shifts)
}

func quantizeGo(bytes []uint64, excess, table, at []int32, face, centre, shifts *[8]int32) {
	for i, start := range at {
		row := (*[FreeAxes + 1]int32)(table[start:])
		bytes[i], excess[i] = 0, 0
		for k, swapped := range face {
			v := 128 + ((row[k+1]&^swapped|row[0]&swapped)-centre[k])>>(shifts[k]&31)
			clamped := min(max(v, 0), 255)
			bytes[i], excess[i] = bytes[i]|uint64(clamped)<<(8*k), excess[i]+max(v-clamped, clamped-v)
		}
	}
}

// Conflicts sets bit i where key, plus the distances between the bytes of row and those of bytes[i], is below keys[i]. That
// sum must fit an int16. Both lists need [Spare] capacity, and the bits past their end are left as they come.
func Conflicts(bits, bytes []uint64, keys []int16, row uint64, key int16) {
	n := len(keys)
	chosen.conflicts(bits[:(n+63)/64], bytes[:n+Spare], keys[:n+Spare][:n], row, key)
}

func conflictsGo(bits, bytes []uint64, keys []int16, row uint64, key int16) {
	// The even bytes and the odd ones each go in four lanes of 16 bits, with a guard bit that shows which is the greater.
	const lows, ones = 0x00ff00ff00ff00ff, 0x0001000100010001
	distances := func(a, b uint64) uint64 {
		gaps := (a | ones<<8) - b
		negative := ^gaps >> 8 & ones
		return (gaps&lows ^ negative*0xff) + negative
	}
	clear(bits)
	for i, theirs := range keys {
		sum := (distances(row&lows, bytes[i]&lows) + distances(row>>8&lows, bytes[i]>>8&lows)) * ones >> 48
		bits[i/64] |= uint64(int64(sum)+int64(key)-int64(theirs)) >> 63 << (i % 64)
	}
}
