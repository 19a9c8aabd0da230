package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
)

var arffStart = regexp.MustCompile(`(?i)^\s*@relation(\s|$)`)

func looksLikeARFF(lines *lines) bool {
	for i, size := 0, 0; i < sampleComments && size < sampleBytes; i++ {
		next, err := lines.peek(i, true)
		if err != nil || !bytes.HasPrefix(bytes.TrimSpace(next.text), []byte("%")) {
			return err == nil && arffStart.Match(next.text)
		}
		size += len(next.text)
	}
	return false
}

// arffReader reads Weka's format.
type arffReader struct {
	lines      *lines
	attributes []attribute
	cells      []string
	tokens     []token
}

type attribute struct {
	name   string
	kind   cell.Kind
	values map[string]bool // nil unless it is nominal
	zero   string          // what a sparse row means by leaving it out
}

// token is a word, which may have had quotes, or one of the marks {, } and comma.
type token struct {
	text string
	mark byte
}

func arffGrid(lines *lines, options Options) (*grid, error) {
	if err := options.refuseUnused("ARFF"); err != nil {
		return nil, lines.wrap(0, err)
	}
	a := &arffReader{lines: lines}
	if err := a.readHeader(); err != nil {
		return nil, err
	}
	a.cells = make([]string, len(a.attributes))
	g, err := namedGrid(lines, mapped(a.attributes, func(at attribute) string { return at.name }), a.next)
	if err == nil {
		g.declared = mapped(a.attributes, func(at attribute) cell.Kind { return at.kind })
	}
	return g, err
}

func (a *arffReader) readHeader() error {
	for len(a.attributes) <= maxCells {
		number, err := a.nextLine()
		if errors.Is(err, io.EOF) {
			return a.lines.errorf(0, "there is no @data line")
		} else if err != nil {
			return err
		}
		switch keyword := strings.ToLower(a.tokens[0].text); {
		case keyword == "@relation":
		case keyword == "@data" && len(a.attributes) > 0:
			return nil
		case keyword == "@attribute" && len(a.tokens) > 2:
			at, err := newAttribute(a.tokens[1].text, a.tokens[2:])
			if err != nil {
				return a.lines.wrap(number, err)
			}
			a.attributes = append(a.attributes, at)
		default:
			return a.lines.errorf(number, "this should be an @attribute with its name and type, or else @data")
		}
	}
	return nil // The columns are too many, which is refused next.
}

func newAttribute(name string, rest []token) (attribute, error) {
	switch kind := strings.ToLower(rest[0].text); {
	case kind == "numeric" || kind == "real" || kind == "integer":
		return attribute{name: name, kind: cell.Numbers, zero: "0"}, nil
	case kind == "string" || kind == "date":
		return attribute{name: name}, nil
	case rest[0].mark != '{' || rest[len(rest)-1].mark != '}':
		return attribute{}, fmt.Errorf("%s has a type that is not numeric, string, date or a list in braces", fault.Quote(name))
	}
	values := joinWords(nil, rest[1:len(rest)-1])
	at := attribute{name: name, kind: cell.Categories, values: map[string]bool{}, zero: values[0]}
	for _, value := range values {
		at.values[value] = true
	}
	isBit := func(value string) bool {
		v, ok := anyValue(value)
		return ok && (v == 0 || v == 1)
	}
	if all(values, isBit) {
		at.kind = cell.Numbers // It is an indicator already.
	}
	return at, nil
}

// joinWords appends the values in a list. Without commas each word is one, and with them a value may have spaces.
func joinWords(values []string, list []token) []string {
	if !slices.Contains(list, token{mark: ','}) && len(list) > 0 {
		return append(values, mapped(list, func(t token) string { return t.text })...)
	}
	for start := 0; start <= len(list); start++ {
		end := start
		for end < len(list) && list[end].mark != ',' {
			end++
		}
		if end == start+1 {
			values = append(values, list[start].text)
		} else {
			values = append(values, strings.Join(mapped(list[start:end], func(t token) string { return t.text }), " "))
		}
		start = end
	}
	return values
}

func (a *arffReader) next() (record, error) {
	number, err := a.nextLine()
	if err != nil {
		return record{}, err
	}
	a.lines.endRow()
	tokens := a.tokens
	switch last := len(tokens) - 1; {
	case slices.Contains(tokens[1:], token{mark: '{'}):
		err = errors.New("the row has a weight in braces; make the weights an attribute, and name it with --row-weight")
	case tokens[0].mark == '{' && tokens[last].mark == '}':
		err = a.readSparse(tokens[1:last])
	case slices.ContainsFunc(tokens, func(t token) bool { return t.mark == '{' || t.mark == '}' }):
		err = errors.New("a brace is out of place")
	default:
		a.cells = joinWords(a.cells[:0], tokens)
	}
	for j := 0; err == nil && len(a.cells) == len(a.attributes) && j < len(a.cells); j++ {
		if at := &a.attributes[j]; at.values != nil && a.cells[j] != at.zero && a.cells[j] != "?" && !at.values[a.cells[j]] {
			err = fmt.Errorf("column %s is %s, which its @attribute does not list", fault.Quote(at.name), fault.Quote(a.cells[j]))
		}
	}
	return record{line: number, lastLine: number, cells: a.cells}, a.lines.wrap(number, err)
}

// readSparse reads pairs of an index from 0 and a value.
func (a *arffReader) readSparse(pairs []token) error {
	a.cells = a.cells[:0]
	for j := range a.attributes {
		a.cells = append(a.cells, a.attributes[j].zero)
	}
	pairs = slices.DeleteFunc(pairs, func(t token) bool { return t.mark == ',' })
	last := -1
	for pair := range slices.Chunk(pairs, 2) {
		j, err := strconv.Atoi(pair[0].text)
		if err != nil || j <= last || j >= len(a.cells) || len(pair) < 2 || pair[1].mark != 0 {
			return fmt.Errorf("at %s, a sparse row needs an index and a value; the indices rise, from 0 to %d",
				fault.Quote(pair[0].text), len(a.cells)-1)
		}
		a.cells[j], last = pair[1].text, j
	}
	return nil
}

// nextLine puts in a.tokens those of the next line that has any, and returns its number.
func (a *arffReader) nextLine() (int, error) {
	for {
		l, err := a.lines.take()
		if err != nil {
			return 0, err
		}
		if a.tokens, err = tokenize(a.tokens[:0], string(l.text)); err != nil || len(a.tokens) > 0 {
			return l.number, a.lines.wrap(l.number, err)
		}
	}
}

var arffEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\`, `\'`, "'", `\"`, `"`, `\%`, "%")

// tokenize appends the tokens of a line, up to any comment.
func tokenize(tokens []token, text string) ([]token, error) {
	for {
		if text = strings.TrimLeft(text, " \t"); text == "" || text[0] == '%' {
			return tokens, nil
		}
		end := 1
		switch first := text[0]; first {
		case '{', '}', ',':
			tokens = append(tokens, token{mark: first})
		case '\'', '"':
			for ; end < len(text) && text[end] != first; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			if end >= len(text) {
				return nil, errors.New("a quote is left open")
			}
			tokens = append(tokens, token{text: strings.TrimSpace(arffEscapes.Replace(text[1:end]))})
			end++
		default:
			if end = strings.IndexAny(text, " \t{},%"); end < 0 {
				end = len(text)
			}
			tokens = append(tokens, token{text: text[:end]})
		}
		text = text[end:]
	}
}
