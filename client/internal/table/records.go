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
	// numbers, unless it is nil, has for each cell NaN, or the number that takes the place of its spelling.
	numbers []float64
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

// pad gives r at least so many cells.
func (r *record) pad(width int) {
	r.cells = append(r.cells, make([]string, max(0, width-len(r.cells)))...)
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
	csv                *csv.Reader
	separator          Separator
	nextLine, peekLine func() (line, error)
	// skip is asked about each line that would begin a record.
	skip    func(line) bool
	width   int // of the table, or 0 if it is not known
	current record
	cells   []string
	buffer  []byte
	unread  []byte
}

// paddings matches the spaces outside a quoted cell, which encoding/csv refuses.
var paddings = func() map[Separator]func() *regexp.Regexp {
	patterns := map[Separator]func() *regexp.Regexp{}
	for _, separator := range separators {
		s := regexp.QuoteMeta(string(separator))
		patterns[separator] = pattern(`(^|` + s + `) *("(?:[^"]|"")*") *`)
	}
	return patterns
}()

func newRecordReader(separator Separator, nextLine, peekLine func() (line, error)) *recordReader {
	r := &recordReader{separator: separator, nextLine: nextLine, peekLine: peekLine, skip: line.isComment}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.FieldsPerRecord, r.csv.ReuseRecord = rune(separator), -1, true
	r.csv.TrimLeadingSpace = separator == Spaces
	return r
}

// next returns the next record that has a cell in it. Its cells are valid until
// the next call. With an error, it still says which line the record began on.
func (r *recordReader) next() (record, error) {
	for {
		first, err := r.nextLine()
		if err != nil {
			return record{}, err
		} else if r.skip(first) {
			continue
		}
		r.current = record{line: first.number}
		r.feed(first)
		if text := string(first.text); r.separator != Spaces && r.isLiteral(r.unread[:len(r.unread)-1]) {
			r.cells = slices.AppendSeq(r.cells[:0], strings.SplitSeq(text, string(r.separator)))
			r.current.cells, r.unread = r.cells, nil
		} else if r.current.cells, err = r.csv.Read(); err != nil {
			return r.current, err
		}
		for j, cell := range r.current.cells {
			r.current.cells[j] = strings.TrimSpace(cell)
		}
		if r.current.width() > 0 {
			return r.current, nil
		}
	}
}

// isLiteral reports whether the quotes of a record's first line, if it has any, are part of its text. They are if no
// cell starts with one, as in 12" pizza. Between tabs, where most writers quote nothing, they also are if they do not
// pair up and the line is a whole row.
func (r *recordReader) isLiteral(text []byte) bool {
	if !bytes.HasPrefix(text, []byte(`"`)) && !bytes.Contains(text, []byte{byte(r.separator), '"'}) &&
		!bytes.Contains(text, []byte{byte(r.separator), ' ', '"'}) {
		return true
	} else if r.separator != Tab {
		return false
	}
	tabs := bytes.Count(text, []byte("\t"))
	if quotedBetweenTabs().Match(text) || r.width > tabs+1 {
		return false
	} else if !openBetweenTabs().Match(text) {
		return true
	}
	following, err := r.peekLine()
	return err != nil || tabs > 0 && bytes.Count(following.text, []byte("\t")) >= tabs
}

// These match a line whose quoted cells are all sound, and one whose last is only left open.
var (
	quotedBetweenTabs = pattern(`^(("([^"]|"")*"|[^"\t]*)(\t|$))*$`)
	openBetweenTabs   = pattern(`^(("([^"]|"")*"|[^"\t]*)\t)*"([^"]|"")*$`)
)

func (r *recordReader) feed(next line) {
	r.current.lastLine = next.number
	r.buffer = append(append(r.buffer[:0], r.tidy(next.text)...), '\n')
	r.unread = r.buffer
}

func (r *recordReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		next, err := r.nextLine()
		if err != nil {
			return 0, err
		}
		r.feed(next)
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
		return paddings[r.separator]().ReplaceAll(text, []byte("$1$2"))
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
