package table

import "bytes"

// plainPairs is the pairs of a LIBSVM line that has a label, rising indices, and nothing that [scanPairs] declines.
type plainPairs struct {
	indices []int32
	values  []float64
}

//go:generate go run -C ../../../internal/dev/tools ./kernelgen -pairs -out ../../../client/internal/table/short_pairs_amd64.s -stubs ../../../client/internal/table/short_pairs_amd64.go -pkg table

// scanShortPairs reads some of the pairs that text starts with, as [scanPairs] would and about twice as fast. It returns their
// count and their length. Without the assembly it reads none. values must be as long as indices.
//
// It takes a pair only if one space follows it, its value has at most 16 characters beside the sign, and its index is above
// the last, is not weight, and is at most highest. For the first pair, the last index is after.
var scanShortPairs shortPairScanner = func([]byte, int, int, int, []int32, []float64) (int, int) { return 0, 0 }

type shortPairScanner func(text []byte, after, weight, highest int, indices []int32, values []float64) (n, length int)

// readPairs reads the block's plain lines. weight is the index of the weights, or noColumn.
func (b *block) readPairs(weight int) {
	b.text = append(b.text, padding...)
	most := bytes.Count(b.text, []byte(":"))
	b.pairs, b.indices, b.x = resize(b.pairs, len(b.lines)), resize(b.indices, most), resize(b.x, most)
	indices, values, end := b.indices, b.x, -len(lineGap)
	for i, l := range b.lines {
		end += len(lineGap) + len(l.text)
		label, rest := cutField(l.text)
		if bytes.ContainsAny(label, ":#") {
			continue
		}
		n, at, rising := scanRisingPairs(b.text, end-len(rest), weight, indices, values)
		if rising && len(bytes.TrimSpace(b.text[at:end])) == 0 {
			b.pairs[i], b.lines[i].pairs = plainPairs{indices[:n], values[:n]}, &b.pairs[i]
			indices, values = indices[n:], values[n:]
		}
	}
}

// scanRisingPairs is like [scanPairs], but gives up at indices that do not rise.
func scanRisingPairs(text []byte, at, weight int, indices []int32, values []float64) (n, end int, rising bool) {
	for last := 0; ; last = int(indices[n-1]) {
		short, length, most := 0, 0, len(indices)
		if text[at] == ' ' {
			short, length = scanShortPairs(text[at+1:], last, weight, maxIndex, indices[n:], values[n:])
		}
		if n += short; short > 0 { // What has stopped it is then likely to be a lone long number.
			most = min(most, n+1)
		}
		var others int
		others, at = scanPairs(text, at+length, weight, indices[n:most], values[n:])
		rising = rises(indices[max(0, n-1) : n+others])
		if n += others; others == 0 || !rising {
			return n, at, rising
		}
	}
}

func rises(indices []int32) bool {
	for i := 1; i < len(indices); i++ {
		if indices[i] <= indices[i-1] {
			return false
		}
	}
	return true
}

// featuresOf picks the features of a plain line. Mostly they are all its pairs, whose values then need no copy.
func (s *sparse) featuresOf(p *plainPairs) pairs {
	n, in := len(p.indices), s.recent
	if n == 0 || int(p.indices[0]) < in.first || int(p.indices[n-1]) > in.last {
		s.keepFeatures(p.indices, p.values)
		return pairs{indices: p.indices, positions: s.row.positions, values: s.row.values}
	}
	positions := p.indices
	if in.offset != 0 {
		positions = resize(s.row.positions, n)
		for k, index := range p.indices {
			positions[k] = index + int32(in.offset)
		}
		s.row.positions = positions
	}
	return pairs{indices: p.indices, positions: positions, values: p.values}
}
