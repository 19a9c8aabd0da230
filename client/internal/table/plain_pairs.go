package table

import "bytes"

// plainPairs is the pairs of a LIBSVM line that has a label, rising indices, and nothing that [scanPairs] declines.
type plainPairs struct {
	indices []int32
	values  []float64
}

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
		n, at := scanPairs(b.text, end-len(rest), weight, indices, values)
		if len(bytes.TrimSpace(b.text[at:end])) == 0 && rises(indices[:n]) {
			b.pairs[i], b.lines[i].pairs = plainPairs{indices[:n], values[:n]}, &b.pairs[i]
			indices, values = indices[n:], values[n:]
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
