// Package perceptronv1 is the API: its generated messages and service, and a few questions to ask of a model.
package perceptronv1

// IsLarge reports whether the model has `sparse` in the place of every `weights`.
func (m *Model) IsLarge() bool {
	const largeVersion = 3
	classes := m.GetClassWeights()
	return m.GetVersion() == largeVersion || m.GetSparse() != nil || len(classes) > 0 && classes[0].GetSparse() != nil
}

// Width returns the number of features that the encoding makes.
func (e *Encoding) Width() int {
	width := 1
	if e.GetBuckets() > 0 {
		width = int(e.GetBuckets())
	} else if e.GetKind() == ColumnKind_COLUMN_KIND_CATEGORIES || e.GetKind() == ColumnKind_COLUMN_KIND_WORDS {
		width = len(e.GetVocabulary())
	}
	if e.GetGaps() {
		width++
	}
	return width
}

// IsPlain reports whether the features are just the columns, so that some encodings only fill gaps.
func IsPlain(encodings []*Encoding) bool {
	for _, e := range encodings {
		if e.GetKind() != ColumnKind_COLUMN_KIND_NUMBERS || e.GetGaps() {
			return false
		}
	}
	return true
}

// OldestVersion returns the oldest format that predicts rightly from the model, whatever its Version says.
func (m *Model) OldestVersion() int32 {
	switch {
	case !IsPlain(m.GetEncodings()) || m.GetRadial() != nil:
		return 4
	case m.IsLarge():
		return 3
	case len(m.GetCentre()) > 0:
		return 2
	}
	return 1
}

// IsRandom reports whether a run depends on its seed, apart from any split of its rows. s has its defaults filled in.
func (s *Settings) IsRandom() bool {
	return s.GetOrder() != Order_ORDER_CYCLIC || s.GetInit() == Init_INIT_RANDOM || s.GetRefine() || s.GetRadial() > 0
}
