package feature

import (
	"slices"
	"strings"
)

// A Namer keeps the first value that falls in each bucket of a hashed encoder, up to a limit, so that its weights can
// be shown by name.
type Namer struct {
	columns []Encoding
	named   []map[int32]bool
	bytes   int
}

// NamerBytes bounds the memory of a [Namer].
const NamerBytes = 8 << 20

// NewNamer returns a namer that has the names which e has.
func NewNamer(e *Encoder) *Namer {
	n := &Namer{columns: slices.Clone(e.Columns), named: make([]map[int32]bool, len(e.Columns))}
	for j, c := range e.Columns {
		if c.Buckets == 0 {
			continue
		}
		n.columns[j].Values, n.named[j] = nil, map[int32]bool{}
		for _, value := range c.Values {
			n.Add(j, c.Bucket(value), value)
		}
	}
	return n
}

// Add takes a value of a column, and its bucket.
func (n *Namer) Add(column int, bucket int32, value string) {
	if size := valueBytes + len(value); n.bytes+size <= NamerBytes && !n.named[column][bucket] {
		c := &n.columns[column]
		c.Values, n.named[column][bucket], n.bytes = append(c.Values, strings.Clone(value)), true, n.bytes+size
	}
}

// Encoder returns the encoder with the names so far.
func (n *Namer) Encoder() *Encoder { return NewEncoder(slices.Clone(n.columns)) }
