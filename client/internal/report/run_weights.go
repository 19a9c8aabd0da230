package report

import (
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// hyperplane is a message that may hold one, in any of the three forms.
type hyperplane interface {
	GetWeights() []float64
	GetBias() float64
}

// listed returns the changes or the sparse weights of h, and which of them they are. The key is "" if it has whole
// weights. A message may leave an empty list unset, so the run's start decides.
func listed(started *pb.Started, h hyperplane, changes bool) (key string, list *pb.Sparse) {
	if changer, ok := h.(interface{ GetChanges() *pb.Sparse }); ok && changes {
		return "changes", changer.GetChanges()
	}
	if holder, ok := h.(interface{ GetSparse() *pb.Sparse }); ok && started.GetLarge() {
		return "sparse", holder.GetSparse()
	}
	return "", nil
}

// endWith ends a record with its weights, or with their changes if that is what w has.
func (r *runRecords) endWith(w weighted, changes bool) error {
	classes := w.GetClassWeights()
	switch {
	case r.format == CSV && len(r.start.GetClassWeights()) > 0 && len(classes) == 0:
		return r.end() // No class has changed.
	case r.format == CSV && len(classes) == 0:
		return r.csvWeights(w, changes)
	case r.format == CSV:
		for _, class := range classes {
			r.text("class", class.GetLabel())
			if err := r.csvWeights(class, changes); err != nil {
				return err
			}
		}
		return nil
	case len(r.start.GetClassWeights()) == 0:
		r.jsonWeights(w, changes)
	case changes || r.start.GetLarge():
		r.objects("class_weights", len(classes), func(k int) {
			r.text("class", classes[k].GetLabel())
			r.jsonWeights(classes[k], changes)
		})
	default:
		r.nested("class_weights", classRecords(w))
	}
	return r.end()
}

func (r *runRecords) jsonWeights(h hyperplane, changes bool) {
	if key, list := listed(r.start, h, changes); key != "" {
		r.sparse(key, list)
		r.float("bias", h.GetBias())
	} else {
		r.weights(h.GetWeights(), h.GetBias())
	}
}

// csvWeights ends a row that has a column for each weight. In a stream of changes it ends a row for each weight that
// is listed, or that is not 0; if there is none, one row still gives the rest of the record.
func (r *runRecords) csvWeights(h hyperplane, changes bool) error {
	if !r.start.GetChanges() {
		r.weights(h.GetWeights(), h.GetBias())
		return r.end()
	}
	key, list := listed(r.start, h, changes)
	if key == "" {
		list = nonZeros(h.GetWeights())
	}
	r.float("bias", h.GetBias())
	if len(list.GetIndices()) == 0 {
		r.text("feature", "")
		r.text("value", "")
		return r.end()
	}
	for n, j := range list.GetIndices() {
		r.text("feature", r.names.name(j))
		r.float("value", list.Values[n])
		if err := r.end(); err != nil {
			return err
		}
	}
	return nil
}

func nonZeros(weights []float64) *pb.Sparse {
	list := &pb.Sparse{}
	for j, w := range weights {
		if w != 0 {
			list.Indices, list.Values = append(list.Indices, int32(j)), append(list.Values, w)
		}
	}
	return list
}

type classRecord struct {
	Class   string    `json:"class"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
}

func classRecords(w weighted) []classRecord {
	var records []classRecord
	for _, class := range w.GetClassWeights() {
		records = append(records, classRecord{class.GetLabel(), class.GetWeights(), class.GetBias()})
	}
	return records
}
