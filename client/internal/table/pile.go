package table

import "slices"

// pile gathers values into one slice, without the copies that append leaves behind as it grows.
type pile[T any] struct {
	full [][]T
	last []T
	size int
}

func (p *pile[T]) add(values ...T) {
	if cap(p.last)-len(p.last) < len(values) {
		const largestBlock = 1 << 17
		p.full = append(p.full, p.last)
		p.last = make([]T, 0, max(len(values), min(p.size, largestBlock)))
	}
	p.last = append(p.last, values...)
	p.size += len(values)
}

// reserve makes one block with room for so many values in all. If they fit, join has nothing to copy.
func (p *pile[T]) reserve(room int) {
	joined := make([]T, 0, max(room, p.size))
	for _, block := range p.full {
		joined = append(joined, block...)
	}
	p.full, p.last = nil, append(joined, p.last...)
}

func (p *pile[T]) join() []T {
	if len(p.full) > 0 {
		p.reserve(p.size)
	}
	return slices.Clip(p.last)
}

// truncate keeps the first n values of a pile that has been joined.
func (p *pile[T]) truncate(n int) { p.last, p.size = p.last[:n], n }
