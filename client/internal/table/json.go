package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/perceptron/perceptron/internal/fault"
)

var jsonStart = regexp.MustCompile(`^\s*((\[\s*)?(\{\s*("[^"]*"\s*:|\}|$)|$)|\[\[.*\],)`)

func startsJSON(firstLine []byte) bool {
	return jsonStart.Match(firstLine[:min(len(firstLine), pieceBytes)])
}

func looksLikeJSON(lines *lines) bool {
	_, err := lines.peek(0, true)
	return err == nil && lines.isJSON
}

// jsonReader reads objects that follow one another, or that make up one array.
type jsonReader struct {
	lines   *lines
	decoder *json.Decoder
	inArray bool
	unread  []byte // of the line numbered line
	buffer  []byte
	line    int
	object  json.RawMessage
	words   bareWords
}

// field is a value, with the keys that lead to it joined by dots.
type field struct{ name, text string }

// jsonGrid takes the columns from the objects in the first 16 MiB, or from those that have arrived.
func jsonGrid(lines *lines, options Options) (*grid, error) {
	if err := options.refuseUnused("JSON"); err != nil {
		return nil, lines.wrap(0, err)
	}
	j := &jsonReader{lines: lines}
	j.decoder = json.NewDecoder(j)
	if first, _ := lines.peek(0, true); strings.HasPrefix(strings.TrimSpace(string(first.text)), "[") {
		_, _ = j.decoder.Token() // It is that bracket.
		j.inArray = true
	}
	type object struct {
		line   int
		fields []field
	}
	var ahead []object
	var keys keyOrder
	var failure error
	for size := 0; failure == nil && size < sampleBytes && len(keys.after) <= maxCells && (size == 0 || lines.ready()); {
		var fields []field
		if fields, failure = j.next(); failure == nil {
			ahead, size = append(ahead, object{j.line, fields}), size+len(j.object)+16*len(fields)
			keys.add(fields)
		}
	}
	names := keys.names()
	if len(names) == 0 && len(ahead) > 0 {
		return nil, lines.errorf(ahead[0].line, "the object has no values")
	} else if len(ahead) == 1 && errors.Is(failure, io.EOF) && options.Expect == nil && holdsTable(j.object) {
		return nil, lines.errorf(0, `the file is one object, which would be one row; `+
			`give each row an object of its own, as pandas does with orient="records"`)
	}
	lacking := options.lackingKeys(names)
	names = append(names, lacking...)
	index, cells, filled := map[string]int{}, make([]string, len(names)), make([]bool, len(names))
	for k, name := range names {
		index[name] = k
	}
	chosen := options.Features != nil || options.Expect != nil
	g, err := namedGrid(lines, names, func() (record, error) {
		var o object
		if len(ahead) > 0 {
			o, ahead = ahead[0], ahead[1:]
		} else if failure == nil {
			o.fields, failure = j.next()
			o.line = j.line
		}
		if o.fields == nil {
			return record{}, lostPlace(failure)
		}
		clear(cells)
		clear(filled)
		for _, f := range o.fields {
			switch k, known := index[f.name]; {
			case !known && !chosen && f.text != "":
				return record{}, lines.errorf(o.line, "the key %s is in none of the first rows; "+
					"give it there too, as null, or choose the columns with --features", fault.Quote(f.name))
			case known && filled[k]:
				return record{}, lines.errorf(o.line, "the key %s is repeated", fault.Quote(f.name))
			case known:
				cells[k], filled[k] = f.text, true
			}
		}
		return record{line: o.line, lastLine: o.line, cells: cells}, nil
	})
	if err == nil && lacking != nil {
		g.remarks = []string{"the first rows lack " + fault.QuoteList(lacking) + ", and a missing key is a gap"}
	}
	return g, err
}

// holdsTable reports whether an object has a list of rows, or has nothing but columns.
func holdsTable(object []byte) bool {
	nested, rows := true, false
	for _, value := range gjson.ParseBytes(object).ForEach {
		nested, rows = nested && value.Type == gjson.JSON, rows || value.Get("1").Type == gjson.JSON
	}
	return nested || rows
}

// lackingKeys returns the model's features that are not among keys, though others are, and that may well be gaps.
func (o *Options) lackingKeys(keys []string) (lacking []string) {
	if o.Features != nil || !o.Expect.namesAny(record{cells: keys}) {
		return nil
	}
	isKey := memberOf(mapped(keys, strings.ToLower))
	for k, c := range o.Expect.Columns {
		if name := o.Expect.Features[k]; (c.Gaps || c.IsText) && !isKey(strings.ToLower(name)) {
			lacking = append(lacking, name)
		}
	}
	return lacking
}

