// Package trail remembers the course of a run of any length in bounded memory.
package trail

import "slices"

// Trail is evenly spaced items from a sequence, with its first and its last.
type Trail[T any] struct {
	items        []T
	last         T
	seen, stride int
}

// New returns a trail that keeps every item until there are more than most, which must be even.
func New[T any](most int) *Trail[T] { return &Trail[T]{items: make([]T, 0, most), stride: 1} }

// Add takes the next item.
func (t *Trail[T]) Add(item T) {
	if t.seen%t.stride == 0 {
		if len(t.items) == cap(t.items) {
			for i := range len(t.items) / 2 {
				t.items[i] = t.items[2*i]
			}
			t.items, t.stride = t.items[:len(t.items)/2], 2*t.stride
		}
		t.items = append(t.items, item)
	}
	t.last = item
	t.seen++
}

// Items returns a copy of what is kept.
func (t *Trail[T]) Items() []T {
	items := slices.Clone(t.items)
	if t.seen > 0 && (t.seen-1)%t.stride != 0 {
		items = append(items, t.last)
	}
	return items
}
