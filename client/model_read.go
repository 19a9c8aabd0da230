package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// maxSkeletonBytes is several times the JSON of any model without its long lists, unless it has a vocabulary or
// bumps.
const maxSkeletonBytes = 32 << 20

// longLists holds the lists of numbers that can make a model file long. protojson would need all of their text at
// once, and many times as long to read it.
type longLists struct {
	ints    [][]int32
	floats  [][]float64
	scratch []float64
	damage  error // the first number that could not be read
}

// readSkeleton returns the JSON of a model file, in which each long list holds only its index in the longLists. It
// checks nothing else, and fails only if the file cannot be read.
func readSkeleton(file io.Reader) ([]byte, *longLists, error) {
	in, lists := bufio.NewReaderSize(file, 1<<20), &longLists{}
	var text, key []byte // key is the last string, with its quotes
	opened, escaped := -1, false
	for bounded := true; !bounded || len(text) < maxSkeletonBytes; {
		c, err := in.ReadByte()
		if err != nil {
			return text, lists, ignoreEOF(err)
		}
		text = append(text, c)
		switch {
		case escaped:
			escaped = false
		case opened >= 0 && c == '"':
			key, opened = text[opened:], -1
		case opened >= 0:
			escaped = c == '\\'
		case c == '"':
			opened = len(text) - 1
		case c == ',':
			key = nil
		case c == '[':
			name, _ := strconv.Unquote(string(key))
			bounded = bounded && name != "vocabulary" && name != "centres"
			if text, err = lists.take(name, in, text); err != nil {
				return text, lists, ignoreEOF(err)
			}
		}
	}
	return text, lists, nil
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// take reads the list that has just opened, if name is that of a long one, and appends its index to text.
func (l *longLists) take(name string, in *bufio.Reader, text []byte) ([]byte, error) {
	switch name {
	case "values", "centre", "spread":
		err := l.read(name, in)
		l.floats = append(l.floats, slices.Clone(l.scratch))
		return strconv.AppendInt(text, int64(len(l.floats)-1), 10), err
	case "indices", "exponent":
		err := l.read(name, in)
		ints := make([]int32, len(l.scratch))
		for n, v := range l.scratch {
			ints[n] = int32(v)
			if float64(ints[n]) != v && l.damage == nil {
				l.damage = fmt.Errorf("%s: %v is not a whole number of 32 bits", name, v)
			}
		}
		l.ints = append(l.ints, ints)
		return strconv.AppendInt(text, int64(len(l.ints)-1), 10), err
	}
	return text, nil
}

// read puts in l.scratch the numbers up to the bracket that closes their list.
func (l *longLists) read(name string, in *bufio.Reader) error {
	l.scratch = l.scratch[:0]
	for want := 1; ; {
		if _, err := in.Peek(want); errors.Is(err, bufio.ErrBufferFull) {
			return io.EOF // No number is so long. The list stays open, which makes the skeleton damaged.
		} else if err != nil {
			return err
		}
		buffered, _ := in.Peek(in.Buffered())
		end := bytes.IndexByte(buffered, ']')
		closed := end >= 0
		if !closed {
			end = bytes.LastIndexByte(buffered, ',')
		}
		if end < 0 {
			want = len(buffered) + 1
			continue
		}
		if numbers := buffered[:end]; !closed || len(l.scratch) > 0 || len(bytes.TrimSpace(numbers)) > 0 {
			l.parse(name, numbers)
		}
		if closed {
			_, err := in.Discard(end)
			return err
		}
		_, _ = in.Discard(end + 1) // They are all in the buffer.
		want = 1
	}
}

func (l *longLists) parse(name string, numbers []byte) {
	for number := range bytes.SplitSeq(numbers, []byte{','}) {
		number = bytes.TrimSpace(number)
		if n := len(number); n > 2 && number[0] == '"' && number[n-1] == '"' {
			number = number[1 : n-1] // as protobuf's JSON allows
		}
		v, err := strconv.ParseFloat(string(number), 64)
		if err != nil && l.damage == nil {
			l.damage = fmt.Errorf("%s: %.40q is not a number", name, number)
		}
		l.scratch = append(l.scratch, v)
	}
}

// restore puts the lists in model, which was read from their skeleton.
func (l *longLists) restore(model *pb.Model) error {
	if l.damage != nil {
		return l.damage
	}
	training := model.GetTraining()
	sparse := []*pb.Sparse{model.GetSparse()}
	for _, class := range model.GetClassWeights() {
		sparse = append(sparse, class.GetSparse(), class.GetChanges())
	}
	for _, running := range training.GetRunning() {
		sparse = append(sparse, running.GetSparse())
	}
	for _, sum := range training.GetSums() {
		sparse = append(sparse, sum.GetSum().GetSparse())
	}
	for _, s := range sparse {
		if s != nil {
			s.Indices, s.Values = listAt(l.ints, s.Indices), listAt(l.floats, s.Values)
		}
	}
	model.Centre = listAt(l.floats, model.Centre)
	if s := training.GetScaling(); s != nil {
		s.Indices, s.Exponent = listAt(l.ints, s.Indices), listAt(l.ints, s.Exponent)
		s.Centre, s.Spread = listAt(l.floats, s.Centre), listAt(l.floats, s.Spread)
	}
	return nil
}

// listAt returns the list whose index is all that placeholder holds, or nil if the file had no such field.
func listAt[T int32 | float64](lists [][]T, placeholder []T) []T {
	if len(placeholder) == 0 {
		return nil
	}
	return lists[int(placeholder[0])]
}
