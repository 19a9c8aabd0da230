package fault

import (
	"fmt"
	"strconv"
	"strings"
)

// Quote quotes a user's text for a message. It cuts long text short, because a
// status travels in a header, and clients drop headers past a few KiB.
func Quote(text string) string {
	const most = 60
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return strconv.Quote(short) + "..."
	}
	return strconv.Quote(text)
}

// QuoteList quotes the first few of a list of names.
func QuoteList(names []string) string {
	const most = 6
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
