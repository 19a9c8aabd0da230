package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
)

// knownClasses follows how a file spells classes that were known beforehand, so
// that no label is taken for another without a word.
type knownClasses struct {
	label.Labeling
	// exact is the first label that is the positive class as it stands, and folded the first that only resembles a class.
	exact, folded sighting
	// seen is the first labels, which need not be matched again.
	seen []string
}

type sighting struct {
	label string
	line  int // 0 if there has been none
}

func (k *knownClasses) add(text string, line int) error {
	if len(k.Classes) == 0 || k.Case != label.CaseUnset || !k.AgainstRest && k.folded.line > 0 {
		return nil
	}
	if slices.Contains(k.seen, text) {
		return nil
	}
	const mostSeen = 16
	if len(k.seen) < mostSeen {
		k.seen = append(k.seen, strings.Clone(text))
	}
	class, folded := k.Match(text)
	this, other := &k.exact, k.folded
	if folded {
		this, other = &k.folded, k.exact
	}
	if this.line > 0 || !folded && class != 1 {
		return nil
	}
	*this = sighting{strings.Clone(text), line}
	// Any label may be one of the rest, so with both spellings the classes do not settle it.
	if k.AgainstRest && other.line > 0 {
		return twoSpellings(text, other.label, other.line)
	}
	return nil
}

func (k *knownClasses) notes() []string {
	if k.folded.line == 0 {
		return nil
	}
	return []string{fmt.Sprintf("took the label %s for the class %s, and others likewise; --label-case keep tells them apart",
		fault.Quote(k.folded.label), fault.Quote(k.Classes[k.Find(k.folded.label)]))}
}
