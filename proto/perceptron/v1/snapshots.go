package perceptronv1

import (
	"encoding/binary"
	"math"
)

// recordBytes is positive, whatever the shape.
func (s *Snapshots) recordBytes() int {
	values := int64(s.GetHyperplanes()) * (int64(s.GetFeatures()) + 1)
	return 8 * (3 + int(min(max(values, 0), 1<<27)))
}

// Len returns the number of updates.
func (s *Snapshots) Len() int { return len(s.GetRecords()) / s.recordBytes() }

// Last returns just the last update, which there must be. It shares memory with s.
func (s *Snapshots) Last() *Snapshots {
	return &Snapshots{Records: s.GetRecords()[(s.Len()-1)*s.recordBytes():], Hyperplanes: s.GetHyperplanes(), Features: s.GetFeatures()}
}

// Update returns record i. With more than two classes it has them all, in order, with the labels in classes. That may be nil.
func (s *Snapshots) Update(i int, classes []string) *Update {
	record := s.GetRecords()[i*s.recordBytes():]
	next := func() (value uint64) {
		value, record = binary.LittleEndian.Uint64(record), record[8:]
		return value
	}
	u := &Update{Update: int64(next()), Epoch: int64(next())}
	if row := int64(next()); row >= 0 {
		u.Row = &row
	}
	for k := range int(s.GetHyperplanes()) {
		class := &ClassWeights{Weights: make([]float64, s.GetFeatures())}
		for j := range class.Weights {
			class.Weights[j] = math.Float64frombits(next())
		}
		if class.Bias = new(math.Float64frombits(next())); k < len(classes) {
			class.Label = classes[k]
		}
		u.ClassWeights = append(u.ClassWeights, class)
	}
	if len(u.ClassWeights) == 1 {
		u.Weights, u.Bias, u.ClassWeights = u.ClassWeights[0].Weights, u.ClassWeights[0].Bias, nil
	}
	return u
}

// LastUpdate returns the event's update, or the last of its snapshots as [Snapshots.Update] does, or nil if it has neither.
func (e *Event) LastUpdate(classes []string) *Update {
	if s := e.GetSnapshots(); s.Len() > 0 {
		return s.Update(s.Len()-1, classes)
	}
	return e.GetUpdate()
}
