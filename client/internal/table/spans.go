package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
)

// span is the LIBSVM indices from first to last. The feature of each is at the position index + offset.
type span struct{ first, last, offset int }

// spans is a set of indices whose size does not depend on how many there are. No two overlap.
type spans []span

// parseSpans reads the indices and ranges of a flag, and keeps their order.
func parseSpans(flag string, specs []string) (spans, error) {
	var list spans
	for _, spec := range specs {
		first, last, ok := parseRange(strings.TrimSpace(spec))
		if !ok || last > maxIndex {
			return nil, fmt.Errorf("%s: %s is not a LIBSVM index from 0 to %d, or a range of them",
				flag, fault.Quote(spec), maxIndex)
		}
		list = list.with(first, last)
	}
	sorted := list.sorted()
	for i := 1; i < len(sorted); i++ {
		if sorted[i].first <= sorted[i-1].last {
			return nil, fmt.Errorf("%s names index %d twice", flag, sorted[i].first)
		}
	}
	return list, nil
}

// with appends the indices from first to last.
func (s spans) with(first, last int) spans {
	if n := len(s); n > 0 && s[n-1].last+1 == first {
		s[n-1].last = last
		return s
	}
	return append(s, span{first: first, last: last})
}

func (s spans) sorted() spans {
	return slices.SortedFunc(slices.Values(s), func(a, b span) int { return cmp.Compare(a.first, b.first) })
}

// search returns the first span of s, which is sorted, that ends at index or later, and whether it holds index.
func (s spans) search(index int) (i int, found bool) {
	i, _ = slices.BinarySearchFunc(s, index, func(a span, index int) int { return a.last - index })
	return i, i < len(s) && s[i].first <= index
}

func (s spans) has(index int) bool {
	return slices.ContainsFunc(s, func(a span) bool { return a.first <= index && index <= a.last })
}

// without removes the indices of gaps. The others keep their order and their positions.
func (s spans) without(gaps spans) spans {
	rest := spans{}
	gaps = gaps.sorted()
	for _, a := range s {
		for i, _ := gaps.search(a.first); i < len(gaps) && gaps[i].first <= a.last; i++ {
			if gaps[i].first > a.first {
				rest = append(rest, span{a.first, gaps[i].first - 1, a.offset})
			}
			a.first = gaps[i].last + 1
		}
		if a.first <= a.last {
			rest = append(rest, a)
		}
	}
	return rest
}

// numbered gives the indices the positions 0, 1, 2, ... in their order.
func (s spans) numbered() spans {
	position := 0
	return mapped(s, func(a span) span {
		a.offset = position - a.first
		position += a.last - a.first + 1
		return a
	})
}

// shifted gives each index the position index - first.
func (s spans) shifted(first int) spans {
	return mapped(s, func(a span) span { return span{a.first, a.last, -first} })
}

func (s spans) count() (n int) {
	for _, a := range s {
		n += a.last - a.first + 1
	}
	return n
}

// bounds returns the least and the greatest index.
func (s spans) bounds() (least, greatest int) {
	least = maxIndex
	for _, a := range s {
		least, greatest = min(least, a.first), max(greatest, a.last)
	}
	return least, greatest
}

// specs is the inverse of parseSpans.
func (s spans) specs() []string {
	return mapped(s, func(a span) string {
		if a.first == a.last {
			return strconv.Itoa(a.first)
		}
		return fmt.Sprintf("%d-%d", a.first, a.last)
	})
}

func (s spans) names() []string {
	names := make([]string, 0, s.count())
	for _, a := range s {
		for index := a.first; index <= a.last; index++ {
			names = append(names, strconv.Itoa(index))
		}
	}
	return names
}
