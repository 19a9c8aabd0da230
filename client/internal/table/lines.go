package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes bounds a line, and all the text between one row and the next.
const maxRowBytes = 8 << 20

// pieceBytes is how much of a line of JSON is handed on without its end. A whole file of it is often one line.
const pieceBytes = 32 << 10

// errWouldWait is what looking ahead meets in a live input that has paused.
var errWouldWait = errors.New("no further line has arrived")

// line is a line that is not blank, without its end.
type line struct {
	number int
	text   []byte
	goesOn bool // the text is a piece of a long line of JSON, and not its last
	// One of these may be what has been read of it already.
	plain *plainRow
	pairs *plainPairs
}

// A spreadsheet writes #N/A, #DIV/0! and the like where a formula has failed.
var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)

func (l line) isComment() bool {
	text := bytes.TrimSpace(l.text)
	return bytes.HasPrefix(text, []byte("#")) && !spreadsheetError.Match(text)
}

// isRemark reports whether l is a comment beyond doubt.
func (l line) isRemark() bool { return bytes.HasPrefix(bytes.TrimSpace(l.text), []byte("# ")) }

// source is the input, before it is unpacked or decoded.
type source struct {
	input      io.Reader
	read       int64
	beforeRead func() // may be nil
}

func (s *source) Read(p []byte) (int, error) {
	if s.beforeRead != nil {
		s.beforeRead()
	}
	n, err := s.input.Read(p)
	s.read += int64(n)
	return n, err
}

// lines turns bytes into lines, and lets the rest of the reader look ahead.
type lines struct {
	name     string
	live     bool
	source   *source
	unpacked *bufio.Reader // the bytes, which a format that is not text reads by itself
	gzipped  bool
	scanner  *bufio.Scanner
	number   int        // of the last line scanned
	ahead    []line     // scanned and not yet taken
	reading  *readAhead // nil unless it has taken over the scanner
	failure  error
	sinceRow int // bytes taken since the last row

	// The state of split.
	searched      int  // bytes of the current line known to hold no line end
	afterCR       bool // a line feed now would be the rest of a CRLF
	waiting       bool // the next line has not arrived whole
	begun, isJSON bool // there has been a line that is not blank, and the first was the start of JSON
	goesOn        bool // as in the last line
}

// newLines reads input, which may be a gzip. That may unpack to at most gzipLimit bytes, unless gzipLimit is 0.
func newLines(name string, input io.Reader, live bool, gzipLimit int64) (*lines, error) {
	l := &lines{name: name, live: live, source: &source{input: input}}
	buffered := bufio.NewReader(l.source)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(bufio.NewReaderSize(buffered, 64<<10))
		if err != nil {
			return nil, l.wrap(0, err)
		}
		l.gzipped = true
		// A limit on the ratio would say nothing: one-hot rows shrink hundreds of times.
		buffered = bufio.NewReader(http.MaxBytesReader(nil, unpacked, cmp.Or(gzipLimit, math.MaxInt64)))
	}
	input, l.unpacked = buffered, buffered
	// Decoding copies every byte twice, which UTF-8 can do without.
	if start, _ := buffered.Peek(1); len(start) > 0 && start[0] >= utf8.RuneSelf {
		input = transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	}
	l.scanner = bufio.NewScanner(input)
	l.scanner.Buffer(make([]byte, 64<<10), maxRowBytes)
	l.scanner.Split(l.split)
	return l, nil
}

// startsWith reports whether the bytes do, before any line has been read. It waits for none past the first that differs.
func (l *lines) startsWith(magic string) bool {
	for n := range len(magic) {
		if start, _ := l.unpacked.Peek(n + 1); string(start) != magic[:n+1] {
			return false
		}
	}
	return true
}

// whole returns all the bytes, before any line has been read. Unless file has them, there may be at most limit.
func (l *lines) whole(file *io.SectionReader, limit int64) (*io.SectionReader, error) {
	if file != nil && !l.gzipped {
		return io.NewSectionReader(file, 0, file.Size()), nil
	}
	all, err := io.ReadAll(io.LimitReader(l.unpacked, limit+1))
	if err == nil && int64(len(all)) > limit {
		err = fmt.Errorf("the input is past the limit of %s", humanize.IBytes(uint64(limit)))
	}
	l.source.read = 0 // It says nothing of how far the rows have got.
	return io.NewSectionReader(bytes.NewReader(all), 0, int64(len(all))), l.wrap(0, err)
}

// bytesRead returns about how far into the input the lines have got.
func (l *lines) bytesRead() int64 {
	if l.reading != nil {
		return l.reading.current.read
	}
	return l.source.read
}

// ready reports whether the next line can be had without waiting.
func (l *lines) ready() bool { return !l.live || !l.waiting || len(l.ahead) > 0 }

// take returns the next line, whose text is valid until the next call.
func (l *lines) take() (next line, err error) {
	if len(l.ahead) > 0 {
		next, l.ahead = l.ahead[0], l.ahead[1:]
	} else if next, err = l.scan(); err != nil {
		return line{}, err
	}
	if l.sinceRow += len(next.text) + 1; l.sinceRow > 2*maxRowBytes {
		return line{}, l.errorf(next.number, "no row ends within %d MiB; is a quote left open?", 2*maxRowBytes>>20)
	}
	return next, nil
}

// putBack undoes the last take.
func (l *lines) putBack(taken line) {
	l.sinceRow -= len(taken.text) + 1
	l.ahead = slices.Insert(l.ahead, 0, taken)
}

