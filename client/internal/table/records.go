package table

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
)

// Separator is what stands between the cells of a line.
type Separator rune

// The separators.
const (
	AnySeparator Separator = 0
	Tab          Separator = '\t'
	Semicolon    Separator = ';'
	Bar          Separator = '|'
	Comma        Separator = ','
	Spaces       Separator = ' ' // any run of spaces and tabs
)

// separators is in order of preference: each is less likely than the next to
// stand inside a cell.
var separators = []Separator{Tab, Semicolon, Bar, Comma, Spaces}

// record is the cells of a line, or of several if a quoted cell spans them.
type record struct {
	line, lastLine int
	cells          []string // without the spaces around them
}

// width is the number of cells up to the last that is not empty.
func (r record) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r record) cell(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r record) count(matches func(cell string) bool) int {
	n := 0
	for _, cell := range r.cells {
		if matches(cell) {
			n++
		}
	}
	return n
}

func (r record) hasValue() bool { return slices.ContainsFunc(r.cells, isValue) }

func isFilled(cell string) bool { return cell != "" }

// recordReader splits lines into cells. It feeds encoding/csv one line at a
// time, so that nothing is read before it is needed.
type recordReader struct {
	csv       *csv.Reader
	separator Separator
	nextLine  func() (line, error)
	// skip is asked about each line that would begin a record.
	skip    func(line) bool
	current record
	buffer  []byte
	unread  []byte
}

// paddings matches the spaces outside a quoted cell, which encoding/csv refuses.
var paddings = func() map[Separator]*regexp.Regexp {
	patterns := map[Separator]*regexp.Regexp{}
	for _, separator := range separators {
		s := regexp.QuoteMeta(string(separator))
		patterns[separator] = regexp.MustCompile(`(^|` + s + `) *("(?:[^"]|"")*") *`)
	}
	return patterns
}()

func newRecordReader(separator Separator, nextLine func() (line, error), skip func(line) bool) *recordReader {
	r := &recordReader{separator: separator, nextLine: nextLine, skip: skip}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.FieldsPerRecord, r.csv.ReuseRecord = rune(separator), -1, true
	r.csv.TrimLeadingSpace = separator == Spaces
	return r
}

// next returns the next record that has a cell in it. Its cells are valid until
// the next call. With an error, it still says which line the record began on.
func (r *recordReader) next() (record, error) {
	for {
		r.current = record{}
		cells, err := r.csv.Read()
		if err != nil {
			return r.current, err
		}
		for j, cell := range cells {
			cells[j] = strings.TrimSpace(cell)
		}
		r.current.cells = cells
		if r.current.width() > 0 {
			return r.current, nil
		}
	}
}

func (r *recordReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		next, err := r.nextLine()
		if err != nil {
			return 0, err
		}
		if r.current.line == 0 {
			if r.skip(next) {
				continue
			}
			r.current.line = next.number
		}
		r.current.lastLine = next.number
		r.buffer = append(append(r.buffer[:0], r.tidy(next.text)...), '\n')
		r.unread = r.buffer
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *recordReader) tidy(text []byte) []byte {
	if r.separator == Spaces {
		return bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\t"), []byte(" "))
	}
	if bytes.IndexByte(text, '"') >= 0 && (bytes.Contains(text, []byte(` "`)) || bytes.Contains(text, []byte(`" `))) {
		return paddings[r.separator].ReplaceAll(text, []byte("$1$2"))
	}
	return text
}

// split returns the cells of one line, or none if its quotes are wrong.
func split(l line, separator Separator) record {
	if records := splitAll([]line{l}, separator, func(line) bool { return false }); len(records) > 0 {
		return records[0]
	}
	return record{line: l.number, lastLine: l.number}
}
