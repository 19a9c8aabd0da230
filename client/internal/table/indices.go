package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file chooses the indices of a LIBSVM file that are features, and lines them up with a model. Some programs number
// features from 0 and some from 1, and a file of one sort would give a model of the other each value in the wrong place.

// chooseIndices applies the options.
func (s *sparse) chooseIndices(sample []line) (err error) {
	var ignoreErr error
	s.ignored, ignoreErr = parseSpans("--ignore", s.options.Ignore)
	listed, err := parseSpans("--features", s.options.Features)
	if err := errors.Join(err, ignoreErr); err != nil {
		return err
	}
	s.leftOut = leftOutBy(listed, s.ignored)
	if err := s.chooseWeight(listed, sample); err != nil {
		return err
	}
	if listed != nil {
		listed = listed.without(s.ignored)
	}
	switch e := s.options.Expect; {
	case e != nil && e.Wide:
		if err := s.inheritIgnored(e); err != nil {
			return err
		}
		s.matchWideModel(e, listed)
	case e != nil:
		return s.matchModel(e, listed)
	case listed != nil:
		least, _ := listed.bounds()
		s.choose(listed, min(least, 1))
	default:
		s.open, s.features = true, spans{{last: maxIndex}}.without(s.ignored)
	}
	return nil
}

// leftOutBy returns the indices that --features and --ignore exclude. A list without 0 only says how the file is numbered.
func leftOutBy(listed, ignored spans) spans {
	if listed == nil {
		return ignored.sorted()
	}
	least, _ := listed.bounds()
	return spans{{first: min(least, 1), last: maxIndex}}.without(listed.without(ignored))
}

// inheritIgnored leaves out what a wide model was trained without, unless the options choose anew.
func (s *sparse) inheritIgnored(e *Expectation) error {
	inherited, err := parseSpans("the model's ignored_indices", e.Ignored)
	if err != nil || inherited == nil {
		return err
	}
	var note string
	if s.options.Features == nil && s.options.Ignore == nil {
		s.leftOut, s.ignored = inherited, append(inherited.without(s.ignored), s.ignored...)
		note = "left out " + describeIndices(inherited) + ", as in training; --features or --ignore chooses anew"
	} else if back := inherited.without(s.leftOut).without(s.ignored); len(back) > 0 {
		note = "the model was trained without " + describeIndices(back) + ", which these flags do not leave out"
	}
	if note != "" && !e.Predicting && !e.Training.Wide {
		s.notes = append(s.notes, note)
	}
	return nil
}

func describeIndices(indices spans) string {
	const mostShown = 10
	specs := indices.specs()
	if indices.count() == 1 {
		return "index " + specs[0]
	}
	if len(specs) > mostShown {
		specs = append(specs[:mostShown], "...")
	}
	return "indices " + strings.Join(specs, ",")
}

// choose makes indices the features: in their order if they are few enough for names, and otherwise counted from first.
func (s *sparse) choose(indices spans, first int) {
	s.open = false
	if s.width = indices.count(); s.width <= maxFeatures {
		s.names, s.features = indices.names(), indices.numbered().sorted()
		return
	}
	_, greatest := indices.bounds()
	s.firstIndex, s.width, s.features = first, greatest-first+1, indices.shifted(first).sorted()
}

// settle chooses the features by the indices that occurred, unless the options have.
func (s *sparse) settle(rows *Rows) error {
	if !s.open {
		return nil
	}
	s.choose(spans{{first: s.lowest, last: s.highest}}.without(s.ignored), s.lowest)
	in := span{last: -1}
	for k, index := range rows.Positions {
		if int(index) < in.first || int(index) > in.last {
			i, _ := s.features.search(int(index))
			in = s.features[i]
		}
		rows.Positions[k] += int32(in.offset)
	}
	return nil
}

// chooseWeight sets aside the index of --row-weight, or else the model's.
func (s *sparse) chooseWeight(listed spans, sample []line) error {
	e := cmp.Or(s.options.Expect, &Expectation{})
	if s.options.Weight == "" {
		index, err := strconv.ParseUint(e.WeightName, 10, 32)
		if err == nil && !listed.has(int(index)) && !s.ignored.has(int(index)) {
			s.setWeight(int(index), !e.Predicting && lineWithIndex(sample, int(index)) > 0)
		}
		if s.weighted {
			s.notes = append(s.notes, weightNote(s.weightPlace))
		}
		return nil
	}
	named, err := parseSpans("--row-weight", []string{s.options.Weight})
	if err != nil || named.count() > 1 {
		return fmt.Errorf("--row-weight: in the LIBSVM format it takes one index, from 0 to %d", maxIndex)
	}
	switch index := named[0].first; {
	case listed.has(index):
		return fmt.Errorf("index %d holds the weights, so --features cannot name it", index)
	case s.ignored.has(index):
		return fmt.Errorf("index %d holds the weights, so --ignore cannot name it", index)
	case listed == nil && slices.Contains(e.Features, strconv.Itoa(index)):
		return fmt.Errorf("index %d is one of the model's features, so --row-weight cannot name it", index)
	default:
		s.setWeight(index, true)
		return nil
	}
}