func (l *lines) endRow() { l.sinceRow = 0 }

// peek returns the line that take would return after i others. It waits for a live input only if wait is set.
func (l *lines) peek(i int, wait bool) (line, error) {
	for len(l.ahead) <= i {
		if l.live && l.waiting && !wait {
			return line{}, errWouldWait
		}
		next, err := l.scan()
		if err != nil {
			return line{}, err
		}
		l.ahead = append(l.ahead, line{number: next.number, text: bytes.Clone(next.text), goesOn: next.goesOn})
	}
	return l.ahead[i], nil
}

// skipTo drops the lines that have been peeked at, up to but not including number.
func (l *lines) skipTo(number int) {
	l.ahead = slices.DeleteFunc(l.ahead, func(peeked line) bool { return peeked.number < number })
}

// scan returns the next line, or else the same error from then on.
func (l *lines) scan() (next line, _ error) {
	if l.failure == nil && l.reading != nil {
		next, l.failure = l.reading.next()
	} else if l.failure == nil {
		next, l.failure = l.scanOnce()
	}
	return next, l.failure
}

func (l *lines) scanOnce() (line, error) {
	for blank := 0; l.scanner.Scan() && l.scanner.Err() == nil; {
		// Where files were joined, each may have brought its byte-order mark.
		text := bytes.TrimPrefix(l.scanner.Bytes(), []byte("\ufeff"))
		if bytes.IndexByte(text, 0) >= 0 {
			return line{}, l.errorf(l.number, "this is not UTF-8 text; save the table as CSV in UTF-8")
		}
		if len(text) > maxCells && cellsAtMost(text) > maxCells {
			return line{}, l.errorf(l.number, "the line has more than %d cells; the limit is %d features, "+
				"or %[1]d values in the LIBSVM format", maxCells, maxFeatures)
		}
		if len(bytes.TrimSpace(text)) > 0 && !isRule(text) {
			return line{number: l.number, text: text, goesOn: l.goesOn}, nil
		}
		if blank += len(text) + 1; blank > maxRowBytes {
			return line{}, l.errorf(l.number, "more than %d MiB of blank lines", maxRowBytes>>20)
		}
	}
	var tooLarge *http.MaxBytesError
	switch err := l.scanner.Err(); {
	case err == nil:
		return line{}, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return line{}, l.errorf(l.number+1, "the line is longer than the limit of %d MiB", maxRowBytes>>20)
	case errors.As(err, &tooLarge):
		return line{}, l.errorf(0, "the gzip unpacks to more than %s; if that is right, unpack it first",
			humanize.IBytes(uint64(tooLarge.Limit)))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return line{}, l.errorf(l.number+1, "the gzip is cut short")
	default:
		return line{}, l.wrap(0, err)
	}
}

// split ends a line at LF, CR or CRLF. It does not wait to see what follows a CR.
func (l *lines) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := min(max(start, l.searched), len(data))
	end := lineEnd(data[from:])
	if end < 0 {
		l.searched = len(data)
		if atEOF && len(data) > start {
			l.searched = 0
			return len(data), l.counted(data[start:], false), nil
		} else if len(data) >= pieceBytes && (l.isJSON || !l.begun && from < pieceBytes && startsJSON(data[start:])) {
			l.searched, l.afterCR, l.waiting = 0, false, false
			return len(data), l.counted(data[start:], true), nil
		}
		return 0, nil, nil
	}
	end += from
	l.searched, l.afterCR = 0, data[end] == '\r'
	l.waiting = l.live && lineEnd(bytes.TrimLeft(data[end:], " \t\r\n")) < 0
	return end + 1, l.counted(data[start:end], false), nil
}

// counted takes note of a line, or of a piece of one, and returns it.
func (l *lines) counted(text []byte, goesOn bool) []byte {
	if !l.goesOn {
		l.number++
	}
	if l.goesOn = goesOn; !l.begun && len(bytes.TrimSpace(text)) > 0 {
		l.begun, l.isJSON = true, startsJSON(text)
	}
	return text
}

// isRule reports whether a line is one that Markdown or a database's shell draws under a header.
func isRule(text []byte) bool {
	return bytes.IndexByte([]byte("-|+: "), text[0]) >= 0 && len(bytes.Trim(text, "-|+: ")) == 0 &&
		bytes.Contains(text, []byte("---")) && bytes.ContainsAny(text, "|+")
}

// cellsAtMost counts the cells of a line under the separator that gives the most.
// A cell costs far more memory than the one byte that makes it.
func cellsAtMost(text []byte) int {
	most := 0
	for range bytes.FieldsSeq(text) {
		most++
	}
	for _, separator := range separators {
		if separator != Spaces {
			most = max(most, bytes.Count(text, []byte{byte(separator)}))
		}
	}
	return most
}

func lineEnd(data []byte) int {
	lf := bytes.IndexByte(data, '\n')
	if lf >= 0 {
		data = data[:lf]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

func (l *lines) errorf(line int, format string, args ...any) error {
	return &Error{File: l.name, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// wrap gives err its place, unless it is nil.
func (l *lines) wrap(line int, err error) error {
	if err == nil {
		return nil
	}
	return l.errorf(line, "%v", err)
}

// misread is like wrap, for an error that has [ErrMisread] in its chain.
func (l *lines) misread(line int, cause error) error {
	return &Error{File: l.name, Line: line, Cause: cause.Error(), Kind: ErrMisread}
}
