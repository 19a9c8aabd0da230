package web

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"regexp"

	"google.golang.org/protobuf/encoding/protojson"
)

// HandoutStart is how the file of a [Recording] begins.
const HandoutStart = "<!doctype html>\n<!-- A run of perceptron -->\n"

// imports matches those of a module. The player's modules have no two names alike, so without them they join into one.
var imports = regexp.MustCompile(`(?m)^import [^;]*;\r?$`)

// Write writes the player and the run as one page, which may load nothing else.
func (r *Recording) Write(out io.Writer) error {
	events, points := r.kept()
	data := struct {
		Title  string            `json:"title"`
		Axes   []string          `json:"axes"`
		Points []point           `json:"points"`
		Events []json.RawMessage `json:"events"`
	}{Title: r.title, Axes: r.rows.Features, Points: points}
	for _, event := range events {
		text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(event)
		if err != nil {
			return err
		}
		data.Events = append(data.Events, text)
	}
	run, err := json.Marshal(data)                      // It escapes every <, so no name can end the script.
	modules, _ := fs.Glob(embedded, "page/player/*.js") // The pattern is valid.
	script, scriptErr := joined(append(modules, "page/handout.js")...)
	style, styleErr := joined("page/style.css")
	if err := errors.Join(err, scriptErr, styleErr); err != nil {
		return err
	}
	script = imports.ReplaceAll(script, nil)
	_, err = fmt.Fprintf(out, HandoutStart+`<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src %s; style-src %s; %s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<style>%s</style>
<body><noscript>The player needs JavaScript.</noscript>
<script type="application/json" id="run">%s</script>
<script type="module">%s</script>
</body></html>
`, hashSource(script), hashSource(style), noMarkup, html.EscapeString(r.title), style, run, script)
	return err
}

// joined returns some of the page's files, with the line ends that a browser will hash.
func joined(paths ...string) (all []byte, _ error) {
	for _, path := range paths {
		text, err := embedded.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))...)
	}
	return all, nil
}

func hashSource(text []byte) string {
	sum := sha256.Sum256(text)
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