func (s *sparse) setWeight(index int, used bool) {
	s.weight, s.weighted, s.weightPlace = index, used, "index "+strconv.Itoa(index)
	s.ignored = s.ignored.with(index, index)
}

// matchWideModel gives each index the position that it has in the model, even past the model's last.
func (s *sparse) matchWideModel(e *Expectation, listed spans) {
	s.firstIndex = e.FirstIndex
	s.refusesZero = e.FirstIndex > 0 && !e.Training.FromZero && !s.ignored.has(0) && (listed == nil || listed.has(0))
	if listed == nil {
		listed = spans{{last: maxIndex}}.without(s.ignored)
	}
	if e.FirstIndex > 0 {
		listed = listed.without(spans{{last: e.FirstIndex - 1}})
	}
	s.features = listed.shifted(e.FirstIndex).sorted()
}

// matchModel chooses the indices of the model's features, or checks the user's choice of them.
func (s *sparse) matchModel(e *Expectation, listed spans) error {
	if listed != nil {
		if err := e.checkCount(listed.count()); err != nil {
			return err
		}
		if names := listed.names(); slices.Equal(names, e.Features) || !slices.Equal(distinct(names), distinct(e.Features)) {
			s.choose(listed, 0)
			return nil
		}
		s.notes = append(s.notes, reorderedNote)
	}
	var own spans
	for _, name := range e.Features {
		index, err := strconv.Atoi(name)
		if err != nil || index < 0 || index > maxIndex {
			return e.missing(name)
		}
		own = own.with(index, index)
	}
	s.choose(own, 0)
	s.features = s.features.without(s.ignored)
	if listed == nil && own != nil {
		s.modelIndices = own
		s.refusesZero = !own.has(0) && !e.Training.FromZero && !s.ignored.has(0)
	}
	return nil
}

// lineWithIndex returns the number of the first line of sample that lists index, or 0.
func lineWithIndex(sample []line, index int) int {
	pair := regexp.MustCompile(`^[^#]*?(^|\s)0*` + strconv.Itoa(index) + `:`)
	for _, l := range sample {
		if sparseRow().Match(l.text) && pair.Match(l.text) {
			return l.number
		}
	}
	return 0
}

// checkSample refuses an unexpected index 0 in sample, before any row has been handed out.
func (s *sparse) checkSample(sample []line) error {
	if !s.refusesZero {
		return nil
	}
	if line := lineWithIndex(sample, 0); line > 0 {
		return s.lines.wrap(line, s.unexpectedZero())
	}
	return nil
}

func (s *sparse) unexpectedZero() error {
	way := "add 1 to its indices"
	if s.modelIndices != nil {
		way = "pass " + s.featuresFlag(0)
	}
	return fmt.Errorf("there is an index 0, which the model lacks; if this file numbers the features from 0 "+
		"and the model's did from 1, %s; otherwise pass --ignore 0", way)
}

// featuresFlag returns the flag that reads the model's features from index first on, unless their indices have gaps.
func (s *sparse) featuresFlag(first int) string {
	if least, greatest := s.modelIndices.bounds(); s.width != greatest+1-min(1, least) {
		return "--features with their indices here"
	}
	return fmt.Sprintf("--features %d-%d", first, first+s.width-1)
}

// finish compares the indices of the whole file with the model's.
func (s *sparse) finish() error {
	if s.modelIndices == nil {
		return nil
	}
	least, last := s.modelIndices.bounds()
	last = max(last, s.options.Expect.Training.LastIndex)
	_, highest := spans{{last: s.highest}}.without(s.ignored).bounds()
	if least == 0 && s.lowest > 0 && highest == last+1 {
		return s.lines.misread(0, fmt.Errorf("the indices run from 1 to %d, and the model's from 0 to %d; "+
			"if this file numbers the same features from 1, pass %s; otherwise pass --ignore %d",
			highest, last, s.featuresFlag(1), highest))
	}
	if highest > last {
		s.notes = append(s.notes, fmt.Sprintf("left out the indices past %d, which the model lacks", last))
	}
	return nil
}
