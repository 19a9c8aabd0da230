package label

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Sort returns the classes that labels spell, in order, and the class of each label.
//
// If all the classes are numbers, they are in order of size and each has its
// plainest spelling. Otherwise they are sorted as text without regard to case, and
// each is spelled as the first of its labels.
func Sort(labels []string, c Case) (classes []string, classOf []int32) {
	numeric := !slices.ContainsFunc(labels, func(label string) bool {
		_, ok := Number(c.Key(label))
		return !ok
	})
	nameOfKey := map[string]string{}
	names := make([]string, len(labels))
	for i, label := range labels {
		key := c.Key(label)
		if _, seen := nameOfKey[key]; !seen {
			nameOfKey[key] = norm.NFC.String(label)
			if numeric {
				nameOfKey[key] = key
			}
			classes = append(classes, nameOfKey[key])
		}
		names[i] = nameOfKey[key]
	}
	compare := compareTexts
	if numeric {
		compare = compareNumbers
	}
	slices.SortFunc(classes, compare)
	position := make(map[string]int32, len(classes))
	for k, class := range classes {
		position[class] = int32(k)
	}
	for _, name := range names {
		classOf = append(classOf, position[name])
	}
	return classes, classOf
}

func compareTexts(a, b string) int {
	return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
}
