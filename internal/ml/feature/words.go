package feature

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/pace"
)

// A Table is a set of cells, and the words that have been found in them. Fits to different rows share those, so each
// text is split once. Any number of goroutines may use it.
type Table struct {
	*data.Set
	room Room
	*foundWords
}

type foundWords struct {
	mu        sync.Mutex
	words     map[int]*wordIndex // by column
	wordsRoom Room
}

// NewTable returns a table that takes from room, which must be safe for concurrent use, the memory of all that is made
// of it. Room may be nil if rows will only be encoded one at a time.
func NewTable(set *data.Set, room Room) *Table {
	return &Table{set, room, &foundWords{words: map[int]*wordIndex{}, wordsRoom: room}}
}

// In returns the table with another room for all but the words that it shares.
func (t Table) In(room Room) *Table {
	t.room = room
	return &t
}

// wordIndex lists the words of each text of a column.
type wordIndex struct {
	vocabulary []string  // sorted
	of         [][]int32 // for each text, its different words, in order
}

// knownWords returns the index of a column, or nil if none has been made.
func (t *Table) knownWords(column int) *wordIndex {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.words[column]
}

// findWords returns the index of a column that has some texts, and makes it if need be.
func (t *Table) findWords(ctx context.Context, column int, texts []string) (_ *wordIndex, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.words[column] == nil {
		t.words[column], err = indexWords(ctx, texts, t.wordsRoom)
	}
	return t.words[column], err
}

// indexWords gives each core a share of the texts, and then numbers their words alike.
func indexWords(ctx context.Context, texts []string, room Room) (*wordIndex, error) {
	const leastShare = 1 << 10
	n := pace.Workers(1 + len(texts)/leastShare)
	index, vocabularies := &wordIndex{of: make([][]int32, len(texts))}, make([][]string, n)
	share := func(i int) (first, end int) { return i * len(texts) / n, (i + 1) * len(texts) / n }
	err := pace.Each(ctx, n, n, func(i int) (err error) {
		first, end := share(i)
		vocabularies[i], err = numberWords(ctx, texts[first:end], index.of[first:end], room)
		return err
	})
	if err != nil {
		return nil, err
	}
	index.vocabulary = slices.Concat(vocabularies...)
	slices.Sort(index.vocabulary)
	index.vocabulary = slices.Compact(index.vocabulary)
	return index, pace.Each(ctx, n, n, func(i int) error {
		ranks := make([]int32, len(vocabularies[i]))
		for k, word := range vocabularies[i] {
			rank, _ := slices.BinarySearch(index.vocabulary, word)
			ranks[k] = int32(rank)
		}
		first, end := share(i)
		for _, words := range index.of[first:end] {
			for k, word := range words {
				words[k] = ranks[word]
			}
			slices.Sort(words)
		}
		return nil
	})
}

// numberWords lists in of the different words of each text, by their places in the vocabulary that it returns.
func numberWords(ctx context.Context, texts []string, of [][]int32, room Room) (vocabulary []string, _ error) {
	const blockWords = 1 << 14
	var pacer pace.Pacer
	var block, words, lastText []int32
	numbers, owed := map[string]int32{}, 0
	for i, text := range texts {
		words = words[:0]
		for word := range cell.WordsOf(text) {
			k, known := numbers[word]
			if !known {
				k, word, owed = int32(len(vocabulary)), strings.Clone(word), owed+valueBytes+len(word)
				numbers[word], vocabulary, lastText = k, append(vocabulary, word), append(lastText, -1)
			}
			if lastText[k] != int32(i) {
				lastText[k], words = int32(i), append(words, k)
			}
		}
		if owed += 24 + 4*len(words); len(words) > cap(block)-len(block) || i == len(texts)-1 {
			if err := room(float64(owed)); err != nil {
				return nil, err
			}
			block, owed = make([]int32, 0, max(len(words), min(blockWords, 16*(len(texts)-i)))), 0
		}
		block = append(block, words...)
		of[i] = block[len(block)-len(words):]
		if err := pacer.Step(ctx, 16*len(text)); err != nil {
			return nil, err
		}
	}
	return vocabulary, nil
}

// fitWords keeps the words that are in at least two of some rows.
func (e *Encoding) fitWords(ctx context.Context, table *Table, c cells, rows []int32) error {
	const leastRows = 2
	values, _ := c.count(rows)
	var index *wordIndex
	var err error
	if c.Text != nil {
		index, err = table.findWords(ctx, c.index, c.Text)
	} else {
		texts := make([]string, len(values))
		for i := range values {
			texts[i], values[i].code = values[i].text, int32(i)
		}
		index, err = indexWords(ctx, texts, table.room)
	}
	if err != nil {
		return err
	}
	uses := make([]int, len(index.vocabulary))
	for _, v := range values {
		for _, word := range index.of[v.code] {
			uses[word] += v.cells
		}
	}
	for k, word := range index.vocabulary {
		if uses[k] >= leastRows {
			e.Values = append(e.Values, word)
		}
	}
	return nil
}