// Read feeds the decoder a line at a time, so that nothing is read before it is needed.
func (j *jsonReader) Read(p []byte) (int, error) {
	if len(j.unread) == 0 {
		next, err := j.lines.take()
		if err != nil {
			return 0, err
		}
		if j.buffer = j.words.quote(j.buffer[:0], next.text); !next.goesOn {
			j.buffer = j.words.quote(j.buffer, []byte("\n"))
		}
		j.line, j.unread = next.number, j.buffer
	}
	n := copy(p, j.unread)
	j.unread = j.unread[n:]
	return n, nil
}

// bareWords makes texts of the NaN and Infinity that Python writes, which JSON lacks.
type bareWords struct{ inText, escaped, inWord bool }

// quote appends the next piece of the input.
func (w *bareWords) quote(to, piece []byte) []byte {
	for _, c := range piece {
		if w.inWord && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z') {
			to, w.inWord = append(to, '"'), false
		}
		switch {
		case w.inText:
			w.inText, w.escaped = w.escaped || c != '"', !w.escaped && c == '\\'
		case c == '"':
			w.inText = true
		case !w.inWord && (c == 'N' || c == 'I'):
			// An infinity is a gap or a refusal, whatever its sign.
			to, w.inWord = append(bytes.TrimSuffix(to, []byte("-")), '"'), true
		}
		to = append(to, c)
	}
	return to
}

// next returns the fields of the next object, which are never nil.
func (j *jsonReader) next() ([]field, error) {
	var err error
	if j.inArray && !j.decoder.More() {
		if _, err = j.decoder.Token(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		j.inArray = false
	}
	if err == nil {
		err = j.decoder.Decode(&j.object)
	}
	j.lines.endRow()
	if _, placed := errors.AsType[*Error](err); placed || errors.Is(err, io.EOF) {
		return nil, err
	} else if err != nil {
		return nil, j.lines.errorf(j.line, "this is not JSON: %v", err)
	} else if j.object[0] != '{' {
		return nil, j.lines.errorf(j.line, `a row is an object, such as {"size":2,"label":"yes"}`)
	}
	fields, err := flatten([]field{}, "", gjson.ParseBytes(j.object), 0)
	return fields, j.lines.wrap(j.line, err)
}

// flatten appends the fields of a value. A list of texts, such as tags, is one text, and any other list has a field for
// each item.
func flatten(fields []field, name string, value gjson.Result, depth int) (_ []field, err error) {
	const mostDepth, mostNameBytes = 16, 1 << 10
	switch {
	case depth > mostDepth || len(name) > mostNameBytes || len(fields) > maxCells:
		return nil, fmt.Errorf("the object is past the limits of %d levels, %d values, and keys of %d bytes", mostDepth, maxCells, mostNameBytes)
	case value.Type == gjson.String:
		return append(fields, field{name, strings.TrimSpace(value.Str)}), nil
	case value.Type == gjson.Null:
		return append(fields, field{name, ""}), nil
	case value.Type != gjson.JSON:
		return append(fields, field{name, value.Raw}), nil
	case value.IsArray() && all(value.Array(), func(item gjson.Result) bool { return item.Type == gjson.String }):
		return append(fields, field{name, strings.Join(mapped(value.Array(), gjson.Result.String), " ")}), nil
	case depth > 0:
		name += "."
	}
	value.ForEach(func(key, inner gjson.Result) bool {
		fields, err = flatten(fields, name+cmp.Or(key.Str, strconv.Itoa(int(key.Num))), inner, depth+1)
		return err == nil
	})
	return fields, err
}

// keyOrder lists keys as the objects do, though each may lack some: a new one goes after the key that it follows.
type keyOrder struct {
	first string
	after map[string]string // "" after the last
}

func (o *keyOrder) add(fields []field) {
	if o.after == nil {
		o.after = map[string]string{}
	}
	for i, f := range fields {
		switch _, known := o.after[f.name]; {
		case known:
		case i == 0:
			o.first, o.after[f.name] = f.name, o.first
		default:
			before := fields[i-1].name
			o.after[before], o.after[f.name] = f.name, o.after[before]
		}
	}
}

func (o *keyOrder) names() (names []string) {
	for name := o.first; name != ""; name = o.after[name] {
		names = append(names, name)
	}
	return slices.Clip(names)
}
